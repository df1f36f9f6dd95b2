#include "plan/cut.hpp"

#include <cmath>
#include <map>
#include <utility>

#include "plan/task_cost.hpp"
#include "plan/transfer_cost.hpp"

namespace weft::plan {
namespace {

/// One thread submits all the tasks and transfers, however many workers run them.
constexpr double kSubmitSeconds = 5e-6;

/// Work that overlaps other work is still not free, and the less of it the better.
constexpr double kHiddenShare = 0.1;
/// Reading and writing files takes the workers' own cores, so there it hides far less.
constexpr double kHiddenShareBesideFiles = 0.5;
/// For a core to take a cache line from another that writes it too.
constexpr double kSharedLineSeconds = 6e-9;
constexpr Index kMostBoxes = 1 << 15;

/// How a device reaches one array over its whole region.
struct Route {
  const Fragment* direct = nullptr;
  bool remote = false;
  bool is_on_disk = false;
  Dims strides;  ///< of the fragment that most of the bytes come from or go to

  Route(const Field& field, const Box& region, const Machine& machine, int device, bool writes)
      : field_(field), machine_(machine), device_(device), writes_(writes) {
    const std::vector<Fragment> parts = writes ? field.parts(region) : field.sources(region, device);
    strides = packed_strides(field.shape, field.order());
    if (parts.size() == 1 && parts.front().box == region) direct = field.find(region, device);
    double largest = 0;
    for (const Fragment& part : parts) {
      const double share =
          static_cast<double>(part.box.extent.product()) / static_cast<double>(region.extent.product());
      if (share > std::exchange(largest, std::max(largest, share))) strides = part.strides;
      if (part.device != device) shares_[part.device] += share;
    }
    remote = !shares_.empty();
    is_on_disk = shares_.contains(machine.disk);
  }

  [[nodiscard]] TransferCost cost(const Dims& extent) const {
    TransferCost total;
    for (const auto& [other, share] : shares_) {
      const Dims packed = packed_strides(extent, memory_order(extent, strides));
      const TransferCost one = writes_ ? transfer_cost(copy_shape(extent, packed, strides, field_.type), machine_,
                                                       device_, other, field_.pinned)
                                       : transfer_cost(copy_shape(extent, strides, packed, field_.type), machine_,
                                                       other, device_, field_.pinned);
      total.add(one, share);
    }
    return total;
  }

 private:
  const Field& field_;
  const Machine& machine_;
  int device_;
  bool writes_;
  std::map<int, double> shares_;  ///< of the bytes, by the other device that holds them
};

struct Estimate {
  Cut cut;
  Index memory = 0;
  Index boxes = 1;
  double serial_seconds = 0;  ///< of one box, on the caller's thread
};

class CutSearch {
 public:
  CutSearch(const PlacedPass& placed, const Machine& machine, int device, const Box& region)
      : placed_(placed),
        pass_(placed.pass),
        device_(machine.devices[device]),
        region_(region),
        order_(placed.order),
        fastest_out_(placed.out.order().back()),
        in_(placed.in, pass_.input_box(region), machine, device, false),
        out_(placed.out, region, machine, device, true) {
    for (const Box& box : pass_.side_boxes(region)) {
      const std::size_t index = sides_.size();
      sides_.emplace_back(placed.sides[index], box, machine, device,
                          pass_.sides[index].access == SideUse::Access::write);
    }
  }

