/* The poses of a live calibration, which last from one `calibrate` request to the next. */
#pragma once

#include "engine/engine.h"

/* Before open. The engine frees them. */
void gv_calibration_attach(gv_engine *engine);
