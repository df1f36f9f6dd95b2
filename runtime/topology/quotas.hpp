// What the system and the process's control groups allow it.
#pragma once

#include "weft/dims.hpp"

namespace weft::topology {

/// What it could be given now without swapping.
Index free_host_memory();

/// The cores that its quota of time would keep busy, rounded up. More spinning workers would use it up and all be
/// stopped.
Index core_quota();

}  // namespace weft::topology
