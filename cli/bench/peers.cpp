#include "bench/peers.hpp"

namespace weft::cli::bench {
namespace {

std::vector<Contender> convolution_steps(Library& library, const Case& job, void* in, const View& kernel, void* out) {
  const ExpertConvolution expert(job);
  const Case& forward = expert.forward;
  void* frame = library.allocate(forward.in_bytes());
  void* spectrum = library.allocate(forward.out_bytes());
  void* filter = library.allocate(forward.out_bytes());
  const Contender there = library.transform(forward, frame, spectrum);
  const Contender back = library.transform(expert.inverse, spectrum, frame);
  if (!there || !back) return {nullptr};

  library.copy(kernel.data, filter, kernel.shape.product() * static_cast<Index>(size_of(kernel.type)))();
  library.reframe(expert.pad_kernel, kernel.type, filter, frame)();
  there();
  library.copy(spectrum, filter, forward.out_bytes())();
  library.scale(forward, filter, 1 / static_cast<double>(forward.points()))();
  return {library.reframe(expert.pad, kernel.type, in, frame), there, library.multiply(forward, spectrum, filter), back,
          library.reframe(expert.crop, kernel.type, frame, out)};
}

Contender in_turn(const std::shared_ptr<Library>& library, const std::vector<Contender>& steps) {
  return [library, steps] {
    for (const Contender& step : steps) step();
    library->finish();
  };
}

}  // namespace

Contender contend(const std::shared_ptr<Library>& library, const Case& job, const View& in, const View& kernel,
                  const View& out) {
  const bool copies = !library->reaches(in.location);
  void* source = copies ? library->allocate(job.in_bytes()) : in.data;
  void* target = !copies ? out.data : job.in_place ? source : library->allocate(job.out_bytes());
  std::vector<Contender> steps = job.kind ? std::vector{library->transform(job, source, target)}
                                          : convolution_steps(*library, job, source, kernel, target);
  if (!steps.front()) return nullptr;
  if (job.kind && job.scale() != 1) steps.push_back(library->scale(job, target, static_cast<double>(job.scale())));
  if (copies) {
    steps.insert(steps.begin(), library->copy(in.data, source, job.in_bytes()));
    steps.push_back(library->copy(target, out.data, job.out_bytes()));
  }
  return in_turn(library, steps);
}

Contender contend_derivative(const std::shared_ptr<Library>& library, Case job,
                             const std::vector<std::complex<double>>& factors, const View& in, const View& out) {
  const std::vector<std::complex<float>> singles(factors.begin(), factors.end());
  const auto bytes = static_cast<Index>(factors.size() * size_of(job.in_type()));
  void* table = library->allocate(bytes);
  library->copy(job.precision == Precision::float32 ? static_cast<const void*>(singles.data()) : factors.data(), table,
                bytes)();
  const Contender there = library->transform(job, in.data, out.data);
  job.kind = FftKind::ifft;
  return in_turn(library,
                 {there, library->multiply_along(job, out.data, table), library->transform(job, out.data, out.data)});
}

}  // namespace weft::cli::bench
