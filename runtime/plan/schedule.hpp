// Groups a phase's stages into passes, shares each pass among devices, and finds homes for what lies between them.
#pragma once

#include <limits>

#include "plan/cut.hpp"
#include "plan/exchange.hpp"

namespace weft::plan {

/// How a phase's output lies over its input.
enum class Aliasing {
  none,
  same_lines,  ///< each line of the output covers only the same line of the input
  overlapping,
};

/// Stages that take one array to another, in one system of coordinates.
struct Phase {
  Field in;
  Field out;
  std::vector<Stage> stages;
  Aliasing aliasing = Aliasing::none;
  bool may_overwrite_input = false;
  std::vector<Field> sides;            ///< one without fragments is the plan's own, to be placed where it is read
  std::optional<Precision> precision;  ///< that of `out` if not given
  bool overlaps_messages =
      false;  ///< its boxes travel between ranks while others are computed, so there should be several
};

/// Devices, with the part of the work that each takes.
struct Member {
  int device = kHost;
  double weight = 1;
};
using Team = std::vector<Member>;

struct Share {
  int device = kHost;
  Box region;            ///< of the pass's output
  bool resident = true;  ///< what it reads of the plan's own arrays is kept on the device
  Dims box;
};

struct ScheduledPass {
  PlacedPass placed;
  std::vector<Share> shares;
  bool waits_for_earlier_passes = false;  ///< for all of their boxes, because it may overwrite what any of them reads
};

/// What ranks the schedules of one team: first that its devices all work, since the team was chosen for that.
struct Merit {
  int breadth = std::numeric_limits<int>::max();  ///< the fewest devices that share any pass
  double seconds = 0;

  void add(const Merit& next) { *this = {std::min(breadth, next.breadth), seconds + next.seconds}; }

  /// By more than `margin` of the time, so that the earlier and simpler of two equals stays.
  [[nodiscard]] bool beats(const Merit& other, double margin) const {
    return breadth != other.breadth ? breadth > other.breadth : seconds < (1 - margin) * other.seconds;
  }
};

struct Schedule {
  std::vector<ScheduledPass> passes;
  Ledger ledger;
  Merit merit = {};
  int overflow = kHost;                   ///< holds what is not resident
  bool looped = false;                    ///< it runs in each of the recipe's rounds
  std::optional<Exchange> exchange = {};  ///< of its output, with other ranks
};

/// The fastest schedule that fits beside what `ledger` has handed out.
std::optional<Schedule> schedule(const Phase& phase, const Machine& machine, const Team& team, const Ledger& ledger);

}  // namespace weft::plan
