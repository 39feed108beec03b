#include "lab/channel_set.h"

#include "base/wall_clock.h"
#include "lab/sample_timing.h"
#include "recording/history.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The year 2200: later times are in the wrong unit, and differences of earlier ones cannot overflow. */
constexpr int64_t LATEST_NS = 7258118400000000000;
/* Frames whose own times are further from their arrival give nothing to hold a sender's clock against. */
constexpr int64_t LIVE_FRAME_NS = 500000000;

typedef struct {
    const char *name, *unit;
    int64_t delay_ns, latency_ns, samples, out_of_order, bunched;
    gv_sender_clock clock;
    gv_arrivals arrivals;
    gv_history *history;
} channel;

struct gv_channel_set {
    gv_settings *settings;
    int count, force;
    double mpa_per_unit;
    int64_t max_gap_ns, frame_lead_ns;
    bool frames_stamped_here;
    channel channels[GV_MAX_LOAD_CHANNELS];
};

static double newtons_in(const char *unit) {
    static const struct {
        const char *unit;
        double newtons;
    } units[] = {{"N", 1}, {"kN", 1e3}, {"MN", 1e6}, {"lbf", 4.4482216152605}, {"kip", 4448.2216152605}};
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (g_strcmp0(unit, units[i].unit) == 0)
            return units[i].newtons;
    return NAN;
}

static int stress_index(const gv_settings *settings) {
    int index = gv_list_index(settings, "load.channels", GV_STRESS_CHANNEL);
    const cJSON *declared = cJSON_GetArrayItem(gv_settings_json(settings, "load.channels"), index);
    return strcmp(gv_json_string(declared, "unit", ""), "MPa") == 0 ? index : -1;
}

int gv_load_channel_index(const gv_settings *settings) {
    int stress = stress_index(settings);
    return stress >= 0 ? stress
                       : gv_list_index(settings, "load.channels", gv_settings_string(settings, "load.force"));
}

bool gv_channel_set_check(const gv_settings *settings, GError **error) {
    int force = gv_load_channel_index(settings);
    if (force < 0 || stress_index(settings) >= 0 || isnan(gv_settings_number(settings, "specimen.area")))
        return true;
    const cJSON *declared = cJSON_GetArrayItem(gv_settings_json(settings, "load.channels"), force);
    const char *unit = gv_json_string(declared, "unit", "");
    return !isnan(newtons_in(unit)) ||
           gv_fail(error, GV_ERROR_INVALID,
                   "load.channels: for stress, the unit of \"%s\" must be N, kN, MN, lbf or kip, not \"%s\"",
                   gv_settings_string(settings, "load.force"), unit);
}

static int find(const gv_channel_set *channel_set, const char *name) {
    for (int i = 0; channel_set && i < channel_set->count; i++)
        if (strcmp(channel_set->channels[i].name, name) == 0)
            return i;
    return -1;
}

gv_channel_set *gv_channel_set_new(gv_settings *settings, gv_channel_set *previous) {
    gv_channel_set *channel_set = g_new0(gv_channel_set, 1);
    channel_set->settings = gv_settings_ref(settings);
    channel_set->max_gap_ns = llround(gv_settings_number(settings, "load.max_gap") * 1e9);
    channel_set->frames_stamped_here =
        g_strv_contains(GV_CHOICES("camera", "simulator"), gv_settings_string(settings, "source.type"));
    channel_set->frame_lead_ns = previous && !channel_set->frames_stamped_here ? previous->frame_lead_ns : 0;
    for (const cJSON *item = gv_settings_json(settings, "load.channels")->child; item; item = item->next) {
        channel *next = &channel_set->channels[channel_set->count++];
        const char *name = gv_json_string(item, "name", ""), *unit = gv_json_string(item, "unit", "");
        int old = find(previous, name);
        if (previous && old >= 0 && strcmp(previous->channels[old].unit, unit) == 0) {
            *next = previous->channels[old];
            previous->channels[old].history = nullptr;
        } else {
            next->history = gv_history_new();
        }
        next->name = name;
        next->unit = unit;
        next->delay_ns = llround(gv_json_number(item, "delay", 0) * 1e9);
        next->latency_ns = llround(gv_json_number(item, "latency", 0) * 1e9);
    }
    channel_set->force = gv_load_channel_index(settings);
    if (stress_index(settings) >= 0)
        channel_set->mpa_per_unit = 1;
    else if (channel_set->force >= 0)
        channel_set->mpa_per_unit = newtons_in(channel_set->channels[channel_set->force].unit) /
                                    gv_settings_number(settings, "specimen.area");
    gv_channel_set_free(previous);
    return channel_set;
}

