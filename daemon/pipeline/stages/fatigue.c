#include "pipeline/stages/fatigue.h"

#include "base/array_values.h"
#include "pipeline/stage.h"
#include "pipeline/stages/cycle_gaps.h"
#include "pipeline/stages/cycles.h"

#include <math.h>
#include <string.h>

/* Noise spans about ten standard deviations over a million readings. */
constexpr float UNCERTAINTIES = 12;
constexpr float LEAST_HYSTERESIS = 1e-4F;
constexpr double SMALLEST_TARE = 2e-6;

typedef struct {
    gv_cycles cycles;
    double zero_length; /* at which the gauge reads no strain; a tare changes it */
} counter;

/* Recordings hold these, or if they are of release 0.1.0, only the counters. */
typedef struct {
    counter counter;
    gv_cycle_gaps gaps;
    int64_t seq; /* these two are of the last frame; 0 for a frame_id stands for none */
    uint64_t frame_id;
    char gauge[48]; /* a digest of its name and ends */
} tally;

typedef struct {
    size_t count;     /* of the gauges in the settings, though their stage may be absent for a while */
    float hysteresis; /* NaN to follow the uncertainty */
    tally tallies[GV_MAX_GAUGES];
    int64_t cycles[GV_MAX_GAUGES], gaps[GV_MAX_GAUGES];
    float peak[GV_MAX_GAUGES], valley[GV_MAX_GAUGES];
} fatigue;

static void reset(tally *self) {
    self->counter = (counter){gv_cycles_start(), NAN};
    self->gaps = (gv_cycle_gaps){};
    self->seq = 0;
    self->frame_id = 0;
}

static tally fresh_tally(const cJSON *gauge) {
    g_autofree char *from = gv_json_print(gv_json_at(gauge, "from")),
                    *to = gv_json_print(gv_json_at(gauge, "to"));
    g_autofree char *text = g_strconcat(from, to, gv_json_string(gauge, "name", ""), nullptr);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA1, text, -1);
    tally fresh = {};
    g_strlcpy(fresh.gauge, digest, sizeof fresh.gauge);
    reset(&fresh);
    return fresh;
}

static void *create(const gv_stage_spec *spec, GError **) {
    fatigue *self = g_new0(fatigue, 1);
    self->hysteresis = (float)gv_settings_number(spec->settings, "fatigue.hysteresis");
    for (const cJSON *gauge = gv_settings_json(spec->settings, "gauges")->child;
         gauge && self->count < GV_MAX_GAUGES; gauge = gauge->next)
        self->tallies[self->count++] = fresh_tally(gauge);
    return self;
}

static void describe(const void *data, gv_result *result) {
    const fatigue *self = data;
    gv_array_list_add(&result->arrays, (gv_array){"cycles", "", GV_I64, 1, {self->count}, self->cycles});
    gv_array_list_add(&result->arrays, (gv_array){"peak", "", GV_F32, 1, {self->count}, self->peak});
    gv_array_list_add(&result->arrays, (gv_array){"valley", "", GV_F32, 1, {self->count}, self->valley});
    gv_array_list_add(&result->arrays, (gv_array){"cycle_gaps", "", GV_I64, 1, {self->count}, self->gaps});
}

/* The step that a tare makes in the readings is no reversal of the load. */
static void follow_tare(counter *gauge, double length, double strain) {
    double zero_length = length / (1 + strain), offset = zero_length / gauge->zero_length - 1;
    if (fabs(offset) > SMALLEST_TARE)
        gv_cycles_shift(&gauge->cycles, (float)offset);
    if (isfinite(zero_length))
        gauge->zero_length = zero_length;
}

/* The source's own count also shows the frames that passed while capture paused. */
static void note_missed_frames(tally *self, const gv_stage_input *frame) {
    int64_t seq = frame->seq;
    uint64_t ids = frame->frame_id > self->frame_id ? frame->frame_id - self->frame_id : 0;
    uint64_t step = seq > self->seq ? MAX((uint64_t)seq - (uint64_t)self->seq, ids) : UINT64_MAX;
    if (self->frame_id)
        gv_cycle_gaps_miss(&self->gaps, (int64_t)MIN(step - 1, (uint64_t)GV_UNKNOWN_FRAMES));
    self->seq = seq;
    self->frame_id = MAX(frame->frame_id, 1);
}

