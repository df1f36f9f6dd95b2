#include "cuda/check.hpp"
#include "cuda/on_chip_kernel.hpp"
#include "cuda/routines.hpp"
#include "spec/box.hpp"
#include "spec/on_chip_pair.hpp"

namespace weft::cuda {
namespace {

template <class Real>
const void* kernel_of_entry(int entry, OnChipKind kind) {
  constexpr std::array<const void* (*)(int, OnChipKind), kOnChipParts> kParts{
      on_chip_kernel<Real, 0>, on_chip_kernel<Real, 1>, on_chip_kernel<Real, 2>, on_chip_kernel<Real, 3>};
  return kParts.at(entry % kOnChipParts)(entry, kind);
}

template <class Real>
const void* roots_for(const OnChipLength& shape, Resources& resources) {
  return resources.table("on chip " + to_string({shape.length, shape.points, sizeof(Real)}), [&] {
    std::vector<Complex<Real>> roots;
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

const void* loaded(const void* kernel, Index shared_bytes) {
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(shared_bytes)),
        "load a fused kernel");
  return kernel;
}

const void* kernel_for(const Sweep& sweep, const OnChipLaunch& launch, OnChipKind kind, Index shared_limit) {
  const auto find = sweep.precision == Precision::float32 ? kernel_of_entry<float> : kernel_of_entry<double>;
  return loaded(find(launch.entry, kind), shared_limit);
}

/// Without the addresses, which each run gives.
OnChipArguments arguments_for(const Sweep& sweep, const OnChipLength& shape, int lines, int pitch,
                              Resources& resources) {
  OnChipArguments fixed{};
  fixed.sweep = sweep;
  fixed.roots = (sweep.precision == Precision::float32 ? roots_for<float> : roots_for<double>)(shape, resources);
  fixed.lines = lines;
  fixed.pitch = pitch;
  fixed.is_plain = is_plain(sweep);
  fixed.converts = sweep.in.type != frame_type_in(sweep);
  fixed.loads_columns = loads_columns(sweep);
  fixed.stores_columns = stores_columns(sweep);
  const Index fastest = sweep.batch[0].extent;
  const bool aligns = (fixed.loads_columns || fixed.stores_columns) && fastest >= Index{8} * lines;
  fixed.row_length = aligns ? round_up(fastest, lines) : fastest;
  fixed.rows = line_count(sweep) / fastest;
  return fixed;
}

OnChipArguments arguments_for(const Sweep& sweep, const OnChipLaunch& launch, Resources& resources) {
  return arguments_for(sweep, kOnChipLengths.at(launch.entry), launch.lines, launch.pitch, resources);
}

unsigned blocks_of(const OnChipArguments& arguments) {
  return ceil_div(Index{arguments.row_length} * arguments.rows, arguments.lines);
}

void bind(OnChipArguments& arguments, const Bindings& bindings) {
  arguments.in = bindings.address(arguments.sweep.in);
  arguments.out = bindings.address(arguments.sweep.out);
  arguments.filter = bindings.address(arguments.sweep.filter);
  arguments.not_finite = bindings.not_finite;
}

void start(const void* kernel, dim3 blocks, int threads, Index shared_bytes, void* argument, const Bindings& bindings) {
  check(cudaLaunchKernel(kernel, blocks, threads, &argument, shared_bytes, static_cast<cudaStream_t>(bindings.stream)),
        "launch a fused kernel");
}

Routine mapped_routine(const OnChipPart& part, Index shared_limit, Resources& resources) {
  const OnChipLaunch launch = part.launch;
  const std::optional<Epilogue> epilogue = part.epilogue;
  const OnChipArguments fixed = arguments_for(part.sweep, launch, resources);
  const OnChipKind kind = is_real(part.sweep.transform) ? OnChipKind::real : OnChipKind::general;
  return [=, kernel = kernel_for(part.sweep, launch, kind, shared_limit)](const Bindings& bindings) {
    OnChipArguments arguments = fixed;
    bind(arguments, bindings);
    if (epilogue) {
      arguments.epilogue = epilogue->op;
      arguments.other = bindings.address(epilogue->other);
      arguments.held = epilogue->held ? bindings.address(*epilogue->held) : nullptr;
    }
    start(kernel, blocks_of(fixed), launch.lines * launch.threads_per_line, launch.shared_bytes, &arguments, bindings);
  };
}

/// `sweeps` are those of the first slab: one, or a pair's two.
Routine plain_routine(const std::vector<Sweep>& sweeps, const OnChipLaunch& launch, const Slabs& slabs,
                      Index shared_limit, Resources& resources) {
  PlainArguments fixed{.lines = static_cast<unsigned>(launch.lines),
                       .pitch = static_cast<unsigned>(launch.pitch),
                       .slabs = static_cast<unsigned>(slabs.count),
                       .lag = static_cast<unsigned>(slabs.lag)};
  dim3 blocks(0, slabs.count + slabs.lag);
  for (std::size_t index = 0; index < sweeps.size(); ++index) {
    const Sweep& sweep = sweeps[index];
    const OnChipArguments general = arguments_for(sweep, launch, resources);
    const auto& [line, row] = std::tie(sweep.batch[0].step, sweep.batch[1].step);
    fixed.sweeps[index] = {{nullptr, sweep.load.stride, line.in, row.in, index == 0 ? slabs.in_step : slabs.out_step},
                           {nullptr, sweep.store.stride, line.out, row.out, slabs.out_step},
                           sweep.scale,
                           static_cast<unsigned>(sweep.batch[0].extent),
                           general.row_length,
                           general.rows,
                           sweep.transform == Transform::inverse,
                           general.loads_columns};
    fixed.roots = general.roots;
    blocks.x += blocks_of(general);
    if (index == 0) fixed.leading_blocks = blocks.x;
  }
  const Index counter_bytes = sweeps.size() == 1 ? 0 : slabs.count * static_cast<Index>(sizeof(unsigned));
  resources.need_work(counter_bytes);
  return [=, kernel = kernel_for(sweeps[0], launch, OnChipKind::plain, shared_limit)](const Bindings& bindings) {
    PlainArguments work = fixed;
    for (std::size_t index = 0; index < sweeps.size(); ++index) {
      work.sweeps[index].in.data = bindings.address(sweeps[index].in);
      work.sweeps[index].out.data = bindings.address(sweeps[index].out);
    }
    if (counter_bytes > 0) {
      work.finished = reinterpret_cast<unsigned*>(bindings.work);
      check(cudaMemsetAsync(work.finished, 0, counter_bytes, static_cast<cudaStream_t>(bindings.stream)),
            "clear GPU memory");
    }
    start(kernel, blocks, launch.lines * launch.threads_per_line, launch.shared_bytes, &work, bindings);
  };
}

}  // namespace

Routine on_chip_routine(const OnChipSequence& sequence, Index shared_limit, Resources& resources) {
  resources.need_work(sequence.work_bytes);
  std::vector<Routine> launches;
  for (auto part = sequence.parts.begin(); part != sequence.parts.end(); ++part) {
    if (const auto pair = part + 1 == sequence.parts.end() ? std::nullopt : pair_up(part[0], part[1])) {
      launches.push_back(plain_routine({pair->sweeps.begin(), pair->sweeps.end()}, pair->launch, pair->slabs,
                                       shared_limit, resources));
      ++part;
    } else if (suits_plain_kernel(part->sweep)) {
      launches.push_back(plain_routine({part->sweep}, part->launch, {}, shared_limit, resources));
    } else {
      launches.push_back(mapped_routine(*part, shared_limit, resources));
    }
  }
  return in_sequence(std::move(launches));
}

Routine tile_routine(const OnChipTiles& tiles, Resources& resources) {
  TileArguments fixed{arguments_for(tiles.rows, {kTileLength, kTilePoints}, 1, kTilePitch, resources), tiles.columns,
                      resources.roots(ops::twist_modulus(kTileLength))};
  fixed.rows.sweep.filter = tiles.columns.filter;
  const Index shared_bytes = tile_shared_bytes(tiles.rows.precision);
  const auto blocks = static_cast<unsigned>(line_count(tiles.rows) * line_count(tiles.columns));
  return [=, kernel = loaded(tile_kernel(tiles.rows.precision), shared_bytes)](const Bindings& bindings) {
    TileArguments arguments = fixed;
    bind(arguments.rows, bindings);
    start(kernel, blocks, kTileThreads, shared_bytes, &arguments, bindings);
  };
}

}  // namespace weft::cuda
