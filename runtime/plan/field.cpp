#include "plan/field.hpp"

#include <utility>

namespace weft::plan {

Fragment Fragment::part(const Box& inner) const {
  Fragment result = *this;
  result.box = inner;
  for (int axis = 0; axis < strides.size(); ++axis) {
    result.at.offset += (inner.start[axis] - box.start[axis]) * strides[axis] * width_of(at.type);
  }
  return result;
}

Dims Field::order() const {
  const auto largest = std::max_element(fragments.begin(), fragments.end(), [](const Fragment& a, const Fragment& b) {
    return a.box.extent.product() < b.box.extent.product();
  });
  return memory_order(shape, largest->strides);
}

const Fragment* Field::find(const Box& box, int device) const {
  for (const Fragment& fragment : fragments) {
    if (fragment.device == device && contains(fragment.box, box)) return &fragment;
  }
  return nullptr;
}

std::vector<Fragment> Field::parts(const Box& box) const {
  std::vector<Fragment> images = fragments;
  for (int axis = 0; axis < shape.size(); ++axis) {
    const Index period = shape[axis];
    if (box.start[axis] >= 0 && end_of(box, axis) <= period) continue;
    const Index first_shift = box.start[axis] - (box.start[axis] % period + period) % period;
    for (Fragment image : std::exchange(images, {})) {
      for (image.box.start[axis] += first_shift; image.box.start[axis] < end_of(box, axis);
           image.box.start[axis] += period) {
        images.push_back(image);
      }
    }
  }
  std::vector<Fragment> found;
  for (const Fragment& image : images) {
    if (const auto common = intersect(image.box, box)) found.push_back(image.part(*common));
  }
  return found;
}

std::vector<Fragment> Field::sources(const Box& box, int device) const {
  if (const Fragment* local = find(box, device)) return {local->part(box)};
  std::vector<Fragment> found = parts(box);
  for (const Fragment& part : found) {
    if (part.box == box) return {part};
  }
  // Of copies, one is enough.
  std::ranges::stable_partition(found, [&](const Fragment& part) { return part.device == device; });
  std::vector<Fragment> distinct;
  for (const Fragment& part : found) {
    if (std::ranges::any_of(distinct, [&](const Fragment& kept) { return contains(kept.box, part.box); })) continue;
    std::erase_if(distinct, [&](const Fragment& kept) { return contains(part.box, kept.box); });
    distinct.push_back(part);
  }
  return distinct;
}

Field cropped(Field field, const Box& box) {
  field.fragments = field.parts(box);
  field.shape = box.extent;
  for (Fragment& fragment : field.fragments) {
    for (int axis = 0; axis < box.start.size(); ++axis) fragment.box.start[axis] -= box.start[axis];
  }
  return field;
}

Field reversed(Field field, int axis) {
  for (Fragment& fragment : field.fragments) {
    fragment.at.offset += (fragment.box.extent[axis] - 1) * fragment.strides[axis] * width_of(field.type);
    fragment.strides[axis] *= -1;
    fragment.box.start[axis] = field.shape[axis] - end_of(fragment.box, axis);
  }
  return field;
}

Field with_unit_axis(Field field, int axis) {
  field.shape = inserted(field.shape, axis, 1);
  for (Fragment& fragment : field.fragments) {
    fragment.box = {inserted(fragment.box.start, axis, 0), inserted(fragment.box.extent, axis, 1)};
    fragment.strides = inserted(fragment.strides, axis, 0);
  }
  return field;
}

Field ones(const Dims& shape, const Machine& machine) {
  const Fragment unit{whole(shape), kHost, {unit_buffer(machine), 0, DType::uint8}, Dims::filled(shape.size(), 0)};
  return {shape, DType::uint8, {unit}, false};
}

Copy copy_between(const Fragment& from, const Fragment& to, const Box& box) {
  return {from.part(box).at, to.part(box).at, copy_shape(box.extent, from.strides, to.strides, from.at.type)};
}

Fragment Ledger::allocate(int buffer, const Box& box, const Dims& strides, DType type) {
  const Fragment fragment{box, buffer / 2, {buffer, used_[buffer], type}, strides};
  used_[buffer] += span_bytes(box.extent, strides, type);
  return fragment;
}

Ledger Ledger::with_arenas_of(Ledger earlier) const {
  for (int device = 0; kept_buffer(device) < static_cast<int>(used_.size()); ++device) {
    earlier.used_[kept_buffer(device)] = used(kept_buffer(device));
  }
  return earlier;
}

void Ledger::grow_to(const Ledger& other) {
  std::ranges::transform(used_, other.used_, used_.begin(), std::ranges::max);
}

Dims padded_strides(const Dims& extent, const Dims& order, DType type) {
  constexpr Index kLine = 128;
  Dims strides = extent;
  Index bytes = width_of(type);
  for (int position = order.size() - 1; position >= 0; --position) {
    if (extent[order[position]] > 1 && bytes >= 8 * kLine) {
      bytes = round_up(bytes, kLine);
      if (bytes % (8 * kLine) == 0) bytes += kLine;
    }
    strides[order[position]] = bytes / width_of(type);
    bytes *= extent[order[position]];
  }
  return strides;
}

Index span_bytes(const Dims& extent, const Dims& strides, DType type) {
  Index last = 0;
  for (int axis = 0; axis < extent.size(); ++axis) last += (extent[axis] - 1) * strides[axis];
  return round_up((last + 1) * width_of(type), kAlignment);
}

}  // namespace weft::plan
