// Times the jobs that are built on pipelines.
#include <numbers>

#include "bench/bench.hpp"
#include "bench/peers.hpp"
#include "bench/timing.hpp"
#include "commands.hpp"

namespace weft::cli::bench {
namespace {

class PipelineBench {
 public:
  explicit PipelineBench(const Settings& settings)
      : settings_(settings), runtime_(settings.runtime), location_(first_gpu_or_host(runtime_)) {}

  /// Along each axis in turn, beside cuFFT, a multiplication and cuFFT.
  void derive(Case job) {
    job.kind = FftKind::fft;
    const Array in = noise(job.shape, job.in_type());
    const Array out = runtime_.make_array(job.shape, job.in_type(), location_);
    for (const Index axis : job.axes()) {
      job.fft.axes = {axis};
      const std::string name =
          "derive " + to_string(job.shape) + " " + name_of(in.type()) + " axis " + std::to_string(axis);
      const std::vector<std::complex<double>> factors = derivative_factors(job.shape[axis]);
      const double seconds = time(
          name, [&] { return runtime_.plan_derivative(in, out, {axis}); },
          [&] { return derivative_error(in, out, axis); });
      if (!has_gpu() || !settings_.wants("cufft")) continue;
      fill(runtime_, out, Noise::kernel);
      const Contender peer = contend_derivative(make_cufft(location_.number), job, factors, in.view(), out.view());
      const double peer_seconds = median_seconds(peer, settings_.repeats);
      add(name, "cufft",
          {.run = peer_seconds, .error = derivative_error(in, out, axis), .speedup = peer_seconds / seconds});
    }
  }

  void deconvolve(const Case& job) {
    const Array in = noise(job.shape, job.in_type(), true);
    const Array psf = noise(job.kernel, job.in_type(), true);
    const Array out = runtime_.make_array(job.shape, job.in_type(), location_);
    time("deconvolve " + to_string(job.shape) + ":" + to_string(job.kernel) + ", " +
             std::to_string(settings_.iterations) + " iterations",
         [&] { return runtime_.plan_deconvolution(in, psf, out, {settings_.iterations}); });
  }

  void match(const Case& job) {
    const Array in = noise(job.shape, job.in_type());
    const Array templates = noise(job.kernel, job.in_type());
    const auto make = [&](DType type) { return runtime_.make_array(job.shape, type, location_); };
    const std::array out{make(in.type()), make(DType::int32), make(in.type()), make(in.type())};
    time("match " + to_string(job.shape) + ":" + to_string(job.kernel) + (settings_.normalize ? " normalised" : ""),
         [&] {
           return runtime_.plan_match(in, templates.view(), {out[0], out[1], out[2], out[3]}, {settings_.normalize});
         });
  }

  /// Transforms each plane of frames that lie in pinned memory. The time is for one frame.
  void stream(Case job) {
    constexpr Index kFrames = 100;
    job.kind = FftKind::fft;
    if (job.shape.size() > 2 && job.fft.axes.empty()) job.fft.axes = {-2, -1};
    // More than the host's caches hold.
    std::vector<Array> frames(std::clamp<Index>((Index{256} << 20) / job.in_bytes(), 1, kFrames));
    for (Array& frame : frames) fill(runtime_, frame = Array::pinned(job.shape, job.in_type()), Noise::input);
    const Array last(job.shape, job.in_type());
    std::chrono::steady_clock::time_point start;
    std::chrono::duration<double> elapsed{};
    const auto source = [&](Index number, const View&) -> const void* {
      if (number == 0) start = std::chrono::steady_clock::now();
      return number == kFrames ? nullptr : frames[number % std::ssize(frames)].view().data;
    };
    const auto sink = [&](Index number, const ConstView& result) {
      if (number + 1 < kFrames) return;
      elapsed = std::chrono::steady_clock::now() - start;
      runtime_.copy(result, last);
    };
    constexpr Index kProbeBytes = Index{1} << 30;
    const Contender probe = has_gpu() ? make_bus_probe(location_.number, kProbeBytes) : nullptr;
    std::vector<double> times;
    std::vector<double> probes;
    for (int run = 0; run < std::max(settings_.repeats, 5); ++run) {
      runtime_.stream(Pipeline().fft(job.fft), {job.shape, job.in_type(), source, sink}).wait();
      times.push_back(elapsed.count() / kFrames);
      probes.push_back(probe ? seconds_of(probe) * static_cast<double>(job.in_bytes()) / kProbeBytes : NAN);
    }
    add("stream " + job.name(), "weft",
        {.run = median(times),
         .error = Reference(job).error_of(runtime_, last),
         .of_ceiling = median(probes) / median(times)});
  }

