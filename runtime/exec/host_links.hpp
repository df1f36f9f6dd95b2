// How fast boxes really cross between a GPU and the host. StarPU's calibration covers one direction at a time, and
// only pinned memory.
#pragma once

#include "host/stager.hpp"
#include "topology/survey.hpp"

namespace weft::exec {

/// Measured once for each GPU and number of staging threads, in about half a second, and then read from the
/// cache. `stager` is called only for a measurement.
topology::HostLinks host_links(int gpu, int staging_threads, const std::function<host::Stager&()>& stager);

}  // namespace weft::exec
