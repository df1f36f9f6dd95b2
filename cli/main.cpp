// The command line's grammar.
#include <CLI/CLI.hpp>
#include <csignal>
#include <iostream>

#include "bench/bench.hpp"
#include "commands.hpp"
#include "values.hpp"

namespace weft::cli {
namespace {

CLI::Option* add_text(CLI::App& command, const std::string& name, const std::string& placeholder,
                      const std::string& help, const std::function<void(const std::string&)>& take) {
  return command.add_option_function<std::string>(name, take, help)->type_name(placeholder);
}

template <class Value, class Target>
void add_choice(CLI::App& command, const std::string& name, const std::map<std::string, Value>& choices, Target& target,
                const std::string& help) {
  add_text(command, name, "", help, [&](const std::string& text) {
    target = choices.at(text);
  })->check(CLI::IsMember(choices));
}

void add_dims(CLI::App& command, const std::string& name, Dims& target, const std::string& help) {
  add_text(command, name, "LIST", help,
           [&target, name](const std::string& text) { target = parse_dims(text, ',', name); });
}

void add_device_options(CLI::App& command, RuntimeOptions& runtime) {
  add_text(command, "--gpus", "all|none|0,1", "The GPUs to use (default: all)",
           [&](const std::string& text) { runtime.gpus = parse_gpus(text); });
  command.add_option("--cpus", runtime.cpus, "CPU workers (default: the cores that the GPUs leave)")->type_name("N");
  add_text(command, "--gpu-memory", "SIZE", "The budget on each GPU, such as 8G (default: what is free)",
           [&](const std::string& text) { runtime.gpu_memory = parse_size(text); });
}

CLI::App& add_file_command(CLI::App& app, const std::string& name, const std::string& help, const std::string& example,
                           FileJob& job) {
  CLI::App& command = *app.add_subcommand(name, help);
  command.footer("Example: weft " + name + " " + example);
  command.add_option("input", job.input, "An NPY file")->required()->type_name("");
  command.add_option("-o,--output", job.output, "The NPY file to write")->required()->type_name("FILE");
  add_device_options(command, job.runtime);
  add_choice(command, "--precision", kPrecisions, job.precision,
             "Of the arithmetic and the output (default: the inputs')");
  command.add_flag("--dry-run", job.runtime.dry_run, "Print the plan, its memory and its predicted time, and stop");
  command.add_flag("--stats", job.stats, "Print the plan, and the tasks, busy time and bytes of each device");
  command.add_option("--trace", job.trace, "Write the tasks and transfers as Chrome trace JSON")->type_name("FILE");
  command.add_flag("--quiet")->description("Print only errors and what other options ask for");
  return command;
}

void add_transform(CLI::App& app, const std::string& name, const std::string& help, const std::string& example,
                   FileJob& job) {
  CLI::App& command = add_file_command(app, name, help, example, job);
  add_dims(command, "--axes", job.fft.axes, "Such as 0,2 (default: all)");
  add_choice(command, "--norm", kNorms, job.fft.norm, "As in NumPy (default: backward)");
  if (name == "irfft") {
    command.add_option("--size", job.real_length, "The length of the last axis (default: 2 * (bins - 1))")
        ->check(CLI::Range(Index{1}, Index{1} << 58).description(""))
        ->type_name("N");
  }
  command.callback([&job, name] {
    job.kind = kFftKinds.at(name);
    run_file_job(job);
  });
}

void add_convolution_options(CLI::App& command, ConvolutionOptions& options) {
  add_choice(command, "--mode", kModes, options.mode, "As in scipy.signal (default: same)");
  add_choice(command, "--boundary", kBoundaries, options.boundary,
             "How the input continues past its edges (default: zero)");
}

void add_convolution(CLI::App& app, const std::string& name, const std::string& help, const std::string& example,
                     FileJob& job) {
  CLI::App& command = add_file_command(app, name, help, example, job);
  command.add_option("kernel", job.kernel, "An NPY file")->required()->type_name("");
  add_convolution_options(command, job.convolution);
  add_dims(command, "--axes", job.convolution.axes, "Such as 0,2 (default: all); the others broadcast");
  add_dims(command, "--origin", job.convolution.origin,
           "Moves the kernel's centre along each axis, as in scipy.ndimage");
  command.callback([&job, name] {
    job.correlate = name == "correlate";
    run_file_job(job);
  });
}

void add_bench(CLI::App& app, bench::Settings& settings) {
  CLI::App& command = *app.add_subcommand("bench", "Time Weft beside cuFFT and FFTW");
  command.footer("Example: weft bench convolve 512x1024x1024:65x33x33 --memory gpu,pinned --peers cufft");
  command.add_option("job", settings.job, "(default: a transform and a convolution)")
      ->check(CLI::IsMember({"fft", "ifft", "rfft", "irfft", "convolve"}))
      ->type_name("");
  command
      .add_option("shapes", settings.shapes,
                  "Such as 512x512, or 512x512:9x9 with a kernel; of the real side of rfft and irfft")
      ->type_name("");
  add_device_options(command, settings.runtime);
  add_choice(command, "--precision", kPrecisions, settings.base.precision, "(default: single)");
  add_dims(command, "--axes", settings.base.fft.axes, "Of a transform (default: all)");
  add_choice(command, "--norm", kNorms, settings.base.fft.norm, "(default: backward)");
  add_convolution_options(command, settings.base.convolution);
  command.add_flag("--complex", settings.base.complex, "Convolve complex data");
  command.add_flag("--in-place", settings.base.in_place, "For fft and ifft");
  command.add_option("--memory", settings.memories, "Where the arrays lie (default: all that the machine has)")
      ->delimiter(',')
      ->check(CLI::IsMember({"gpu", "pinned", "pageable"}));
  command.add_option("--peers", settings.peers, "(default: all that the machine has)")
      ->delimiter(',')
      ->check(CLI::IsMember({"cufft", "fftw", "none"}));
  command
      .add_option("--repeats", settings.repeats, "Timed runs after the warm-up (default: 5, more if they are short)")
      ->check(CLI::PositiveNumber);
  command.add_option("--random", settings.random_cases, "Add this many random convolutions of 1 MiB to 4 GiB")
      ->check(CLI::Range(0, 10000));
  command.add_option("--seed", settings.seed, "Of --random");
  command.add_option("--scaling", settings.scaling, "Run on 1, 2 ... of the GPUs, or else of the cores")
      ->check(CLI::IsMember({"strong", "weak"}));
  command.add_option("--machine", settings.machine_file, "Predict the scaling of the machine in this JSON file")
      ->type_name("FILE");
  command.add_flag("!--no-fused-kernels", settings.runtime.fused_kernels, "Keep Weft to cuFFT and FFTW");
  command.add_flag("--json", settings.json, "Print JSON instead of a table");
  command.callback([&] { bench::run(settings); });
}

int run(int count, char** arguments) {
  FileJob job;
  bench::Settings settings;
  CLI::App app("Large FFTs and convolutions on all the GPUs and cores of a machine.", "weft");
  app.set_version_flag("--version", version());
  app.require_subcommand(0, 1);
  add_transform(app, "fft", "Complex transform", "field.npy -o spectrum.npy --axes 1,2", job);
  add_transform(app, "ifft", "Inverse complex transform", "spectrum.npy -o field.npy --axes 1,2", job);
  add_transform(app, "rfft", "Real input to its half spectrum", "signal.npy -o half.npy", job);
  add_transform(app, "irfft", "A half spectrum to real output", "half.npy -o signal.npy --size 1001", job);
  add_convolution(app, "convolve", "Convolve with a kernel", "volume.npy psf.npy -o out.npy --boundary reflect", job);
  add_convolution(app, "correlate", "Correlate with a kernel", "echoes.npy pulse.npy -o out.npy --axes 1", job);
  CLI::App& info = *app.add_subcommand("info", "List the devices, their free memory, the topology and the versions");
  add_device_options(info, job.runtime);
  info.callback([&] { print_info(job.runtime); });
  add_bench(app, settings);
  try {
    app.parse(count, arguments);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    reject(std::string(error.what()) + " (see --help)");
  }
  if (app.get_subcommands().empty()) reject("name a command (see --help)");
  return 0;
}

int status_of(ErrorCode code) {
  return code == ErrorCode::out_of_memory || code == ErrorCode::write_failed || code == ErrorCode::device_failure ? 1
                                                                                                                  : 2;
}

}  // namespace
}  // namespace weft::cli

int main(int count, char** arguments) {
  // A file size limit then gives an error to report, rather than a signal.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return weft::cli::run(count, arguments);
  } catch (const weft::Error& error) {
    std::cerr << "weft: " << error.what() << '\n';
    return weft::cli::status_of(error.code());
  } catch (const std::exception& error) {
    std::cerr << "weft: " << error.what() << '\n';
    return 1;
  }
}
