/* The folders in which a control client may make the daemon read. Fixed once made; any thread. */
#pragma once

#include "control/call.h"

/* From the settings that the daemon starts with. */
gv_policy *gv_policy_new(const gv_settings *settings);
void gv_policy_free(gv_policy *policy);

/* Refuses, with GV_ERROR_DENIED, a change of any path setting to somewhere else. Links are followed. */
bool gv_policy_check(const gv_policy *policy, const gv_settings *before, const gv_settings *after,
                     GError **error);
