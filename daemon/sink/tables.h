/* The sink that writes each field as DIR/<frame name>.csv, sectors as DIR/sectors/<frame name>.csv, and the
 * settings and conventions as DIR/analysis.json. Threads of its own format and write; `take` waits when they
 * are behind. It needs no engine: configure it, give it FIELD messages, flush it and free it. */
#pragma once

#include "engine/sink.h"

/* The folder must exist. */
gv_sink gv_tables_new(const char *folder);
