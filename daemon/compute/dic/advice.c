#include "compute/dic/advice.h"

static const char *on_texture(const gv_tracker *tracker) {
    return tracker->track.may_resize ? "Much of the image has too little texture to follow. Check the focus "
                                       "and the light, or give the specimen "
                                       "a finer, bolder pattern."
                                     : "Much of the image has too little texture for subsets of this size. "
                                       "Raise correlation.subset, or set "
                                       "it to auto.";
}

static const char *on_matching(const gv_tracker *tracker) {
    const int *survey = tracker->survey;
    if (2 * survey[GV_SURVEY_PERIODIC] > tracker->tally[GV_TALLY_USABLE])
        return tracker->track.may_resize ? "The pattern repeats, so a match one pitch off is as good as the "
                                           "right one. Add some random "
                                           "speckle to it."
                                         : "Subsets of this size look like others nearby. Raise "
                                           "correlation.subset, or set it to auto; "
                                           "if the pattern repeats, add some random speckle to it.";
    if (2 * survey[GV_SURVEY_CRISP] < survey[GV_SURVEY_TEXTURED])
        return "Much of the pattern is lost in noise. Add light and lower the gain, or raise "
               "correlation.subset and "
               "correlation.smoothing.";
    return "Much of the pattern no longer matches the reference. Look for glare, blur or loose paint, and "
           "take frames "
           "more often; if the rest is background, leave it out with correlation.region.";
}

const char *gv_advice_for(const gv_tracker *tracker) {
    int usable = tracker->tally[GV_TALLY_USABLE],
        textured = gv_max(tracker->survey[GV_SURVEY_TEXTURED], usable);
    if (2 * tracker->tally[GV_TALLY_OK] >= textured && usable > 0)
        return nullptr;
    int counts[GV_STATUS_COUNT] = {};
    for (int i = 0; i < tracker->track.count; i++)
        counts[tracker->report.status[i]]++;
    int blank = textured - usable, gone = counts[GV_STATUS_OUT_OF_VIEW];
    int unmatched = usable - tracker->tally[GV_TALLY_OK] - gone;
    if (blank >= gv_max(gone, unmatched))
        return on_texture(tracker);
    if (gone > unmatched)
        return "Much of the specimen has left the view. Widen the view, or centre the camera on where the "
               "specimen goes.";
    if (2 * counts[GV_STATUS_NOT_CONVERGED] > unmatched)
        return "Many points did not converge. Raise correlation.max_iterations or correlation.tolerance.";
    return on_matching(tracker);
}
