#include "sink/load/fatigue.h"

#include "base/array_values.h"
#include "sink/load/cycle_gaps.h"
#include "sink/load/cycles.h"
#include "source/replay_hint.h"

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

struct gv_fatigue {
    size_t count;     /* of the gauges in the settings, though their stage may be absent for a while */
    float hysteresis; /* NaN to follow the uncertainty */
    tally tallies[GV_MAX_GAUGES];
    int64_t cycles[GV_MAX_GAUGES], gaps[GV_MAX_GAUGES];
    float peak[GV_MAX_GAUGES], valley[GV_MAX_GAUGES];
};

size_t gv_gauge_count(const gv_outline *outline) {
    const gv_array *strain = outline->gauges ? gv_array_list_find(outline->gauges, "strain") : nullptr;
    return strain ? gv_array_elements(strain) : 0;
}

static void add_arrays(const gv_fatigue *fatigue, size_t count, gv_array_list *arrays) {
    gv_array_list_add(arrays,
                      (gv_array){"cycles", "", GV_I64, 1, {count}, fatigue ? fatigue->cycles : nullptr});
    gv_array_list_add(arrays, (gv_array){"peak", "", GV_F32, 1, {count}, fatigue ? fatigue->peak : nullptr});
    gv_array_list_add(arrays,
                      (gv_array){"valley", "", GV_F32, 1, {count}, fatigue ? fatigue->valley : nullptr});
    gv_array_list_add(arrays,
                      (gv_array){"cycle_gaps", "", GV_I64, 1, {count}, fatigue ? fatigue->gaps : nullptr});
}

void gv_fatigue_describe(size_t gauges, gv_array_list *arrays) {
    if (!gv_array_list_find(arrays, "cycles"))
        add_arrays(nullptr, gauges, arrays);
}

const void *gv_fatigue_state(const gv_fatigue *fatigue, size_t *size) {
    *size = fatigue->count * sizeof *fatigue->tallies;
    return fatigue->tallies;
}

int64_t gv_fatigue_turns(const gv_fatigue *fatigue) {
    uint64_t turns = 0;
    for (size_t gauge = 0; gauge < fatigue->count; gauge++)
        turns += (uint64_t)fatigue->tallies[gauge].counter.cycles.reversals;
    return (int64_t)turns;
}

static void reset(tally *self) {
    self->counter = (counter){gv_cycles_start(), NAN};
    self->gaps = (gv_cycle_gaps){};
    self->seq = 0;
    self->frame_id = 0;
}

static void interrupt(gv_fatigue *fatigue) {
    for (tally *each = fatigue->tallies; each < fatigue->tallies + fatigue->count; each++)
        if (each->frame_id)
            gv_cycle_gaps_miss(&each->gaps, GV_UNKNOWN_FRAMES);
}

static void restore(gv_fatigue *fatigue, GBytes *state) {
    size_t size = 0;
    const uint8_t *bytes = state ? g_bytes_get_data(state, &size) : nullptr;
    size_t each = size == fatigue->count * sizeof(tally) ? sizeof(tally) : sizeof(counter);
    for (size_t gauge = 0; bytes && size == fatigue->count * each && gauge < fatigue->count; gauge++)
        memcpy(&fatigue->tallies[gauge], bytes + gauge * each, each);
}

void gv_fatigue_resume(gv_fatigue *fatigue, GBytes *state) {
    size_t size = g_bytes_get_size(state);
    if (size % sizeof(tally) != 0 || size > sizeof fatigue->tallies)
        return;
    fatigue->count = size / sizeof(tally);
    restore(fatigue, state);
    interrupt(fatigue);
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
static void note_missed_frames(tally *self, const gv_frame_info *frame) {
    int64_t seq = frame->replay ? frame->replay->seq : frame->seq;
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

static void annotate(void *self, gv_topic topic, const gv_frame_info *frame, gv_array_list *arrays,
                     GString *) {
    gv_fatigue *fatigue = self;
    if (topic != GV_TOPIC_GAUGES)
        return;
    if (frame->replay)
        restore(fatigue, frame->replay->cycle_state);
    const gv_array *length = gv_array_list_find(arrays, "length");
    const gv_array *strain = gv_array_list_find(arrays, "strain");
    const gv_array *uncertainty = gv_array_list_find(arrays, "uncertainty");
    for (size_t gauge = 0; gauge < fatigue->count; gauge++) {
        tally *own = &fatigue->tallies[gauge];
        follow_tare(&own->counter, gv_array_value(length, gauge), gv_array_value(strain, gauge));
        float noise = UNCERTAINTIES * (float)gv_array_value(uncertainty, gauge);
        float hysteresis = isnan(fatigue->hysteresis) ? fmaxf(noise, LEAST_HYSTERESIS) : fatigue->hysteresis;
        note_missed_frames(own, frame);
        count_reading(own, (float)gv_array_value(strain, gauge), hysteresis);
        fatigue->cycles[gauge] = gv_cycles_count(&own->counter.cycles);
        fatigue->peak[gauge] = own->counter.cycles.peak;
        fatigue->valley[gauge] = own->counter.cycles.valley;
        fatigue->gaps[gauge] = gv_cycle_gaps_count(&own->gaps);
    }
    add_arrays(fatigue, fatigue->count, arrays);
}

static bool wants(void *, gv_topic topic, const gv_frame_info *) {
    return topic == GV_TOPIC_REFERENCE || topic == GV_TOPIC_EVENT;
}

bool gv_fatigue_is_interruption(const cJSON *event) {
    const char *type = gv_json_string(event, "type", "");
    return strcmp(type, "start") == 0 ||
           (strcmp(type, "state") == 0 && strcmp(gv_json_string(event, "state", ""), "waiting") == 0);
}

/* A new reference is a new test. Interruptions, unlike other events, come from the frame lane. */
static void take(void *self, const gv_message *message) {
    gv_fatigue *fatigue = self;
    for (size_t gauge = 0; message->topic == GV_TOPIC_REFERENCE && gauge < fatigue->count; gauge++)
        reset(&fatigue->tallies[gauge]);
    if (message->topic == GV_TOPIC_EVENT && gv_fatigue_is_interruption(message->json))
        interrupt(fatigue);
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

/* A gauge keeps its count wherever it now stands in the list. */
static void configure(void *self, const gv_outline *outline) {
    gv_fatigue *fatigue = self;
    size_t old_count = fatigue->count;
    g_autofree tally *old = g_memdup2(fatigue->tallies, sizeof fatigue->tallies);
    fatigue->hysteresis = (float)gv_settings_number(outline->settings, "fatigue.hysteresis");
    fatigue->count = 0;
    for (const cJSON *gauge = gv_settings_json(outline->settings, "gauges")->child;
         gauge && fatigue->count < GV_MAX_GAUGES; gauge = gauge->next) {
        tally *next = &fatigue->tallies[fatigue->count++];
        *next = fresh_tally(gauge);
        for (size_t i = 0; i < old_count; i++)
            if (memcmp(old[i].gauge, next->gauge, sizeof next->gauge) == 0)
                *next = old[i];
    }
}

const gv_sink_ops gv_fatigue_ops = {.name = "fatigue",
                                    .wants = wants,
                                    .take = take,
                                    .annotate = annotate,
                                    .configure = configure,
                                    .free = g_free};

gv_fatigue *gv_fatigue_attach(gv_engine *engine) {
    gv_fatigue *fatigue = g_new0(gv_fatigue, 1);
    gv_engine_add_sink(engine, &gv_fatigue_ops, fatigue);
    return fatigue;
}
