#include "plan/graph.hpp"

#include <memory>
#include <utility>

#include "plan/task_cost.hpp"
#include "plan/transfer_cost.hpp"

namespace weft::plan {
namespace {

/// One use of a range of a device's arena to hold a box on its way in or out.
struct Slot {
  Fragment fragment;
  Index bytes = 0;
  std::vector<int> after;  ///< the users of what lay there before
  std::vector<int> users;  ///< the first is the task that filled it, or waited for it to be filled
};

/// Slots that a device takes in turn for one array of one pass.
struct Ring {
  Index offset = 0;
  Index slot_bytes = 0;
  Index depth = 0;
  bool shares_halos = false;  ///< no task overwrites a slot, so the next box may take its overlap from there
  Index taken = 0;
  std::shared_ptr<Slot> latest;
};

/// A device's boxes of one pass.
struct Queue {
  std::vector<Box> boxes;
  Ring in;
  std::vector<Ring> sides;
  Ring out;
};

bool all_on(const std::vector<Fragment>& parts, int device) {
  return std::all_of(parts.begin(), parts.end(), [&](const Fragment& part) { return part.device == device; });
}

/// What is left of `box` without `held`, if `held` covers its start along one axis and all of it along the others.
/// Near the end of an array that may be nothing.
std::optional<Box> remainder(const Box& box, const Box& held) {
  const std::optional<Box> common = intersect(box, held);
  if (!common || common->start != box.start) return std::nullopt;
  if (*common == box) return Box{box.start, with_extent(box.extent, 0, 0)};
  Box rest = box;
  int cut_axes = 0;
  for (int axis = 0; axis < box.start.size(); ++axis) {
    if (common->extent[axis] == box.extent[axis]) continue;
    rest.start[axis] += common->extent[axis];
    rest.extent[axis] -= common->extent[axis];
    ++cut_axes;
  }
  return cut_axes == 1 ? std::optional(rest) : std::nullopt;
}

class GraphBuilder {
 public:
  explicit GraphBuilder(const Machine& machine) : machine_(machine), slots_(machine.size()) {
    graph_.needs.resize(machine.size());
  }

  void add(const Schedule& schedule) {
    if (!std::exchange(is_arriving_, false)) wait_for_all();
    if (schedule.looped && graph_.loop_end == 0) graph_.loop_begin = graph_.ops.size();
    for (const ScheduledPass& pass : schedule.passes) {
      if (pass.waits_for_earlier_passes) wait_for_all();
      add(pass, schedule.ledger);
    }
    if (schedule.looped) graph_.loop_end = graph_.ops.size();
    if (schedule.exchange) add(*schedule.exchange, schedule.ledger);
  }

  Graph finish() { return std::move(graph_); }

 private:
  struct Write {
    Box box;
    int op;
  };

  /// A task under construction, with the slots that it will use.
  struct Draft {
    int device;
    TaskBody body;
    std::vector<int> after;
    std::vector<std::shared_ptr<Slot>> slots;
  };

  /// A box that a task writes, and the parts of its array that are to receive it.
  struct Result {
    Fragment written;
    std::vector<Fragment> parts;
    bool pinned;
    std::shared_ptr<Slot> slot;
  };

  int add(Op op) {
    if (op.after.empty() && barrier_ >= 0) op.after = {barrier_};
    std::ranges::sort(op.after);
    op.after.erase(std::unique(op.after.begin(), op.after.end()), op.after.end());
    graph_.ops.push_back(std::move(op));
    return static_cast<int>(graph_.ops.size()) - 1;
  }

  int join(std::vector<int> ops) { return add({Op::Kind::join, kHost, kHost, {}, std::move(ops)}); }

  int transfer(const Fragment& from, const Fragment& to, const Box& box, bool pinned, std::vector<int> after) {
    const Copy copy = copy_between(from, to, box);
    graph_.is_staged = graph_.is_staged || (!pinned && (from.device == kHost || to.device == kHost));
    const TransferCost cost = transfer_cost(copy.shape, machine_, from.device, to.device, pinned);
    return add({Op::Kind::transfer,
                to.device,
                from.device,
                {copy},
                std::move(after),
                cost.alone,
                cost.contended,
                cost.serial,
                cost.prefers_staging});
  }

  void wait_for_all() {
    std::vector<int> pending;
    for (int op = barrier_ + 1; op < static_cast<int>(graph_.ops.size()); ++op) pending.push_back(op);
    if (!pending.empty()) barrier_ = join(std::move(pending));
    writes_.clear();
    for (auto& slots : slots_) slots.clear();
  }

