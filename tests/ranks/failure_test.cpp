// A fault on one rank is the same error on all, and the next job works.
#include <catch2/catch_test_macros.hpp>

#include "ranks/boxes.hpp"

namespace weft::test {
namespace {

/// Four rows for each rank.
struct Rows {
  Dims shape{Index{4} * size_of_world(), 6};
  std::vector<std::complex<double>> values = std::vector<std::complex<double>>(24, 1);

  Output part(Index shift = 0, Index rows = 4) {
    return mpi::part_of(shape, {Index{4} * rank_in() + shift, 0}, View(values.data(), {rows, 6}));
  }
};

bool is_last() { return rank_in() == size_of_world() - 1; }

void check_next_job_works() {
  Rows rows;
  world().plan_fft(FftKind::fft, rows.part(), rows.part(), {{}, Norm::forward}).run();
  CHECK(std::abs(rows.values[0] - (rank_in() == 0 ? 1.0 : 0.0)) < 1e-14);
}

}  // namespace

TEST_CASE("boxes that leave a gap or overlap, and options that differ") {
  Rows in;
  Rows out;
  const auto plan = [&](const Input& from, const FftOptions& options = {}) {
    return [&, from, options] { static_cast<void>(world().plan_fft(FftKind::fft, from, out.part(), options)); };
  };
  CHECK(refusal(plan(in.part(0, is_last() ? 3 : 4)), "leave a gap") == ErrorCode::invalid_argument);
  refusal(plan(is_last() ? Input() : Input(in.part())), "one piece");
  refusal(plan(in.part(), {{is_last() ? 2 : 0}}), "axis 2 does not exist");
  if (size_of_world() > 1) {
    refusal(plan(in.part(is_last() ? -1 : 0)), "overlap");
    const std::string last = std::to_string(size_of_world() - 1);
    refusal(plan(in.part(), {{}, is_last() ? Norm::ortho : Norm::backward}), "options on rank " + last + " differ");
    refusal(plan(in.part(), {{is_last() ? 1 : 0}}), "options on rank " + last + " differ");
    in.shape[1] += is_last() ? 1 : 0;
    refusal(plan(in.part()), "x7 complex128 on rank " + last);
    refusal([] { mpi::make_runtime(MPI_COMM_WORLD, {.gpu_memory = is_last() ? -1 : 0}); },
            "on rank " + last + ": a memory budget");
  }
  check_next_job_works();
}

TEST_CASE("a run that fails on one rank") {
  Rows in;
  Rows out;
  const std::vector<double> taps(9, 1);
  const Plan blur = world().plan_convolution(in.part(), ConstView(taps.data(), {3, 3}), out.part());
  if (is_last()) in.values[2] = NAN;
  CHECK(refusal([&] { blur.run(); }, "index (" + std::to_string(in.shape[0] - 4) + ", 2)") == ErrorCode::not_finite);
  refusal([&] { blur.run(in.part(0, is_last() ? 3 : 4), out.part()); }, "differs in shape");
  refusal([&] { static_cast<void>(world().plan_convolution(in.part(), ConstView(taps.data(), {3, 3}), in.part())); },
          "cannot overlap");

  const Codelet fails{DType::complex128, DType::complex128, {}, [fails = is_last()](const BoxTask&) {
                        if (fails) throw std::runtime_error("out of luck");
                      }};
  const Plan chain = world().plan(Pipeline().apply(fails).fft(), in.part(), out.part());
  refusal([&] { chain.run(); }, "out of luck");
  check_next_job_works();
}

}  // namespace weft::test
