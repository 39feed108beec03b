#include "sink/load/fatigue.h"

#include "base/array_values.h"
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

struct gv_fatigue {
    gv_settings *settings;
    size_t count;
    float hysteresis; /* NaN to follow the uncertainty */
    counter counters[GV_MAX_GAUGES];
    int64_t cycles[GV_MAX_GAUGES];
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
}

void gv_fatigue_describe(size_t gauges, gv_array_list *arrays) {
    if (!gv_array_list_find(arrays, "cycles"))
        add_arrays(nullptr, gauges, arrays);
}

const void *gv_fatigue_state(const gv_fatigue *fatigue, size_t *size) {
    *size = fatigue->count * sizeof *fatigue->counters;
    return fatigue->counters;
}

static void reset(gv_fatigue *fatigue) {
    for (size_t gauge = 0; gauge < fatigue->count; gauge++)
        fatigue->counters[gauge] = (counter){gv_cycles_start(), NAN};
}

static void restore(gv_fatigue *fatigue, GBytes *state) {
    if (state && g_bytes_get_size(state) == fatigue->count * sizeof *fatigue->counters)
        memcpy(fatigue->counters, g_bytes_get_data(state, nullptr), g_bytes_get_size(state));
}

/* The step that a tare makes in the readings is no reversal of the load. */
static void follow_tare(counter *gauge, double length, double strain) {
    double zero_length = length / (1 + strain), offset = zero_length / gauge->zero_length - 1;
    if (fabs(offset) > SMALLEST_TARE)
        gv_cycles_shift(&gauge->cycles, (float)offset);
    if (isfinite(zero_length))
        gauge->zero_length = zero_length;
}

static void annotate(void *self, gv_topic topic, const gv_frame_info *frame, gv_array_list *arrays,
                     GString *members) {
    (void)members;
    gv_fatigue *fatigue = self;
    if (topic != GV_TOPIC_GAUGES)
        return;
    if (frame->replay)
        restore(fatigue, frame->replay->cycle_state);
    const gv_array *length = gv_array_list_find(arrays, "length");
    const gv_array *strain = gv_array_list_find(arrays, "strain");
    const gv_array *uncertainty = gv_array_list_find(arrays, "uncertainty");
    for (size_t gauge = 0; gauge < fatigue->count; gauge++) {
        gv_cycles *cycles = &fatigue->counters[gauge].cycles;
        follow_tare(&fatigue->counters[gauge], gv_array_value(length, gauge), gv_array_value(strain, gauge));
        float noise = UNCERTAINTIES * (float)gv_array_value(uncertainty, gauge);
        float hysteresis = isnan(fatigue->hysteresis) ? fmaxf(noise, LEAST_HYSTERESIS) : fatigue->hysteresis;
        gv_cycles_add(cycles, (float)gv_array_value(strain, gauge), hysteresis);
        fatigue->cycles[gauge] = gv_cycles_count(cycles);
        fatigue->peak[gauge] = cycles->peak;
        fatigue->valley[gauge] = cycles->valley;
    }
    add_arrays(fatigue, fatigue->count, arrays);
}

static bool wants(void *self, gv_topic topic, const gv_frame_info *frame) {
    (void)self;
    (void)frame;
    return topic == GV_TOPIC_REFERENCE;
}

/* A new reference is a new test. */
static void take(void *self, const gv_message *message) {
    if (message->topic == GV_TOPIC_REFERENCE)
        reset(self);
}

static void configure(void *self, const gv_outline *outline) {
    gv_fatigue *fatigue = self;
    size_t count = gv_gauge_count(outline);
    bool other_gauges =
        !fatigue->settings || gv_settings_differ(fatigue->settings, outline->settings, "gauges");
    g_clear_pointer(&fatigue->settings, gv_settings_unref);
    fatigue->settings = gv_settings_ref(outline->settings);
    fatigue->hysteresis = (float)gv_settings_number(outline->settings, "fatigue.hysteresis");
    if (other_gauges || count != fatigue->count) {
        fatigue->count = count;
        reset(fatigue);
    }
}

static void free_fatigue(void *self) {
    gv_fatigue *fatigue = self;
    g_clear_pointer(&fatigue->settings, gv_settings_unref);
    g_free(fatigue);
}

gv_fatigue *gv_fatigue_attach(gv_engine *engine) {
    static const gv_sink_ops ops = {.name = "fatigue",
                                    .wants = wants,
                                    .take = take,
                                    .annotate = annotate,
                                    .configure = configure,
                                    .free = free_fatigue};
    gv_fatigue *fatigue = g_new0(gv_fatigue, 1);
    gv_engine_add_sink(engine, &ops, fatigue);
    return fatigue;
}
