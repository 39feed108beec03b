/* The channels that the settings declare, with their recent samples. Times are level times
 * (base/wall_clock.h). Its owner locks it. */
#pragma once

#include "schema/lab.h"

typedef struct gv_channel_set gv_channel_set;

typedef struct {
    int channel;
    bool timed; /* by its sender */
    int64_t time_ns;
    double value;
} gv_channel_sample;

/* A channel of this name, in MPa, is the stress itself. */
#define GV_STRESS_CHANNEL "machine_stress"

/* The place among load.channels of the one that stress comes from, or -1. */
int gv_load_channel_index(const gv_settings *settings);

/* Refuses a cross-section whose force channel is in no unit of force. */
bool gv_channel_set_check(const gv_settings *settings, GError **error);

/* Frees `previous`, which may be NULL, and keeps the samples of the channels that remain. */
gv_channel_set *gv_channel_set_new(gv_settings *settings, gv_channel_set *previous);
void gv_channel_set_free(gv_channel_set *channel_set);

/* Whether these settings would make the same channel set. */
bool gv_channel_set_suits(const gv_channel_set *channel_set, const gv_settings *settings);

int gv_channel_set_count(const gv_channel_set *channel_set);
int64_t gv_channel_set_max_gap(const gv_channel_set *channel_set);

/* Appends the gv_channel_sample entries of one {"time_ns" or "time", "values"}, or of a list of them. */
bool gv_channel_set_parse(const gv_channel_set *channel_set, const cJSON *json, GArray *samples,
                          GError **error);

/* Takes the parsed samples of one message, or none if their sender's clock is off. Appends to `entered` what
 * went into the histories, which includes a NaN wherever earlier samples are taken back. */
bool gv_channel_set_add(gv_channel_set *channel_set, const GArray *samples, GArray *entered, GError **error);

/* How far the latest frame's time was ahead of its arrival. */
void gv_channel_set_note_frame(gv_channel_set *channel_set, int64_t lead_ns);

/* How many samples have come in blocks with no times of their own. */
int64_t gv_channel_set_bunched(const gv_channel_set *channel_set);

/* Until when the samples that reach this time may yet be taken back. */
int64_t gv_channel_set_settled_at(const gv_channel_set *channel_set, int64_t time_ns);

/* Whether every channel has a sample at or after this time. */
bool gv_channel_set_reaches(const gv_channel_set *channel_set, int64_t time_ns);

/* Each fills one value a channel: interpolated, or from an object of values by name. */
void gv_channel_set_interpolate(const gv_channel_set *channel_set, int64_t time_ns, double *values);
void gv_channel_set_look_up(const gv_channel_set *channel_set, const cJSON *by_name, double *values);

/* Engineering stress in MPa. NaN without a force or a cross-section. */
double gv_channel_set_stress(const gv_channel_set *channel_set, const double *values);

/* A new list of each channel's name, unit, samples, latest value and its age. */
cJSON *gv_channel_set_status(const gv_channel_set *channel_set);
