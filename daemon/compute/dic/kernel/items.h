/* The items that kernels.h lists, but for the robust solver's. A back end includes its lane operations, then
 * this. */
#pragma once

#include "compute/dic/kernel/defects.h"
#include "compute/dic/kernel/leaders.h"
#include "compute/dic/kernel/overlap.h"
#include "compute/dic/kernel/prepare.h"
#include "compute/dic/kernel/report.h"
#include "compute/dic/kernel/screen.h"
#include "compute/dic/kernel/search.h"
#include "compute/dic/kernel/tiled.h"