static void count_reading(tally *self, float strain, float hysteresis) {
    int64_t reversals = self->counter.cycles.reversals;
    gv_cycles_add(&self->counter.cycles, strain, hysteresis);
    if (isnan(strain))
        gv_cycle_gaps_miss(&self->gaps, 1);
    else
        gv_cycle_gaps_read(&self->gaps, self->counter.cycles.reversals != reversals);
}

static bool run(void *data, const gv_stage_input *input, gv_result *result, GError **) {
    fatigue *self = data;
    const gv_array_list *arrays = &result->arrays;
    const gv_array *length = gv_array_list_find(arrays, "length");
    const gv_array *strain = gv_array_list_find(arrays, "strain");
    const gv_array *uncertainty = gv_array_list_find(arrays, "uncertainty");
    for (size_t gauge = 0; gauge < self->count; gauge++) {
        tally *own = &self->tallies[gauge];
        follow_tare(&own->counter, gv_array_value(length, gauge), gv_array_value(strain, gauge));
        float noise = UNCERTAINTIES * (float)gv_array_value(uncertainty, gauge);
        float hysteresis = isnan(self->hysteresis) ? fmaxf(noise, LEAST_HYSTERESIS) : self->hysteresis;
        note_missed_frames(own, input);
        count_reading(own, (float)gv_array_value(strain, gauge), hysteresis);
        self->cycles[gauge] = gv_cycles_count(&own->counter.cycles);
        self->peak[gauge] = own->counter.cycles.peak;
        self->valley[gauge] = own->counter.cycles.valley;
        self->gaps[gauge] = gv_cycle_gaps_count(&own->gaps);
    }
    describe(self, result);
    return true;
}

static void notify(void *data, gv_notice notice) {
    fatigue *self = data;
    for (tally *each = self->tallies; each < self->tallies + self->count; each++) {
        if (notice == GV_NOTICE_NEW_TEST)
            reset(each);
        else if (each->frame_id)
            gv_cycle_gaps_miss(&each->gaps, GV_UNKNOWN_FRAMES);
    }
}

/* A gauge keeps its count wherever it now stands in the list. */
static void adopt(fatigue *self, const tally *earlier) {
    for (tally *each = self->tallies; each < self->tallies + self->count; each++)
        if (memcmp(each->gauge, earlier->gauge, sizeof each->gauge) == 0)
            *each = *earlier;
}

static bool inherit(void *self, const void *data) {
    const fatigue *old = data;
    for (size_t gauge = 0; gauge < old->count; gauge++)
        adopt(self, &old->tallies[gauge]);
    return true;
}

static GBytes *save(void *data, GError **) {
    const fatigue *self = data;
    return g_bytes_new(self->tallies, self->count * sizeof *self->tallies);
}

/* False past the last, and for a state of bare counters, which has no digest where a tally has one. */
static bool read_tally(GBytes *state, size_t index, tally *read) {
    size_t size = 0;
    const uint8_t *bytes = g_bytes_get_data(state, &size);
    if (size % sizeof *read != 0 || index >= size / sizeof *read)
        return false;
    memcpy(read, bytes + index * sizeof *read, sizeof *read);
    return g_ascii_isxdigit(read->gauge[0]) && read->gauge[sizeof read->gauge - 1] == '\0' &&
           strspn(read->gauge, "0123456789abcdef") == 2 * (size_t)g_checksum_type_get_length(G_CHECKSUM_SHA1);
}

static bool restore(void *data, GBytes *state, GError **) {
    fatigue *self = data;
    size_t size = 0, tallies = 0;
    const uint8_t *bytes = g_bytes_get_data(state, &size);
    for (tally saved; read_tally(state, tallies, &saved); tallies++)
        adopt(self, &saved);
    for (size_t gauge = 0; !tallies && size == self->count * sizeof(counter) && gauge < self->count; gauge++)
        memcpy(&self->tallies[gauge].counter, bytes + gauge * sizeof(counter), sizeof(counter));
    return true;
}

int64_t gv_fatigue_reversals(GBytes *state) {
    uint64_t reversals = 0;
    tally saved;
    for (size_t gauge = 0; read_tally(state, gauge, &saved); gauge++)
        reversals += (uint64_t)saved.counter.cycles.reversals;
    return (int64_t)reversals;
}

const gv_stage_ops gv_fatigue_stage = {.create = create,
                                       .free = g_free,
                                       .describe = describe,
                                       .run = run,
                                       .save = save,
                                       .restore = restore,
                                       .inherit = inherit,
                                       .notify = notify};
