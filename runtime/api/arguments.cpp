#include "api/arguments.hpp"

#include <cstdlib>

#include "cuda/device.hpp"

namespace weft::detail {
namespace {

struct Range {
  std::uintptr_t begin;
  std::uintptr_t end;
};

Range addresses_of(const ConstView& view) {
  const auto first = reinterpret_cast<std::uintptr_t>(view.data);
  Range range{first, first + size_of(view.type)};
  for (int axis = 0; axis < view.shape.size(); ++axis) {
    const Index reach = (view.shape[axis] - 1) * view.strides[axis] * width_of(view.type);
    (reach < 0 ? range.begin : range.end) += reach;
  }
  return range;
}

bool overlap(const ConstView& a, const ConstView& b) {
  if (a.location == Location::file() || b.location == Location::file()) return a.data != nullptr && a.data == b.data;
  const Range first = addresses_of(a);
  const Range second = addresses_of(b);
  return a.data != nullptr && first.begin < second.end && second.begin < first.end;
}

bool has_same_lines(const BasicPiece<const void>& in, const BasicPiece<const void>& out, int line_axis) {
  const ConstView& a = in.view;
  const ConstView& b = out.view;
  if (a.data != b.data || a.shape.size() != b.shape.size() || in.start != out.start ||
      precision_of(a.type) != precision_of(b.type))
    return false;
  for (int axis = 0; axis < a.shape.size(); ++axis) {
    if (axis == line_axis) {
      const ConstView& real = is_complex(a.type) ? b : a;
      const ConstView& half = is_complex(a.type) ? a : b;
      if (real.type != real_type(precision_of(b.type)) || a.strides[axis] != 1 || b.strides[axis] != 1 ||
          half.shape[axis] != real.shape[axis] / 2 + 1) {
        return false;
      }
    } else if (a.shape[axis] != b.shape[axis] ||
               (a.shape[axis] > 1 && a.strides[axis] * width_of(a.type) != b.strides[axis] * width_of(b.type))) {
      return false;
    }
  }
  return line_axis >= 0 || a.type == b.type;
}

void check_strides(const ConstView& view, const std::string& role) {
  if (view.strides.size() != view.shape.size()) reject("the " + role + " needs one stride for each dimension");
  for (int axis = 0; axis < view.shape.size(); ++axis) {
    constexpr Index kLimit = Index{1} << 55;
    if (view.strides[axis] > kLimit / view.shape[axis] || view.strides[axis] < -kLimit / view.shape[axis]) {
      reject("the " + role + "'s strides are too large to address");
    }
  }
}

}  // namespace

void check_shape(const Dims& shape, const std::string& role) {
  if (shape.empty() || shape.size() > kMaxRank) {
    reject("the " + role + " has " + std::to_string(shape.size()) + " dimensions, but must have 1 to " +
           std::to_string(kMaxRank));
  }
  if (*std::min_element(shape.begin(), shape.end()) < 1)
    reject("the " + role + " is empty: its shape is " + to_string(shape));
  static_cast<void>(shape.product());
}

void check_layout(const Input& array, const std::string& role) {
  check_shape(array.shape, role);
  std::vector<Box> boxes;
  Index covered = 0;
  for (const auto& [start, view] : array.pieces) {
    check_shape(view.shape, role);
    check_strides(view, role);
    const Box box{start, view.shape};
    const auto meets = [&](const Box& other) { return intersect(box, other).has_value(); };
    if (view.type != array.type()) reject("the pieces of the " + role + " differ in type");
    if (start.size() != array.shape.size() || view.shape.size() != array.shape.size() ||
        !contains(whole(array.shape), box)) {
      reject("a piece of the " + role + " lies outside its shape " + to_string(array.shape));
    }
    if (std::any_of(boxes.begin(), boxes.end(), meets)) reject("two pieces of the " + role + " overlap");
    boxes.push_back(box);
    covered += view.shape.product();
  }
  if (covered != array.shape.product()) reject("the pieces of the " + role + " leave a gap");
}

bool holds_index(DType type, Index largest) {
  return largest < Index{1} << (type == DType::int32                                 ? 31
                                : type == DType::float32 || type == DType::complex64 ? 24
                                                                                     : 53);
}

void check_output_layout(const Output& array, bool is_index) {
  check_layout(array, "output");
  const DType type = array.type();
  const bool counts = is_index && (type == DType::int32 || type == DType::int64);
  if (!is_floating(type) && !counts) {
    reject(std::string("the output must be ") + (is_index ? "int32, int64, " : "") +
           "float32, float64, complex64 or complex128, not " + name_of(type));
  }
  for (const auto& [start, view] : array.pieces) {
    const Dims order = memory_order(view.shape, view.strides);
    Index reach = 0;
    for (int position = order.size() - 1; position >= 0; --position) {
      const Index stride = std::abs(view.strides[order[position]]);
      if (view.shape[order[position]] > 1 && stride <= reach) reject("the output's strides make its elements overlap");
      reach += (view.shape[order[position]] - 1) * stride;
    }
  }
}

void check_addresses(const Input& array, const std::string& role, const exec::Context& context) {
  exec::Engine::check_process();
  for (const auto& [start, view] : array.pieces) {
    const bool on_gpu = view.location.kind == Location::Kind::gpu;
    const std::size_t alignment = size_of(view.type) / (is_complex(view.type) && !on_gpu ? 2 : 1);
    if (view.data == nullptr) reject("the " + role + " has no data");
    if (view.location == Location::file()) continue;
    if (reinterpret_cast<std::uintptr_t>(view.data) % alignment != 0) {
      reject("the " + role + " is not aligned to " + std::to_string(alignment) + " bytes");
    }
    if (!context.has_gpus()) continue;
    const cuda::Residence residence = cuda::residence_of(view.data);
    if (residence != cuda::Residence::managed && on_gpu != (residence == cuda::Residence::gpu)) {
      reject("the " + role +
             (on_gpu ? " is in host memory, but its view says a GPU" : " is on a GPU, but its view says host memory"));
    }
  }
}

bool same_layout(const Input& a, const Input& b) {
  const auto same = [](const BasicPiece<const void>& x, const BasicPiece<const void>& y) {
    if (x.view.shape != y.view.shape || x.view.strides.size() != y.view.strides.size()) return false;
    // Libraries disagree on the stride of an axis of one element, which leads nowhere.
    for (int axis = 0; axis < x.view.strides.size(); ++axis) {
      if (x.view.shape[axis] > 1 && x.view.strides[axis] != y.view.strides[axis]) return false;
    }
    return x.start == y.start && x.view.type == y.view.type && x.view.location == y.view.location;
  };
  return a.shape == b.shape && std::equal(a.pieces.begin(), a.pieces.end(), b.pieces.begin(), b.pieces.end(), same);
}

Location location_of(int device, const exec::Context& context) {
  const plan::Device& described = context.machine().devices[device];
  if (device == context.machine().disk) return Location::file();
  if (described.is_gpu()) return Location::gpu(described.gpu);
  return device == plan::kHost ? Location::host() : Location::numa_node(static_cast<int>(context.site(device).node));
}

int device_at(Location location, const exec::Context& context) {
  for (int device = 0; device < context.machine().size(); ++device) {
    if (location_of(device, context) == location) return device;
  }
  throw Error(ErrorCode::no_device, std::string("an array is on ") +
                                        (location.kind == Location::Kind::gpu ? "GPU " : "NUMA node ") +
                                        std::to_string(location.number) + ", which this runtime does not have");
}

plan::Aliasing aliasing_of(const Input& in, const Input& out, int line_axis) {
  plan::Aliasing aliasing = plan::Aliasing::none;
  for (const auto& read : in.pieces) {
    bool covered = false;
    for (const auto& written : out.pieces) {
      if (!overlap(read.view, written.view)) continue;
      if (!has_same_lines(read, written, line_axis)) return plan::Aliasing::overlapping;
      covered = true;
    }
    // Working in place may overwrite any of the input, so all of it must have been given up.
    if (&read != &in.pieces.front() && covered != (aliasing == plan::Aliasing::same_lines))
      return plan::Aliasing::overlapping;
    if (covered) aliasing = plan::Aliasing::same_lines;
  }
  return aliasing;
}

plan::Aliasing aliasing_of(const std::vector<Bound>& arrays, int line_axis) {
  std::optional<plan::Aliasing> first;
  for (const Bound& read : arrays) {
    for (const Bound& written : arrays) {
      if (read.kind != Bound::Kind::input || written.kind != Bound::Kind::output) continue;
      const plan::Aliasing aliasing = aliasing_of(read.array, written.array, line_axis);
      if (first && aliasing != plan::Aliasing::none) return plan::Aliasing::overlapping;
      first = first.value_or(aliasing);
    }
  }
  return *first;
}

Input held_here(Input array) {
  std::erase_if(array.pieces, [](const auto& piece) {
    return piece.view.location.kind == Location::Kind::other_rank || piece.view.shape.contains(0);
  });
  return array;
}

Input with_unit_axis(Input array, int axis) {
  array.shape = inserted(array.shape, axis, 1);
  for (auto& [start, view] : array.pieces) {
    start = inserted(start, axis, 0);
    view.shape = inserted(view.shape, axis, 1);
    view.strides = inserted(view.strides, axis, 0);
  }
  return array;
}

plan::Field UserBuffers::add(const Input& array, const std::string& role, bool dry) {
  plan::Field field{array.shape, array.type(), {}, true};
  for (const auto& [start, view] : array.pieces) {
    if (view.location.kind == Location::Kind::other_rank) {
      field.fragments.push_back(
          {{start, view.shape}, plan::kHost, {.type = view.type}, view.strides, view.location.number});
      continue;
    }
    const int device = device_at(view.location, context_);
    field.fragments.push_back({{start, view.shape}, device, {next_++, misalignment(view), view.type}, view.strides});
    if (device != plan::kHost) continue;
    field.pinned =
        field.pinned && !dry && context_.has_gpus() && cuda::residence_of(view.data) == cuda::Residence::pinned;
  }
  if (!dry) check_addresses(held_here(array), role, context_);
  return field;
}

Index misalignment(const ConstView& view) {
  if (view.location.kind != Location::Kind::gpu || view.type != real_type(precision_of(view.type))) return 0;
  return static_cast<Index>(reinterpret_cast<std::uintptr_t>(view.data) % (2 * size_of(view.type)));
}

void append_addresses(const Input& array, const Input& planned, std::vector<std::byte*>& addresses) {
  for (std::size_t piece = 0; piece < array.pieces.size(); ++piece) {
    auto* first = static_cast<std::byte*>(const_cast<void*>(array.pieces[piece].view.data));
    addresses.push_back(first - misalignment(planned.pieces[piece].view));
  }
}

void wait_for_default_streams(const Input& array) {
  for (const auto& [start, view] : array.pieces) {
    if (view.location.kind != Location::Kind::gpu) continue;
    const auto current = cuda::make_current(view.location.number);
    cuda::synchronize(nullptr);
  }
}

}  // namespace weft::detail
