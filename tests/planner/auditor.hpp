// Follows every element that a graph reads and writes, without computing anything.
#pragma once

#include "plan/graph.hpp"

namespace weft::test {

/// Throws std::logic_error on an access that is out of bounds, on another device's memory, to what nothing has written,
/// or unordered against a conflicting one.
class Auditor {
 public:
  /// Buffers are added in the order of their numbers.
  void add_buffer(Index bytes, int device, bool initialised, bool writable);

  void audit(const plan::Graph& graph);

  /// How often the byte was stored to by a graph.
  [[nodiscard]] int writes(int buffer, Index offset) const { return buffers_.at(buffer).cells.at(offset).writes; }

 private:
  struct Cell {
    bool initialised = false;
    int writes = 0;
    int writer = -1;
    std::vector<int> readers;
  };
  struct Buffer {
    std::vector<Cell> cells;
    int device;
    bool writable;
  };

  void audit(const Step& step, int read_device, int write_device);
  void audit(const Map& map, int device);
  void audit(const Reduce& reduce, int device);
  void touch(const Walk& walk, Index element, int device, bool writing);
  void touch(const Operand& operand, Index offset, int device, bool writing);

  std::vector<Buffer> buffers_;
  Buffer scratch_;
  std::vector<std::vector<bool>> ancestors_;  ///< by op, itself included
  int op_ = 0;
};

}  // namespace weft::test
