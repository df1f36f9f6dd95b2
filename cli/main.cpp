// The command line's grammar.
#include <CLI/CLI.hpp>
#include <csignal>
#include <iostream>

#include "bench/bench.hpp"
#include "commands.hpp"
#include "progress.hpp"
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
  add_text(command, "--host-memory", "SIZE", "The budget on the host (default: three quarters of what is free)",
           [&](const std::string& text) { runtime.host_memory = parse_size(text); });
}

/// What the file commands' options are parsed into.
struct Arguments {
  FileJob job;
  FftOptions fft;
  Index real_length = 0;
  DctOptions dct;
  ConvolutionOptions convolution;
  DerivativeOptions derivative;
  DeconvolutionOptions deconvolution;
  MatchOptions match;
  Dims match_axes;
  ShowOptions show;
};

CLI::App& add_file_command(CLI::App& app, const std::string& name, const std::string& help, const std::string& example,
                           FileJob& job, const Computation& computation) {
  CLI::App& command = *app.add_subcommand(name, help);
  command.footer("Example: weft " + name + " " + example);
  command.add_option("input", job.inputs[0], "An NPY, MRC, TIFF, HDF5 (file.h5:/dataset) or raw file")
      ->required()
      ->type_name("");
  command.add_option("-o,--output", job.outputs[0], "The file to write")->required()->type_name("FILE");
  add_text(command, "--dtype", "TYPE", "Of a raw input, such as uint16, float32 or complex-int16",
           [&](const std::string& text) { job.raw.type = parse_type(text); });
  add_text(
      command, "--shape", "SHAPE", "Of a raw input, such as 100x512x512 (default: one dimension)",
      [&](const std::string& text) { job.raw.shape = parse_dims(text, text.contains('x') ? 'x' : ',', "--shape"); });
  command.add_flag("--big-endian", job.raw.big_endian, "The raw input is");
  add_device_options(command, job.runtime);
  add_text(command, "--scratch", "FOLDER", "For what does not fit in memory (default: the output's)",
           [&](const std::string& text) { job.runtime.scratch_folder = text; });
  add_choice(command, "--precision", kPrecisions, job.precision,
             "Of the arithmetic and the output (default: the inputs')");
  command.add_flag("--dry-run", job.runtime.dry_run, "Print the plan, its memory and its predicted time, and stop");
  command.add_flag("--stats", job.stats, "Print the plan, and the tasks, busy time and bytes of each device");
  command.add_option("--trace", job.trace, "Write the tasks and transfers as Chrome trace JSON")->type_name("FILE");
  command.add_flag("--quiet", job.quiet, "Show no progress bar");
  command.callback([&job, computation] { run_file_job(job, computation); });
  return command;
}

void add_transforms(CLI::App& app, Arguments& arguments) {
  const auto add = [&](const std::string& name, const std::string& help, const std::string& example) -> CLI::App& {
    CLI::App& command = add_file_command(app, name, help, example, arguments.job,
                                         transform_job(kFftKinds.at(name), arguments.fft, arguments.real_length));
    add_dims(command, "--axes", arguments.fft.axes, "Such as 0,2 (default: all)");
    add_choice(command, "--norm", kNorms, arguments.fft.norm, "As in NumPy (default: backward)");
    return command;
  };
  add("fft", "Complex transform", "field.npy -o spectrum.npy --axes 1,2");
  add("ifft", "Inverse complex transform", "spectrum.npy -o field.npy --axes 1,2");
  add("rfft", "Real input to its half spectrum", "signal.npy -o half.npy");
  add("irfft", "A half spectrum to real output", "half.npy -o signal.npy --size 1001")
      .add_option("--size", arguments.real_length, "The length of the last axis (default: 2 * (bins - 1))")
      ->check(CLI::Range(Index{1}, Index{1} << 58).description(""))
      ->type_name("N");

  for (const auto& [name, help, step] : {std::tuple{"dct", "Discrete cosine transform", &Pipeline::dct},
                                         {"idct", "Inverse discrete cosine transform", &Pipeline::idct},
                                         {"dst", "Discrete sine transform", &Pipeline::dst},
                                         {"idst", "Inverse discrete sine transform", &Pipeline::idst}}) {
    CLI::App& command = add_file_command(app, name, help, "in.npy -o out.npy --type 2 --norm ortho", arguments.job,
                                         trigonometric_job(step, arguments.dct));
    command.add_option("--type", arguments.dct.type, "As in scipy.fft (default: 2)")->type_name("1..4");
    add_dims(command, "--axes", arguments.dct.axes, "Such as 0,2 (default: all)");
    add_choice(command, "--norm", kNorms, arguments.dct.norm, "As in scipy.fft (default: backward)");
  }
}

void add_convolution_options(CLI::App& command, ConvolutionOptions& options) {
  add_choice(command, "--mode", kModes, options.mode, "As in scipy.signal (default: same)");
  add_choice(command, "--boundary", kBoundaries, options.boundary,
             "How the input continues past its edges (default: zero)");
}

