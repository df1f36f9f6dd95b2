// The discrete cosine and sine transforms, as one FFT of about the same length between two maps.
#pragma once

#include "api/chain_builder.hpp"

namespace weft::detail {

void append_trigonometric(ChainBuilder& chain, bool sine, bool inverse, const DctOptions& options);

}  // namespace weft::detail
