#include "planner/auditor.hpp"

#include "ops/line.hpp"
#include "ops/summary.hpp"

namespace weft::test {
namespace {

void demand(bool holds, const char* fault) {
  if (!holds) throw std::logic_error(fault);
}

template <class Visit>
void for_each_turn(const Loops& loops, Visit visit) {
  for (Index row = 0; row < row_count(loops); ++row) {
    for (Index turn = 0; turn < loops.extent[0]; ++turn) visit(ops::Row(loops, row), turn);
  }
}

}  // namespace

void Auditor::add_buffer(Index bytes, int device, bool initialised, bool writable) {
  buffers_.push_back({std::vector<Cell>(bytes, Cell{initialised, 0, -1, {}}), device, writable});
}

void Auditor::audit(const plan::Graph& graph) {
  for (Buffer& buffer : buffers_) {
    for (Cell& cell : buffer.cells) cell = {cell.initialised, cell.writes, -1, {}};
  }
  ancestors_.assign(graph.ops.size(), std::vector<bool>(graph.ops.size()));
  for (op_ = 0; op_ < std::ssize(graph.ops); ++op_) {
    const plan::Op& op = graph.ops[op_];
    ancestors_[op_][op_] = true;
    for (const int earlier : op.after) {
      demand(earlier < op_, "an op depends on a later one");
      for (int other = 0; other <= earlier; ++other)
        ancestors_[op_][other] = ancestors_[op_][other] || ancestors_[earlier][other];
    }
    scratch_ = {std::vector<Cell>(op.kind == plan::Op::Kind::task ? graph.needs[op.device].scratch : 0), op.device,
                true};
    for (const Step& step : op.steps) audit(step, op.source, op.device);
  }
}

void Auditor::audit(const Step& step, int read_device, int write_device) {
  if (const auto* copy = std::get_if<Copy>(&step)) {
    return for_each_offset(copy->shape, copy->shape.extent.size(), [&](Index from, Index to) {
      touch(copy->from, from, read_device, false);
      touch(copy->to, to, write_device, true);
    });
  }
  if (const auto* map = std::get_if<Map>(&step)) return audit(*map, write_device);
  if (const auto* reduce = std::get_if<Reduce>(&step)) return audit(*reduce, write_device);
  const auto& sweep = std::get<Sweep>(step);
  for (Index line = 0; line < line_count(sweep); ++line) {
    const LineOrigin origin = ops::locate(sweep, line);
    for (Index i = 0; i < samples_in(sweep); ++i) {
      const Index source = ops::source_index(sweep.load, origin.read + i);
      demand(source >= -1 && source < sweep.load.held, "a sample lies outside the box that was brought");
      if (source >= 0)
        touch(sweep.in, (origin.in + source * sweep.load.stride) * width_of(sweep.in.type), read_device, false);
    }
    for (Index i = 0; has_filter(sweep) && i < sweep.length; ++i) {
      touch(sweep.filter, (origin.filter + i * sweep.filter_stride) * width_of(sweep.filter.type), read_device, false);
    }
    const ops::Run kept = ops::kept_stores(sweep.store, origin, samples_out(sweep));
    for (Index i = kept.begin; i < kept.end; ++i) {
      touch(sweep.out, (origin.out + (origin.write + i) * sweep.store.stride) * width_of(sweep.out.type), write_device,
            true);
    }
  }
}

void Auditor::audit(const Map& map, int device) {
  for_each_turn(map.loops, [&](const ops::Row& row, Index turn) {
    const Index position = row.offset(map.position, turn);
    for (const Term& term : std::span(map.terms, map.term_count)) {
      const Index distance = position - term.first;
      if (distance < 0 || distance % term.pace != 0 || distance / term.pace >= term.count) continue;
      touch(map.line, row.offset(map.line, turn) + (term.from + distance / term.pace * term.step) * map.stride, device,
            false);
    }
    for (const PointStep& step : std::span(map.steps, map.step_count)) {
      const bool writes = step.uses == PointStep::Uses::output;
      if (writes || step.uses == PointStep::Uses::array) touch(step.walk, row.offset(step.walk, turn), device, writes);
    }
    touch(map.out, row.offset(map.out, turn), device, true);
  });
}

void Auditor::audit(const Reduce& reduce, int device) {
  const Reduction& what = reduce.what;
  for_each_turn(reduce.loops, [&](const ops::Row& row, Index turn) {
    const Index position = row.offset(reduce.position, turn);
    const Index outputs = what.slides ? std::min(what.run, reduce.out_end - position) : 1;
    const Index first = what.slides ? position - what.lead : position * what.run;
    for (Index i = std::max<Index>(first, 0); i < std::min(first + what.run + outputs - 1, what.inputs); ++i) {
      touch(reduce.line, row.offset(reduce.line, turn) + i * reduce.stride, device, false);
    }
    for (Index i = 0; i < outputs; ++i)
      touch(reduce.out, row.offset(reduce.out, turn) + i * reduce.out_stride, device, true);
    if (what.accumulates) touch(reduce.second_out, row.offset(reduce.second_out, turn), device, true);
  });
}

void Auditor::touch(const Walk& walk, Index element, int device, bool writing) {
  touch(walk.at, element * width_of(walk.at.type), device, writing);
}

void Auditor::touch(const Operand& operand, Index offset, int device, bool writing) {
  Buffer& buffer = operand.buffer == kScratch ? scratch_ : buffers_.at(operand.buffer);
  const Index first = operand.offset + offset;
  demand(buffer.device == device, "an op addresses another device's memory");
  demand(first >= 0 && first + width_of(operand.type) <= std::ssize(buffer.cells), "an access is out of bounds");
  const auto is_ordered = [&](int other) { return other < 0 || ancestors_[op_][other]; };
  for (Index byte = first; byte < first + width_of(operand.type); byte += 4) {
    Cell& cell = buffer.cells[byte];
    demand(is_ordered(cell.writer), "an access is not ordered after the last write");
    if (writing) {
      demand(buffer.writable, "an input is overwritten");
      demand(std::all_of(cell.readers.begin(), cell.readers.end(), is_ordered), "a write is not ordered after a read");
      cell = {true, cell.writes + 1, op_, {}};
    } else {
      demand(cell.initialised, "an element is read before it is written");
      if (cell.readers.empty() || cell.readers.back() != op_) cell.readers.push_back(op_);
    }
  }
}

}  // namespace weft::test