void add_filters(CLI::App& app, Arguments& arguments) {
  FileJob& job = arguments.job;
  for (const auto& [name, help, example] :
       {std::array{"convolve", "Convolve with a kernel", "volume.npy psf.npy -o out.npy --boundary reflect"},
        {"correlate", "Correlate with a kernel", "echoes.npy pulse.npy -o out.npy --axes 1"}}) {
    CLI::App& command = add_file_command(app, name, help, example, job,
                                         convolution_job(name == std::string("correlate"), arguments.convolution));
    command.add_option("kernel", job.inputs[1], "A file like the input, or a text table")->required()->type_name("");
    add_convolution_options(command, arguments.convolution);
    add_dims(command, "--axes", arguments.convolution.axes, "Such as 0,2 (default: all); the others broadcast");
    add_dims(command, "--origin", arguments.convolution.origin,
             "Moves the kernel's centre along each axis, as in scipy.ndimage");
  }

  CLI::App& derive =
      add_file_command(app, "derive", "Spectral derivative of periodic data",
                       "field.npy -o slope.npy --axis 2 --spacing 0.01", job, derivative_job(arguments.derivative));
  derive.add_option("--axis", arguments.derivative.axis, "Along which")->required()->type_name("A");
  derive.add_option("--spacing", arguments.derivative.spacing, "Between samples (default: 1)")->type_name("D");
  derive.add_option("--order", arguments.derivative.order, "(default: 1)")->type_name("N");

  CLI::App& deconvolve = add_file_command(app, "deconvolve", "Richardson-Lucy deconvolution",
                                          "blurred.npy psf.npy -o sharp.npy --iterations 20", job,
                                          deconvolution_job(arguments.deconvolution));
  deconvolve.add_option("psf", job.inputs[1], "The point spread function")->required()->type_name("");
  deconvolve.add_option("--iterations", arguments.deconvolution.iterations, "How many")->required()->type_name("N");
  add_choice(deconvolve, "--boundary", kBoundaries, arguments.deconvolution.boundary,
             "How the estimate continues past its edges (default: reflect)");
  add_dims(deconvolve, "--axes", arguments.deconvolution.axes, "Those of the PSF, such as 1,2 (default: all)");

  CLI::App& match = add_file_command(app, "match", "Correlate with a bank of templates, and keep each point's maximum",
                                     "image.npy templates.npy -o score.npy --best best.npy --normalize", job,
                                     match_job(arguments.match, arguments.match_axes));
  match.add_option("templates", job.inputs[1], "An array whose first axis counts them")->required()->type_name("");
  match.add_option("--best", job.outputs[1], "Write the index of the best template")->type_name("FILE");
  match.add_option("--mean", job.outputs[2], "Write the mean over the templates")->type_name("FILE");
  match.add_option("--variance", job.outputs[3], "Write the variance over the templates")->type_name("FILE");
  add_dims(match, "--axes", arguments.match_axes, "Those of a template, such as 1,2 (default: all)");
  match.add_flag("--normalize", arguments.match.normalize, "Use Pearson's coefficient for each window");
}

void add_show(CLI::App& app, Arguments& arguments) {
  static const std::map<std::string, Shading> kShadings{
      {"value", Shading::value}, {"log", Shading::log_magnitude}, {"phase", Shading::phase}};
  ShowOptions& options = arguments.show;
  CLI::App& command = add_file_command(app, "show", "Draw a slice or a projection as a PNG",
                                       "stack.tif -o top.png --project max", arguments.job, nullptr);
  add_dims(command, "--axes", options.axes, "The picture's rows and columns (default: the last two of space)");
  add_dims(command, "--at", options.at, "An index for each other axis (default: the middle of space, else 0)");
  command.add_option("--project", options.projection, "Along the other axes of space")
      ->check(CLI::IsMember({"max", "mean"}))
      ->type_name("");
  add_choice(command, "--shading", kShadings, options.shading, "(default: value, or magnitude if complex)");
  command.add_flag("--centre", options.centred, "Put index 0 in the middle, as for a spectrum");
  command.callback([&] { show(arguments.job, options); });
}

void add_bench(CLI::App& app, bench::Settings& settings) {
  CLI::App& command = *app.add_subcommand("bench", "Time Weft beside cuFFT and FFTW");
  command.footer("Example: weft bench convolve 512x1024x1024:65x33x33 --memory gpu,pinned --peers cufft");
  command.add_option("job", settings.job, "(default: a transform and a convolution)")
      ->check(CLI::IsMember({"fft", "ifft", "rfft", "irfft", "convolve", "derive", "deconvolve", "match", "stream"}))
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
  command.add_option("--iterations", settings.iterations, "Of deconvolve (default: 10)");
  command.add_flag("--normalize", settings.normalize, "For match");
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
  command
      .add_option("--scaling", settings.scaling,
                  "Run on more and more of the MPI ranks, or the GPUs, or else the cores")
      ->check(CLI::IsMember({"strong", "weak"}));
  command.add_option("--machine", settings.machine_file, "Predict the scaling of the machine in this JSON file")
      ->type_name("FILE");
  command.add_flag("!--no-fused-kernels", settings.runtime.fused_kernels, "Keep Weft to cuFFT and FFTW");
  command.add_flag("--json", settings.json, "Print JSON instead of a table");
  command.callback([&] { bench::run(settings); });
}

int run(int count, char** arguments) {
  Arguments parsed;
  bench::Settings settings;
  CLI::App app("Large FFTs and convolutions on all the GPUs and cores of a machine.", "weft");
  app.set_version_flag("--version", version());
  app.require_subcommand(0, 1);
  add_transforms(app, parsed);
  add_filters(app, parsed);
  add_show(app, parsed);
  CLI::App& info = *app.add_subcommand("info", "List the devices, their free memory, the topology and the versions");
  info.footer("Example: weft info --gpus 0");
  add_device_options(info, parsed.job.runtime);
  info.callback([&] { print_info(parsed.job.runtime); });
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
  weft::cli::clean_up_on_signals();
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
