/* The channels that the settings declare, with their recent samples. Its owner locks it. */
#pragma once

#include "schema/lab.h"

typedef struct gv_bank gv_bank;

typedef struct {
    int channel;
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
void gv_bank_add(gv_bank *bank, const gv_sample *sample);

/* Whether every channel has a sample at or after this time. */
bool gv_bank_reaches(const gv_bank *bank, int64_t time_ns);

/* Each fills one value a channel: interpolated, or from an object of values by name. */
void gv_bank_interpolate(const gv_bank *bank, int64_t time_ns, double *values);
void gv_bank_look_up(const gv_bank *bank, const cJSON *by_name, double *values);

/* Engineering stress in MPa. NaN without a force or a cross-section. */
double gv_bank_stress(const gv_bank *bank, const double *values);

/* A new list of each channel's name, unit, samples, latest value and its age. */
cJSON *gv_bank_status(const gv_bank *bank);
