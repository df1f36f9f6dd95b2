#pragma once

#include "weft/npy.hpp"
#include "weft/picture.hpp"
#include "weft/runtime.hpp"
