#include "ranks/boxes.hpp"

#include "spec/box.hpp"

namespace weft::test {

const Runtime& world() {
  // It outlives MPI, as one in a program's main() does.
  static const Runtime& runtime = *new Runtime([] {
    // The first runtime of a process settles its devices, and this one shares them out.
    const Runtime first = mpi::make_runtime(MPI_COMM_WORLD);
    return mpi::make_runtime(MPI_COMM_WORLD, {.gpus = rig_options().gpus});
  }());
  return runtime;
}

int rank_in(MPI_Comm communicator) {
  int rank = 0;
  MPI_Comm_rank(communicator, &rank);
  return rank;
}

int size_of_world() {
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  return ranks;
}

std::vector<Box> random_boxes(const Dims& shape, int ranks, Random& random) {
  std::vector<Box> boxes;
  if (random.one_in(3)) {
    const bool transposed = random.one_in(2);
    for (int rank = 0; rank < ranks; ++rank) boxes.push_back(propose_box(shape, rank, ranks, transposed));
    return boxes;
  }
  const Index slab_axis = random.one_in(2) ? random.between(0, shape.size() - 1) : -1;
  for (boxes = {whole(shape)}; std::ssize(boxes) < ranks;) {
    Box& box = *std::ranges::max_element(boxes, {}, [](const Box& one) { return one.extent.product(); });
    const Index axis = slab_axis >= 0 ? slab_axis : random.between(0, shape.size() - 1);
    const Index kept = random.one_in(2) ? box.extent[axis] / 2 : random.between(0, box.extent[axis]);
    Box rest = box;
    box.extent[axis] = kept;
    rest.start[axis] += kept;
    rest.extent[axis] -= kept;
    boxes.insert(boxes.begin() + random.between(0, std::ssize(boxes)), rest);
  }
  return boxes;
}

Part::Part(const Dims& shape, const Box& box, DType type, Random& random) : box_(box) {
  Random own(static_cast<unsigned>(random.between(0, 1 << 20) * 64 + rank_in()));
  if (!box.extent.contains(0)) placed_ = Placed::random(box.extent, type, own);
  array =
      mpi::part_of(shape, box.start, placed_ ? placed_->array.pieces.front().view : View(nullptr, type, box.extent));
}

namespace {

Dims shifted(Dims index, const Dims& start) {
  std::ranges::transform(index, start, index.begin(), std::plus());
  return index;
}

}  // namespace

void Part::write(const Grid& whole) const {
  if (!placed_) return;
  Grid own(box_.extent);
  for_each_index(own.shape, [&](const Dims& index) { own.at(index) = whole.at(shifted(index, box_.start)); });
  placed_->write(own);
}

Grid Part::read_into(Grid whole) const {
  if (!placed_) return whole;
  const Grid own = placed_->read();
  for_each_index(own.shape, [&](const Dims& index) { whole.at(shifted(index, box_.start)) = own.at(index); });
  return whole;
}

}  // namespace weft::test
