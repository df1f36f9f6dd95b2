// What reading and writing HDF5 files share.
#pragma once

#include <hdf5.h>

#include <mutex>
#include <string>
#include <utility>

#include "weft/types.hpp"

namespace weft::io {

/// The attribute in which Fiji and ilastik keep the voxel size, and the one in which h5py keeps the axes' labels.
inline constexpr const char* kVoxelAttribute = "element_size_um";
inline constexpr const char* kLabelsAttribute = "DIMENSION_LABELS";

/// Held for any call into the library, which may not be thread-safe. It keeps the library from printing its errors.
class Hdf5Lock {
 public:
  Hdf5Lock();
  Hdf5Lock(const Hdf5Lock&) = delete;
  Hdf5Lock& operator=(const Hdf5Lock&) = delete;
  ~Hdf5Lock();

 private:
  std::unique_lock<std::recursive_mutex> lock_;
  H5E_auto2_t printer_ = nullptr;
  void* printer_data_ = nullptr;
};

/// Owns an identifier, which is negative after a failure.
class Hdf5Id {
 public:
  Hdf5Id(hid_t id) : id_(id) {}  // NOLINT(misc-explicit-constructor)
  Hdf5Id(Hdf5Id&& other) noexcept : id_(std::exchange(other.id_, -1)) {}
  Hdf5Id& operator=(Hdf5Id&&) = delete;
  ~Hdf5Id();

  operator hid_t() const { return id_; }  // NOLINT(misc-explicit-constructor)

 private:
  hid_t id_;
};

/// The innermost cause of the library's latest failure.
std::string hdf5_error();

/// As h5py stores it.
Hdf5Id hdf5_type(DType type, bool is_big_endian);

}  // namespace weft::io
