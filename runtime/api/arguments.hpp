// Checks the caller's arrays and hands them to the planner.
#pragma once

#include "exec/context.hpp"
#include "plan/schedule.hpp"
#include "weft/view.hpp"

namespace weft::detail {

[[noreturn]] inline void reject(const std::string& message) { throw Error(ErrorCode::invalid_argument, message); }

/// One of the caller's arrays, as a plan uses it.
struct Bound {
  enum class Kind {
    constant,  ///< read only when planning
    input,
    output,
  };

  Kind kind;
  std::string role;
  Input array;
};

/// `role` names the array in messages: "input", "output" or "kernel".
void check_shape(const Dims& shape, const std::string& role);

/// Checks all but the addresses: shapes, types, and that the pieces cover the array once.
void check_layout(const Input& array, const std::string& role);
void check_output_layout(const Output& array, bool is_index = false);
bool holds_index(DType type, Index largest);

/// Checks that each piece is aligned and lies where its view says.
void check_addresses(const Input& array, const std::string& role, const exec::Context& context);

/// Whether two arrays differ in nothing but their addresses.
bool same_layout(const Input& a, const Input& b);

int device_at(Location location, const exec::Context& context);
Location location_of(int device, const exec::Context& context);

/// `line_axis` is the axis along which a real transform changes the element type, or -1.
plan::Aliasing aliasing_of(const Input& in, const Input& out, int line_axis);

/// That of the first input and output, or `overlapping` if any other input and output meet.
plan::Aliasing aliasing_of(const std::vector<Bound>& arrays, int line_axis);

/// Without empty pieces and those of other ranks.
Input held_here(Input array);

Input with_unit_axis(Input array, int axis);

/// Numbers the pieces of arrays as buffers, in the order given.
class UserBuffers {
 public:
  explicit UserBuffers(const exec::Context& context)
      : context_(context), next_(plan::first_user_buffer(context.machine())) {}

  /// Checks its addresses too, unless the run is dry.
  plan::Field add(const Input& array, const std::string& role, bool dry);

 private:
  const exec::Context& context_;
  int next_;
};

/// How far a piece's address is past the alignment of a complex number, which cuFFT needs of real arrays too.
/// The planner is told this as an offset into the buffer.
Index misalignment(const ConstView& view);

/// Appends the buffer of each piece, for a plan that was made with the array `planned`.
void append_addresses(const Input& array, const Input& planned, std::vector<std::byte*>& addresses);

/// Waits for the caller's work on the default stream of each GPU that holds a piece.
void wait_for_default_streams(const Input& array);

}  // namespace weft::detail