  /// Halves the box along the most profitable axis for as long as that could still lead to a better cut.
  [[nodiscard]] std::optional<Cut> run(Index memory) const {
    std::optional<Cut> best;
    const Estimate uncut = estimate(region_.extent);
    const bool uncut_fits = uncut.memory <= memory;
    if (uncut_fits && uncut.serial_seconds < kWakeSeconds) return Cut{region_.extent, uncut.serial_seconds};
    const bool streams = in_.remote || out_.remote || std::ranges::any_of(sides_, &Route::remote);
    double yardstick = INFINITY;
    for (std::optional<Estimate> current = uncut; current && current->boxes <= kMostBoxes;
         current = best_halving(current->cut.box)) {
      if (current->memory <= memory && (!best || current->cut.seconds < 0.995 * best->seconds)) best = current->cut;
      // A stream of two boxes mostly fills and drains, so it can be far slower than one box, and many still faster.
      if (current->memory <= memory && (current->boxes > 1 || !streams))
        yardstick = std::min(yardstick, current->cut.seconds);
      const bool hopeless = current->cut.seconds > 1.15 * yardstick || (best && device_.is_gpu() && !streams);
      // The graph of a job on files must not itself outgrow the memory.
      const bool is_fine_enough = (in_.is_on_disk || out_.is_on_disk) && current->boxes >= kMostBoxes / 64;
      if (hopeless || (best && is_fine_enough)) break;
    }
    return uncut_fits && uncut.serial_seconds < best->seconds ? Cut{region_.extent, uncut.serial_seconds} : best;
  }

 private:
  [[nodiscard]] std::optional<Estimate> best_halving(const Dims& box) const {
    std::optional<Estimate> best;
    for (const Index axis : order_) {
      const Index granule = pass_.granule(static_cast<int>(axis));
      if (granule == 0 || box[axis] <= granule) continue;
      Dims half = box;
      half[axis] = ceil_div(ceil_div(box[axis], granule), 2) * granule;
      // Rows that are cut still start on cache lines.
      if (granule == 1 && (axis == order_.back() || axis == fastest_out_) && half[axis] > 16) {
        half[axis] = round_up(half[axis], half[axis] > 32 ? 16 : 8);
      }
      const Estimate candidate = estimate(half);
      if (!best || candidate.cut.seconds < 0.995 * best->cut.seconds) best = candidate;
    }
    return best;
  }

  [[nodiscard]] bool is_staged() const {
    return (in_.remote && !placed_.in.pinned) || (out_.remote && !placed_.out.pinned);
  }

  /// The cache lines of the output that a core's box shares with its neighbours, as when each has one channel.
  [[nodiscard]] double shared_lines(const Dims& extent) const {
    const Index width = width_of(placed_.out.type);
    const Index row = region_.extent[fastest_out_];
    const Index piece = extent[fastest_out_];
    if (device_.is_gpu() || device_.workers == 1 || out_.direct == nullptr || piece == row || piece * width >= 64)
      return 0;
    return static_cast<double>(extent.product() * std::min<Index>(row * width, 64)) / static_cast<double>(piece * 64);
  }

  /// A box as a task sees it, adding what it takes in scratch or in a ring to the estimate.
  static Fragment operand(const Route& route, const Box& box, DType type, Index slots, TaskBody& body, Index& memory) {
    if (route.direct != nullptr) return {box, route.direct->device, route.direct->at, route.strides};
    const Dims strides = packed_strides(box.extent, memory_order(box.extent, route.strides));
    Fragment slot{box, kHost, {0, memory, type}, strides};
    if (route.remote) {
      memory += slots * span_bytes(box.extent, strides, type);
    } else {
      slot = body.allocate(box, strides, type, kHost);
      body.steps.emplace_back(Copy{{}, {}, copy_shape(box.extent, route.strides, strides, type)});
    }
    return slot;
  }

