// The definitions of a pipeline's steps, and of the jobs built on them, as direct sums.
#pragma once

#include <span>

#include "support/oracle.hpp"

namespace weft::test {

using Line = std::vector<Exact>;

/// Replaces each line along `axis` by one of `extent` elements.
Grid map_lines(const Grid& grid, Index axis, Index extent, const std::function<Exact(const Line&, Index)>& element);
Grid map_values(Grid grid, const std::function<Exact(Exact, const Dims&)>& function);
/// `other` has the same rank, and broadcasts.
Exact broadcast_at(const Grid& other, Dims index);
/// Keeps the axes with one element. `summary` is given the elements in C order.
Grid reduce(const Grid& grid, const Dims& axes, const std::function<Exact(const Line&)>& summary);
Exact mean_of(const Line& line);
Exact variance_of(const Line& line);
Exact index_of_maximum(const Line& line);

/// scipy.fft's unscaled forward transform.
Grid trigonometric(const Grid& grid, Index axis, bool sine, int type, bool orthogonalize);
Grid derivative(const Grid& grid, Index axis, long double spacing, int order, bool real);
/// The band-limited interpolant of each line, at `length` points.
Grid resampled(const Grid& grid, Index axis, Index length);

Grid richardson_lucy(const Grid& data, const Grid& psf, int iterations, Boundary rule);
/// One map for each template, along a new first axis.
Grid match_maps(const Grid& image, const Grid& templates, bool normalize);

}  // namespace weft::test
