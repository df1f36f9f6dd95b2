// NumPy's .npy files: format versions 1 to 3, either memory order, either byte order.
#pragma once

#include <filesystem>

#include "weft/array.hpp"

namespace weft {

/// The file's shape, type and strides, with null data. Checks that the file holds all that its header claims.
ConstView inspect_npy(const std::filesystem::path& path);

/// In the file's type and memory order.
Array load_npy(const std::filesystem::path& path);

/// Into host memory with the layout that `inspect_npy` gives.
void load_npy(const std::filesystem::path& path, const View& into);

/// Throws what `save_npy` would if the file clearly cannot be made, so that no work is wasted on it.
void check_writable(const std::filesystem::path& path, Index bytes);

/// `array` is in host memory, packed in C or Fortran order. The file appears whole or not at all, and a failure leaves
/// an older one untouched.
void save_npy(const std::filesystem::path& path, const ConstView& array);

/// With the same care.
void save_text(const std::filesystem::path& path, const std::string& text);

}  // namespace weft
