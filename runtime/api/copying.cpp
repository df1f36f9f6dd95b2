#include "api/copying.hpp"

#include <future>

#include "api/arguments.hpp"
#include "cpu/copy.hpp"
#include "ops/convert.hpp"
#include "weft/array.hpp"

namespace weft::detail {
namespace {

host::StagedCopy::End end_at(const BasicPiece<const void>& piece, const Dims& index) {
  const ConstView& view = piece.view;
  Index offset = 0;
  for (int axis = 0; axis < index.size(); ++axis) offset += (index[axis] - piece.start[axis]) * view.strides[axis];
  return {static_cast<std::byte*>(const_cast<void*>(view.data)), offset * width_of(view.type),
          view.location.kind == Location::Kind::gpu ? view.location.number : -1, view.location == Location::file()};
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
      const host::StagedCopy copy{copy_shape(box->extent, source.view.strides, target.view.strides, from.type()),
                                  end_at(source, box->start), end_at({target.start, target.view}, box->start)};
      if (copy.gpu() < 0 && !copy.from.is_file && !copy.to.is_file) {
        cpu::copy(copy.shape, copy.from.base + copy.from.offset, copy.to.base + copy.to.offset);
        continue;
      }
      if (const std::exception_ptr failure = context.engine().stager(copy.gpu()).copy(copy).get())
        std::rethrow_exception(failure);
    }
  }
}

void name_non_finite(const Input& array, const std::string& role, Precision precision, const exec::Context& context) {
  for (const auto& [start, view] : array.pieces) {
    const std::vector<Box> boxes = runs_of(view.shape, Index{1} << 22);
    const Array buffer(boxes.front().extent, view.type);
    for (const Box& box : boxes) {
      const View packed(buffer.view().data, view.type, box.extent);
      copy_overlap(view, {view.shape, {{box.start, packed}}}, context);
      Index position = first_non_finite(packed, box.extent.product(), precision);
      if (position == box.extent.product()) continue;
      Dims index = start;
      for (int axis = index.size() - 1; axis >= 0; position /= box.extent[axis--])
        index[axis] += box.start[axis] + position % box.extent[axis];
      throw_not_finite(role, precision, index);
    }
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
