// Arrays as the planner sees them: boxes, each somewhere in the memory of some device.
#pragma once

#include <vector>

#include "plan/machine.hpp"
#include "spec/box.hpp"
#include "spec/copy.hpp"

namespace weft::plan {

inline constexpr int kOwnRank = -1;

struct Fragment {
  Box box;
  int device = kHost;
  Operand at;           ///< the box's first element
  Dims strides;         ///< elements
  int rank = kOwnRank;  ///< of another's, only the box and the strides count

  /// The fragment that `inner`, a part of `box`, is.
  [[nodiscard]] Fragment part(const Box& inner) const;
  [[nodiscard]] Dims order() const { return memory_order(box.extent, strides); }
};

/// Fragments may overlap, as copies, only where every box that is read lies whole in one of them.
struct Field {
  Dims shape;
  DType type = DType::float32;
  std::vector<Fragment> fragments;
  bool pinned = true;  ///< of the fragments in host memory

  /// The axes from the slowest to the fastest, as in the largest fragment.
  [[nodiscard]] Dims order() const;

  /// The fragment on `device` that holds all of `box`, if there is one.
  [[nodiscard]] const Fragment* find(const Box& box, int device) const;

  /// The parts of all fragments that lie in `box`. A box that leaves the array wraps round it.
  [[nodiscard]] std::vector<Fragment> parts(const Box& box) const;

  /// Parts that cover `box` once, taken from `device` if it holds them all.
  [[nodiscard]] std::vector<Fragment> sources(const Box& box, int device) const;
};

Field cropped(Field field, const Box& box);
Field reversed(Field field, int axis);
Field with_unit_axis(Field field, int axis);

/// An array of ones that takes no memory.
Field ones(const Dims& shape, const Machine& machine);

/// Moves one box between two fragments that both hold it.
Copy copy_between(const Fragment& from, const Fragment& to, const Box& box);

/// A plan owns two buffers on each device. Then comes one host byte that holds 1, and then the user's arrays.
constexpr int kept_buffer(int device) { return 2 * device; }       ///< lasts as long as the plan: the kernel's spectrum
constexpr int arena_buffer(int device) { return 2 * device + 1; }  ///< is needed only during a run
inline int unit_buffer(const Machine& machine) { return 2 * machine.size(); }
inline int first_user_buffer(const Machine& machine) { return unit_buffer(machine) + 1; }

inline constexpr Index kAlignment = 256;

/// The bytes handed out so far in the plan's own buffers.
class Ledger {
 public:
  explicit Ledger(const Machine& machine) : used_(unit_buffer(machine)) {}

  Fragment allocate(int buffer, const Box& box, const Dims& strides, DType type);
  [[nodiscard]] Index used(int buffer) const { return used_[buffer]; }
  [[nodiscard]] Index used_on(int device) const { return used(kept_buffer(device)) + used(arena_buffer(device)); }

  /// This ledger's kept buffers, with the arenas as they were in `earlier`.
  [[nodiscard]] Ledger with_arenas_of(Ledger earlier) const;
  void grow_to(const Ledger& other);

 private:
  std::vector<Index> used_;
};

/// Strides for an intermediate array. Long rows start on a cache line, and never a large power of two apart, which
/// would make a column collide with itself in the cache.
Dims padded_strides(const Dims& extent, const Dims& order, DType type);

/// The bytes that an array with positive strides spans, rounded up to kAlignment.
Index span_bytes(const Dims& extent, const Dims& strides, DType type);

}  // namespace weft::plan
