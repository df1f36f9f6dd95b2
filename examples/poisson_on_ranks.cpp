// Solves Poisson's equation in a periodic box whose field is spread over MPI ranks, and compares with the formula.
//
//   mpirun -n 4 poisson_on_ranks
#include <numbers>
#include <weft/mpi.hpp>

#include "verdict.hpp"

namespace {

using weft::Index;

/// -k^2 for the first `bins` frequencies of an axis of length 2 pi.
weft::AxisVector curvature(Index axis, Index points, Index bins) {
  weft::AxisVector vector{axis};
  for (Index bin = 0; bin < bins; ++bin) vector.values.emplace_back(-std::pow(std::min(bin, points - bin), 2));
  return vector;
}

bool solve(int rank, int ranks) {
  const weft::Dims shape{48, 60, 64};
  const auto [start, extent] = weft::propose_box(shape, rank, ranks);
  std::vector<double> source;
  for (Index z = start[0]; z < start[0] + extent[0]; ++z) {
    for (Index y = start[1]; y < start[1] + extent[1]; ++y) {
      for (Index x = start[2]; x < start[2] + extent[2]; ++x) {
        const double turns =
            static_cast<double>(z) / 48 + static_cast<double>(2 * y) / 60 + static_cast<double>(3 * x) / 64;
        source.push_back(std::sin(2 * std::numbers::pi * turns));
      }
    }
  }
  std::vector<double> potential(source.size());

  weft::Pipeline solver;
  solver.rfft()
      .multiply({curvature(0, 48, 48), curvature(1, 60, 60), curvature(2, 64, 33)}, weft::Combine::inverse_sum)
      .irfft();
  const weft::Runtime runtime = weft::mpi::make_runtime(MPI_COMM_WORLD);
  const weft::Plan plan = runtime.plan(solver, weft::mpi::part_of(shape, start, weft::ConstView(source.data(), extent)),
                                       weft::mpi::part_of(shape, start, weft::View(potential.data(), extent)));
  plan.run();

  if (rank == 0) std::cerr << plan.describe();
  Deviation deviation;
  for (std::size_t i = 0; i < source.size(); ++i) deviation.add(potential[i], -source[i] / (1 + 4 + 9));
  return source.empty() || check("rank " + std::to_string(rank), deviation.value(), 1e-13);
}

}  // namespace

int main(int count, char** arguments) {
  int level = 0;
  int rank = 0;
  int ranks = 0;
  MPI_Init_thread(&count, &arguments, MPI_THREAD_MULTIPLE, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int status = status_of([&] { return solve(rank, ranks); });
  MPI_Finalize();
  return status;
}
