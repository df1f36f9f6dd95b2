#include "plan/local_chain.hpp"

namespace weft::plan {
namespace {

Field from_its_start(Fragment fragment) {
  fragment.box = whole(fragment.box.extent);
  return {fragment.box.extent, fragment.at.type, {fragment}};
}

std::vector<Term> local_terms(const std::vector<Term>& terms, int axis, const Box& in, const Box& out) {
  std::vector<Term> kept;
  for (Term term : terms) {
    const auto [first, end] = turns_within(term, out.start[axis], end_of(out, axis));
    term.first += first * term.pace - out.start[axis];
    term.from += first * term.step - in.start[axis];
    term.count = end - first;
    if (term.count > 0) kept.push_back(term);
  }
  return kept;
}

Window local_window(const Window& window, int axis, const Box& in, const Box& out) {
  // What wraps round has been received in its place.
  const bool is_unrolled = window.boundary == Boundary::wrap && in.extent[axis] < window.inputs;
  return {in.extent[axis], window.taps, window.offset + out.start[axis] - in.start[axis], out.extent[axis],
          is_unrolled ? Boundary::zero : window.boundary};
}

class Localiser {
 public:
  Localiser(const ChainProblem& problem, const Segment& segment, const Box& region, ChainProblem& local)
      : problem_(problem), pass_(segment.pass), region_(region), boxes_(pass_.trace(region)), local_(local) {}

  Stage operator()(Stage stage) {
    const auto& [in, out, frames, sides] = boxes_[next_++];
    for (std::size_t index = 0; index < sides.size(); ++index) {
      SideUse& use = stage.sides[index];
      const ChainSide& given = problem_.sides[use.side];
      const Box box = where_cut(sides[index], use.shape);
      use = {static_cast<int>(local_.sides.size()), box.extent, use.access};
      local_.sides.push_back({cropped(given.field, box), given.is_constant});
    }
    stage.origin = where_cut(out, out.extent).start;
    if (stage.axis == kNoAxis || !is_cut(stage.axis)) return stage;
    stage.length = out.extent[stage.axis];
    if (auto* mapping = std::get_if<Mapping>(&stage.work)) {
      mapping->terms = local_terms(mapping->terms, stage.axis, in, out);
    } else {
      auto& reduction = std::get<Reduction>(stage.work);
      if (end_of(in, stage.axis) < reduction.inputs) reduction.last_weight = reduction.weight;
      reduction.first = in.start[stage.axis];
      reduction.inputs = in.extent[stage.axis];
    }
    return stage;
  }

  Convolving operator()(Convolving job) {
    Dims windowed;
    for (auto& [axis, window] : job.axes) {
      const StageBoxes& boxes = boxes_[next_++];
      if (is_cut(axis)) window = local_window(window, axis, boxes.in, boxes.out);
      windowed.push_back(axis);
    }
    Box bank = where_cut(boxes_[next_++].sides.front(), job.kernel.shape);
    for (const Index axis : windowed) bank.extent[axis] = job.kernel.shape[axis];
    job.kernel = cropped(job.kernel, bank);
    return job;
  }

 private:
  [[nodiscard]] bool is_cut(int axis) const { return region_.extent[axis] < pass_.out_shape[axis]; }

  /// `box` along the axes that the region cuts, and all of `shape` along the others.
  [[nodiscard]] Box where_cut(Box box, const Dims& shape) const {
    for (int axis = 0; axis < shape.size(); ++axis) {
      if (!is_cut(axis)) std::tie(box.start[axis], box.extent[axis]) = std::pair(0, shape[axis]);
    }
    return box;
  }

  const ChainProblem& problem_;
  const Pass& pass_;
  Box region_;
  std::vector<StageBoxes> boxes_;
  std::size_t next_ = 0;
  ChainProblem& local_;
};

}  // namespace

ChainProblem local_chain(const ChainProblem& problem, const Segment& segment, const Fragment& in, const Fragment& out) {
  ChainProblem local{.in = from_its_start(in), .out = from_its_start(out), .precision = problem.precision};
  Localiser localise(problem, segment, out.box, local);
  for (const ChainLink& link : segment.links)
    std::visit([&](const auto& one) { local.links.emplace_back(localise(one)); }, link);
  return local;
}

bool works_in_place(const Segment& segment) {
  return segment.pass.keeps_lines() &&
         std::ranges::all_of(segment.links, [](const ChainLink& link) { return std::holds_alternative<Stage>(link); });
}

std::size_t fingerprint(const ChainProblem& problem) {
  std::size_t sum = 0;
  const auto add = [&]<class... Value>(const Value&... values) {
    ((sum = sum * 1000003 + std::hash<Value>()(values)), ...);
  };
  for (const ChainLink& link : problem.links) {
    if (const auto* job = std::get_if<Convolving>(&link)) add(job->conjugate_kernel, job->real);
    for (const Stage& stage : outline_of(link)) {
      add(stage.axis, stage.transform, stage.length, stage.scale, stage.type, stage.work.index());
      if (stage.window) add(stage.window->taps, stage.window->offset, stage.window->outputs, stage.window->boundary);
      if (stage.reduction() != nullptr) add(stage.reduction()->statistic);
      for (const SideUse& use : stage.sides) add(to_string(use.shape));
      if (stage.user() != nullptr) add(to_string(stage.user()->whole_axes));
      if (stage.mapping() == nullptr) continue;
      for (const auto& [op, side, axis] : stage.mapping()->ops) add(op.kind, op.real, op.imaginary, op.factor, axis);
      for (const Term& term : stage.mapping()->terms) add(term.first, term.count, term.from, term.real_weight);
    }
  }
  return sum;
}

}  // namespace weft::plan
