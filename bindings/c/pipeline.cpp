// The C interface to pipelines.
#include "handles.hpp"

namespace weft::c {
namespace {

template <class Add>
weft_status extend(weft_pipeline* pipeline, Add add) {
  return guarded([&] { add(given(pipeline, "pipeline").value); });
}

const Array& kept(weft_pipeline* pipeline, const weft_array* array) {
  return pipeline->arrays.emplace_back(given(array, "array").value);
}

std::function<void(const BoxTask&)> calling(weft_codelet function, void* context) {
  if (function == nullptr) return nullptr;
  return [=](const BoxTask& task) {
    const weft_piece in = piece_of(task.start, task.in);
    const weft_piece out = piece_of(task.start, task.out);
    if (const int32_t status = function(&in, &out, task.stream, context); status != 0)
      throw Error(ErrorCode::device_failure, "the caller's codelet returned " + std::to_string(status));
  };
}

}  // namespace

extern "C" {

weft_status weft_pipeline_create(weft_pipeline** pipeline) {
  return guarded([&] {
    weft_pipeline*& place = given(pipeline, "place for the result");
    place = new weft_pipeline;
  });
}

void weft_pipeline_destroy(weft_pipeline* pipeline) { delete pipeline; }

weft_status weft_pipeline_fft(weft_pipeline* pipeline, int32_t kind, int32_t axis_count, const int64_t* axes,
                              int32_t norm, int64_t real_length) {
  return extend(pipeline, [&](Pipeline& steps) {
    constexpr std::array kKinds{&Pipeline::fft, &Pipeline::ifft, &Pipeline::rfft};
    const FftOptions options{dims_of(axis_count, axes), norm_of(norm)};
    kind == WEFT_IRFFT ? steps.irfft(options, real_length)
                       : (steps.*kKinds.at(one_of(kind, kKinds.size(), "kind of transform")))(options);
  });
}

weft_status weft_pipeline_dct(weft_pipeline* pipeline, int32_t kind, int32_t type, int32_t axis_count,
                              const int64_t* axes, int32_t norm) {
  return extend(pipeline, [&](Pipeline& steps) {
    constexpr std::array kKinds{&Pipeline::dct, &Pipeline::idct, &Pipeline::dst, &Pipeline::idst};
    (steps.*kKinds.at(one_of(kind, kKinds.size(), "kind of cosine or sine transform")))(
        {type, dims_of(axis_count, axes), norm_of(norm)});
  });
}

weft_status weft_pipeline_convolve(weft_pipeline* pipeline, int32_t kind, const weft_array* kernel, int32_t mode,
                                   int32_t boundary, int32_t axis_count, const int64_t* axes) {
  return extend(pipeline, [&](Pipeline& steps) {
    (steps.*(correlates(kind) ? &Pipeline::correlate : &Pipeline::convolve))(
        kept(pipeline, kernel), convolution_options(mode, boundary, dims_of(axis_count, axes)));
  });
}

weft_status weft_pipeline_derive(weft_pipeline* pipeline, int64_t axis, double spacing, int32_t order) {
  return extend(pipeline, [&](Pipeline& steps) { steps.derive({axis, spacing, order}); });
}

weft_status weft_pipeline_resample(weft_pipeline* pipeline, int64_t axis, int64_t length) {
  return extend(pipeline, [&](Pipeline& steps) { steps.resample(axis, length); });
}

weft_status weft_pipeline_multiply(weft_pipeline* pipeline, const weft_array* factor, int32_t conjugate) {
  return extend(pipeline, [&](Pipeline& steps) {
    conjugate != 0 ? steps.multiply_by_conjugate(kept(pipeline, factor)) : steps.multiply(kept(pipeline, factor));
  });
}

weft_status weft_pipeline_multiply_vectors(weft_pipeline* pipeline, int32_t count, const int64_t* axes,
                                           const int64_t* lengths, const double* values, int32_t combine) {
  return extend(pipeline, [&](Pipeline& steps) {
    const auto* next = reinterpret_cast<const std::complex<double>*>(&given(values, "list of values"));
    std::vector<AxisVector> vectors;
    for (const Index axis : dims_of(count, axes)) {
      const Index length = std::max<Index>(dims_of(count, lengths)[std::ssize(vectors)], 0);
      vectors.push_back({axis, {next, next + length}});
      next += length;
    }
    steps.multiply(vectors, one_of<Combine>(combine, WEFT_COMBINE_INVERSE_SUM + 1, "way to combine vectors"));
  });
}

weft_status weft_pipeline_scale(weft_pipeline* pipeline, double real, double imaginary) {
  return extend(pipeline, [&](Pipeline& steps) { steps.scale({real, imaginary}); });
}

weft_status weft_pipeline_pad(weft_pipeline* pipeline, int32_t rank, const int64_t* shape, const int64_t* start) {
  return extend(pipeline,
                [&](Pipeline& steps) { steps.pad(dims_of(rank, shape), dims_of(start == nullptr ? 0 : rank, start)); });
}

weft_status weft_pipeline_crop(weft_pipeline* pipeline, int32_t rank, const int64_t* shape, const int64_t* start) {
  return extend(pipeline, [&](Pipeline& steps) {
    steps.crop(dims_of(rank, shape), dims_of(start == nullptr ? 0 : rank, start));
  });
}

weft_status weft_pipeline_shift(weft_pipeline* pipeline, int32_t rank, const int64_t* amounts) {
  return extend(pipeline, [&](Pipeline& steps) { steps.shift(dims_of(rank, amounts)); });
}

weft_status weft_pipeline_interbin(weft_pipeline* pipeline, int64_t axis) {
  return extend(pipeline, [&](Pipeline& steps) { steps.interbin(axis); });
}

weft_status weft_pipeline_take(weft_pipeline* pipeline, int32_t part) {
  return extend(pipeline, [&](Pipeline& steps) {
    constexpr std::array kParts{&Pipeline::magnitude, &Pipeline::power,     &Pipeline::phase,
                                &Pipeline::real,      &Pipeline::imaginary, &Pipeline::conjugate};
    (steps.*kParts.at(one_of(part, kParts.size(), "part of a complex number")))();
  });
}

weft_status weft_pipeline_with_imaginary(weft_pipeline* pipeline, const weft_array* parts) {
  return extend(pipeline, [&](Pipeline& steps) { steps.with_imaginary(kept(pipeline, parts)); });
}

weft_status weft_pipeline_imaginary_to(weft_pipeline* pipeline, const weft_array* parts) {
  return extend(pipeline, [&](Pipeline& steps) { steps.imaginary_to(kept(pipeline, parts)); });
}

weft_status weft_pipeline_reduce(weft_pipeline* pipeline, int32_t statistic, int32_t axis_count, const int64_t* axes) {
  return extend(pipeline, [&](Pipeline& steps) {
    constexpr std::array kStatistics{&Pipeline::sum,     &Pipeline::mean,    &Pipeline::variance,
                                     &Pipeline::minimum, &Pipeline::maximum, &Pipeline::index_of_maximum};
    (steps.*kStatistics.at(one_of(statistic, kStatistics.size(), "statistic")))(dims_of(axis_count, axes));
  });
}

weft_status weft_pipeline_apply(weft_pipeline* pipeline, int32_t in_type, int32_t out_type, int32_t axis_count,
                                const int64_t* whole_axes, weft_codelet cpu, weft_codelet gpu, void* context) {
  return extend(pipeline, [&](Pipeline& steps) {
    steps.apply({type_of(in_type), type_of(out_type), dims_of(axis_count, whole_axes), calling(cpu, context),
                 calling(gpu, context)});
  });
}

}  // extern "C"
}  // namespace weft::c
