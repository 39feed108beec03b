/* The size of a GigE camera's packets. One thread at a time for each camera. */
#pragma once

#include "base/error.h"

#include <arv.h>

/* What every Ethernet carries. */
enum { GV_PLAIN_PACKET_BYTES = 1500 };

/* 0 for a camera that is not GigE, or does not answer. */
int gv_packets_size(ArvCamera *camera);

/* Fixes the size, or without `write` only checks it against the link. */
bool gv_packets_set(ArvCamera *camera, int size, bool write, GError **error);

/* Lowers the camera's own size, where need be, to the link's MTU and to `limit`. */
bool gv_packets_fit(ArvCamera *camera, int limit, GError **error);