  /// Prices a box from the middle of the region, which has its whole halo, and scales that up.
  [[nodiscard]] Estimate estimate(const Dims& extent) const {
    Estimate result{{extent}};
    Box out{region_.start, extent};
    int fastest_cut = -1;
    double fill = 1;
    for (const Index axis : order_) {
      const Index count = ceil_div(region_.extent[axis], extent[axis]);
      out.start[axis] += (count - 1) / 2 * extent[axis];
      result.boxes = std::min(result.boxes * count, 2 * kMostBoxes);
      if (count > 1) fastest_cut = static_cast<int>(axis);
      const Index granule = std::max<Index>(pass_.granule(static_cast<int>(axis)), 1);
      if (count > 1)
        fill *=
            static_cast<double>(round_up(region_.extent[axis], granule)) / static_cast<double>(count * extent[axis]);
    }
    const Box in = pass_.input_box(out);
    Dims fresh = in.extent;
    if (fastest_cut >= 0 && pass_.overlap(fastest_cut) > 0) {
      fresh[fastest_cut] = std::min(fresh[fastest_cut], extent[fastest_cut]);
    }

    const auto slots = [&](bool halo) { return std::min(result.boxes, ring_depth(device_, halo)); };
    TaskBody body;
    TaskOperands operands;
    operands.in = operand(in_, in, placed_.in.type, slots(pass_.has_halo()), body, result.memory);
    operands.out = operand(out_, out, placed_.out.type, slots(false), body, result.memory);
    TransferCost arrive = in_.cost(fresh);
    double first = in_.cost(pass_.input_box({region_.start, extent}).extent).alone;
    TransferCost leaving = out_.cost(extent);
    for (const Box& box : pass_.side_boxes(out)) {
      const std::size_t index = operands.sides.size();
      const TransferCost cost = sides_[index].cost(box.extent);
      const bool is_written = pass_.sides[index].access == SideUse::Access::write;
      (is_written ? leaving : arrive).add(cost);
      first += is_written ? 0 : cost.alone;
      operands.sides.push_back(
          operand(sides_[index], box, placed_.sides[index].type, slots(false), body, result.memory));
    }
    operands.order = order_;
    operands.may_overwrite_input = in_.direct == nullptr ? !pass_.has_halo() : placed_.may_overwrite_input;
    lower(pass_, operands, device_, body);

    const Index busy = std::min<Index>(result.boxes, device_.workers);
    const TaskCost cost = cost_of(body, device_, static_cast<int>(busy));
    result.memory += (result.boxes == 1 ? 1 : device_.workers) * (body.scratch_bytes + cost.work_bytes);

    const double sharing = kSharedLineSeconds * shared_lines(extent) * static_cast<double>(body.steps.size());
    const double compute = cost.seconds + sharing + (result.boxes > 1 ? kTaskSeconds : 0);
    const double leave = leaving.alone;
    const double bus = seconds_together(arrive, leaving);
    const double boxes = static_cast<double>(result.boxes) * fill;
    // Workers that take tasks as they come finish about a quarter of a task apart.
    const double rounds = busy == 1 ? boxes : std::max(boxes / static_cast<double>(busy), 1.0) + 0.25;
    // A bus that carries both directions at full speed gains nothing while the pipeline fills and drains, so boxes are
    // sized as if it did.
    const double filling = result.boxes > 1 ? 2 * (bus - std::max(arrive.alone, leave)) : 0;
    const double submitting = kSubmitSeconds * (1 + (in_.remote ? 1 : 0) + (out_.remote ? 1 : 0));
    const bool shares_cores = !device_.is_gpu() && (in_.is_on_disk || out_.is_on_disk);
    const double hidden_share = shares_cores ? kHiddenShareBesideFiles : kHiddenShare;
    result.cut.seconds = first + compute + leave + filling +
                         std::max((rounds - 1) * compute, (boxes - 1) * std::max(bus, submitting)) +
                         hidden_share * std::min(rounds * compute, boxes * bus) + wake_seconds(device_, is_staged());
    result.serial_seconds = arrive.serial + compute + leaving.serial;
    result.cut.disk_seconds =
        boxes * seconds_together(in_.is_on_disk ? arrive : TransferCost{}, out_.is_on_disk ? leaving : TransferCost{});
    if (shares_cores) result.cut.seconds += static_cast<double>(result.memory) / kFirstTouchRate;
    return result;
  }

  const PlacedPass& placed_;
  const Pass& pass_;
  const Device& device_;
  Box region_;
  Dims order_;
  Index fastest_out_;
  Route in_;
  Route out_;
  std::vector<Route> sides_;
};

}  // namespace

std::optional<Cut> choose_cut(const PlacedPass& placed, const Machine& machine, int device, const Box& region,
                              Index memory) {
  return memory < 0 ? std::nullopt : CutSearch(placed, machine, device, region).run(memory);
}

}  // namespace weft::plan
