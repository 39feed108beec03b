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
    GV_TABLE_MASKS,
    GV_TABLE_MATCHES,
    GV_TABLE_GAPS,
    GV_TABLE_SETTINGS, /* this and the rest hold documents */
    GV_TABLE_LOG,
    GV_TABLE_NAMES,
    GV_TABLE_FIELD_STATE,
    GV_TABLE_GAUGE_STATE,
    GV_TABLE_CYCLE_STATE,
    GV_TABLE_COUNT
} gv_table_id;

static inline const char *gv_table_path(gv_table_id table) {
    static const char *const paths[GV_TABLE_COUNT] = {
        [GV_TABLE_FRAMES] = "/entry/instrument/detector",
        [GV_TABLE_GAUGES] = "/entry/gauges",
        [GV_TABLE_FIELD] = "/entry/field",
        [GV_TABLE_CHANNELS] = "/entry/channels",
        [GV_TABLE_SAMPLES] = "/entry/samples",
        [GV_TABLE_REFERENCE] = "/entry/reference",
        [GV_TABLE_MASKS] = "/entry/masks",
        [GV_TABLE_MATCHES] = "/entry/matches",
        [GV_TABLE_GAPS] = "/entry/gaps",
        [GV_TABLE_SETTINGS] = "/entry/settings",
        [GV_TABLE_LOG] = "/entry/log",
        [GV_TABLE_NAMES] = "/entry/names",
        [GV_TABLE_FIELD_STATE] = "/entry/state/field",
        [GV_TABLE_GAUGE_STATE] = "/entry/state/gauges",
        [GV_TABLE_CYCLE_STATE] = "/entry/state/cycles",
    };
    return paths[table];
}

/* Whether its rows are frames, or results of frames. */
static inline bool gv_table_follows_frames(int table) {
    return table <= GV_TABLE_CHANNELS || table == GV_TABLE_MATCHES;
}

/* The column of each camera in a table of images. */
static inline const char *gv_image_column_name(int view) {
    return view ? "data_1" : "data";
}

/* The `colour` attribute of a table of images, in the order of gv_colour. */
#define GV_COLOUR_NAMES {"mono", "rgb", "bgr", "bayer_rg", "bayer_gr", "bayer_gb", "bayer_bg", nullptr}

#define GV_AXES_CONVENTION "x points right and y points down; (0, 0) is the centre of the top-left pixel"

/* Where a file stands in a recording that may go on in further files. */
typedef struct {
    char test[37]; /* a UUID that they share; empty for a file that stands alone */
    int64_t part;  /* from 1 */
} gv_lineage;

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

typedef enum {
    GV_GAP_PIPELINE,
    GV_GAP_SLOW_DISK,
    GV_GAP_FULL_DISK,
    GV_GAP_RESTART,
    GV_GAP_CAUSE_COUNT
} gv_gap_cause;

/* A gap's stream is the gv_table_id of a table up to the samples, or this for any other. */
enum { GV_GAP_OTHER = GV_TABLE_SAMPLES + 1, GV_GAP_STREAM_COUNT };

typedef struct {
    gv_row_key first;
    int64_t last_seq, count, stream, cause; /* the columns, in their order */
} gv_gap;

static inline const char *gv_gap_cause_name(int64_t cause) {
    static const char *const names[] = {"dropped before analysis", "slow disk", "full disk",
                                        "the daemon was down"};
    return cause >= 0 && cause < GV_GAP_CAUSE_COUNT ? names[cause] : "unknown";
}

static inline const char *gv_gap_stream_name(int64_t stream) {
    static const char *const names[] = {"frames", "gauges", "field", "channels", "samples", "other"};
    return names[stream >= 0 && stream < GV_GAP_OTHER ? stream : GV_GAP_OTHER];
}
