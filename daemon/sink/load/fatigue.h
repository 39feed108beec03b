/* The sink that adds a cycle count, its gaps, and the last peak and valley to each gauge's readings. Frame
 * lane. */
#pragma once

#include "engine/engine.h"

typedef struct gv_fatigue gv_fatigue;

extern const gv_sink_ops gv_fatigue_ops;

/* The engine, which is not open yet, owns the result. */
gv_fatigue *gv_fatigue_attach(gv_engine *engine);

/* Adds the names and shapes of its arrays, where the list lacks them. */
void gv_fatigue_describe(size_t gauges, gv_array_list *arrays);

/* The counters as bytes, which a replay hint can bring back. They hold until the next frame. */
const void *gv_fatigue_state(const gv_fatigue *fatigue, size_t *size);

/* The reversals of all gauges together. */
int64_t gv_fatigue_turns(const gv_fatigue *fatigue);

/* Carries on from such bytes, after a gap. Before the engine is opened. */
void gv_fatigue_resume(gv_fatigue *fatigue, GBytes *state);

/* Whether the event tells of a time without frames, of unknown length. */
bool gv_fatigue_is_interruption(const cJSON *event);

/* 0 when the gauges are not in the pipeline. */
size_t gv_gauge_count(const gv_outline *outline);
