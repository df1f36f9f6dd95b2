#include "api/copying.hpp"

#include <future>

#include "api/arguments.hpp"
#include "cpu/copy.hpp"
#include "ops/convert.hpp"
#include "weft/array.hpp"

namespace weft::detail {
namespace {

int gpu_of(const ConstView& view) { return view.location.kind == Location::Kind::gpu ? view.location.number : -1; }

template <class Void>
Index bytes_to(const BasicPiece<Void>& piece, const Dims& index) {
  Index offset = 0;
  for (int axis = 0; axis < index.size(); ++axis)
    offset += (index[axis] - piece.start[axis]) * piece.view.strides[axis];
  return offset * width_of(piece.view.type);
}

/// The position of the first element that is not finite, or `count`.
Index first_non_finite(const View& packed, Index count, Precision precision) {
  return ops::with_elements(packed.type, packed.data, [&](const auto* elements) {
    const auto is_finite = [&](const auto& value) {
      return precision == Precision::float32 ? weft::is_finite(ops::to_complex<float>(value))
                                             : weft::is_finite(ops::to_complex<double>(value));
    };
    return std::find_if_not(elements, elements + count, is_finite) - elements;
  });
}

[[noreturn]] void throw_not_finite(const std::string& role, Precision precision, const Dims& index) {
  const std::string place = index.size() == 1 ? to_string(index) : "(" + to_string(index, ", ") + ")";
  throw Error(ErrorCode::not_finite,
              "the " + role + " is NaN or infinite in " + name_of(real_type(precision)) + " at index " + place);
}

}  // namespace

void copy_overlap(const Input& from, const Output& to, const exec::Context& context) {
  wait_for_default_streams(from);
  wait_for_default_streams(to);
  for (const auto& source : from.pieces) {
    for (const Piece& target : to.pieces) {
      const auto box = intersect({source.start, source.view.shape}, {target.start, target.view.shape});
      if (!box) continue;
      const host::StagedCopy copy{
          copy_shape(box->extent, source.view.strides, target.view.strides, from.type()),
          static_cast<const std::byte*>(source.view.data) + bytes_to(source, box->start), gpu_of(source.view),
          static_cast<std::byte*>(target.view.data) + bytes_to(target, box->start), gpu_of(target.view)};
      if (copy.from_gpu < 0 && copy.to_gpu < 0) {
        cpu::copy(copy.shape, copy.from, copy.to);
        continue;
      }
      if (const std::exception_ptr failure = context.engine().stager(copy.gpu()).copy(copy).get())
        std::rethrow_exception(failure);
    }
  }
}

void name_non_finite(const Input& array, const std::string& role, Precision precision, const exec::Context& context) {
  const std::vector<Box> boxes = runs_of(array.shape, Index{1} << 22);
  const Array buffer(boxes.front().extent, array.type());
  for (const Box& box : boxes) {
    const View packed(buffer.view().data, array.type(), box.extent);
    copy_overlap(array, {array.shape, {{box.start, packed}}}, context);
    Index position = first_non_finite(packed, box.extent.product(), precision);
    if (position == box.extent.product()) continue;
    Dims index = box.start;
    for (int axis = index.size() - 1; axis >= 0; position /= box.extent[axis--])
      index[axis] += position % box.extent[axis];
    throw_not_finite(role, precision, index);
  }
}

void report_non_finite(const std::vector<Bound>& arrays, Bound::Kind kind, Precision precision,
                       const exec::Context& context) {
  for (const Bound& bound : arrays) {
    if (bound.kind == kind) name_non_finite(bound.array, bound.role, precision, context);
  }
  throw Error(ErrorCode::not_finite, "the " + std::ranges::find(arrays, kind, &Bound::kind)->role +
                                         "'s values are too large: the convolution overflows " +
                                         name_of(real_type(precision)));
}

}  // namespace weft::detail
