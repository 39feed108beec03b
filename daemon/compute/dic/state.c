/* A series' state as bytes: a header, the caller's own bytes, then each part that list_parts names. */
#include "compute/dic/series.h"

#include <libdeflate.h>
#include <string.h>

enum { STATE_VERSION = 2, FIRST_WITH_SUBSETS = 2, MOST_PARTS = 16 };

typedef struct {
    uint32_t checksum; /* of all that follows it */
    uint32_t version;
    uint32_t fingerprint; /* of the settings and the frames' shape */
    gv_tracker_memory memories[2];
} header;

typedef struct {
    void *data;
    size_t bytes;
} part;

static uint32_t fingerprint(const gv_series *series) {
    const gv_scene *scene = &series->scene;
    const gv_solver_params *params = &scene->params;
    const double facts[] = {scene->shape.width,          scene->shape.height, scene->shape.channels,
                            scene->description,          params->model,       params->interpolation,
                            params->smoothing,           params->reference,   series->trackers[0].checksum,
                            series->trackers[1].checksum};
    return libdeflate_crc32(0, facts, sizeof facts);
}

/* Returns the bytes of them all. The list ends with an empty part. */
static size_t list_parts(const gv_series *series, const header *head, part *parts) {
    const gv_scene *scene = &series->scene;
    bool anchored = head->memories[0].anchored > 0 || head->memories[1].anchored > 0;
    part *next = parts;
    for (int i = 0; i < series->tracker_count; i++) {
        const gv_track *track = &series->trackers[i].track;
        size_t warps = sizeof(float) * 2 * track->terms * track->count;
        *next++ = (part){track->states, sizeof *track->states * track->count};
        if (head->version >= FIRST_WITH_SUBSETS)
            *next++ = (part){track->subsets, sizeof *track->subsets * track->count};
        *next++ = (part){track->history, warps};
        *next++ = (part){track->velocities, warps};
        if (anchored) {
            *next++ = (part){track->anchors, sizeof *track->anchors * track->count};
            *next++ = (part){track->bases, warps};
        }
    }
    float *planes[] = {scene->working.coefficients.data, scene->working.values.data,
                       scene->working.gradients};
    for (size_t i = 0; anchored && i < G_N_ELEMENTS(planes); i++)
        if (planes[i])
            *next++ =
                (part){gv_plane_start(planes[i], scene->present.coefficients.pitch), scene->plane_bytes};
    *next = (part){};
    size_t bytes = 0;
    for (next = parts; next->data; next++)
        bytes += next->bytes;
    return bytes;
}

static uint32_t checksum(const uint8_t *state, size_t bytes) {
    return libdeflate_crc32(0, state + sizeof(uint32_t), bytes - sizeof(uint32_t));
}

GBytes *gv_series_save(gv_series *series, const void *extra, size_t extra_bytes, GError **error) {
    header head = {
        0, STATE_VERSION, fingerprint(series), {series->trackers[0].memory, series->trackers[1].memory}};
    part parts[MOST_PARTS];
    size_t at = sizeof head + extra_bytes, bytes = at + list_parts(series, &head, parts);
    g_autofree uint8_t *state = g_try_malloc(bytes);
    if (!state) {
        gv_error_set(error, GV_ERROR_MEMORY, "no memory for the solver's state of %zu MiB", bytes >> 20);
        return nullptr;
    }
    memcpy(state, &head, sizeof head);
    if (extra)
        memcpy(state + sizeof head, extra, extra_bytes);
    for (const part *next = parts; next->data; at += next++->bytes)
        gv_queue_copy(series->scene.queue, state + at, next->data, next->bytes);
    if (!gv_queue_wait(series->scene.queue, error))
        return nullptr;
    head.checksum = checksum(state, bytes);
    memcpy(state, &head, sizeof head);
    return g_bytes_new_take(g_steal_pointer(&state), bytes);
}

bool gv_series_restore(gv_series *series, GBytes *saved, void *extra, size_t extra_bytes, GError **error) {
    size_t bytes = 0, at = sizeof(header) + extra_bytes;
    const uint8_t *state = g_bytes_get_data(saved, &bytes);
    header head = {};
    part parts[MOST_PARTS];
    if (!series->has_reference)
        return gv_fail(error, GV_ERROR_STATE, "a solver state needs its reference first");
    if (bytes >= sizeof head)
        memcpy(&head, state, sizeof head);
    if (bytes < sizeof head || head.checksum != checksum(state, bytes))
        return gv_fail(error, GV_ERROR_INVALID, "the solver state is damaged");
    if (head.version < 1 || head.version > STATE_VERSION)
        return gv_fail(error, GV_ERROR_INVALID,
                       "the solver state has version %u, and this program reads up to %d", head.version,
                       STATE_VERSION);
    if (head.fingerprint != fingerprint(series) || bytes != at + list_parts(series, &head, parts))
        return gv_fail(error, GV_ERROR_INVALID,
                       "the solver state was saved with other settings or another frame size");
    if (extra)
        memcpy(extra, state + sizeof head, extra_bytes);
    for (int i = 0; i < series->tracker_count; i++) {
        const gv_track *track = &series->trackers[i].track;
        gv_queue_fill(series->scene.queue, track->subsets, 0, sizeof *track->subsets * track->count);
    }
    for (const part *next = parts; next->data; at += next++->bytes)
        gv_queue_copy(series->scene.queue, next->data, state + at, next->bytes);
    for (int i = 0; i < series->tracker_count; i++) {
        series->trackers[i].memory = head.memories[i];
        if (head.memories[i].anchored > 0)
            gv_tracker_prepare_anchors(&series->trackers[i]);
    }
    return gv_queue_wait(series->scene.queue, error);
}
