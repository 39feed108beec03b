/* The channels that the settings declare, with their recent samples. Times are level times
 * (base/wall_clock.h). Its owner locks it. */
#pragma once

#include "schema/lab.h"

typedef struct gv_bank gv_bank;

typedef struct {
    int channel;
    bool timed; /* by its sender */
    int64_t time_ns;
    double value;
} gv_sample;

/* Refuses a cross-section whose force channel is in no unit of force. */
bool gv_bank_check(const gv_settings *settings, GError **error);

/* Frees `previous`, which may be NULL, and keeps the samples of the channels that remain. */
gv_bank *gv_bank_new(gv_settings *settings, gv_bank *previous);
void gv_bank_free(gv_bank *bank);

/* Whether these settings would make the same bank. */
bool gv_bank_suits(const gv_bank *bank, const gv_settings *settings);

int gv_bank_count(const gv_bank *bank);
int64_t gv_bank_max_gap(const gv_bank *bank);

/* Appends the gv_sample entries of one {"time_ns" or "time", "values"}, or of a list of them. */
bool gv_bank_parse(const gv_bank *bank, const cJSON *json, GArray *samples, GError **error);

/* Takes the parsed samples of one message, or none if their sender's clock is off. Appends to `entered` what
 * went into the histories, which includes a NaN wherever earlier samples are taken back. */
bool gv_bank_add(gv_bank *bank, const GArray *samples, GArray *entered, GError **error);

/* How far the latest frame's time was ahead of its arrival. */
void gv_bank_note_frame(gv_bank *bank, int64_t lead_ns);

/* How many samples have come in blocks with no times of their own. */
int64_t gv_bank_bunched(const gv_bank *bank);

/* Until when the samples that reach this time may yet be taken back. */
int64_t gv_bank_settled_at(const gv_bank *bank, int64_t time_ns);

/* Whether every channel has a sample at or after this time. */
bool gv_bank_reaches(const gv_bank *bank, int64_t time_ns);

/* Each fills one value a channel: interpolated, or from an object of values by name. */
void gv_bank_interpolate(const gv_bank *bank, int64_t time_ns, double *values);
void gv_bank_look_up(const gv_bank *bank, const cJSON *by_name, double *values);

/* Engineering stress in MPa. NaN without a force or a cross-section. */
double gv_bank_stress(const gv_bank *bank, const double *values);

/* A new list of each channel's name, unit, samples, latest value and its age. */
cJSON *gv_bank_status(const gv_bank *bank);
