/* A recording as a stack of frames, each with a hint of what the engine did with it. Item 0 is the reference.
 */
#pragma once

#include "source/replay_settings.h"
#include "source/stack.h"

/* With `last` above 0, the stack holds the first reference and then rows first..last-1 of the recorded
 * frames, with no saved state. The settings are read only during the call. */
gv_stack *gv_recording_stack_open(const char *path, const gv_settings *settings, int64_t first, int64_t last,
                                  GError **error);

/* The row of the recorded frames that an item is, or -1 for a reference that is none of them. Any thread. */
int64_t gv_recording_stack_row(const gv_stack *stack, int64_t index);
