// What the parts of the Python module share.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <weft/weft.hpp>

namespace nanobind::detail {

template <>
struct type_caster<weft::Dims> {  // NOLINT(readability-identifier-naming): named by nanobind
  NB_TYPE_CASTER(weft::Dims, io_name("collections.abc.Sequence[int]", "tuple[int, ...]"))

  bool from_python(handle source, std::uint8_t flags, cleanup_list* cleanup) noexcept {
    make_caster<std::vector<weft::Index>> list;
    if (!list.from_python(source, flags, cleanup) || list.value.size() > weft::Dims::kCapacity) return false;
    value = weft::Dims(list.value.begin(), list.value.end());
    return true;
  }

  static handle from_cpp(const weft::Dims& dims, rv_policy /*policy*/, cleanup_list* /*cleanup*/) noexcept {
    return nanobind::tuple(cast(std::vector(dims.begin(), dims.end()))).release();
  }
};

}  // namespace nanobind::detail

namespace weft::python {

namespace nb = nanobind;

/// A view of an array from DLPack, which it keeps alive.
struct HeldView {
  nb::ndarray<nb::ro> array;
  View view;
};

/// The constant of an enumeration whose names, in order, are `names`.
template <class Choice>
Choice named(const std::string& name, std::initializer_list<const char*> names, const std::string& what) {
  std::string known;
  for (const char* const& candidate : names) {
    if (name == candidate) return static_cast<Choice>(&candidate - names.begin());
    known += (known.empty() ? "" : ", ") + std::string(candidate);
  }
  throw Error(ErrorCode::invalid_argument, "'" + name + "' is no " + what + "; choose from " + known);
}

inline FftKind fft_kind(const std::string& name) {
  return named<FftKind>(name, {"fft", "ifft", "rfft", "irfft"}, "kind of transform");
}
inline Norm norm_named(const std::string& name) { return named<Norm>(name, {"backward", "ortho", "forward"}, "norm"); }
inline Boundary boundary_named(const std::string& name) {
  return named<Boundary>(name, {"zero", "nearest", "reflect", "mirror", "wrap"}, "boundary rule");
}
inline ConvolutionOptions convolution_options(const std::string& mode, const std::string& boundary, const Dims& axes) {
  return {named<Mode>(mode, {"full", "same", "valid"}, "mode"), boundary_named(boundary), axes};
}

void bind_view(nb::module_& module);
void bind_pipeline(nb::module_& module);

}  // namespace weft::python
