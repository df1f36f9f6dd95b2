// What the C handles hold, and how C's arguments become C++'s.
#pragma once

#include <weft.h>

#include <weft/weft.hpp>

// NOLINTBEGIN(readability-identifier-naming): named in C
struct weft_runtime {
  weft::Runtime value;
};

struct weft_array {
  weft::Array value;
};

struct weft_pipeline {
  weft::Pipeline value;
  std::vector<weft::Array> arrays;
};

struct weft_plan {
  weft::Plan value;
  std::vector<weft::Array> arrays;  ///< the input and the output first
  std::string description;
};

struct weft_job {
  std::vector<weft::Array> arrays;
  weft::Job value;
};
// NOLINTEND(readability-identifier-naming)

namespace weft::c {

/// Keeps the message of the exception in flight, and returns its status.
weft_status report() noexcept;

template <class Work>
weft_status guarded(Work work) noexcept {
  try {
    work();
    return WEFT_OK;
  } catch (...) {
    return report();
  }
}

template <class Value>
Value& given(Value* pointer, const char* name) {
  if (pointer == nullptr) throw Error(ErrorCode::invalid_argument, std::string("the ") + name + " is null");
  return *pointer;
}

template <class Handle, class Make>
weft_status create(Handle** result, Make make) {
  return guarded([&] {
    Handle*& place = given(result, "place for the result");
    place = new Handle(make());
  });
}

inline RuntimeOptions runtime_options(std::int32_t gpu_count, const std::int32_t* gpus, std::int32_t cpus,
                                      Index gpu_memory, Index host_memory) {
  RuntimeOptions options{.gpu_memory = gpu_memory, .host_memory = host_memory};
  if (gpu_count >= 0) options.gpus.emplace(gpu_count == 0 ? gpus : &given(gpus, "list of GPUs"), gpus + gpu_count);
  if (cpus >= 0) options.cpus = cpus;
  return options;
}

/// `value` as one of the first `count` constants of an enumeration.
template <class Choice = int>
Choice one_of(std::int32_t value, std::size_t count, const char* name) {
  if (value < 0 || static_cast<std::size_t>(value) >= count)
    throw Error(ErrorCode::invalid_argument, std::to_string(value) + " is not a " + name);
  return static_cast<Choice>(value);
}

inline Dims dims_of(std::int32_t count, const std::int64_t* values) {
  if (count == 0) return {};
  return {&given(values, "list of axes or extents"),
          values + one_of(count, kMaxRank + 1, "number of dimensions from 0 to 6")};
}

inline DType type_of(std::int32_t type) { return one_of<DType>(type, kAllTypes.size(), "type"); }
inline Norm norm_of(std::int32_t norm) { return one_of<Norm>(norm, WEFT_NORM_FORWARD + 1, "norm"); }
inline Boundary boundary_of(std::int32_t rule) { return one_of<Boundary>(rule, WEFT_WRAP + 1, "boundary rule"); }
inline bool correlates(std::int32_t kind) {
  return one_of(kind, WEFT_CORRELATE + 1, "kind of convolution") == WEFT_CORRELATE;
}

inline ConvolutionOptions convolution_options(std::int32_t mode, std::int32_t boundary, const Dims& axes) {
  return {one_of<Mode>(mode, WEFT_VALID + 1, "mode"), boundary_of(boundary), axes};
}

weft_piece piece_of(const Dims& start, const ConstView& view);

}  // namespace weft::c
