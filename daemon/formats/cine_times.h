/* The time that a Phantom camera stamps on each frame, which ffmpeg ignores. Any thread. */
#pragma once

#include <glib.h>

/* Replaces the times, which are nanoseconds from the first frame at the nominal rate, with the file's stamps
 * if it has them and they tell of another pace, as under an outside clock or a rate profile. */
void gv_cine_correct_times(const char *path, GArray *times);
