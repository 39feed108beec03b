#include "report/timing.h"

gv_table_id gv_timing_table(const gv_recording *recording) {
    gv_table_id fullest = GV_TABLE_FRAMES;
    for (int table = GV_TABLE_FRAMES; table <= GV_TABLE_CHANNELS; table++)
        if (gv_recording_rows(recording, table) > gv_recording_rows(recording, fullest))
            fullest = table;
    return fullest;
}

/* The one that the first frame was measured against. */
static bool find_reference(const gv_recording *recording, gv_row_key first, gv_row_key *key,
                           int64_t *taken_ns, GError **error) {
    gv_table_reader *references = gv_recording_table(recording, GV_TABLE_REFERENCE);
    int64_t after = 0;
    first.seq += first.seq < INT64_MAX;
    *taken_ns = GV_UNTIMED;
    return gv_table_seek(references, first, &after, error) &&
           (after == 0 || (gv_table_key(references, after - 1, key, error) &&
                           gv_recording_taken(recording, GV_TABLE_REFERENCE, after - 1, taken_ns, error)));
}

typedef struct {
    double frames, seconds;
} stretch;

/* Frames are counted by their numbers, so that those that were dropped or not kept count too; pauses between
 * runs do not. */
static stretch step_between(gv_row_key from, int64_t from_ns, gv_row_key to, int64_t to_ns) {
    double seconds = gv_seconds_between(from_ns, to_ns);
    return from.run == to.run && to.seq > from.seq && seconds >= 0
               ? (stretch){(double)to.seq - (double)from.seq, seconds}
               : (stretch){};
}

static bool measure_rate(gv_timing *timing, gv_table_id table, gv_row_key before, int64_t before_ns,
                         GError **error) {
    const double longest_lead = 3;
    stretch lead = {}, rest = {};
    for (int64_t row = 0; row < timing->frames; row++) {
        gv_row_key key;
        int64_t taken_ns = 0;
        if (!gv_table_key(gv_recording_table(timing->recording, table), row, &key, error) ||
            !gv_recording_taken(timing->recording, table, row, &taken_ns, error))
            return false;
        stretch step = step_between(before, before_ns, key, taken_ns), *sum = lead.frames > 0 ? &rest : &lead;
        *sum = (stretch){sum->frames + step.frames, sum->seconds + step.seconds};
        before = key;
        before_ns = taken_ns;
    }
    /* The reference is often taken long before the test begins. */
    if (lead.seconds * rest.frames > longest_lead * rest.seconds * lead.frames)
        lead = (stretch){};
    if (lead.seconds + rest.seconds > 0)
        timing->rate_hz = (lead.frames + rest.frames) / (lead.seconds + rest.seconds);
    return true;
}

bool gv_timing_read(gv_timing *timing, const gv_recording *recording, GError **error) {
    gv_table_id table = gv_timing_table(recording);
    *timing = (gv_timing){.recording = recording,
                          .frames = gv_recording_rows(recording, table),
                          .origin_ns = GV_UNTIMED,
                          .duration_s = NAN,
                          .rate_hz = NAN};
    if (timing->frames == 0)
        return gv_table_integer(gv_recording_table(recording, GV_TABLE_SETTINGS), 0, "time_ns",
                                &timing->began_ns, error);
    gv_row_key first, reference = {};
    int64_t first_ns = 0, last_ns = 0, reference_ns = 0;
    if (!gv_table_key(gv_recording_table(recording, table), 0, &first, error) ||
        !gv_recording_taken(recording, table, 0, &first_ns, error) ||
        !gv_recording_taken(recording, table, timing->frames - 1, &last_ns, error) ||
        !find_reference(recording, first, &reference, &reference_ns, error))
        return false;
    timing->began_ns = first.time_ns;
    timing->live = first_ns == first.time_ns;
    timing->origin_ns = reference_ns == GV_UNTIMED ? first_ns : reference_ns;
    /* `analyze` makes no field of the reference, which is one of its images all the same. */
    bool lacks_reference = !timing->live && reference.run == first.run && reference.seq < first.seq;
    timing->duration_s = gv_seconds_between(lacks_reference ? reference_ns : first_ns, last_ns);
    if (!measure_rate(timing, table, reference, reference_ns, error))
        return false;
    timing->frames += lacks_reference;
    return true;
}

bool gv_timing_seconds(const gv_timing *timing, gv_table_id table, int64_t row, double *seconds,
                       GError **error) {
    int64_t taken_ns = 0;
    if (!gv_recording_taken(timing->recording, table, row, &taken_ns, error))
        return false;
    *seconds = gv_seconds_between(timing->origin_ns, taken_ns);
    return true;
}
