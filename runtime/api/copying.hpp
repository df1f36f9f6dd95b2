// Blocking copies and searches of whole arrays, outside any plan.
#pragma once

#include "api/arguments.hpp"
#include "weft/view.hpp"

namespace weft::detail {

/// Copies the elements that the two have in common.
void copy_overlap(const Input& from, const Output& to, const exec::Context& context);

/// Throws `not_finite`, naming the first element in C order that is not finite in `precision`. Returns if there is
/// none.
void name_non_finite(const Input& array, const std::string& role, Precision precision, const exec::Context& context);

/// For a convolution whose result was not finite: blames an element of the arrays of one kind, or else an overflow.
[[noreturn]] void report_non_finite(const std::vector<Bound>& arrays, Bound::Kind kind, Precision precision,
                                    const exec::Context& context);

}  // namespace weft::detail
