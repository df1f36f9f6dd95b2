#include "weft/types.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "weft/array_info.hpp"

namespace weft {
namespace {

struct TypeFacts {
  const char* name;
  std::size_t size;
  Precision precision;
};

const TypeFacts& facts_of(DType type) {
  constexpr Precision kSingle = Precision::float32;
  constexpr Precision kDouble = Precision::float64;
  static constexpr std::array<TypeFacts, kAllTypes.size()> kFacts{{{"bool", 1, kSingle},
                                                                   {"int8", 1, kSingle},
                                                                   {"uint8", 1, kSingle},
                                                                   {"int16", 2, kSingle},
                                                                   {"uint16", 2, kSingle},
                                                                   {"int32", 4, kDouble},
                                                                   {"uint32", 4, kDouble},
                                                                   {"int64", 8, kDouble},
                                                                   {"uint64", 8, kDouble},
                                                                   {"float16", 2, kSingle},
                                                                   {"float32", 4, kSingle},
                                                                   {"float64", 8, kDouble},
                                                                   {"complex64", 8, kSingle},
                                                                   {"complex128", 16, kDouble},
                                                                   {"complex-int8", 2, kSingle},
                                                                   {"complex-int16", 4, kSingle}}};
  return kFacts.at(std::to_underlying(type));
}

}  // namespace

const char* name_of(DType type) { return facts_of(type).name; }

std::optional<DType> type_named(std::string_view name) {
  const auto* found = std::ranges::find(kAllTypes, name, name_of);
  return found == kAllTypes.end() ? std::nullopt : std::optional(*found);
}

Dims ArrayInfo::spatial_axes() const {
  Dims spatial;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (axes.empty() || axes[axis] >= 'X') spatial.push_back(axis);
  }
  return spatial;
}

std::size_t size_of(DType type) { return facts_of(type).size; }
Precision precision_of(DType type) { return facts_of(type).precision; }

}  // namespace weft