  /// The ops of the previous pass that wrote to `box`. Reading needs no other order: where a pass works in place, each
  /// element is overwritten only by a result that was computed from it.
  [[nodiscard]] std::vector<int> writers_of(const Box& box) const {
    std::vector<int> ops;
    for (const Write& write : earlier_writes_) {
      if (intersect(write.box, box)) ops.push_back(write.op);
    }
    return ops;
  }

  /// Nearly every box of a pass reads from all that the pass before sent to its device. With many boxes, one join for
  /// each fragment says the same in far fewer edges.
  void join_writes_by_fragment(const Field& field) {
    std::vector<Write> joined;
    joined.reserve(field.fragments.size());
    for (const Fragment& fragment : field.fragments) joined.push_back({fragment.box, join(writers_of(fragment.box))});
    earlier_writes_ = std::move(joined);
  }

  void add(const ScheduledPass& scheduled, const Ledger& ledger) {
    const PlacedPass& placed = scheduled.placed;
    earlier_writes_ = std::exchange(writes_, {});
    if (earlier_writes_.size() > 256) join_writes_by_fragment(placed.in);
    std::vector<Queue> queues(machine_.size());
    std::size_t longest = 0;
    for (const Share& share : scheduled.shares) {
      std::vector<Box>& boxes = queues[share.device].boxes;
      for (const Box& box : tile(share.region, share.box, placed.order)) boxes.push_back(box);
      longest = std::max(longest, boxes.size());
    }
    for (int device = 0; device < machine_.size(); ++device) lay_out_rings(placed, device, ledger, queues[device]);
    for (std::size_t index = 0; index < longest; ++index) {
      for (int device = 0; device < machine_.size(); ++device) {
        if (index < queues[device].boxes.size()) add_box(placed, device, queues[device].boxes[index], queues[device]);
      }
    }
  }

  /// Within one device, that is a task.
  int move(const Fragment& from, const Fragment& to, std::vector<int> after) {
    if (from.device != to.device) return transfer(from, to, to.box, true, std::move(after));
    Draft draft{to.device, {}, std::move(after), {}};
    draft.body.steps.emplace_back(copy_between(from, to, to.box));
    return add_task(draft, 1);
  }

  int add_message(Op::Kind kind, const Message& message, const Dims& order, std::vector<int> after) {
    const Fragment& data = message.via ? *message.via : message.data;
    const Copy copy{data.at, data.at,
                    copy_shape(data.box.extent, data.strides, packed_strides(data.box.extent, order), data.at.type)};
    return add({kind,
                data.device,
                data.device,
                {copy},
                std::move(after),
                message_seconds(copy.shape.bytes()),
                0,
                0,
                false,
                message.peer,
                message.tag});
  }

  /// Returns the ops that end the message's journey, and that put it in its place.
  std::pair<int, int> receive(const Message& message, const Dims& order, const std::vector<int>& after) {
    const int arrival = add_message(Op::Kind::receive, message, order, after);
    return {arrival, message.via ? move(*message.via, message.data, {arrival}) : arrival};
  }

  /// A send waits for its receive, so the receiver sets the order. The waves stand as the writes of a pass.
  void receive_in_waves(const Exchange& exchange, int start) {
    auto message = exchange.receives.begin();
    for (std::size_t wave = 0; wave < exchange.waves.size(); ++wave) {
      std::vector<int> arrivals{start};
      std::vector<int> writers{barrier_};
      for (; message != exchange.receives.end() && message->wave == wave; ++message) {
        const auto [arrival, writer] = receive(*message, exchange.order, {start});
        arrivals.push_back(arrival);
        writers.push_back(writer);
      }
      start = join(arrivals);
      writes_.push_back({exchange.waves[wave], join(writers)});
    }
    is_arriving_ = true;
  }

  void add(const Exchange& exchange, const Ledger& ledger) {
    for (int device = 0; device < machine_.size(); ++device)
      graph_.needs[device].arena = std::max(graph_.needs[device].arena, ledger.used(arena_buffer(device)));
    if (exchange.waits) wait_for_all();
    std::optional<int> start_of_waves;
    if (exchange.is_overlapped) {
      start_of_waves = join({});
    } else {
      for (const Message& message : exchange.receives) receive(message, exchange.order, {});
    }
    earlier_writes_ = std::exchange(writes_, {});
    const auto makers = [&](Box box) {
      if (!exchange.written || !contains(*exchange.written, box)) {
        std::vector<int> all(earlier_writes_.size());
        std::ranges::transform(earlier_writes_, all.begin(), &Write::op);
        return all;
      }
      for (int axis = 0; axis < box.start.size(); ++axis) box.start[axis] -= exchange.written->start[axis];
      return writers_of(box);
    };
    std::vector<std::pair<const Message*, int>> packed;
    for (const Message& message : exchange.sends) {
      const std::vector<int> after = makers(message.data.box);
      if (message.via) {
        packed.emplace_back(&message, move(message.data, *message.via, after));
      } else {
        add_message(Op::Kind::send, message, exchange.order, after);
      }
    }
    for (const auto& [from, to] : exchange.kept) move(from, to, makers(from.box));
    // From here on, nothing reads the arrays of the passes before.
    if (exchange.is_overlapped) wait_for_all();
    for (const auto& [message, packing] : packed) add_message(Op::Kind::send, *message, exchange.order, {packing});
    if (start_of_waves) receive_in_waves(exchange, *start_of_waves);
  }

