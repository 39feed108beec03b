/* The items that kernels.h lists, but for the robust solver's. A back end includes its lane operations, then
 * this. */
#pragma once

#include "compute/dic/defects.h"
#include "compute/dic/prepare.h"
#include "compute/dic/report.h"
#include "compute/dic/screen.h"
#include "compute/dic/search.h"
#include "compute/dic/tiled.h"
