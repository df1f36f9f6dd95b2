#include "api/trigonometric.hpp"

#include <cmath>
#include <complex>
#include <numbers>

#include "api/arguments.hpp"
#include "api/meanings.hpp"

namespace weft::detail {
namespace {

using std::numbers::sqrt2;

/// One real axis of n samples. `edge` is the weight that makes the transform orthogonal, or else 1.
class Axis {
 public:
  Axis(ChainBuilder& chain, int axis, bool sine, double scale, bool orthogonal)
      : chain_(chain),
        axis_(axis),
        n_(chain.shape()[axis]),
        sine_(sine),
        scale_(scale),
        edge_(orthogonal ? sqrt2 : 1) {}

  /// The even or odd extension is real, and so is the inverse transform of these samples taken as a half spectrum.
  void first_type() {
    if (sine_) {
      chain_.gather(axis_, n_ + 2, {{1, n_, 0, 1, 1, 0, -1}}, true);
      transform(Transform::real_inverse, 2 * (n_ + 1), scale_);
      return chain_.gather(axis_, n_, {{0, n_, 1}}, false);
    }
    const auto with_edges = [&](double edge) {
      return std::vector<Term>{{0, 1, 0, 1, 1, edge}, {1, n_ - 2, 1}, {n_ - 1, 1, n_ - 1, 1, 1, edge}};
    };
    chain_.gather(axis_, n_, with_edges(edge_), true);
    transform(Transform::real_inverse, 2 * (n_ - 1), scale_);
    chain_.gather(axis_, n_, with_edges(1 / edge_), false);
  }

  /// After Makhoul: with V the spectrum of the interleaved samples, y[k] = 2 Re(V[k] exp(-i pi k / 2n)). The sine
  /// transform is that of samples of alternating sign, read backwards.
  void second_type() {
    interleave(sine_ ? -1 : 1);
    transform(Transform::real_forward, n_, 2 * scale_);
    const Index half = n_ / 2;
    const Index rest = n_ - 1 - half;
    if (sine_) {
      chain_.gather(axis_, n_,
                    {{n_ - 1, 1, 0, 1, 1, 1 / edge_}, {rest, half, half, -1}, {0, rest, 1, 1, 1, 1, 0, true}}, true);
    } else {
      chain_.gather(axis_, n_, {{0, 1, 0, 1, 1, 1 / edge_}, {1, half, 1}, {half + 1, rest, rest, -1, 1, 1, 0, true}},
                    true);
    }
    chain_.pointwise({rotation(sine_ ? -1 : 1, sine_ ? n_ - 1 : 0, 4 * n_), {{PointKind::real_part}}}, false);
  }

  /// The same steps backwards: V[k] = (x[k] - i x[n - k]) exp(i pi k / 2n).
  void third_type() {
    const Index half = n_ / 2;
    const Index first = sine_ ? n_ - 1 : 0;
    const Index step = sine_ ? -1 : 1;
    chain_.gather(
        axis_, half + 1,
        {{0, 1, first, 1, 1, edge_}, {1, half, first + step, step}, {1, half, n_ - 1 - first, -step, 1, 0, -1}}, true);
    chain_.pointwise({rotation(-1, 0, 4 * n_)}, true);
    transform(Transform::real_inverse, n_, scale_);
    chain_.gather(axis_, n_, {{0, n_ - half, 0, 1, 2}, {1, half, n_ - 1, -1, 2, sine_ ? -1.0 : 1.0}}, false);
  }

  /// Of an odd number: the interleaved samples again, at frequencies half a bin up.
  void fourth_type() {
    if (n_ % 2 == 0) return fourth_type_in_pairs();
    interleave(sine_ ? 1 : -1);
    chain_.pointwise({rotation(1, 0, 2 * n_)}, true);
    transform(Transform::forward, n_, (sine_ ? -2 : 2) * scale_);
    chain_.pointwise({rotation(2, 1, 8 * n_), {{sine_ ? PointKind::imaginary_part : PointKind::real_part}}}, false);
  }

 private:
  /// With T the spectrum of (x[2j] + i x[n - 1 - 2j]) exp(-i pi (4j + 1) / 4n), y[2k] - i y[n - 1 - 2k] is
  /// 2 T[k] exp(-i pi k / n). The sine transform is that of the samples read backwards, with alternating signs.
  void fourth_type_in_pairs() {
    const Index half = n_ / 2;
    const Index first = sine_ ? n_ - 1 : 0;
    const Index step = sine_ ? -2 : 2;
    chain_.gather(axis_, half, {{0, half, first, step}, {0, half, n_ - 1 - first, -step, 1, 0, 1}}, true);
    chain_.pointwise({rotation(4, 1, 8 * n_)}, true);
    transform(Transform::forward, half, 2 * scale_);
    const std::complex odd = std::polar(1.0, -std::numbers::pi / static_cast<double>(2 * n_)) * (sine_ ? -1.0 : 1.0);
    chain_.gather(axis_, n_, {{0, half, 0, 1, 2}, {1, half, half - 1, -1, 2, odd.real(), odd.imag(), true}}, true);
    chain_.pointwise({rotation(1, 0, 4 * n_), {{PointKind::real_part}}}, false);
  }

  void transform(Transform kind, Index length, double scale) {
    chain_.transform(axis_, kind, length, scale);
    std::get<plan::Stage>(chain_.links.back()).joins_maps = true;
  }

  /// The even samples, then the odd ones backwards and times `sign`.
  void interleave(double sign) {
    const Index odd = n_ / 2;
    chain_.gather(axis_, n_, {{0, n_ - odd, 0, 2}, {n_ - odd, odd, 2 * odd - 1, -2, 1, sign}}, false);
  }

  [[nodiscard]] plan::MapOp rotation(Index factor, Index shift, Index modulus) const {
    return {{PointKind::rotate, 0, 0, modulus, factor, shift}, -1, axis_};
  }

  ChainBuilder& chain_;
  int axis_;
  Index n_;
  bool sine_;
  double scale_;
  double edge_;
};

}  // namespace

void append_trigonometric(ChainBuilder& chain, bool sine, bool inverse, const DctOptions& options) {
  if (options.type < 1 || options.type > 4)
    reject("the type of a DCT or DST is 1 to 4, not " + std::to_string(options.type));
  const int type = inverse && (options.type == 2 || options.type == 3) ? 5 - options.type : options.type;
  // The two parts of complex values are transformed side by side.
  const bool has_parts = chain.is_complex();
  if (has_parts) {
    chain.gather(chain.spare_axis(), 2, {{0, 1}, {1, 1, 0, 1, 1, 0, -1}}, true);
    chain.pointwise({{{PointKind::real_part}}}, false);
  }
  for (const Index axis : chain.in_memory_order(chain.axes(options.axes))) {
    const Index n = chain.shape()[axis];
    if (type == 1 && !sine && n < 2)
      reject("a DCT of type 1 needs at least 2 samples along axis " + std::to_string(axis));
    const Index period = 2 * (type != 1 ? n : sine ? n + 1 : n - 1);
    Axis line(chain, static_cast<int>(axis), sine, scale_of(options.norm, inverse, static_cast<double>(period)),
              options.orthogonalize.value_or(options.norm == Norm::ortho));
    constexpr std::array kTypes{&Axis::first_type, &Axis::second_type, &Axis::third_type, &Axis::fourth_type};
    (line.*kTypes.at(type - 1))();
  }
  if (has_parts) chain.gather(chain.spare_axis(), 1, {{0, 1}, {0, 1, 1, 1, 1, 0, 1}}, true);
}

}  // namespace weft::detail