  void lay_out_rings(const PlacedPass& placed, int device, const Ledger& ledger, Queue& queue) {
    const Pass& pass = placed.pass;
    const auto fit = [&](Ring& ring, const Field& field, const Box& box, bool local, bool halo) {
      if (local) return;
      ring.slot_bytes = std::max(ring.slot_bytes, round_up(bytes_of(box.extent, field.type), kAlignment));
      ring.shares_halos = halo;
      ring.depth = std::min(ring.depth + 1, ring_depth(machine_.devices[device], halo));
    };
    for (const Box& box : queue.boxes) {
      const Box in = pass.input_box(box);
      fit(queue.in, placed.in, in, all_on(placed.in.sources(in, device), device), pass.has_halo());
      fit(queue.out, placed.out, box, all_on(placed.out.parts(box), device), false);
      const std::vector<Box> sides = pass.side_boxes(box);
      queue.sides.resize(sides.size());
      for (std::size_t use = 0; use < sides.size(); ++use) {
        const Field& side = placed.sides[use];
        const bool is_written = pass.sides[use].access == SideUse::Access::write;
        fit(queue.sides[use], side, sides[use],
            all_on(is_written ? side.parts(sides[use]) : side.sources(sides[use], device), device), false);
      }
    }
    Index offset = ledger.used(arena_buffer(device));
    const auto place = [&](Ring& ring) { ring.offset = std::exchange(offset, offset + ring.depth * ring.slot_bytes); };
    place(queue.in);
    std::ranges::for_each(queue.sides, place);
    place(queue.out);
    Needs& needs = graph_.needs[device];
    needs.arena = std::max(needs.arena, offset);
  }

  std::shared_ptr<Slot> take_slot(Ring& ring, const Box& box, const Dims& strides, DType type, int device) {
    const Index offset = ring.offset + ring.taken++ % ring.depth * ring.slot_bytes;
    auto slot = std::make_shared<Slot>(
        Slot{{box, device, {arena_buffer(device), offset, type}, strides}, ring.slot_bytes, {}, {}});
    std::erase_if(slots_[device], [&](const std::shared_ptr<Slot>& old) {
      const Index start = old->fragment.at.offset;
      if (start < offset + slot->bytes && offset < start + old->bytes) slot->after.append_range(old->users);
      return start >= offset && start + old->bytes <= offset + slot->bytes;
    });
    slots_[device].push_back(slot);
    return ring.latest = slot;
  }

  /// Brings a box to where the task can address it.
  Fragment gather(const Field& field, const Box& box, bool from_earlier_pass, Ring& ring, Draft& draft) {
    const auto writers = [&](const Fragment& part) {
      // A wrapped part is named by coordinates outside the array.
      const bool wrapped = !contains(whole(field.shape), part.box);
      return from_earlier_pass ? writers_of(wrapped ? whole(field.shape) : part.box) : std::vector<int>{};
    };
    std::vector<Fragment> parts = field.sources(box, draft.device);
    const Dims strides = packed_strides(box.extent, field.order());
    Fragment target = parts.front();
    std::shared_ptr<Slot> slot;
    if (!all_on(parts, draft.device)) {
      const std::shared_ptr<Slot> previous = ring.shares_halos ? ring.latest : nullptr;
      slot = take_slot(ring, box, strides, field.type, draft.device);
      target = slot->fragment;
      draft.after.append_range(slot->after);
      draft.slots.push_back(slot);
      // The halo is already on the device, in the previous box.
      if (const auto rest = previous ? remainder(box, previous->fragment.box) : std::nullopt) {
        draft.body.steps.emplace_back(
            copy_between(previous->fragment, target, *intersect(box, previous->fragment.box)));
        draft.after.append_range(previous->users);
        draft.slots.push_back(previous);
        parts = rest->extent.contains(0) ? std::vector<Fragment>{} : field.sources(*rest, draft.device);
      }
    } else if (parts.size() > 1) {
      target = draft.body.allocate(box, strides, field.type, draft.device);
    }
    for (const Fragment& part : parts) {
      std::vector<int> after = writers(part);
      if (part.device == draft.device) {
        if (part.at != target.at) draft.body.steps.emplace_back(copy_between(part, target, part.box));
        draft.after.append_range(after);
        continue;
      }
      after.append_range(slot->after);
      draft.after.push_back(transfer(part, target, part.box, field.pinned, after));
    }
    return target;
  }

