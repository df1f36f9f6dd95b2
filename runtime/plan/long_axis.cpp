#include "plan/long_axis.hpp"

#include <bit>
#include <cmath>

#include "spec/factors.hpp"

namespace weft::plan {
namespace {

Dims with_pair(const Dims& dims, int axis, Index a, Index b) { return inserted(with_extent(dims, axis, b), axis, a); }

/// Samples are numbered a * n2 + b, and frequencies a + b * n1.
enum class Domain { time, frequency };

Field split(const Field& field, int axis, Index n1, Domain domain) {
  const Index n2 = field.shape[axis] / n1;
  const Index run = domain == Domain::time ? n2 : n1;
  const auto pair = [&](const Dims& dims, Index slow, Index fast) {
    return domain == Domain::time ? with_pair(dims, axis, slow, fast) : with_pair(dims, axis, fast, slow);
  };
  Field result{with_pair(field.shape, axis, n1, n2), field.type, {}, field.pinned};
  for (const Fragment& fragment : field.fragments) {
    // An interval becomes a partial run, whole runs, and another partial run.
    const Index stride = fragment.strides[axis];
    for (Box rest = fragment.box; rest.extent[axis] > 0;) {
      const Index start = rest.start[axis];
      const Index width = std::min(run - start % run, rest.extent[axis]);
      const Index runs = width == run ? rest.extent[axis] / run : 1;
      result.fragments.push_back({{pair(rest.start, start / run, start % run), pair(rest.extent, runs, width)},
                                  fragment.device,
                                  fragment.part(rest).at,
                                  pair(fragment.strides, run * stride, stride)});
      rest.start[axis] += runs * width;
      rest.extent[axis] -= runs * width;
    }
  }
  return result;
}

/// The frequencies above half of `length`, as they lie, conjugated, in a half spectrum.
Field mirrored_half(const Field& half, int axis, Index length) {
  Box source = whole(with_extent(half.shape, axis, length - half.shape[axis]));
  source.start[axis] = 1;
  Field mirror = reversed(cropped(half, source), axis);
  mirror.shape[axis] = length;
  for (Fragment& fragment : mirror.fragments) fragment.box.start[axis] += half.shape[axis];
  return mirror;
}

Field joined(Field field, const std::vector<Fragment>& more) {
  field.fragments.append_range(more);
  return field;
}

/// Rows a <= n1 / 2 of the whole spectrum, which hold each independent frequency. Rows 0 and n1 / 2 hold theirs twice,
/// and only one of the two is written.
Field split_half_spectrum(Field half, int axis, Index length, Index n1, bool for_writing) {
  const Field mirror = split(mirrored_half(half, axis, length), axis, n1, Domain::frequency);
  half.shape[axis] = length;
  const Box rows = whole(with_extent(mirror.shape, axis, n1 / 2 + 1));
  Box mirrored_rows = rows;
  if (for_writing) {
    mirrored_rows.start[axis] = 1;
    mirrored_rows.extent[axis] = (n1 - 1) / 2;
  }
  return joined(cropped(split(half, axis, n1, Domain::frequency), rows), mirror.parts(mirrored_rows));
}

Stage twiddled(Stage stage, Twiddle::Exponent exponent, bool conjugate, Index modulus, int by_axis) {
  stage.twiddle = {exponent, conjugate, modulus};
  stage.twiddle_axis = by_axis;
  return stage;
}

Index near_root(Index length) {
  return static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(std::sqrt(length))));
}

/// A length of at least `least` that `near_root` of it divides.
Index splittable_length(Index least) {
  const Index unit = 2 * near_root(least);
  return unit * next_smooth(ceil_div(least, unit));
}

}  // namespace

Field LongAxis::temporary(const Field& like, const Dims& shape, DType type) {
  return {shape,
          type,
          {recipe_.ledger.allocate(arena_buffer(device_), whole(shape), packed_strides(shape, like.order()), type)}};
}

void LongAxis::transform(Field in, const Field& out, const Stage& stage, bool aliased) {
  const Index half = stage.length / 2 + 1;
  if (stage.transform == Transform::real_inverse && in.shape[stage.axis] < half) {
    const Field padded = temporary(in, with_extent(in.shape, stage.axis, half), complex_type(precision_of(out.type)));
    recipe_.parts.push_back(
        {{in, padded, {moving_stage(stage.axis, {in.shape[stage.axis], 1, 0, half}, padded.type)}}, {}});
    in = padded;
  }
  auto rows = static_cast<Index>(std::sqrt(stage.length));
  while (stage.length % rows != 0) --rows;
  if (rows >= 4 && stage.length / rows <= 256 * rows) {
    four_step(in, out, stage, rows, aliased);
  } else {
    bluestein(in, out, stage);
  }
}

void LongAxis::four_step(const Field& in, const Field& out, const Stage& stage, Index rows, bool aliased) {
  const int a = stage.axis;
  const int b = a + 1;
  const Index length = stage.length;
  const Index columns = length / rows;
  constexpr auto kProduct = Twiddle::Exponent::product;
  Phase phase;
  phase.aliasing = aliased ? Aliasing::overlapping : Aliasing::none;
  if (stage.transform == Transform::real_inverse) {
    phase.in = split_half_spectrum(in, a, length, rows, false);
    phase.out = split(out, a, rows, Domain::time);
    phase.stages = {twiddled(plain_stage(b, Transform::inverse, columns), kProduct, true, length, a),
                    plain_stage(a, Transform::real_inverse, rows)};
    phase.stages[0].conjugate_loads_from = ceil_div(columns, 2);
  } else {
    const bool real = stage.transform == Transform::real_forward;
    phase.in = split(in, a, rows, Domain::time);
    phase.out = real ? split_half_spectrum(out, a, length, rows, true) : split(out, a, rows, Domain::frequency);
    phase.stages = {
        twiddled(plain_stage(a, stage.transform, rows), kProduct, stage.transform == Transform::inverse, length, b),
        plain_stage(b, real ? Transform::forward : stage.transform, columns)};
    if (real) phase.stages[1].conjugate_stores_from = ceil_div(columns, 2);
  }
  phase.stages[1].scale = stage.scale;
  recipe_.parts.push_back({phase, {}});
  recipe_.summary += ", " + std::to_string(length) + " split as " + to_string({rows, columns});
}

