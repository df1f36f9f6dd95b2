// weft show: a picture of one plane of an array, or of a projection.
#include "commands.hpp"

namespace weft::cli {
namespace {

/// The picture's rows and columns.
Dims picture_axes(const ArrayInfo& input, const Dims& named) {
  const int rank = input.shape.size();
  Dims axes = named.empty() ? input.spatial_axes() : named;
  if (named.empty() && axes.size() > 2) axes = Dims(axes.end() - 2, axes.end());
  for (Index& axis : axes) axis += axis < 0 ? rank : 0;
  if (axes.size() != 2 || std::ranges::min(axes) < 0 || std::ranges::max(axes) >= rank || axes[0] == axes[1]) {
    reject("a picture needs two different axes of the input, which is " + to_string(input.shape));
  }
  return axes;
}

}  // namespace

void show(const FileJob& job, const ShowOptions& options) {
  std::string extension = std::filesystem::path(job.outputs[0]).extension();
  std::ranges::transform(extension, extension.begin(), [](unsigned char letter) { return std::tolower(letter); });
  if (extension != ".png") reject("the picture's name must end in .png");
  const RuntimeOptions runtime = runtime_options(job);
  const ArrayFile file = ArrayFile::open(job.inputs[0], {job.raw, runtime.scratch_folder});
  const ArrayInfo& input = file.info();
  const Dims axes = picture_axes(input, options.axes);
  const int rank = input.shape.size();
  if (!options.at.empty() && options.at.size() != rank - 2)
    reject("--at needs an index for each of the input's " + std::to_string(rank - 2) + " other axes");
  if (!options.projection.empty() && options.shading == Shading::phase) reject("a phase cannot be projected");

  Dims start = Dims::filled(rank, 0);
  Dims extent = input.shape;
  Dims projected;
  for (int axis = 0, other = 0; axis < rank; ++axis) {
    if (axes.contains(axis)) continue;
    const bool is_space = input.spatial_axes().contains(axis);
    const Index index = options.at.empty() ? (is_space ? extent[axis] / 2 : 0) : options.at[other++];
    if (is_space && !options.projection.empty()) {
      projected.push_back(axis);
      continue;
    }
    if (index < -extent[axis] || index >= extent[axis])
      reject("index " + std::to_string(index) + " is outside axis " + std::to_string(axis) + ", which has " +
             std::to_string(extent[axis]));
    start[axis] = index < 0 ? index + extent[axis] : index;
    extent[axis] = 1;
  }
  Pipeline pipeline = Pipeline().crop(extent, start);
  if (!projected.empty() && is_complex(input.type)) pipeline.magnitude();
  if (!projected.empty()) options.projection == "max" ? pipeline.maximum(projected) : pipeline.mean(projected);
  if (options.centred) {
    Dims amounts = Dims::filled(rank, 0);
    for (const Index axis : axes) amounts[axis] = extent[axis] / 2;
    pipeline.shift(amounts);
  }

  if (!runtime.dry_run) check_writable(job.outputs[0]);
  const ConstView layout = pipeline.result_of(input.shape, input.type);
  const Array plane(layout.shape, layout.type);
  const Plan plan = Runtime(runtime).plan(pipeline, file.view(), plane);
  if (!runtime.dry_run) {
    run_with_progress(plan, job, input);
    const View& all = plane.view();
    save_picture(
        job.outputs[0],
        {all.data, all.type, {all.shape[axes[0]], all.shape[axes[1]]}, {all.strides[axes[0]], all.strides[axes[1]]}},
        options.shading);
  }
  report_run(plan, job);
}

}  // namespace weft::cli
