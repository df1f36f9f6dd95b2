// What one rank of an invented cluster plans.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <set>

#include "plan/segments.hpp"
#include "planner/machines.hpp"

namespace weft::test {
namespace {

struct RankPlan {
  plan::Blueprint blueprint;
  Index sent = 0;
  Index largest_message = 0;
  std::set<int> peers;

  /// A complex transform from the proposed layout to the transposed one, with the arrays on `device`.
  RankPlan(const Dims& shape, int rank, int ranks, int device)
      : RankPlan(shape, rank, ranks, device, invented_machine(device, Index{80} << 30, 16)) {}

  RankPlan(const Dims& shape, int rank, int ranks, int device, plan::Machine machine) {
    machine.rank = rank;
    machine.ranks = ranks;
    const auto field = [&](const Dims& may_cut, int buffer) {
      plan::Field made{shape, DType::complex64};
      for (int owner = 0; owner < ranks; ++owner) {
        const Box box = plan::even_box(shape, may_cut, owner, ranks).value();
        made.fragments.push_back(
            {box, device, {buffer, 0, made.type}, c_strides(box.extent), owner == rank ? plan::kOwnRank : owner});
      }
      return made;
    };
    const int buffer = plan::first_user_buffer(machine);
    plan::ChainProblem problem{field({0, 1}, buffer), field({1, 2}, buffer + 1)};
    for (const int axis : {2, 1, 0}) {
      if (shape[axis] > 1) problem.links.emplace_back(plan::plain_stage(axis, Transform::forward, shape[axis]));
    }
    blueprint = plan::make_blueprint(problem, machine, false).value();
    for (const plan::Op& op : blueprint.run.ops) {
      if (op.kind != plan::Op::Kind::send) continue;
      sent += op.copy().shape.bytes();
      largest_message = std::max(largest_message, op.copy().shape.bytes());
      peers.insert(op.peer);
    }
  }
};

Index count_awaited(const std::vector<plan::Op>& ops, const plan::Op& waiter,
                    plan::Op::Kind kind = plan::Op::Kind::task) {
  std::set<int> awaited(waiter.after.begin(), waiter.after.end());
  for (auto op = awaited.rbegin(); op != awaited.rend(); ++op)
    awaited.insert(ops[*op].after.begin(), ops[*op].after.end());
  return std::ranges::count_if(awaited, [&](int op) { return ops[op].kind == kind; });
}

}  // namespace

TEST_CASE("slabs with transposed output send each element at most once") {
  const int ranks = GENERATE(2, 3, 6, 16);
  const Dims shape{500, 512, 300};
  Index sent = 0;
  for (int rank = 0; rank < ranks; ++rank) sent += RankPlan(shape, rank, ranks, rank % 2).sent;
  CHECK(sent * ranks <= bytes_of(shape, DType::complex64) * (ranks - 1) * 102 / 100);
  CHECK(sent * ranks >= bytes_of(shape, DType::complex64) * (ranks - 1) * 98 / 100);
}

TEST_CASE("one of 1,024 ranks holds and plans only its own share") {
  const int device = GENERATE(0, 1);
  const Dims shape{4096, 4096, 4096};
  const Index share = bytes_of(shape, DType::complex64) / 1024;
  const RankPlan own(shape, 700, 1024, device);
  CHECK(own.sent == share / 1024 * 1023);
  CHECK(own.blueprint.bytes_on(device) <= 2 * share);
  CHECK(own.blueprint.bytes_on(plan::kHost) <= 2 * share);
  CHECK(own.blueprint.run.ops.size() < 8 * 1024);
}

TEST_CASE("with more ranks than planes, pencils exchange within rows and columns of ranks") {
  const Dims shape{512, 512, 512};
  const RankPlan own(shape, 700, 1024, 0);
  CHECK(own.peers.size() == 2 * 31);
  CHECK(own.sent <= 2 * bytes_of(shape, DType::complex64) / 1024);
}

TEST_CASE("messages stay under 2 GiB, and the first leaves before the last box is computed") {
  const RankPlan own({4, 32768, 32768}, 0, 2, 0);
  CHECK(own.largest_message < Index{1} << 31);
  const RankPlan usual({512, 512, 512}, 0, 2, GENERATE(0, 1));
  const std::vector<plan::Op>& ops = usual.blueprint.run.ops;
  const auto send = std::ranges::find(ops, plan::Op::Kind::send, &plan::Op::kind);
  CHECK(2 * count_awaited(ops, *send) <
        std::count_if(ops.begin(), send, [](const plan::Op& op) { return op.kind == plan::Op::Kind::task; }));
}

TEST_CASE("GPU-aware MPI sends from the GPU where the budget has room for the messages, and else from the host") {
  const auto senders = [](Index budget) {
    std::set<int> devices;
    plan::Machine machine = invented_machine(1, budget, 16);
    machine.sends_from_gpus = true;
    const RankPlan own({96, 128, 384}, 0, 2, 1, machine);
    for (const plan::Op& op : own.blueprint.run.ops) {
      if (op.kind == plan::Op::Kind::send) devices.insert(op.device);
    }
    return devices;
  };
  CHECK(senders(1 << 30) == std::set{1});
  CHECK(senders(6 << 20) == std::set{plan::kHost});
}

TEST_CASE("between the segments of a job on host arrays, only messages cross the bus if the GPU has room") {
  const Dims shape{512, 512, 512};
  const Index share = bytes_of(shape, DType::complex64) / 4;
  const auto uploaded = [&](Index budget) {
    const RankPlan own(shape, 1, 4, plan::kHost, invented_machine(1, budget, 1));
    Index bytes = 0;
    for (const plan::Op& op : own.blueprint.run.ops) {
      if (op.kind == plan::Op::Kind::transfer && op.source == plan::kHost) bytes += op.copy().shape.bytes();
    }
    return bytes;
  };
  CHECK(uploaded(8 * share) == share + share * 3 / 4);
  CHECK(uploaded(share / 2) == 2 * share);
}

TEST_CASE("a GPU starts to download its result when half of its messages have arrived, and ends after the last") {
  const RankPlan own({512, 512, 512}, 1, 4, plan::kHost, invented_machine(1, Index{8} << 30, 1));
  const std::vector<plan::Op>& ops = own.blueprint.run.ops;
  const auto is_download = [](const plan::Op& op) {
    return op.kind == plan::Op::Kind::transfer && op.copy().to.buffer > plan::arena_buffer(1);
  };
  INFO(own.blueprint.description);
  const Index receives = std::ranges::count(ops, plan::Op::Kind::receive, &plan::Op::kind);
  const auto first = std::ranges::find_if(ops, is_download);
  REQUIRE(first != ops.end());
  CHECK(2 * count_awaited(ops, *first, plan::Op::Kind::receive) == receives);
  CHECK(count_awaited(ops, *std::find_if(ops.rbegin(), ops.rend(), is_download), plan::Op::Kind::receive) == receives);
}

TEST_CASE("no part of a line that was split leaves before all of it is computed") {
  const RankPlan own({2, 1, 1 << 22}, 0, 2, 0);
  REQUIRE(own.blueprint.description.contains("split"));
  const std::vector<plan::Op>& ops = own.blueprint.run.ops;
  const auto send = std::ranges::find(ops, plan::Op::Kind::send, &plan::Op::kind);
  REQUIRE(send != ops.end());
  CHECK(count_awaited(ops, *send) ==
        std::count_if(ops.begin(), send, [](const plan::Op& op) { return op.kind == plan::Op::Kind::task; }));
}

}  // namespace weft::test
