#pragma once

#include "api/chain_builder.hpp"

namespace weft::detail {

/// With `has_pairs`, each complex line stands for two real ones.
void append_derivative(ChainBuilder& chain, const DerivativeOptions& options, bool has_pairs);

}  // namespace weft::detail
