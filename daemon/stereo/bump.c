#include "stereo/bump.h"

/* Well above the noise of a median, and what a hundredth of a degree gives many times over. */
constexpr double BUMP_PX = 0.1;

const char *gv_bump_watch_see(gv_bump_watch *watch, double epipolar_drift, const gv_patch_motion *fixed) {
    const gv_bump_watch before = *watch;
    double across = fabs(epipolar_drift), moved = fixed ? fixed->px : NAN, worst = fmax(across, moved);
    /* It is over only once the images are well back, so that a drift near the limit is told once. */
    if (!isnan(worst))
        watch->bumped = worst > (before.bumped ? BUMP_PX / 2 : BUMP_PX);
    watch->patch_lost = fixed && isnan(moved);
    if (watch->bumped && !before.bumped && across > BUMP_PX)
        g_snprintf(
            watch->text, sizeof watch->text,
            "the matches have moved %.2f px across their epipolar lines since the reference, so a camera "
            "may have been bumped, or the two are out of step",
            across);
    else if (watch->bumped && !before.bumped && fixed)
        g_snprintf(
            watch->text, sizeof watch->text,
            "the fixed patch has moved %.2f px since the reference, which reads as %.3g mm, so a camera may "
            "have been bumped",
            moved, gv_norm(fixed->mm));
    else if (watch->patch_lost && !before.patch_lost)
        return "no point of the fixed patch is measured, so a bumped camera may go unseen";
    else
        return nullptr;
    return watch->text;
}
