/* Drives a source as the engine would. Each aborts the test on failure. */
#pragma once

#include "source/source.h"

/* Opens a source with the default settings and this JSON patch. */
gv_source *gv_test_source_open(const char *patch);

/* Waits for the layout, and starts into `count` buffers of the source's own. */
gv_source_info gv_test_source_start(gv_source *source, int count);

/* The next event of this kind, past any others but frames. */
gv_capture gv_test_source_await(gv_source *source, gv_source_event wanted);
