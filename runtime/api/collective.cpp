#include "api/collective.hpp"

#include <cstring>

#include "plan/segments.hpp"

namespace weft {
namespace detail {
namespace {

/// Every rank's value. They all run the same build, so its bytes will do.
template <class Value>
std::vector<Value> gathered(Ranks& ranks, const Value& own) {
  static_assert(std::is_trivially_copyable_v<Value>);
  std::vector<Value> values;
  for (const std::string& bytes : ranks.all_gather({reinterpret_cast<const char*>(&own), sizeof own}))
    std::memcpy(&values.emplace_back(), bytes.data(), sizeof own);
  return values;
}

void check_own_piece(const Input& array, const std::string& role) {
  if (array.pieces.size() != 1)
    reject("each rank gives one piece of the " + role + ", which may be empty, not " +
           std::to_string(array.pieces.size()));
}

/// The array with the pieces of all ranks.
template <class Void>
BasicArgument<Void> whole_array(Ranks& ranks, const BasicArgument<Void>& own, const std::string& role) {
  struct Holding {
    Dims shape;
    BasicPiece<Void> piece;
  };
  BasicArgument<Void> array(own.shape, {});
  std::vector<Holding> all = gathered(ranks, Holding{own.shape, own.pieces.front()});
  for (int rank = 0; rank < ranks.count(); ++rank) {
    const auto text = [&](int of) {
      return to_string(all[of].shape) + " " + name_of(all[of].piece.view.type) + " on rank " + std::to_string(of);
    };
    BasicView<Void>& view = all[rank].piece.view;
    if (all[rank].shape != all[0].shape || view.type != all[0].piece.view.type)
      reject("the " + role + " is " + text(0) + ", but " + text(rank));
    if (rank != ranks.own())
      std::tie(view.data, view.location) = std::pair(nullptr, Location{Location::Kind::other_rank, rank});
    if (!view.shape.contains(0)) array.pieces.push_back(all[rank].piece);
  }
  return array;
}

}  // namespace

Plan plan_on_ranks(const RuntimeState& runtime, const Pipeline& pipeline, const Input& in, const Output& out) {
  Ranks& ranks = *runtime.context->ranks();
  agree(ranks, [&] {
    check_own_piece(in, "input");
    check_own_piece(out, "output");
  });
  const Input whole_in = whole_array(ranks, in, "input");
  const Output whole_out = whole_array(ranks, out, "output");
  std::optional<Plan> plan;
  agree(ranks, [&] { plan = plan_pipeline(runtime, pipeline, whole_in, whole_out); });
  const std::vector<std::size_t> prints = gathered(ranks, PlanState::of(*plan).fingerprint);
  if (const auto other = std::ranges::adjacent_find(prints, std::not_equal_to()); other != prints.end())
    reject("the job's options on rank " + std::to_string(other - prints.begin() + 1) + " differ from those on rank 0");
  return std::move(*plan);
}

void check_for_ranks(const plan::ChainProblem& problem, const exec::Context& context) {
  for (const plan::Field* field : {&problem.in, &problem.out}) {
    if (std::ranges::count(field->fragments, context.machine().disk, &plan::Fragment::device) > 0)
      reject("a file cannot be the input or the output across ranks");
  }
  for (const plan::ChainLink& link : problem.links) {
    const auto* stage = std::get_if<plan::Stage>(&link);
    // Other ranks would have overwritten their input by the time that one found a NaN.
    if (stage == nullptr && problem.aliasing != plan::Aliasing::none)
      reject("across ranks, a convolution's output cannot overlap its input");
    if (stage != nullptr && std::ranges::count(stage->sides, plan::SideUse::Access::write, &plan::SideUse::access) > 0)
      reject("imaginary_to cannot be used across ranks");
  }
}

}  // namespace detail

void agree(Ranks& ranks, const std::function<void()>& work) {
  // The code, and then the message.
  std::string failure;
  const auto record = [&](ErrorCode code, const char* cause) {
    failure = static_cast<char>(code) + std::string(cause);
  };
  try {
    work();
  } catch (const Error& error) {
    record(error.code(), error.what());
  } catch (const std::bad_alloc& error) {
    record(ErrorCode::out_of_memory, error.what());
  } catch (const std::exception& error) {
    record(ErrorCode::device_failure, error.what());
  } catch (...) {
    record(ErrorCode::device_failure, "a codelet threw something other than a std::exception");
  }
  if (!ranks.any(!failure.empty())) return;
  const std::vector<std::string> all = ranks.all_gather(failure);
  const auto first = std::ranges::find_if_not(all, &std::string::empty);
  const bool is_everywhere = std::ranges::count(all, *first) == ranks.count();
  throw Error(static_cast<ErrorCode>(first->front()),
              (is_everywhere ? "" : "on rank " + std::to_string(first - all.begin()) + ": ") + first->substr(1));
}

Box propose_box(const Dims& shape, int rank, int ranks, bool transposed) {
  detail::check_shape(shape, "array");
  if (rank < 0 || rank >= ranks)
    detail::reject(std::to_string(rank) + " is not one of " + std::to_string(ranks) + " ranks");
  const Dims axes = all_axes(shape.size());
  const Dims may_cut = shape.size() == 1 ? axes
                       : transposed      ? Dims(axes.begin() + 1, axes.end())
                                         : Dims(axes.begin(), axes.end() - 1);
  return plan::even_box(shape, may_cut, rank, ranks).value_or(whole(with_extent(shape, 0, 0)));
}

}  // namespace weft
