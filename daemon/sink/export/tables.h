/* The sink that writes each field as DIR/<frame name>.csv, sectors and matches under that name in DIR/sectors
 * and DIR/matches, and the settings and conventions as DIR/analysis.json. It replaces no file but our own.
 * Threads of its own format and write; `take` waits when they are behind. It needs no engine: configure it,
 * give it FIELD messages, flush it and free it. */
#pragma once

#include "engine/sink.h"

/* The folder must exist by the first message. */
gv_sink gv_tables_new(const char *folder);

/* Calls this, on the thread of `take`, when a table cannot be written. `flush` reports the failure too. */
void gv_tables_on_failure(gv_sink sink, void (*call)(void *data, const char *message), void *data);
