#pragma once

#include "weft/files.hpp"
#include "weft/picture.hpp"
#include "weft/runtime.hpp"
