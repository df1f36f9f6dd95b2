#pragma once

#include "weft/npy.hpp"
#include "weft/runtime.hpp"