  std::vector<Row> rows;

 private:
  [[nodiscard]] bool has_gpu() const { return location_.kind == Location::Kind::gpu; }

  [[nodiscard]] Array noise(const Dims& shape, DType type, bool positive = false) const {
    Array array = runtime_.make_array(shape, type, location_);
    fill(runtime_, array, Noise::input);
    if (positive) runtime_.plan(Pipeline().magnitude(), array, array).run();
    return array;
  }

  /// With the inverse transform's 1 / n.
  static std::vector<std::complex<double>> derivative_factors(Index length) {
    std::vector<std::complex<double>> factors;
    const auto n = static_cast<double>(length);
    factors.reserve(length);
    for (Index bin = 0; bin < length; ++bin)
      factors.emplace_back(0,
                           2 * std::numbers::pi * static_cast<double>(2 * bin < length ? bin : bin - length) / n / n);
    return factors;
  }

  /// At up to 64 points of the last line, by the closed form of the derivative's kernel.
  [[nodiscard]] double derivative_error(const Array& in, const Array& out, Index axis) const {
    const Index length = in.shape[axis];
    const auto last_line = [&](const Array& array) {
      View line = array.view();
      line.data = static_cast<std::byte*>(line.data) + (array.shape.product() - 1 - (length - 1) * line.strides[axis]) *
                                                           static_cast<Index>(size_of(line.type));
      std::vector<std::complex<double>> values(length);
      runtime_
          .plan(Pipeline(), View(line.data, line.type, {length}, {line.strides[axis]}, line.location),
                View(values.data(), {length}))
          .run();
      return values;
    };
    const auto samples = last_line(in);
    const auto result = last_line(out);
    const long double step = std::numbers::pi_v<long double> / static_cast<long double>(length);
    long double error = 0;
    long double size = 0;
    for (Index point = 0; point < length; point += length / 64 + 1) {
      std::complex<long double> sum;
      for (Index lag = 0; lag < length; ++lag) {
        const long double angle = step * static_cast<long double>(lag);
        const long double real = lag == 0 ? 0 : (length % 2 == 0 ? std::cos(angle) : 1) / std::sin(angle);
        sum += std::complex<long double>(samples[(point - lag + length) % length]) *
               std::complex<long double>(real, length % 2 == 0 ? -1 : 0) * (lag % 2 == 0 ? step : -step);
      }
      error += std::norm(sum - std::complex<long double>(result[point]));
      size += std::norm(sum);
    }
    return static_cast<double>(std::sqrt(error / size));
  }

  double time(const std::string& name, const std::function<Plan()>& make,
              const std::function<double()>& error = nullptr) {
    std::optional<Plan> plan;
    const double planning = seconds_of([&] { plan = make(); });
    const double seconds = median_seconds([&] { plan->run(); }, settings_.repeats);
    add(name, "weft", {planning, seconds, plan->predicted_seconds(), error ? error() : NAN});
    return seconds;
  }

  void add(const std::string& name, const std::string& who, const Measures& measures) {
    const char* memory = !has_gpu() ? "pageable" : name.starts_with("stream") ? "pinned" : "gpu";
    rows.push_back(comparison_row(name, memory, who, measures));
  }

  const Settings& settings_;
  Runtime runtime_;
  Location location_;
};

}  // namespace

std::vector<Row> time_pipelines(const Settings& settings) {
  const bool has_second = settings.job == "deconvolve" || settings.job == "match";
  if (settings.shapes.empty()) reject("name the shapes to time");
  PipelineBench bench(settings);
  for (const std::string& shapes : settings.shapes) {
    const Case job = with_shapes(settings.base, shapes);
    if (job.kernel.empty() == has_second)
      reject(settings.job + (has_second ? " needs two shapes, joined by ':'" : " takes one shape"));
    if (settings.job == "derive") bench.derive(job);
    if (settings.job == "deconvolve") bench.deconvolve(job);
    if (settings.job == "match") bench.match(job);
    if (settings.job == "stream") bench.stream(job);
  }
  return bench.rows;
}

}  // namespace weft::cli::bench
