#include "plan/regions.hpp"

#include <cmath>

namespace weft::plan {
namespace {

/// Empty unless the fragments lie on the team's devices, each once, and the pass can be cut where they end.
std::vector<Share> follow(const Field& field, const Pass& pass, const Team& team, bool is_output) {
  std::vector<Share> shares;
  Index covered = 0;
  for (const Fragment& fragment : field.fragments) {
    const auto works = [&](const Member& member) { return member.device == fragment.device; };
    if (std::none_of(team.begin(), team.end(), works)) return {};
    Box region = whole(pass.out_shape);
    for (int axis = 0; axis < field.shape.size(); ++axis) {
      if (fragment.box.extent[axis] == field.shape[axis]) continue;
      if (pass.granule(axis) == 0 || (!is_output && field.shape[axis] != pass.out_shape[axis])) return {};
      region.start[axis] = fragment.box.start[axis];
      region.extent[axis] = fragment.box.extent[axis];
    }
    if (std::ranges::any_of(shares, [&](const Share& share) { return intersect(share.region, region).has_value(); }))
      return {};
    covered += region.extent.product();
    shares.push_back({fragment.device, region, true, {}});
  }
  const auto on_one_device = [&](const Share& share) { return share.device == shares.front().device; };
  if (covered != pass.out_shape.product() || std::all_of(shares.begin(), shares.end(), on_one_device)) return {};
  return shares;
}

/// The axis along which `parts` shares of `region` come out most even, halos included; slow axes win ties. -1 if none.
int split_axis(const Pass& pass, const Box& region, const Dims& order, Index parts) {
  int best = -1;
  double least = 0;
  for (const Index axis : order) {
    const Index extent = region.extent[axis];
    if (pass.granule(static_cast<int>(axis)) == 0 || extent == 1) continue;
    const Index halo = pass.overlap(static_cast<int>(axis));
    const double largest = static_cast<double>(ceil_div(extent, parts) + halo) / static_cast<double>(extent);
    if (best < 0 || largest < 0.93 * least) {
      best = static_cast<int>(axis);
      least = largest;
    }
  }
  return best;
}

std::vector<Share> divide(const Box& region, int axis, const Team& team) {
  double total = 0;
  for (const Member& member : team) total += member.weight;
  std::vector<Share> shares;
  double taken = 0;
  Box part = region;
  for (const Member& member : team) {
    taken += member.weight;
    const Index end = region.start[axis] + std::llround(static_cast<double>(region.extent[axis]) * taken / total);
    part.extent[axis] = end - part.start[axis];
    if (part.extent[axis] > 0) shares.push_back({member.device, part, true, {}});
    part.start[axis] = end;
  }
  return shares;
}

}  // namespace

std::vector<Share> share_out(const Pass& pass, const Dims& order, const Team& team, const Field* in, const Field* out) {
  const Box all = whole(pass.out_shape);
  if (team.size() > 1) {
    if (auto shares = out == nullptr ? std::vector<Share>{} : follow(*out, pass, team, true); !shares.empty())
      return shares;
    if (auto shares = in == nullptr ? std::vector<Share>{} : follow(*in, pass, team, false); !shares.empty())
      return shares;
    if (const int axis = split_axis(pass, all, order, static_cast<Index>(team.size())); axis >= 0) {
      return divide(all, axis, team);
    }
  }
  return {{team.front().device, all, true, {}}};
}

std::vector<Share> parted_at_seams(std::vector<Share> shares, const Pass& pass) {
  const Stage* last = pass.parted_stage();
  if (last == nullptr || pass.granule(last->axis) == 0) return shares;
  const int axis = last->axis;
  for (const Term& term : last->mapping()->terms) {
    for (std::size_t index = 0; term.pace == 1 && index < shares.size(); ++index) {
      Share rest = shares[index];
      const Index before = term.first - rest.region.start[axis];
      if (before <= 0 || before >= rest.region.extent[axis]) continue;
      shares[index].region.extent[axis] = before;
      rest.region.start[axis] += before;
      rest.region.extent[axis] -= before;
      shares.push_back(rest);
    }
  }
  return shares;
}

std::vector<Share> in_quarters(const std::vector<Share>& shares, const Pass& pass, const Dims& order,
                               const Machine& machine) {
  constexpr Index kLarge = Index{1} << 22;
  std::vector<Share> parts;
  for (const Share& share : shares) {
    const int axis = split_axis(pass, share.region, order, 4);
    if (axis < 0 || !machine.devices[share.device].is_gpu() || share.region.extent.product() < kLarge) {
      parts.push_back(share);
    } else {
      std::ranges::copy(divide(share.region, axis, Team(4, {share.device})), std::back_inserter(parts));
    }
  }
  return parts;
}

std::vector<Share> partly_resident(const Share& share, const Pass& pass, const Dims& order, double fraction) {
  if (fraction >= 1) return {share};
  const int axis = split_axis(pass, share.region, order, 16);
  const Index kept = axis < 0 ? 0 : static_cast<Index>(fraction * static_cast<double>(share.region.extent[axis]));
  Share rest = share;
  rest.resident = false;
  if (kept <= 0) return {rest};
  Share near = share;
  near.region.extent[axis] = kept;
  rest.region.start[axis] += kept;
  rest.region.extent[axis] -= kept;
  return {near, rest};
}

}  // namespace weft::plan
