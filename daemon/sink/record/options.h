/* The record.* settings that one recording was begun with. Plain values. */
#pragma once

#include "engine/message.h"
#include "recording/format.h"
#include "schema/lab.h"

typedef struct {
    bool frames, compress;
    int every, pre_trigger, count;
    gv_trigger_kind trigger;
    int trigger_gauge; /* an index into the gauges, or -1 for any */
    double trigger_level;
    size_t buffer_bytes;
    size_t ready_bytes; /* of the buffer, to have in memory before the first frame */
    bool exported;      /* the results of analysed files: replayed frames keep their original run and seq */
    gv_lineage lineage;
    int64_t interrupted_ns,
        interval_ns; /* 0, or the last frame before a restart, and the time between frames */
} gv_record_options;

/* Refuses a trigger that could never fire. */
bool gv_record_options_read(const gv_settings *settings, gv_record_options *options, GError **error);

/* The path of the recording with this name, which is never outside record.directory. Makes that folder. */
char *gv_record_path(const gv_settings *settings, const char *name, GError **error);
