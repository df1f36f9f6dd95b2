// The C interface to runtimes, arrays, plans and jobs.
#include "handles.hpp"

namespace weft::c {
namespace {

static_assert(WEFT_CANCELLED == static_cast<int>(ErrorCode::cancelled) + 1 &&
              WEFT_COMPLEX_INT16 + 1 == kAllTypes.size() && WEFT_MAX_RANK == kMaxRank);

thread_local std::string last_error;

Location location_of(std::int32_t place) {
  if (place < WEFT_PINNED_HOST) throw Error(ErrorCode::invalid_argument, std::to_string(place) + " is not a place");
  return place < 0 ? Location::host() : Location::gpu(place);
}

const Array& array_of(const weft_array* array, const char* name) { return given(array, name).value; }

/// `make(runtime, in, out)` plans.
template <class Make>
weft_status create_plan(const weft_runtime* runtime, const weft_array* in, const weft_array* out, weft_plan** plan,
                        Make make, const std::vector<const weft_array*>& others = {}) {
  return create(plan, [&] {
    weft_plan made{make(given(runtime, "runtime").value, array_of(in, "input"), array_of(out, "output")),
                   {in->value, out->value}};
    for (const weft_array* other : others) {
      if (other != nullptr) made.arrays.push_back(other->value);
    }
    made.description = made.value.describe();
    return made;
  });
}

/// The input, the output, and the plan's others.
std::vector<Array> arrays_for(const weft_plan* plan, const weft_array* in, const weft_array* out) {
  std::vector<Array> arrays = given(plan, "plan").arrays;
  if (in != nullptr || out != nullptr)
    std::tie(arrays[0], arrays[1]) = std::tie(array_of(in, "input"), array_of(out, "output"));
  return arrays;
}

}  // namespace

weft_status report() noexcept {
  try {
    throw;
  } catch (const std::exception& failure) {
    last_error = failure.what();
    const auto* error = dynamic_cast<const Error*>(&failure);
    return error != nullptr                                           ? static_cast<int>(error->code()) + 1
           : dynamic_cast<const std::bad_alloc*>(&failure) != nullptr ? WEFT_OUT_OF_MEMORY
                                                                      : WEFT_DEVICE_FAILURE;
  }
}

weft_piece piece_of(const Dims& start, const ConstView& view) {
  weft_piece piece{.data = const_cast<void*>(view.data),
                   .rank = start.size(),
                   .place = view.location.kind == Location::Kind::gpu ? view.location.number : WEFT_HOST};
  std::ranges::copy(start, std::begin(piece.start));
  std::ranges::copy(view.shape, std::begin(piece.shape));
  std::ranges::copy(view.strides, std::begin(piece.strides));
  return piece;
}

extern "C" {

const char* weft_last_error() { return last_error.c_str(); }
const char* weft_version() { return version(); }
int32_t weft_gpu_count() { return gpu_count(); }

weft_status weft_array_wrap(void* data, int32_t type, int32_t rank, const int64_t* shape, const int64_t* strides,
                            int32_t place, weft_array** array) {
  return create(array, [&] {
    return weft_array{{View(data, type_of(type), dims_of(rank, shape), dims_of(strides == nullptr ? 0 : rank, strides),
                            location_of(place)),
                       nullptr}};
  });
}

weft_status weft_array_join(int32_t rank, const int64_t* shape, int32_t count, const weft_array* const* pieces,
                            const int64_t* starts, weft_array** array) {
  return create(array, [&] {
    const auto parts = std::make_shared<std::vector<Array>>();
    Output whole(dims_of(rank, shape), {});
    if (count < 1) throw Error(ErrorCode::invalid_argument, "an array needs at least one piece");
    for (std::ptrdiff_t index = 0; index < count; ++index) {
      whole.pieces.push_back(
          {dims_of(rank, &given(starts, "list of starts") + index * rank),
           parts->emplace_back(array_of((&given(pieces, "list of pieces"))[index], "piece")).view()});
    }
    return weft_array{{whole, parts}};
  });
}

weft_status weft_array_create(const weft_runtime* runtime, int32_t type, int32_t rank, const int64_t* shape,
                              int32_t place, weft_array** array) {
  return create(array, [&] {
    return weft_array{
        place == WEFT_PINNED_HOST
            ? Array::pinned(dims_of(rank, shape), type_of(type))
            : given(runtime, "runtime").value.make_array(dims_of(rank, shape), type_of(type), location_of(place))};
  });
}

weft_status weft_array_create_spread(const weft_runtime* runtime, int32_t type, int32_t rank, const int64_t* shape,
                                     int32_t axis, weft_array** array) {
  return create(array, [&] {
    return weft_array{given(runtime, "runtime").value.make_spread_array(dims_of(rank, shape), type_of(type), axis)};
  });
}

weft_status weft_propose_box(int32_t rank, const int64_t* shape, int32_t own, int32_t count, int32_t transposed,
                             int64_t* start, int64_t* extent) {
  return guarded([&] {
    const Box box = propose_box(dims_of(rank, shape), own, count, transposed != 0);
    std::ranges::copy(box.start, &given(start, "place for the start"));
    std::ranges::copy(box.extent, &given(extent, "place for the extent"));
  });
}

void weft_array_destroy(weft_array* array) { delete array; }

int32_t weft_array_piece_count(const weft_array* array) {
  return array == nullptr ? 0 : static_cast<int32_t>(array->value.pieces.size());
}

weft_status weft_array_piece(const weft_array* array, int32_t index, weft_piece* piece) {
  return guarded([&] {
    const std::vector<Piece>& pieces = array_of(array, "array").pieces;
    const auto& [start, view] = pieces[one_of(index, pieces.size(), "piece of this array")];
    given(piece, "place for the result") = piece_of(start, view);
  });
}

weft_status weft_copy(const weft_runtime* runtime, const weft_array* from, const weft_array* to) {
  return guarded([&] { given(runtime, "runtime").value.copy(array_of(from, "source"), array_of(to, "destination")); });
}

weft_status weft_runtime_create(int32_t gpu_count, const int32_t* gpus, int32_t cpus, int64_t gpu_memory,
                                int64_t host_memory, weft_runtime** runtime) {
  return create(runtime,
                [&] { return weft_runtime{Runtime(runtime_options(gpu_count, gpus, cpus, gpu_memory, host_memory))}; });
}

void weft_runtime_destroy(weft_runtime* runtime) { delete runtime; }

weft_status weft_plan_fft(const weft_runtime* runtime, int32_t kind, const weft_array* in, const weft_array* out,
                          int32_t axis_count, const int64_t* axes, int32_t norm, weft_plan** plan) {
  return create_plan(runtime, in, out, plan, [&](const Runtime& on, const Array& from, const Array& to) {
    return on.plan_fft(one_of<FftKind>(kind, WEFT_IRFFT + 1, "kind of transform"), from, to,
                       {dims_of(axis_count, axes), norm_of(norm)});
  });
}

weft_status weft_plan_convolution(const weft_runtime* runtime, int32_t kind, const weft_array* in,
                                  const weft_array* kernel, const weft_array* out, int32_t mode, int32_t boundary,
                                  int32_t axis_count, const int64_t* axes, weft_plan** plan) {
  return create_plan(runtime, in, out, plan, [&](const Runtime& on, const Array& from, const Array& to) {
    const ConvolutionOptions options = convolution_options(mode, boundary, dims_of(axis_count, axes));
    const Input taps = array_of(kernel, "kernel");
    return correlates(kind) ? on.plan_correlation(from, taps, to, options)
                            : on.plan_convolution(from, taps, to, options);
  });
}

weft_status weft_plan_derivative(const weft_runtime* runtime, const weft_array* in, const weft_array* out, int64_t axis,
                                 double spacing, int32_t order, weft_plan** plan) {
  return create_plan(runtime, in, out, plan, [&](const Runtime& on, const Array& from, const Array& to) {
    return on.plan_derivative(from, to, {axis, spacing, order});
  });
}

weft_status weft_plan_deconvolution(const weft_runtime* runtime, const weft_array* in, const weft_array* psf,
                                    const weft_array* out, int64_t iterations, int32_t boundary, weft_plan** plan) {
  return create_plan(runtime, in, out, plan, [&](const Runtime& on, const Array& from, const Array& to) {
    return on.plan_deconvolution(from, array_of(psf, "PSF"), to, {iterations, boundary_of(boundary)});
  });
}

weft_status weft_plan_match(const weft_runtime* runtime, const weft_array* in, const weft_array* templates,
                            const weft_array* score, const weft_array* best, const weft_array* mean,
                            const weft_array* variance, int32_t normalize, weft_plan** plan) {
  const auto make = [&](const Runtime& on, const Array& from, const Array& to) {
    const auto wanted = [](const weft_array* array) {
      return array == nullptr ? std::nullopt : std::optional<Output>(array->value);
    };
    return on.plan_match(from, array_of(templates, "bank of templates").view(),
                         {to, wanted(best), wanted(mean), wanted(variance)}, {normalize != 0});
  };
  return create_plan(runtime, in, score, plan, make, {templates, best, mean, variance});
}

weft_status weft_plan_pipeline(const weft_runtime* runtime, const weft_pipeline* pipeline, const weft_array* in,
                               const weft_array* out, weft_plan** plan) {
  const weft_status status =
      create_plan(runtime, in, out, plan, [&](const Runtime& on, const Array& from, const Array& to) {
        return on.plan(given(pipeline, "pipeline").value, from, to);
      });
  return status != WEFT_OK ? status : guarded([&] { (*plan)->arrays.append_range(pipeline->arrays); });
}

void weft_plan_destroy(weft_plan* plan) { delete plan; }
const char* weft_plan_describe(const weft_plan* plan) { return plan == nullptr ? "" : plan->description.c_str(); }

weft_status weft_run(const weft_plan* plan, const weft_array* in, const weft_array* out) {
  return guarded([&] {
    const Plan& value = given(plan, "plan").value;
    in == nullptr&& out == nullptr ? value.run() : value.run(array_of(in, "input"), array_of(out, "output"));
  });
}

weft_status weft_run_at(const weft_plan* plan, const void* in, void* out) {
  return guarded([&] {
    Input from = given(plan, "plan").arrays[0];
    Output to = plan->arrays[1];
    if (from.pieces.size() > 1 || to.pieces.size() > 1)
      throw Error(ErrorCode::invalid_argument, "an array in several pieces has no one address");
    from.pieces.front().view.data = in;
    to.pieces.front().view.data = out;
    plan->value.run(from, to);
  });
}

weft_status weft_submit(const weft_plan* plan, const weft_array* in, const weft_array* out, weft_job** job) {
  return create(job, [&] {
    const std::vector<Array> arrays = arrays_for(plan, in, out);
    return weft_job{arrays, plan->value.submit(arrays[0], arrays[1])};
  });
}

weft_status weft_submit_on_stream(const weft_plan* plan, const weft_array* in, const weft_array* out, int32_t gpu,
                                  void* stream, weft_job** job) {
  return create(job, [&] {
    const std::vector<Array> arrays = arrays_for(plan, in, out);
    return weft_job{arrays, plan->value.submit_on({arrays[0]}, {arrays[1]}, CudaStream{gpu, stream})};
  });
}

int32_t weft_job_done(const weft_job* job) { return job == nullptr || job->value.done() ? 1 : 0; }

void weft_job_cancel(const weft_job* job) {
  if (job != nullptr) job->value.cancel();
}

weft_status weft_job_wait(weft_job* job) {
  return guarded([&] { given(job, "job").value.wait(); });
}
void weft_job_destroy(weft_job* job) { delete job; }

}  // extern "C"
}  // namespace weft::c