  /// Finds where the task can write a box.
  Result prepare_result(const Field& field, const Box& box, Ring& ring, Draft& draft) {
    Result result{{}, field.parts(box), field.pinned};
    const Dims strides = packed_strides(box.extent, field.order());
    if (!all_on(result.parts, draft.device)) {
      result.slot = take_slot(ring, box, strides, field.type, draft.device);
      result.written = result.slot->fragment;
      draft.after.append_range(result.slot->after);
      draft.slots.push_back(result.slot);
    } else if (result.parts.size() == 1 && result.parts.front().box == box) {
      result.written = result.parts.front();
    } else {
      result.written = draft.body.allocate(box, strides, field.type, draft.device);
    }
    return result;
  }

  int add_task(Draft& draft, std::size_t boxes) {
    const Device& worker = machine_.devices[draft.device];
    Needs& needs = graph_.needs[draft.device];
    needs.scratch = std::max(needs.scratch, draft.body.scratch_bytes);
    const TaskCost cost = cost_of(draft.body, worker, static_cast<int>(std::min<std::size_t>(boxes, worker.lanes())));
    needs.work = std::max(needs.work, round_up(cost.work_bytes, kAlignment));
    needs.lanes = needs.lanes == 0 ? 1 : worker.lanes();
    // Only StarPU adds to a core's task, while a GPU's boxes cost as much to wait for on the caller's thread.
    const double seconds = cost.seconds + (boxes > 1 || !worker.is_gpu() ? kTaskSeconds : 0);
    const int task = add({.kind = Op::Kind::task,
                          .device = draft.device,
                          .source = draft.device,
                          .steps = std::move(draft.body.steps),
                          .after = std::move(draft.after),
                          .seconds = seconds,
                          .serial_seconds = worker.is_gpu() ? seconds : cost.seconds});
    for (const auto& used : draft.slots) used->users.push_back(task);
    return task;
  }

  void add_box(const PlacedPass& placed, int device, const Box& box, Queue& queue) {
    const Pass& pass = placed.pass;
    Draft draft{device, {}, {}, {}};
    TaskOperands operands{.order = placed.order};
    operands.in = gather(placed.in, pass.input_box(box), true, queue.in, draft);
    const bool is_copy = operands.in.at.buffer == kScratch || !draft.slots.empty();
    operands.may_overwrite_input = is_copy ? !pass.has_halo() : placed.may_overwrite_input;
    std::vector<Result> results{prepare_result(placed.out, box, queue.out, draft)};
    operands.out = results.front().written;
    for (const Box& side : pass.side_boxes(box)) {
      const std::size_t use = operands.sides.size();
      operands.sides.push_back(
          pass.sides[use].access == SideUse::Access::write
              ? results.emplace_back(prepare_result(placed.sides[use], side, queue.sides[use], draft)).written
              : gather(placed.sides[use], side, false, queue.sides[use], draft));
    }

    lower(pass, operands, machine_.devices[device], draft.body);
    for (const Result& result : results) {
      for (const Fragment& part : result.parts) {
        if (part.device == device && part.at != result.written.at)
          draft.body.steps.emplace_back(copy_between(result.written, part, part.box));
      }
    }
    const int task = add_task(draft, queue.boxes.size());
    for (const Result& result : results) {
      for (const Fragment& part : result.parts) {
        int writer = task;
        if (part.device != device) {
          writer = transfer(result.written, part, part.box, result.pinned, {task});
          result.slot->users.push_back(writer);
        }
        if (&result == &results.front()) writes_.push_back({part.box, writer});
      }
    }
  }

  const Machine& machine_;
  Graph graph_;
  int barrier_ = -1;
  bool is_arriving_ = false;  ///< `writes_` are the waves of an exchange, for which the next schedule waits box by box
  std::vector<Write> writes_;
  std::vector<Write> earlier_writes_;
  std::vector<std::vector<std::shared_ptr<Slot>>> slots_;  ///< by device: those not yet wholly replaced
};

}  // namespace

double Graph::work_seconds() const {
  double sum = 0;
  for (std::size_t op = 0; op < ops.size(); ++op) sum += ops[op].seconds * static_cast<double>(runs_of(op));
  return sum;
}

Graph build_graph(const std::vector<Schedule>& schedules, const Machine& machine, const Rounds& rounds) {
  GraphBuilder builder(machine);
  for (const Schedule& schedule : schedules) builder.add(schedule);
  Graph graph = builder.finish();
  graph.rounds = rounds;
  return graph;
}

}  // namespace weft::plan
