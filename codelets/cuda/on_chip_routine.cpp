#include "cuda/check.hpp"
#include "cuda/on_chip_kernel.hpp"
#include "cuda/routines.hpp"
#include "spec/box.hpp"

namespace weft::cuda {
namespace {

template <class Real>
const void* kernel_for(int entry, bool real) {
  constexpr std::array<const void* (*)(int, bool), kOnChipParts> kParts{
      on_chip_kernel<Real, 0>, on_chip_kernel<Real, 1>, on_chip_kernel<Real, 2>, on_chip_kernel<Real, 3>};
  return kParts.at(entry % kOnChipParts)(entry, real);
}

template <class Real>
const void* roots_for(const OnChipLength& shape, Resources& resources) {
  return resources.table("on chip " + to_string({shape.length, sizeof(Real)}), [&] {
    std::vector<ops::Complex<Real>> roots;
    for (int done = shape.points; done < shape.length;) {
      const int radix = next_radix(shape.length, shape.points, done);
      for (Index power = 1; power < radix; ++power) {
        for (Index k = 0; k < done; ++k) roots.push_back(ops::unit_root<Real>(power * k, Index{done} * radix));
      }
      done *= radix;
    }
    roots.resize(shape.length);
    for (int thread = 0; thread < shape.length / shape.points; ++thread) {
      roots.push_back(ops::unit_root<Real>(thread, ops::twist_modulus(shape.length)));
    }
    return roots;
  });
}

Routine launch_routine(const Sweep& sweep, const OnChipLaunch& launch, Index shared_limit, Resources& resources) {
  const bool single = sweep.precision == Precision::float32;
  const OnChipLength& shape = kOnChipLengths.at(launch.entry);
  const void* kernel = (single ? kernel_for<float> : kernel_for<double>)(launch.entry, is_real(sweep.transform));
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(shared_limit)),
        "load a fused kernel");

  OnChipArguments fixed{};
  fixed.sweep = sweep;
  fixed.roots = single ? roots_for<float>(shape, resources) : roots_for<double>(shape, resources);
  fixed.lines = launch.lines;
  fixed.pitch = launch.pitch;
  fixed.is_plain = is_plain(sweep);
  fixed.converts = sweep.in.type != frame_type_in(sweep);
  fixed.loads_columns = loads_columns(sweep);
  fixed.stores_columns = stores_columns(sweep);
  const Index fastest = sweep.batch[0].extent;
  const bool aligns = (fixed.loads_columns || fixed.stores_columns) && fastest >= Index{8} * launch.lines;
  fixed.row_length = aligns ? round_up(fastest, launch.lines) : fastest;
  fixed.rows = line_count(sweep) / fastest;
  const auto blocks = static_cast<unsigned>(ceil_div(Index{fixed.row_length} * fixed.rows, launch.lines));

  return [=](const Bindings& bindings) {
    OnChipArguments arguments = fixed;
    arguments.in = bindings.address(fixed.sweep.in);
    arguments.out = bindings.address(fixed.sweep.out);
    if (fixed.sweep.transform == Transform::convolve) arguments.filter = bindings.address(fixed.sweep.filter);
    arguments.not_finite = bindings.not_finite;
    void* parameter = &arguments;
    check(cudaLaunchKernel(kernel, blocks, launch.lines * launch.threads_per_line, &parameter, launch.shared_bytes,
                           static_cast<cudaStream_t>(bindings.stream)),
          "launch a fused kernel");
  };
}

}  // namespace

Routine on_chip_routine(const OnChipSequence& sequence, Index shared_limit, Resources& resources) {
  resources.need_work(sequence.work_bytes);
  std::vector<Routine> launches;
  launches.reserve(sequence.parts.size());
  for (const auto& [sweep, launch] : sequence.parts)
    launches.push_back(launch_routine(sweep, launch, shared_limit, resources));
  return in_sequence(std::move(launches));
}

}  // namespace weft::cuda
