#include "api/chain_builder.hpp"

#include <utility>

#include "api/arguments.hpp"
#include "api/meanings.hpp"
#include "cuda/device.hpp"

namespace weft::detail {

using plan::Stage;

ChainBuilder::ChainBuilder(const Pipeline& pipeline, const Dims& in_shape, DType in_type, const Dims& order,
                           Precision precision, bool has_ranks)
    : rank_(in_shape.size()),
      order_(order),
      precision_(precision),
      has_ranks_(has_ranks),
      shape_(in_shape),
      type_(in_type),
      complex_(weft::is_complex(in_type)) {
  check_shape(in_shape, "input");
  if (pipeline.needs_spare_axis_) shape_.push_back(1);
  held_ = shape_;
  for (const Pipeline::Step& step : pipeline.steps_) {
    if (imaginary_parts_) reject("imaginary_to must be the last step");
    step(*this);
    check_shape(shape(), "result");
  }
}

int ChainBuilder::axis(Index given) const { return static_cast<int>(resolve_axes({given}, rank_).back()); }
Dims ChainBuilder::axes(const Dims& given) const { return resolve_axes(given, rank_); }

void ChainBuilder::require_real(const std::string& step) const {
  if (complex_) reject(step + " needs real values, but these are complex");
}

Dims ChainBuilder::in_memory_order(const Dims& axes) const {
  Dims ordered;
  for (int position = rank_ - 1; position >= 0; --position) {
    if (axes.contains(order_[position])) ordered.push_back(order_[position]);
  }
  return ordered;
}

Stage* ChainBuilder::last_stage() { return links.empty() ? nullptr : std::get_if<Stage>(&links.back()); }

void ChainBuilder::append(const Stage& stage) {
  links.emplace_back(stage);
  const Dims before = std::exchange(held_, stage.output_shape(held_));
  for (int other = 0; other < held_.size(); ++other) {
    if (other == stage.axis || held_[other] != before[other]) shape_[other] = held_[other];
  }
  type_ = stage.output_type(precision_);
  complex_ = weft::is_complex(type_);
  index_ = false;
}

void ChainBuilder::add_padding() {
  for (int padded = 0; padded < shape_.size(); ++padded) {
    if (held_[padded] != shape_[padded])
      append(plan::gathering_stage(padded, shape_[padded], {{0, held_[padded]}}, value_type(complex_)));
  }
}

void ChainBuilder::transform(int axis, Transform transform, Index length, double scale) {
  Stage stage = plan::plain_stage(axis, transform, length);
  stage.scale = scale;
  append(stage);
}

plan::SideUse ChainBuilder::use(const Side& side) {
  const std::string role = side.kind == Side::Kind::output ? "array of imaginary parts" : "pipeline's array";
  check_layout(side.array, role);
  const int rank = side.array.shape.size();
  if (rank > rank_) reject("the " + role + " has more dimensions than the values");
  Input array = side.array;
  for (int added = rank; added < rank_; ++added) array = with_unit_axis(array, 0);
  for (int other = 0; other < rank_; ++other) {
    if (array.shape[other] != shape_[other] && array.shape[other] != 1 && shape_[other] != 1) {
      reject("the " + role + " " + to_string(side.array.shape) + " and the values " + to_string(shape()) +
             " do not broadcast");
    }
  }
  sides.push_back({side.kind, array});
  if (spare_axis() != plan::kNoAxis) array.shape.push_back(1);
  return {static_cast<int>(sides.size()) - 1, array.shape,
          side.kind == Side::Kind::output ? plan::SideUse::Access::write : plan::SideUse::Access::read};
}

void ChainBuilder::pointwise(std::vector<plan::MapOp> ops, bool complex, const std::vector<Side>& arrays) {
  Stage* last = last_stage();
  const bool only_scales = ops.size() == 1 && ops.front().op.kind == PointKind::scale && ops.front().op.imaginary == 0;
  if (only_scales && last != nullptr && last->is_sweep()) {
    last->scale *= ops.front().op.real;
    return;
  }
  add_padding();
  Stage stage = plan::pointwise_stage(value_type(complex), std::move(ops));
  for (const Side& array : arrays) stage.sides.push_back(use(array));
  last = last_stage();
  // One place is kept for taking the input.
  if (last != nullptr && last->mapping() != nullptr &&
      last->mapping()->ops.size() + stage.mapping()->ops.size() < Map::kMaxSteps &&
      stage.output_shape(held_) == held_) {
    for (plan::MapOp op : stage.mapping()->ops) {
      if (op.side >= 0) op.side += static_cast<int>(last->sides.size());
      std::get<plan::Mapping>(last->work).ops.push_back(op);
    }
    last->sides.append_range(stage.sides);
    type_ = last->type = stage.type;
    complex_ = complex;
    index_ = false;
    return;
  }
  append(stage);
}

void ChainBuilder::gather(int axis, Index extent, std::vector<Term> terms, bool complex) {
  add_padding();
  append(plan::gathering_stage(axis, extent, std::move(terms), value_type(complex)));
}

void ChainBuilder::reduce(Statistic statistic, const Dims& axes, std::vector<plan::MapOp> ops, bool complex,
                          bool index) {
  add_padding();
  const Index before = held_.product();
  // Ranks usually hold whole rows, which they can reduce before they exchange anything.
  const Index first = has_ranks_ && held_[order_.back()] > 1 ? order_.back() : plan::kNoAxis;
  for (const Stage& stage : plan::reduction_stages(statistic, held_, axes, first)) append(stage);
  summarised = before / held_.product();
  append(plan::pointwise_stage(index ? DType::float64 : value_type(complex), std::move(ops)));
  index_ = index;
  for (const Index reduced : axes) {
    if (!reduced_axes.contains(reduced)) reduced_axes.push_back(reduced);
  }
}

void ChainBuilder::convolve(const Input& kernel, const ConvolutionOptions& options, bool correlate) {
  add_padding();
  check_layout(kernel, "kernel");
  const Input taps = with_rank_of(kernel, shape(), options.axes);
  complex_ = complex_ || weft::is_complex(kernel.type());
  links.emplace_back(Convolution{taps, windows_of(shape(), taps.shape, options, correlate), correlate, !complex_});
  std::ranges::copy(convolution_shape(shape(), taps.shape, options), shape_.begin());
  held_ = shape_;
  type_ = value_type(complex_);
  index_ = false;
}

void ChainBuilder::call(const Codelet& codelet) {
  for (const DType type : {codelet.in_type, codelet.out_type}) {
    if (!is_floating(type))
      reject(std::string("a codelet's types must be float32, float64, complex64 or complex128, not ") + name_of(type));
  }
  if (!weft::is_complex(codelet.in_type)) require_real("this codelet");
  runs_on_cores = runs_on_cores && codelet.cpu;
  runs_on_gpus = runs_on_gpus && codelet.gpu;
  add_padding();
  if (type_ != codelet.in_type) {
    pointwise({}, complex_);
    last_stage()->type = codelet.in_type;
  }
  const auto on_views = [rank = rank_](const std::function<void(const BoxTask&)>& function, bool on_gpu) {
    return [=](const Call& call, const Bindings& bindings) {
      const auto callers = [=](const Dims& dims) { return Dims(dims.begin(), dims.begin() + rank); };
      const Location location = on_gpu ? Location::gpu(cuda::current_gpu()) : Location::host();
      function(
          {{bindings.address(call.in), call.in.type, callers(call.box.extent), callers(call.in_strides), location},
           {bindings.address(call.out), call.out.type, callers(call.box.extent), callers(call.out_strides), location},
           callers(call.box.start),
           bindings.stream});
    };
  };
  Stage stage = plan::plain_stage(plan::kNoAxis, Transform::none, 1);
  stage.work = plan::UserStage{
      std::make_shared<UserFunctions>(UserFunctions{on_views(codelet.cpu, false), on_views(codelet.gpu, true)}),
      codelet.whole_axes.empty() ? Dims{} : axes(codelet.whole_axes)};
  stage.type = codelet.out_type;
  append(stage);
}

void ChainBuilder::store_imaginary(const Output& parts) {
  check_output_layout(parts);
  if (weft::is_complex(parts.type()))
    reject(std::string("the array of imaginary parts must be real, not ") + name_of(parts.type()));
  if (parts.shape != shape())
    reject("the array of imaginary parts is " + to_string(parts.shape) + ", but the result is " + to_string(shape()));
  imaginary_parts_ = parts;
  sides.push_back({Side::Kind::output, parts});
  complex_ = false;
}

void ChainBuilder::finish(DType type, bool apart) {
  if (imaginary_parts_) {
    // It stood in the list only so that the caller could see what it overlaps.
    sides.pop_back();
    complex_ = weft::is_complex(type_);
  }
  add_padding();
  if (apart) {
    if (links.empty()) append(plan::pointwise_stage(value_type(complex_)));
    append(plan::pointwise_stage(type_));
    last_stage()->starts_pass = true;
  }
  if (imaginary_parts_)
    pointwise({{{PointKind::store_imaginary}, 0}, {{PointKind::real_part}}}, false,
              {{Side::Kind::output, *imaginary_parts_}});
  if (type_ == type && !links.empty()) return;
  pointwise({}, complex_);
  last_stage()->type = type;
}

}  // namespace weft::detail
