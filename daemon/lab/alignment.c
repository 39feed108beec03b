#include "lab/alignment.h"

#include <math.h>

constexpr double LOADED_STRAIN = 1e-4; /* well above a gauge's noise */
constexpr double ELASTIC_SHARE = 0.5;  /* of the peak load, up to which strain follows the load */
constexpr double MOST_MISFIT = 0.05;   /* of the strain there */
constexpr double SUDDEN_FALL = 0.2;    /* of the peak load */
constexpr double LEAST_LEAP = 0.002;   /* of strain, and this many times the steps beside it: */
constexpr double LEAP_RATIO = 5;
enum { LOADED_FRAMES = 3, TRIALS = 2000, DOUBT_FACTOR = 4 };

double gv_load_at(const gv_load_history *load, double time) {
    const gv_load_sample *all = load->samples;
    size_t low = 0, high = load->count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(all[middle].time <= time ? &low : &high) = middle;
    }
    if (high == load->count || time <= all[low].time)
        return all[low].value;
    return all[low].value +
           (all[high].value - all[low].value) * (time - all[low].time) / (all[high].time - all[low].time);
}

static double applied(const gv_load_history *load, size_t i) {
    return fabs(load->samples[i].value - load->samples[0].value);
}

static size_t peak_of(const gv_load_history *load) {
    size_t peak = 0;
    for (size_t i = 0; i < load->count; i++)
        peak = applied(load, i) > applied(load, peak) ? i : peak;
    return peak;
}

/* The first of several frames running that are strained the same way; else the count. */
static size_t first_loaded(const gv_strain_history *frames) {
    size_t run = 0;
    for (size_t i = 0; i < frames->count; i++) {
        bool same_way = run > 0 && frames->strain[i] * frames->strain[i - 1] > 0;
        run = fabsf(frames->strain[i]) > LOADED_STRAIN ? (same_way ? run : 0) + 1 : 0;
        if (run == LOADED_FRAMES)
            return i + 1 - run;
    }
    return frames->count;
}

/* How far strain is from being proportional to load until the file's time `end`, as a share of the strain. */
static double misfit(const gv_load_history *load, const gv_strain_history *frames, size_t first,
                     double offset, double end) {
    double loads = 0, products = 0, strains = 0, loaded = 0;
    for (size_t i = 0; i < frames->count && frames->time[i] + offset <= end; i++) {
        double force = gv_load_at(load, frames->time[i] + offset) - load->samples[0].value;
        double strain = frames->strain[i];
        if (isnan(strain))
            continue;
        loads += force * force;
        products += force * strain;
        strains += strain * strain;
        loaded += i >= first;
    }
    return loaded < LOADED_FRAMES || loads == 0
               ? INFINITY
               : sqrt(fmax(0, 1 - products * products / (loads * strains)) * loaded / (loaded - 2));
}

bool gv_offset_from_start(const gv_load_history *load, const gv_strain_history *frames, double *offset,
                          double *doubt, GError **error) {
    size_t first = first_loaded(frames), half = 0;
    double peak = applied(load, peak_of(load)), best = INFINITY;
    while (applied(load, half) < ELASTIC_SHARE * peak)
        half++;
    size_t onset = half;
    while (onset > 0 && applied(load, onset) > 0.01 * peak)
        onset--;
    double from = load->samples[onset].time, end = load->samples[half].time;
    for (int trial = 0; first < frames->count && trial < TRIALS; trial++) {
        double tried = from + (end - from) * trial / TRIALS - frames->time[first];
        double found = misfit(load, frames, first, tried, end);
        *offset = found < best ? tried : *offset;
        best = fmin(best, found);
    }
    /* A line that is off by this share along the loading may be off by a few times that at its foot. */
    *doubt = (DOUBT_FACTOR * best + 1.0 / TRIALS) * (end - from);
    return best <= MOST_MISFIT ||
           gv_fail(error, GV_ERROR_INVALID,
                   "load.align: the start of loading is not clear. It takes %d frames below half the peak "
                   "load, whose strain follows the load; give load.offset instead",
                   LOADED_FRAMES);
}

/* NaN if the specimen was unloaded. A machine may also stop logging at the break. */
static double machine_break(const gv_load_history *load) {
    size_t peak = peak_of(load), steepest = load->count - 1;
    double fall = SUDDEN_FALL * applied(load, peak);
    for (size_t i = peak; i + 1 < load->count; i++) {
        if (applied(load, i) - applied(load, i + 1) > fall) {
            fall = applied(load, i) - applied(load, i + 1);
            steepest = i;
        }
    }
    if (steepest + 1 < load->count)
        return (load->samples[steepest].time + load->samples[steepest + 1].time) / 2;
    return applied(load, steepest) > ELASTIC_SHARE * applied(load, peak) ? load->samples[steepest].time : NAN;
}

static double step_after(const gv_strain_history *frames, size_t i) {
    return i + 1 < frames->count ? fabs(frames->strain[i + 1] - frames->strain[i]) : NAN;
}

/* The last frame before the strain leaps, or before the gauge is lost for good; else the last of all. */
static size_t last_whole(const gv_strain_history *frames) {
    size_t last = frames->count - 1;
    while (last > 0 && isnan(frames->strain[last]))
        last--;
    double greatest = LEAST_LEAP;
    for (size_t i = 1, end = last; i < end; i++) {
        double step = step_after(frames, i);
        if (step > greatest &&
            step > LEAP_RATIO * fmax(step_after(frames, i - 1), step_after(frames, i + 1))) {
            greatest = step;
            last = i;
        }
    }
    return last;
}

bool gv_offset_from_break(const gv_load_history *load, const gv_strain_history *frames, double *offset,
                          double *doubt, GError **error) {
    double broken = machine_break(load);
    size_t last = frames->count > 0 ? last_whole(frames) : 0;
    if (isnan(broken) || last == 0 || last + 1 >= frames->count)
        return gv_fail(error, GV_ERROR_INVALID, "load.align: %s; give load.offset instead",
                       isnan(broken) ? "the file's load never falls suddenly"
                                     : "the frames show no break, as a gauge that leaps or is lost would");
    *doubt = (frames->time[last + 1] - frames->time[last]) / 2;
    *offset = broken - frames->time[last] - *doubt;
    return true;
}
