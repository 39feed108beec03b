/* The names and numbers of the recording format, which docs/recording-format.md describes. */
#pragma once

#include <stdint.h>

#define GV_RECORDING_FORMAT "gpuvision-recording"
enum { GV_RECORDING_VERSION = 1 };

typedef enum {
    GV_TABLE_FRAMES,
    GV_TABLE_GAUGES,
    GV_TABLE_FIELD,
    GV_TABLE_CHANNELS,
    GV_TABLE_SAMPLES,
    GV_TABLE_REFERENCE,
    GV_TABLE_GAPS,
    GV_TABLE_SETTINGS, /* this and the rest hold documents */
    GV_TABLE_LOG,
    GV_TABLE_MASKS,
    GV_TABLE_FIELD_STATE,
    GV_TABLE_GAUGE_STATE,
    GV_TABLE_COUNT
} gv_table_id;

static inline const char *gv_table_path(gv_table_id table) {
    static const char *const paths[GV_TABLE_COUNT] = {"/entry/instrument/detector",
                                                      "/entry/gauges",
                                                      "/entry/field",
                                                      "/entry/channels",
                                                      "/entry/samples",
                                                      "/entry/reference",
                                                      "/entry/gaps",
                                                      "/entry/settings",
                                                      "/entry/log",
                                                      "/entry/masks",
                                                      "/entry/state/field",
                                                      "/entry/state/gauges"};
    return paths[table];
}

/* The columns that every table has. */
typedef struct {
    int64_t run, seq, time_ns;
} gv_row_key;

/* The order of frames. Negative, zero or positive. */
static inline int gv_row_key_compare(gv_row_key a, gv_row_key b) {
    if (a.run != b.run)
        return a.run < b.run ? -1 : 1;
    return (a.seq > b.seq) - (a.seq < b.seq);
}

typedef enum { GV_GAP_PIPELINE, GV_GAP_SLOW_DISK, GV_GAP_FULL_DISK, GV_GAP_CAUSE_COUNT } gv_gap_cause;

/* A gap's stream is the gv_table_id of a table up to the samples, or this for any other. */
enum { GV_GAP_OTHER = GV_TABLE_SAMPLES + 1, GV_GAP_STREAM_COUNT };

typedef struct {
    gv_row_key first;
    int64_t last_seq, count;
    uint8_t stream, cause;
} gv_gap;

static inline const char *gv_gap_cause_name(int cause) {
    static const char *const names[] = {"dropped before analysis", "slow disk", "full disk"};
    return cause >= 0 && cause < GV_GAP_CAUSE_COUNT ? names[cause] : "unknown";
}

static inline const char *gv_gap_stream_name(int stream) {
    static const char *const names[] = {"frames", "gauges", "field", "channels", "samples", "other"};
    return names[stream >= 0 && stream < GV_GAP_OTHER ? stream : GV_GAP_OTHER];
}
