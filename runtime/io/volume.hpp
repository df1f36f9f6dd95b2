// The one interface to the file formats.
#pragma once

#include "io/store.hpp"
#include "weft/array_info.hpp"

namespace weft::io {

struct Volume {
  ArrayInfo info;
  std::shared_ptr<Store> store;
  std::function<void()> commit = {};  ///< empty unless it was created
};

Volume open_volume(const std::string& name, const RawLayout& raw, const std::filesystem::path& scratch_folder);
Volume create_volume(const std::string& name, const ArrayInfo& info);

/// As the functions of the same names in <weft/files.hpp>.
std::filesystem::path path_of(const std::string& name);
ArrayInfo storable(const std::string& name, ArrayInfo info);

}  // namespace weft::io
