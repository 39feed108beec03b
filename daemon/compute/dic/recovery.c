#include "compute/dic/recovery.h"

#include "compute/dic/hints.h"
#include "compute/dic/sweep.h"

enum {
    MISSING_ONE_IN = 20, /* of a grid's points may be missing before a search is made */
    COLLAPSED_ONE_IN = 10,
    EAGER_FRAMES = 3,    /* at the start of trouble, each searched */
    PATIENT_FRAMES = 16, /* between searches after that */
};

/* From the cheapest way to the dearest. */
typedef enum { BY_GUIDE, BY_LAST, BY_GIVEN, BY_SEARCH, BY_PITCHES, BY_FEATURES, WAYS } way;

static bool scattered(const gv_tracker *tracker) {
    return tracker->track.grid.columns == 0;
}

static int expected(const gv_tracker *tracker) {
    return tracker->track.cold ? tracker->tally[GV_TALLY_USABLE] : tracker->memory.best_ok;
}

static bool in_trouble(const gv_tracker *tracker) {
    const int *tally = tracker->tally;
    if (scattered(tracker))
        return tally[GV_TALLY_OK] < tally[GV_TALLY_USABLE];
    return tally[GV_TALLY_MISSING] > expected(tracker) / MISSING_ONE_IN ||
           2 * tally[GV_TALLY_OK] < expected(tracker);
}

/* Seeds patches one way. *seeded is false if that way has nothing to offer. */
static bool seed(gv_tracker *tracker, way how, bool *seeded, GError **error) {
    gv_scene *scene = tracker->scene;
    const gv_track *track = &tracker->track;
    const gv_tracker *guide = tracker->guide;
    if (how == BY_GUIDE) {
        *seeded = guide != nullptr;
        if (guide)
            scene->kernels->guide(
                scene->queue,
                &(gv_guide_args){*track, guide->track.grid, guide->track.states, guide->track.warps},
                track->count);
    } else if (how == BY_PITCHES) {
        *seeded = tracker->survey[GV_SURVEY_PERIODIC] > 0;
        scene->kernels->peaks(scene->queue, &(gv_search_args){.track = *track, .nodes = tracker->nodes},
                              *seeded ? tracker->node_count : 0);
    } else if (how == BY_FEATURES) {
        const gv_matches *matches = gv_scene_matches(scene, error);
        if (!matches)
            return false;
        int count = gv_hints_from_matches(matches, track, tracker->patches, tracker->hints, GV_MOST_HINTS);
        *seeded = count > 0;
        scene->kernels->hint(scene->queue, &(gv_hint_args){*track, tracker->hints}, count);
    } else {
        gv_search_args args = {.track = *track, .nodes = tracker->nodes};
        args.restart = how == BY_LAST    ? GV_RESTART_LAST
                       : how == BY_GIVEN ? GV_RESTART_GIVEN
                                         : GV_RESTART_SEARCH;
        *seeded = how != BY_LAST || !track->cold;
        if (how == BY_SEARCH)
            gv_scene_pyramids(scene, &args);
        scene->kernels->search(scene->queue, &args, *seeded ? tracker->node_count : 0);
    }
    return true;
}

static bool try_way(gv_tracker *tracker, way how, GError **error) {
    bool seeded = false;
    int before = tracker->tally[GV_TALLY_OK];
    if (!seed(tracker, how, &seeded, error))
        return false;
    if (!seeded)
        return true;
    bool mostly_lost = 2 * before < tracker->tally[GV_TALLY_USABLE];
    if (!gv_tracker_attempt(tracker, tracker->node_count, error) ||
        (mostly_lost && !gv_sweep_between_nodes(tracker, error)) || !gv_tracker_grow(tracker, error))
        return false;
    if (tracker->tally[GV_TALLY_OK] <= before)
        return true;
    tracker->recovered |= how == BY_FEATURES || (how >= BY_SEARCH && !tracker->track.cold);
    /* Growing again, from judged points, gives outliers another try. */
    return gv_tracker_grow(tracker, error);
}

bool gv_tracker_recover(gv_tracker *tracker, GError **error) {
    gv_tracker_memory *memory = &tracker->memory;
    const int *tally = tracker->tally;
    tracker->recovered = false;
    bool fresh_loss = tally[GV_TALLY_LOST] > (scattered(tracker) ? 0 : expected(tracker) / MISSING_ONE_IN);
    memory->troubled = !in_trouble(tracker) ? 0 : fresh_loss ? 1 : memory->troubled % (1 << 20) + 1;
    /* Part of a specimen may be gone for good, and must not slow every later frame. */
    bool due = memory->troubled <= EAGER_FRAMES || memory->troubled % PATIENT_FRAMES == 0;
    bool collapsed = !scattered(tracker) && tally[GV_TALLY_OK] <= expected(tracker) / COLLAPSED_ONE_IN;
    way end = due || collapsed ? WAYS : scattered(tracker) ? BY_FEATURES : BY_GUIDE;
    bool done = true;
    gv_range_push(tracker->scene->queue, "recover");
    for (way how = BY_GUIDE; done && how < end && in_trouble(tracker); how++)
        done = try_way(tracker, how, error);
    gv_range_pop(tracker->scene->queue);
    return done;
}
