#include "weft/picture.hpp"

#include <cmath>
#include <numbers>

#include "api/arguments.hpp"
#include "io/png.hpp"
#include "ops/convert.hpp"

namespace weft {
namespace {

using std::numbers::pi;

/// A grey `level`, moved towards the hue of `angle` in a way that leaves its brightness alone, as in Green's cubehelix.
io::Colour tinted(double level, double angle, double amount) {
  const auto channel = [&](double by_cosine, double by_sine) {
    const double value = level + amount * (by_cosine * std::cos(angle) + by_sine * std::sin(angle));
    return static_cast<std::uint8_t>(std::lround(255 * std::clamp(value, 0.0, 1.0)));
  };
  return {channel(-0.14861, 1.78277), channel(-0.29227, -0.90649), channel(1.97294, 0)};
}

/// What is shaded, in C order.
std::vector<double> levels_of(const ConstView& plane, Shading shading) {
  std::vector<double> levels;
  levels.reserve(plane.shape.product());
  ops::with_elements(plane.type, plane.data, [&](const auto* elements) {
    for (Index y = 0; y < plane.shape[0]; ++y) {
      for (Index x = 0; x < plane.shape[1]; ++x) {
        const auto [re, im] = ops::to_complex<double>(elements[y * plane.strides[0] + x * plane.strides[1]]);
        const double size = std::hypot(re, im);
        levels.push_back(!std::isfinite(size)                ? NAN
                         : shading == Shading::phase         ? std::atan2(im, re)
                         : shading == Shading::log_magnitude ? std::log10(size)
                         : is_complex(plane.type)            ? size
                                                             : re);
      }
    }
  });
  return levels;
}

}  // namespace

void save_picture(const std::filesystem::path& path, const ConstView& plane, Shading shading) {
  constexpr Index kLongestSide = 1'000'000;
  constexpr Index kMostPixels = Index{1} << 30;
  detail::check_layout(plane, "picture");
  if (plane.shape.size() != 2 || plane.data == nullptr || plane.location.kind == Location::Kind::gpu) {
    detail::reject("a picture needs a two-dimensional array in host memory");
  }
  if (std::max(plane.shape[0], plane.shape[1]) > kLongestSide || plane.shape.product() > kMostPixels) {
    detail::reject("a picture has at most " + std::to_string(kLongestSide) + " pixels a side and 2^30 in all, not " +
                   to_string(plane.shape));
  }
  const std::vector<double> levels = levels_of(plane, shading);
  double least = HUGE_VAL;
  double greatest = -HUGE_VAL;
  for (const double level : levels) {
    least = std::fmin(least, level);
    greatest = std::fmax(greatest, level);
  }
  if (shading == Shading::log_magnitude) least = std::max(least, greatest - 8);
  if (shading == Shading::phase) std::tie(least, greatest) = std::pair(-pi, pi);

  constexpr int kShades = 1024;
  std::vector<io::Colour> palette;
  for (int shade = 0; shade <= kShades; ++shade) {
    const double share = static_cast<double>(shade) / kShades;
    palette.push_back(shading == Shading::phase
                          ? tinted(0.55, 2 * pi * (share - 0.2), 0.22)
                          : tinted(share, 2 * pi * (1.0 / 6 - 1.5 * share), share * (1 - share) * 0.6));
  }
  std::vector<io::Colour> pixels;
  pixels.reserve(levels.size());
  for (const double level : levels) {
    // Halved, so that no difference overflows.
    const double share = level > least ? (level / 2 - least / 2) / (greatest / 2 - least / 2) : 0;
    pixels.push_back(std::isnan(level) ? io::Colour{255, 0, 255} : palette[std::lround(std::fmin(share, 1) * kShades)]);
  }
  io::write_png(path, plane.shape[0], plane.shape[1], pixels);
}

}  // namespace weft