// With w[j] = exp(-i pi j^2 / N), frequency k is w[k] times the convolution of x w with the conjugate of w.
// Half a spectrum, on either side, needs only three quarters of those taps.
void LongAxis::bluestein(const Field& in, const Field& out, const Stage& stage) {
  const int axis = stage.axis;
  const Index points = stage.length;
  const Index inputs = in.shape[axis];
  const Index taps = inputs + out.shape[axis] - 1;
  const Index length = splittable_length(taps);
  const bool inverse = stage.transform == Transform::inverse || stage.transform == Transform::real_inverse;
  const auto chirped = [&](const Window& window, DType type, bool conjugate) {
    return twiddled(moving_stage(axis, window, type), Twiddle::Exponent::square, conjugate, 2 * points, axis);
  };
  Frame frame{length,
              {chirped({inputs, 1, 0, length}, DType::complex64, inverse)},
              chirped({taps, 1, 0, length}, DType::complex64, !inverse),
              chirped({length, 1, inputs - 1, out.shape[axis]}, out.type, inverse),
              false};
  frame.load_kernel.twiddle_shift = 2 * points - (inputs - 1);  // w repeats after 2 * points
  frame.store.scale = stage.scale;
  if (stage.transform == Transform::real_inverse) {
    // The result is the real part, to which a frequency and its mirror image add the same.
    const Index mirrored = (points - 1) / 2;
    std::vector<Term> terms{{0, 1}, {1, mirrored, 1, 1, 1, 2}};
    if (points % 2 == 0) terms.push_back({points / 2, 1, points / 2});
    frame.load.insert(frame.load.begin(), gathering_stage(axis, inputs, terms, complex_type(precision_of(out.type))));
  }
  const Dims shape = with_extent(Dims::filled(in.shape.size(), 1), axis, taps);
  convolve_cyclically(in, ones(shape, machine_), out, frame);
  recipe_.summary += ", " + std::to_string(points) + " as a convolution of length " + std::to_string(length);
}

void LongAxis::convolve(const ConvolutionProblem& problem) {
  const auto& [axis, window] = problem.axes.front();
  const Index length = splittable_length(least_whole_frame(window));
  const Frames frames = frames_for(window, length, false, 0, window.outputs);
  Frame frame{length,
              {moving_stage(axis, {window.inputs, 1, frames.read, length, window.boundary}, DType::complex64)},
              moving_stage(axis, {window.taps, 1, 0, length}, DType::complex64),
              moving_stage(axis, {length, 1, frames.skip, window.outputs}, problem.out.type),
              true};
  if (problem.conjugate_kernel) frame.load_kernel.conjugate_loads_from = 0;
  convolve_cyclically(problem.in, problem.kernel, problem.out, frame);
  recipe_.summary = "one frame of " + std::to_string(length) + ", split in two axes";
}

void LongAxis::convolve_cyclically(const Field& in, const Field& kernel, const Field& out, const Frame& frame) {
  const int a = frame.store.axis;
  const int b = a + 1;
  const Index rows = near_root(frame.length);
  const Index columns = frame.length / rows;
  const DType type = complex_type(precision_of(out.type));
  const Field loaded = temporary(in, with_extent(in.shape, a, frame.length), type);
  const auto framed = [&](const Field& field) {
    const Dims shape = with_extent(field.shape, a, frame.length);
    return shape == loaded.shape ? loaded : temporary(in, shape, type);
  };
  const Field taps = framed(kernel);
  const Field result = framed(out);
  const auto halves = [&](const Field& field) { return split(field, a, rows, Domain::time); };

  constexpr auto kProduct = Twiddle::Exponent::product;
  const Stage down_columns = twiddled(plain_stage(a, Transform::forward, rows), kProduct, false, frame.length, b);
  Stage kernel_rows = plain_stage(b, Transform::forward, columns);
  Stage along_rows = twiddled(plain_stage(b, Transform::convolve, columns), kProduct, true, frame.length, a);
  kernel_rows.scale = 1 / static_cast<double>(frame.length);
  kernel_rows.check_finite = along_rows.check_finite = frame.check_finite;

  along_rows.sides = {{0, halves(taps).shape}};
  const Phase cyclic{halves(loaded),
                     halves(result),
                     {down_columns, along_rows, plain_stage(a, Transform::inverse, rows)},
                     result.shape == loaded.shape ? Aliasing::same_lines : Aliasing::none,
                     true,
                     {{halves(taps).shape, type}}};
  recipe_.parts.push_back({{in, loaded, frame.load}, {}});
  recipe_.parts.push_back(
      {cyclic, {{0, {{kernel, taps, {frame.load_kernel}}, {halves(taps), {}, {down_columns, kernel_rows}}}}}});
  recipe_.parts.push_back({{result, out, {frame.store}}, {}});
}

}  // namespace weft::plan
