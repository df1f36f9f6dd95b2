// Divides a pass among the devices of a team.
#pragma once

#include "plan/schedule.hpp"

namespace weft::plan {

/// Shares that cover the pass's output once. Where `in` or `out`, which may be null, is already spread over the team
/// in a way that the pass allows, each device works on what it holds.
std::vector<Share> share_out(const Pass& pass, const Dims& order, const Team& team, const Field* in, const Field* out);

/// Splits the shares at the seams of the pass's parted stage.
std::vector<Share> parted_at_seams(std::vector<Share> shares, const Pass& pass);

/// Splits the large shares of GPUs, which would otherwise be one box each.
std::vector<Share> in_quarters(const std::vector<Share>& shares, const Pass& pass, const Dims& order,
                               const Machine& machine);

/// Splits a share in a resident part of about `fraction` of it, and the rest.
std::vector<Share> partly_resident(const Share& share, const Pass& pass, const Dims& order, double fraction);

}  // namespace weft::plan
