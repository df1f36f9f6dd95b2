#include "plan/step_load.hpp"

#include "spec/box.hpp"

namespace weft::plan {
namespace {

/// To move an element that does not lie beside the one before, and so takes no part in a vector.
constexpr double kScatteredInstructions = 15;

double distinct_bytes(const Walk& walk, const Loops& loops) {
  auto bytes = static_cast<double>(size_of(walk.at.type));
  for (int loop = 0; loop < loops.rank; ++loop)
    bytes *= walk.step[loop] == 0 ? 1 : static_cast<double>(loops.extent[loop]);
  return bytes;
}

/// On average along the whole axis.
double terms_of_each_result(const Map& map) {
  Index links = 0;
  Index results = 1;
  for (const Term& term : std::span(map.terms, map.term_count)) {
    links += term.count;
    results = std::max(results, term.first + term.count * term.pace);
  }
  return static_cast<double>(links) / static_cast<double>(results);
}

}  // namespace

SweepLoad::SweepLoad(const Sweep& sweep, const Device& device) {
  const bool real = is_real(sweep.transform);
  const auto lines = static_cast<double>(line_count(sweep));
  // Tiles, and the parts of a split line, share one line of the array.
  double reading_lines = lines;
  double writing_lines = lines;
  double filter_lines = 1;
  for (int axis = 0; axis < sweep.batch_rank; ++axis) {
    const auto& [extent, step] = sweep.batch[axis];
    // A line that is broadcast comes from the cache.
    if (step.read != 0 || step.in == 0) reading_lines /= static_cast<double>(extent);
    if (step.write != 0) writing_lines /= static_cast<double>(extent);
    if (step.filter != 0) filter_lines *= static_cast<double>(extent);
  }
  const auto length = static_cast<double>(sweep.length);
  points = lines * length * (real ? 0.5 : 1);
  point_bytes = static_cast<double>(size_of(complex_type(sweep.precision)));
  array_bytes = reading_lines * static_cast<double>(sweep.load.held * width_of(sweep.in.type)) +
                writing_lines * static_cast<double>(sweep.store.end * width_of(sweep.out.type));
  // A bank's lines and its filters come from the cache, at a few times the speed of the memory.
  if (sweep.filters_loads) array_bytes += points * point_bytes * 0.75;
  filter_bytes = has_filter(sweep) ? filter_lines * length * point_bytes : 0;
  rate = sweep.precision == Precision::float32 ? device.single_rate : device.double_rate;
}

ElementLoad load_of(const Step& step) {
  if (const auto* copy = std::get_if<Copy>(&step)) {
    const auto bytes = static_cast<double>(copy->shape.bytes());
    return {2 * bytes,
            has_dense_rows(copy->shape) ? 0 : kScatteredInstructions * bytes / static_cast<double>(copy->shape.width)};
  }
  if (const auto* call = std::get_if<Call>(&step)) {
    const auto count = static_cast<double>(call->box.extent.product());
    return {count * static_cast<double>(size_of(call->in.type) + size_of(call->out.type)), 20 * count};
  }
  if (const auto* reduce = std::get_if<Reduce>(&step)) {
    const auto turns = static_cast<double>(row_count(reduce->loops) * reduce->loops.extent[0]);
    const double samples = turns * static_cast<double>(reduce->what.run);
    const double summaries = reduce->what.slides ? 6 * samples : (reduce->what.accumulates ? 4 : 1) * turns;
    const double bytes = samples * static_cast<double>(size_of(reduce->line.at.type));
    return {bytes + 16 * summaries, (reduce->what.slides ? 25 * samples : bytes) + 30 * summaries};
  }
  const auto& map = std::get<Map>(step);
  const auto count = static_cast<double>(row_count(map.loops) * map.loops.extent[0]);
  ElementLoad load{
      count * static_cast<double>(size_of(map.out.at.type) + (map.term_count > 0 ? size_of(map.line.at.type) : 0)),
      count *
          ((2 + 2 * map.step_count + 5 * terms_of_each_result(map)) * (map.precision == Precision::float32 ? 1 : 2) +
           1500 / static_cast<double>(map.loops.extent[0]))};
  if (std::abs(map.out.step[0]) > 1) load.instructions += kScatteredInstructions * count;
  for (const PointStep& one : std::span(map.steps, map.step_count)) {
    if (one.uses == PointStep::Uses::array || one.uses == PointStep::Uses::output)
      load.bytes += distinct_bytes(one.walk, map.loops);
  }
  return load;
}

}  // namespace weft::plan
