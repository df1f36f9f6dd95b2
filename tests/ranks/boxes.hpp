// Arrays in random boxes over MPI ranks. All ranks draw the same random numbers.
#pragma once

#include <weft/mpi.hpp>

#include "jobs/rig.hpp"

namespace weft::test {

/// On the rig's devices, for all the ranks.
const Runtime& world();
int rank_in(MPI_Comm communicator = MPI_COMM_WORLD);
int size_of_world();

/// One for each rank: slabs, pencils or bricks, even, uneven or empty.
std::vector<Box> random_boxes(const Dims& shape, int ranks, Random& random);

/// This rank's box of an array, laid out at random, on the host or on a GPU.
class Part {
 public:
  Part(const Dims& shape, const Box& box, DType type, Random& random);

  void write(const Grid& whole) const;
  /// `whole` with this rank's box replaced by what it holds.
  [[nodiscard]] Grid read_into(Grid whole) const;

  Output array;

 private:
  Box box_;
  std::optional<Placed> placed_;
};

}  // namespace weft::test
