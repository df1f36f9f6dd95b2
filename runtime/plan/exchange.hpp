// What one rank sends, receives and keeps when an array passes from one layout to another.
#pragma once

#include <optional>

#include "plan/field.hpp"

namespace weft::plan {

/// No message is larger, since MPI counts bytes in an int.
inline constexpr Index kLargestMessage = Index{1} << 30;

struct Message {
  int peer = 0;
  Index tag = 0;  ///< counts the messages in one direction between two ranks
  Fragment data;
  std::optional<Fragment> via = {};  ///< packed, for data on a GPU or with awkward strides
  std::size_t wave = 0;              ///< of the receiver's
};

struct Exchange {
  std::vector<Message> sends;
  std::vector<Message> receives;
  std::vector<std::pair<Fragment, Fragment>> kept;  ///< from and to, within the rank
  Dims order;                                       ///< of a message's elements, slowest axis first
  /// Where in the array the pass before it wrote, if its boxes can be sent as they are done.
  std::optional<Box> written = {};
  bool waits = false;  ///< nothing arrives until all earlier work is done, since it may overwrite that work's input
  /// The parts in which this rank's box arrives, counted from its start. Messages are listed wave by wave.
  std::vector<Box> waves = {};
  bool is_overlapped = false;  ///< the waves come in turn, and the next pass takes each while the later ones travel

  [[nodiscard]] bool is_empty() const { return sends.empty() && receives.empty() && kept.empty(); }
};

/// One end of an exchange.
struct Holding {
  const std::vector<std::optional<Box>>& layout;
  std::optional<Fragment> own;
  Dims pace;  ///< the axes along which its boxes are made or taken one after another, slowest first
};

/// Makes a plan's exchanges in order, so that the tags of all ranks agree.
class Exchanger {
 public:
  Exchanger(const Machine& machine, const Dims& order)
      : machine_(machine), order_(order), sent_(machine.ranks), received_(machine.ranks) {}

  /// Messages are cut along each end's pace, so that some can leave while the rest are computed, and be used while the
  /// rest travel. Their buffers come from `ledger`.
  Exchange between(const Dims& shape, DType type, const Holding& from, const Holding& to, Ledger& ledger);

 private:
  const Machine& machine_;
  Dims order_;
  std::vector<Index> sent_;
  std::vector<Index> received_;
};

}  // namespace weft::plan
