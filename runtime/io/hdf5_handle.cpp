#include "io/hdf5_handle.hpp"

namespace weft::io {
namespace {

std::recursive_mutex& library_mutex() {
  static auto& mutex = *new std::recursive_mutex;
  return mutex;
}

hid_t little_endian_type(DType type) {
  switch (type) {
    case DType::int8: return H5T_STD_I8LE;
    case DType::uint8: return H5T_STD_U8LE;
    case DType::int16: return H5T_STD_I16LE;
    case DType::uint16: return H5T_STD_U16LE;
    case DType::int32: return H5T_STD_I32LE;
    case DType::uint32: return H5T_STD_U32LE;
    case DType::int64: return H5T_STD_I64LE;
    case DType::uint64: return H5T_STD_U64LE;
    case DType::float16:
    case DType::float32: return H5T_IEEE_F32LE;
    default: return H5T_IEEE_F64LE;
  }
}

}  // namespace

Hdf5Lock::Hdf5Lock() : lock_(library_mutex()) {
  H5Eget_auto2(H5E_DEFAULT, &printer_, &printer_data_);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Hdf5Lock::~Hdf5Lock() { H5Eset_auto2(H5E_DEFAULT, printer_, printer_data_); }

Hdf5Id::~Hdf5Id() {
  if (id_ < 0) return;
  const Hdf5Lock lock;
  H5Idec_ref(id_);
}

std::string hdf5_error() {
  std::string cause = "the HDF5 library failed";
  const auto take = [](unsigned depth, const H5E_error2_t* error, void* text) {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take, &cause);
  return cause.starts_with("truncated file") ? "the file is cut short (" + cause + ")" : cause;
}

Hdf5Id hdf5_type(DType type, bool is_big_endian) {
  if (type == DType::boolean) {
    Hdf5Id flags = H5Tenum_create(H5T_STD_I8LE);
    for (const std::int8_t value : {0, 1}) H5Tenum_insert(flags, value == 0 ? "FALSE" : "TRUE", &value);
    return flags;
  }
  if (is_complex(type)) {
    const Hdf5Id part = hdf5_type(type == DType::complex_int8    ? DType::int8
                                  : type == DType::complex_int16 ? DType::int16
                                                                 : real_type(precision_of(type)),
                                  is_big_endian);
    Hdf5Id pair = H5Tcreate(H5T_COMPOUND, size_of(type));
    H5Tinsert(pair, "r", 0, part);
    H5Tinsert(pair, "i", size_of(type) / 2, part);
    return pair;
  }
  Hdf5Id number = H5Tcopy(little_endian_type(type));
  if (type == DType::float16) {
    H5Tset_fields(number, 15, 10, 5, 0, 10);
    H5Tset_size(number, 2);
    H5Tset_ebias(number, 15);
  }
  H5Tset_order(number, is_big_endian ? H5T_ORDER_BE : H5T_ORDER_LE);
  return number;
}

}  // namespace weft::io
