/* Every item that kernels.h lists. A back end includes its lane operations, then this. */
#pragma once

#include "compute/dic/judge.h"
#include "compute/dic/prepare.h"
#include "compute/dic/report.h"
#include "compute/dic/search.h"
#include "compute/dic/tiled.h"