void gv_channel_set_free(gv_channel_set *channel_set) {
    if (!channel_set)
        return;
    for (int i = 0; i < channel_set->count; i++)
        gv_history_free(channel_set->channels[i].history);
    gv_settings_unref(channel_set->settings);
    g_free(channel_set);
}

bool gv_channel_set_suits(const gv_channel_set *channel_set, const gv_settings *settings) {
    static const char *const keys[] = {"load.channels", "load.max_gap", "load.force", "specimen.area",
                                       "source.type"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (gv_settings_differ(channel_set->settings, settings, keys[i]))
            return false;
    return true;
}

int gv_channel_set_count(const gv_channel_set *channel_set) {
    return channel_set->count;
}

int64_t gv_channel_set_max_gap(const gv_channel_set *channel_set) {
    return channel_set->max_gap_ns;
}

static bool parse_time(const cJSON *member, int64_t *time_ns, GError **error) {
    bool seconds = strcmp(member->string, "time") == 0;
    double number = member->valuedouble * (seconds ? 1e9 : 1);
    gint64 exact = 0;
    if (cJSON_IsNumber(member) && number >= 0 && number <= (double)LATEST_NS)
        *time_ns = llround(number);
    else if (!seconds && cJSON_IsString(member) &&
             g_ascii_string_to_signed(member->valuestring, 10, 0, LATEST_NS, &exact, nullptr))
        *time_ns = exact;
    else
        return gv_fail(error, GV_ERROR_INVALID, "a sample's %s must be %s since 1970", member->string,
                       seconds ? "seconds" : "nanoseconds");
    return true;
}

static bool parse_values(const gv_channel_set *channel_set, const cJSON *values, gv_channel_sample sample,
                         GArray *samples, GError **error) {
    for (const cJSON *value = values->child; value; value = value->next) {
        sample.channel = find(channel_set, value->string);
        sample.value = cJSON_IsNull(value) ? NAN : value->valuedouble;
        if (sample.channel < 0)
            return gv_fail(error, GV_ERROR_INVALID, "there is no channel \"%s\": declare it in load.channels",
                           value->string);
        if (!cJSON_IsNumber(value) && !cJSON_IsNull(value))
            return gv_fail(error, GV_ERROR_INVALID, "a sample of \"%s\" must be a number or null",
                           value->string);
        g_array_append_val(samples, sample);
    }
    return true;
}

static bool parse_sample(const gv_channel_set *channel_set, const cJSON *json, GArray *samples,
                         GError **error) {
    const cJSON *values = gv_json_at(json, "values");
    if (!cJSON_IsObject(values))
        return gv_fail(error, GV_ERROR_INVALID,
                       "a sample is {\"time_ns\": \"...\", \"values\": {\"NAME\": NUMBER, ...}}");
    gv_channel_sample sample = {};
    for (const cJSON *member = json->child; member; member = member->next) {
        if (member == values)
            continue;
        if (strcmp(member->string, "time_ns") != 0 && strcmp(member->string, "time") != 0)
            return gv_fail_unknown(error, "member of a sample", member->string,
                                   GV_CHOICES("time_ns", "time", "values"));
        if (!parse_time(member, &sample.time_ns, error))
            return false;
        sample.timed = true;
        sample.time_ns -= gv_wall_shift_of_reading(sample.time_ns);
    }
    return parse_values(channel_set, values, sample, samples, error);
}

bool gv_channel_set_parse(const gv_channel_set *channel_set, const cJSON *json, GArray *samples,
                          GError **error) {
    if (!cJSON_IsArray(json))
        return parse_sample(channel_set, json, samples, error);
    for (const cJSON *item = json->child; item; item = item->next)
        if (!parse_sample(channel_set, item, samples, error))
            return false;
    return true;
}

/* What one message holds for one channel. */
typedef struct {
    int64_t timed, untimed;
    int64_t first_time, last_time;
} portion;

static void measure_portions(const GArray *samples, portion *portions) {
    for (guint i = 0; i < samples->len; i++) {
        const gv_channel_sample *sample = &g_array_index(samples, gv_channel_sample, i);
        portion *share = &portions[sample->channel];
        if (!sample->timed) {
            share->untimed++;
        } else if (share->timed++ == 0) {
            share->first_time = share->last_time = sample->time_ns;
        } else {
            share->first_time = MIN(share->first_time, sample->time_ns);
            share->last_time = MAX(share->last_time, sample->time_ns);
        }
    }
}

static bool enter(gv_channel_set *channel_set, gv_channel_sample sample, GArray *entered) {
    g_array_append_val(entered, sample);
    return gv_history_add(channel_set->channels[sample.channel].history, sample.time_ns, sample.value);
}

static void void_from(gv_channel_set *channel_set, int index, int64_t time_ns, GArray *entered) {
    enter(channel_set, (gv_channel_sample){.channel = index, .time_ns = time_ns, .value = NAN}, entered);
}

static bool judge_clock(gv_channel_set *channel_set, int index, const portion *share, int64_t arrival,
                        GArray *entered, GError **error) {
    channel *of = &channel_set->channels[index];
    if (llabs(channel_set->frame_lead_ns) > LIVE_FRAME_NS) {
        of->clock = (gv_sender_clock){};
        return true;
    }
    gv_timed_message message = {arrival,
                                share->first_time,
                                share->last_time,
                                of->delay_ns,
                                of->latency_ns,
                                channel_set->frame_lead_ns,
                                channel_set->frames_stamped_here};
    double ahead = (double)gv_sender_clock_judge(&of->clock, &message) * 1e-9;
    if (ahead == 0)
        return true;
    if (gv_history_reaches(of->history, of->clock.first_time))
        void_from(channel_set, index, of->clock.first_time, entered);
    of->clock.first_time = INT64_MAX;
    return gv_fail(
        error, GV_ERROR_STATE,
        "the times of \"%s\" are %.2f s %s the daemon's clock: synchronise the sender's clock, or leave "
        "the times out%s",
        of->name, fabs(ahead), ahead > 0 ? "ahead of" : "behind",
        ahead > 0 ? ""
                  : ". If its samples really take so long to arrive, give the channel that \"latency\" in "
                    "load.channels");
}

bool gv_channel_set_add(gv_channel_set *channel_set, const GArray *samples, GArray *entered, GError **error) {
    int64_t arrival = gv_wall_level();
    portion portions[GV_MAX_LOAD_CHANNELS] = {};
    gv_placing places[GV_MAX_LOAD_CHANNELS] = {};
    bool believed = true;
    measure_portions(samples, portions);
    for (int i = 0; i < channel_set->count; i++)
        if (portions[i].timed > 0)
            believed &=
                judge_clock(channel_set, i, &portions[i], arrival, entered, believed ? error : nullptr);
    if (!believed)
        return false;
    for (int i = 0; i < channel_set->count; i++) {
        if (portions[i].untimed == 0)
            continue;
        places[i] = gv_arrivals_place(&channel_set->channels[i].arrivals, arrival, portions[i].untimed);
        channel_set->channels[i].bunched += places[i].bunched;
        if (places[i].void_at)
            void_from(channel_set, i, places[i].void_at, entered);
    }
    for (guint i = 0; i < samples->len; i++) {
        gv_channel_sample sample = g_array_index(samples, gv_channel_sample, i);
        if (!sample.timed) {
            sample.time_ns = places[sample.channel].first_time;
            places[sample.channel].first_time += places[sample.channel].interval;
        }
        channel_set->channels[sample.channel].samples++;
        channel_set->channels[sample.channel].out_of_order += !enter(channel_set, sample, entered);
    }
    return true;
}

void gv_channel_set_note_frame(gv_channel_set *channel_set, int64_t lead_ns) {
    channel_set->frame_lead_ns = channel_set->frames_stamped_here ? 0 : lead_ns;
}

int64_t gv_channel_set_bunched(const gv_channel_set *channel_set) {
    int64_t sum = 0;
    for (int i = 0; i < channel_set->count; i++)
        sum += channel_set->channels[i].bunched;
    return sum;
}

int64_t gv_channel_set_settled_at(const gv_channel_set *channel_set, int64_t time_ns) {
    int64_t latest = 0;
    for (const channel *each = channel_set->channels; each < channel_set->channels + channel_set->count;
         each++)
        if (llabs(channel_set->frame_lead_ns) <= LIVE_FRAME_NS &&
            gv_history_reaches(each->history, time_ns + each->delay_ns))
            latest = MAX(latest, gv_timing_settled_at(&each->clock, &each->arrivals));
    return latest;
}

bool gv_channel_set_reaches(const gv_channel_set *channel_set, int64_t time_ns) {
    for (int i = 0; i < channel_set->count; i++)
        if (!gv_history_reaches(channel_set->channels[i].history,
                                time_ns + channel_set->channels[i].delay_ns))
            return false;
    return true;
}

void gv_channel_set_interpolate(const gv_channel_set *channel_set, int64_t time_ns, double *values) {
    for (int i = 0; i < channel_set->count; i++)
        values[i] = gv_history_at(channel_set->channels[i].history,
                                  time_ns + channel_set->channels[i].delay_ns, channel_set->max_gap_ns);
}

void gv_channel_set_look_up(const gv_channel_set *channel_set, const cJSON *by_name, double *values) {
    for (int i = 0; i < channel_set->count; i++)
        values[i] =
            cJSON_GetNumberValue(cJSON_GetObjectItemCaseSensitive(by_name, channel_set->channels[i].name));
}

double gv_channel_set_stress(const gv_channel_set *channel_set, const double *values) {
    return channel_set->force < 0 ? NAN : values[channel_set->force] * channel_set->mpa_per_unit;
}

cJSON *gv_channel_set_status(const gv_channel_set *channel_set) {
    cJSON *list = cJSON_CreateArray();
    for (const channel *each = channel_set->channels; each < channel_set->channels + channel_set->count;
         each++) {
        cJSON *entry = cJSON_CreateObject();
        cJSON_AddItemToArray(list, entry);
        cJSON_AddStringToObject(entry, "name", each->name);
        cJSON_AddStringToObject(entry, "unit", each->unit);
        cJSON_AddNumberToObject(entry, "samples", (double)each->samples);
        cJSON_AddNumberToObject(entry, "out_of_order", (double)each->out_of_order);
        cJSON_AddNumberToObject(entry, "bunched", (double)each->bunched);
        int64_t time_ns = 0;
        double value = NAN;
        if (gv_history_latest(each->history, &time_ns, &value)) {
            cJSON_AddNumberToObject(entry, "value", value);
            cJSON_AddNumberToObject(entry, "age_s", round((double)(gv_wall_level() - time_ns) * 1e-6) / 1e3);
        }
    }
    return list;
}
