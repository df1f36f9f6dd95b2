#include "support/oracle.hpp"

#include <numbers>

namespace weft::test {
namespace {

Index flat(const Dims& index, const Dims& shape) {
  Index position = 0;
  for (int axis = 0; axis < shape.size(); ++axis)
    position = position * shape[axis] + (shape[axis] == 1 ? 0 : index[axis]);
  return position;
}

Exact times(Exact a, Exact b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

/// The sum over j, split by the residues of j modulo the least factor of the length so that long lines stay quick.
void sum_line(const Exact* in, Index stride, Index length, const std::vector<Exact>& roots, Exact* out) {
  Index factor = 2;
  while (factor < length && length % factor != 0) ++factor;
  factor = std::min(factor, length);
  const Index rest = length / factor;
  std::vector<Exact> parts(length);
  for (Index residue = 0; residue < factor; ++residue) {
    if (rest == 1) parts[residue] = in[residue * stride];
    if (rest > 1) sum_line(in + residue * stride, stride * factor, rest, roots, &parts[residue * rest]);
  }
  const Index pace = std::ssize(roots) / length;
  for (Index k = 0; k < length; ++k) {
    Exact sum = 0;
    const Exact* part = &parts[k % rest];
    for (Index residue = 0, turn = 0; residue < factor; ++residue, turn += turn + k < length ? k : k - length) {
      sum += times(part[residue * rest], roots[turn * pace]);
    }
    out[k] = sum;
  }
}

/// Steps back inside, one reflection or one period at a time. -1 stands for a zero.
Index inside(Index position, Index extent, Boundary rule) {
  while (position < 0 || position >= extent) {
    const bool low = position < 0;
    if (rule == Boundary::zero) return -1;
    if (rule == Boundary::nearest || extent == 1) return low ? 0 : extent - 1;
    if (rule == Boundary::wrap) position += low ? extent : -extent;
    if (rule == Boundary::reflect) position = low ? -1 - position : 2 * extent - 1 - position;
    if (rule == Boundary::mirror) position = low ? -position : 2 * extent - 2 - position;
  }
  return position;
}

}  // namespace

Exact& Grid::at(const Dims& index) { return values[flat(index, shape)]; }
Exact Grid::at(const Dims& index) const { return values[flat(index, shape)]; }

void for_each_index(const Dims& shape, const std::function<void(const Dims&)>& visit) {
  Dims index = Dims::filled(shape.size(), 0);
  for (Index left = shape.product(); left > 0; --left) {
    visit(index);
    for (int axis = shape.size() - 1; axis >= 0 && ++index[axis] == shape[axis]; --axis) index[axis] = 0;
  }
}

Grid dft(Grid grid, const Dims& axes, int sign) {
  for (const Index axis : axes) {
    const Index length = grid.shape[axis];
    const Index stride = c_strides(grid.shape)[axis];
    std::vector<Exact> roots(length);
    std::vector<Exact> line(length);
    for (Index k = 0; k < length; ++k)
      roots[k] = std::polar(1.0L, 2 * std::numbers::pi_v<long double> * sign * k / length);
    Dims others = grid.shape;
    others[axis] = 1;
    for_each_index(others, [&](const Dims& index) {
      Exact* first = &grid.at(index);
      sum_line(first, stride, length, roots, line.data());
      for (Index k = 0; k < length; ++k) first[k * stride] = line[k];
    });
  }
  return grid;
}

Grid real_dft(const Grid& grid, const Dims& axes) {
  const Grid full = dft(grid, axes, -1);
  Dims shape = grid.shape;
  shape[axes.back()] = shape[axes.back()] / 2 + 1;
  Grid half(shape);
  for_each_index(shape, [&](const Dims& index) { half.at(index) = full.at(index); });
  return half;
}

Grid inverse_real_dft(const Grid& half, const Dims& axes, Index length) {
  const Index last = axes.back();
  const Grid partial = dft(half, Dims(axes.begin(), axes.end() - 1), 1);
  Dims shape = half.shape;
  shape[last] = length;
  Grid full(shape);
  for_each_index(shape, [&](const Dims& index) {
    Dims source = index;
    source[last] = std::min(index[last], length - index[last]);
    if (source[last] < half.shape[last])
      full.at(index) = source == index ? partial.at(source) : std::conj(partial.at(source));
  });
  full = dft(full, {last}, 1);
  for (Exact& value : full.values) value = value.real();
  return full;
}

Grid convolve(const Grid& in, const Grid& kernel, const Dims& out_shape, const Dims& axes, const Dims& offsets,
              Boundary rule) {
  // For each axis, the input's index for each value of o + taps - 1 - k.
  std::vector<std::vector<Index>> sources(axes.size());
  for (int position = 0; position < axes.size(); ++position) {
    const Index axis = axes[position];
    for (Index i = 1 - kernel.shape[axis]; i < out_shape[axis]; ++i)
      sources[position].push_back(inside(i + offsets[position], in.shape[axis], rule));
  }
  const Dims in_strides = c_strides(in.shape);
  const Dims tap_strides = c_strides(kernel.shape);
  Grid out(out_shape);
  for_each_index(out_shape, [&](const Dims& index) {
    const auto sum_from = [&](this const auto& self, int position, const Exact* samples, const Exact* taps) -> Exact {
      const Index axis = axes[position];
      const Index* source = &sources[position][index[axis] + kernel.shape[axis] - 1];
      Exact sum = 0;
      for (Index k = 0; k < kernel.shape[axis]; ++k) {
        if (source[-k] < 0) continue;
        const Exact* sample = samples + source[-k] * in_strides[axis];
        const Exact* tap = taps + k * tap_strides[axis];
        sum += position + 1 == axes.size() ? times(*sample, *tap) : self(position + 1, sample, tap);
      }
      return sum;
    };
    Dims batch = index;
    for (const Index axis : axes) batch[axis] = 0;
    out.at(index) = sum_from(0, &in.values[flat(batch, in.shape)], &kernel.values[flat(batch, kernel.shape)]);
  });
  return out;
}

Grid reversed_conjugate(const Grid& grid, const Dims& axes) {
  Grid result(grid.shape);
  for_each_index(grid.shape, [&](const Dims& index) {
    Dims source = index;
    for (const Index axis : axes) source[axis] = grid.shape[axis] - 1 - index[axis];
    result.at(index) = std::conj(grid.at(source));
  });
  return result;
}

Grid scaled(Grid grid, long double factor) {
  for (Exact& value : grid.values) value *= factor;
  return grid;
}

double relative_error(const Grid& actual, const Grid& expected, long double typical) {
  long double difference = 0;
  long double norm = 0;
  for (std::size_t index = 0; index < expected.values.size(); ++index) {
    difference += std::norm(actual.values.at(index) - expected.values[index]);
    norm += std::norm(expected.values[index]);
  }
  return difference == 0
             ? 0
             : static_cast<double>(std::sqrt(difference / std::max(norm, typical * typical * expected.values.size())));
}

}  // namespace weft::test
