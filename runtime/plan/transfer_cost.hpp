// What moving a box from one memory to another costs.
#pragma once

#include "plan/machine.hpp"
#include "spec/copy.hpp"

namespace weft::plan {

/// The time that a transfer takes with the link to itself, and while traffic goes the other way.
struct TransferCost {
  double alone = 0;
  double contended = 0;
  double serial = 0;             ///< started and awaited by the caller's thread; infinite if that thread cannot do it
  bool prefers_staging = false;  ///< DMA could do it, but host threads that pack its rows are faster

  void add(const TransferCost& next, double share = 1) {
    *this = {alone + share * next.alone, contended + share * next.contended, serial + share * next.serial};
  }
};

/// `pinned` concerns the end that is in host memory.
TransferCost transfer_cost(const CopyShape& shape, const Machine& machine, int from, int to, bool pinned);

/// For one transfer in each direction, started together.
double seconds_together(const TransferCost& a, const TransferCost& b);

/// To or from another rank. Networks are not measured, and no choice of the planner's depends on this.
inline double message_seconds(Index bytes) { return 5e-6 + static_cast<double>(bytes) / 10e9; }

}  // namespace weft::plan
