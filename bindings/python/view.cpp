// DLPack's arrays as views.
#include "module.hpp"

namespace weft::python {
namespace {

DType type_of(nb::dlpack::dtype type) {
  using Code = nb::dlpack::dtype_code;
  const auto code = static_cast<Code>(type.code);
  const std::string family = code == Code::Int       ? "int"
                             : code == Code::UInt    ? "uint"
                             : code == Code::Float   ? "float"
                             : code == Code::Complex ? "complex"
                                                     : "";
  const std::optional<DType> known =
      code == Code::Bool ? DType::boolean : type_named(family + std::to_string(type.bits));
  if (!known) throw nb::type_error("Weft takes booleans, integers, and float16 to complex128");
  return *known;
}

Location location_of(const nb::ndarray<nb::ro>& array) {
  const int device = array.device_type();
  if (device == nb::device::cpu::value || device == nb::device::cuda_host::value) return Location::host();
  if (device == nb::device::cuda::value || device == nb::device::cuda_managed::value)
    return Location::gpu(array.device_id());
  throw nb::type_error("Weft takes arrays in host memory or on a CUDA GPU");
}

int gpu_of(const HeldView& held) { return held.view.location == Location::host() ? -1 : held.view.location.number; }

/// All that a plan depends on, as a key.
nb::bytes layout_of(const HeldView& held) {
  const View& view = held.view;
  std::array<Index, 3 + 2 * Dims::kCapacity> key{static_cast<Index>(view.type), gpu_of(held),
                                                 static_cast<Index>(reinterpret_cast<std::uintptr_t>(view.data) % 16)};
  const Index* end = std::ranges::copy(view.strides, std::ranges::copy(view.shape, key.data() + 3).out).out;
  return nb::bytes(key.data(), (end - key.data()) * sizeof(Index));
}

}  // namespace

void bind_view(nb::module_& module) {
  nb::class_<HeldView>(module, "View")
      .def(
          "__init__",
          [](HeldView* self, const nb::ndarray<nb::ro>& array) {
            if (array.ndim() > kMaxRank) throw nb::type_error("Weft takes arrays of at most 6 dimensions");
            new (self)
                HeldView{array, View(const_cast<void*>(array.data()), type_of(array.dtype()),
                                     {array.shape_ptr(), array.shape_ptr() + array.ndim()},
                                     {array.stride_ptr(), array.stride_ptr() + array.ndim()}, location_of(array))};
          },
          nb::sig("def __init__(self, exported: object, /) -> None"))
      .def_prop_ro("layout", layout_of)
      .def_prop_ro("gpu", gpu_of, "-1 for the host.")
      .def_prop_ro("shape", [](const HeldView& held) { return held.view.shape; })
      .def_prop_ro(
          "strides", [](const HeldView& held) { return held.view.strides; }, "In elements.")
      .def_prop_ro("dtype", [](const HeldView& held) { return name_of(held.view.type); })
      .def_prop_ro("is_packed",
                   [](const HeldView& held) {
                     return held.view.strides == c_strides(held.view.shape) ||
                            held.view.strides == fortran_strides(held.view.shape);
                   })
      .def_prop_ro(
          "is_single", [](const HeldView& held) { return precision_of(held.view.type) == Precision::float32; },
          "Whether Weft's own rule computes it in single precision.");
}

}  // namespace weft::python
