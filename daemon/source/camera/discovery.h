/* Finding and opening cameras. Anything but an IP address is looked for by a broadcast on every interface,
 * which takes a second. Any thread. */
#pragma once

#include "source/params.h"

#include <arv.h>

/* A new list of {id, vendor, model, serial, address, protocol}. */
cJSON *gv_cameras_list(void);

/* Opens the camera and takes control of it. For an empty name, the only camera there is. Sets *found
 * to a new name that finds this camera again, and no other. */
ArvCamera *gv_cameras_open(const char *name, char **found, GError **error);
