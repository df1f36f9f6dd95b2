// The steps of a pipeline, for Python.
#include <nanobind/stl/complex.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>

#include "module.hpp"

namespace weft::python {

using namespace nb::literals;

void bind_pipeline(nb::module_& module) {
  nb::class_<Pipeline> pipeline(module, "Steps");
  pipeline.def(nb::init<>());
  const auto step = [&](const char* name, auto append, const auto&... arguments) {
    pipeline.def(name, append, arguments..., nb::rv_policy::reference);
  };
  const auto axes = "axes"_a = nb::tuple();
  const auto norm = "norm"_a = "backward";

  for (const auto& [name, append] :
       {std::pair{"fft", &Pipeline::fft}, {"ifft", &Pipeline::ifft}, {"rfft", &Pipeline::rfft}}) {
    step(
        name,
        [append = append](Pipeline& self, const Dims& along, const std::string& scaling) -> Pipeline& {
          return (self.*append)({along, norm_named(scaling)});
        },
        axes, norm);
  }
  step(
      "irfft",
      [](Pipeline& self, const Dims& along, const std::string& scaling, Index length) -> Pipeline& {
        return self.irfft({along, norm_named(scaling)}, length);
      },
      axes, norm, "real_length"_a = 0);
  for (const auto& [name, append] : {std::pair{"dct", &Pipeline::dct},
                                     {"idct", &Pipeline::idct},
                                     {"dst", &Pipeline::dst},
                                     {"idst", &Pipeline::idst}}) {
    step(
        name,
        [append = append](Pipeline& self, int type, const Dims& along, const std::string& scaling,
                          std::optional<bool> orthogonalize) -> Pipeline& {
          return (self.*append)({type, along, norm_named(scaling), orthogonalize});
        },
        "type"_a = 2, axes, norm, "orthogonalize"_a = nb::none());
  }
  step(
      "derive",
      [](Pipeline& self, Index axis, double spacing, int order) -> Pipeline& {
        return self.derive({axis, spacing, order});
      },
      "axis"_a = -1, "spacing"_a = 1.0, "order"_a = 1);
  step("resample", &Pipeline::resample, "axis"_a, "length"_a);

  step("_convolve",
       [](Pipeline& self, const HeldView& kernel, bool correlate, const std::string& mode, const std::string& boundary,
          const Dims& along) -> Pipeline& {
         return (self.*(correlate ? &Pipeline::correlate : &Pipeline::convolve))(
             kernel.view, convolution_options(mode, boundary, along));
       });
  step("_multiply", [](Pipeline& self, const HeldView& factor, bool conjugate) -> Pipeline& {
    return conjugate ? self.multiply_by_conjugate(factor.view) : self.multiply(factor.view);
  });
  step(
      "multiply_vectors",
      [](Pipeline& self, const std::map<Index, std::vector<std::complex<double>>>& by_axis,
         const std::string& combine) -> Pipeline& {
        std::vector<AxisVector> vectors;
        vectors.reserve(by_axis.size());
        for (const auto& [axis, values] : by_axis) vectors.push_back({axis, values});
        return self.multiply(vectors, named<Combine>(combine, {"product", "sum", "inverse_sum"}, "way to combine"));
      },
      "vectors"_a, "combine"_a = "product");
  step("scale", &Pipeline::scale, "factor"_a);

  step("pad", &Pipeline::pad, "shape"_a, "start"_a = nb::tuple());
  step("crop", &Pipeline::crop, "shape"_a, "start"_a = nb::tuple());
  step("shift", &Pipeline::shift, "amounts"_a);
  step("interbin", &Pipeline::interbin, "axis"_a = -1);
  for (const auto& [name, append] : {std::pair{"conjugate", &Pipeline::conjugate},
                                     {"magnitude", &Pipeline::magnitude},
                                     {"power", &Pipeline::power},
                                     {"phase", &Pipeline::phase},
                                     {"real", &Pipeline::real},
                                     {"imaginary", &Pipeline::imaginary}}) {
    step(name, append);
  }
  for (const auto& [name, append] : {std::pair{"sum", &Pipeline::sum},
                                     {"mean", &Pipeline::mean},
                                     {"variance", &Pipeline::variance},
                                     {"minimum", &Pipeline::minimum},
                                     {"maximum", &Pipeline::maximum},
                                     {"index_of_maximum", &Pipeline::index_of_maximum}}) {
    step(name, append, axes);
  }

  pipeline.def("_result_of", [](const Pipeline& self, const HeldView& in) {
    const ConstView result = self.result_of(in.view.shape, in.view.type);
    return std::pair(result.shape, name_of(result.type));
  });
}

}  // namespace weft::python
