/* Sends a frame as a GigE Vision camera does. Unlike Aravis's fake camera it can pad rows, append chunks and
 * lose chosen packets. */
#pragma once

#include <netinet/in.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint16_t id;
    uint64_t timestamp;
    uint32_t format, width, height, x, y;
    uint16_t padding;
    bool chunks;
    const uint8_t *payload;
    size_t bytes;
    int lost_packet; /* counting the leader as 0; -1 for none */
    size_t path_mtu; /* if not 0, larger packets are not sent */
} gv_gvsp_frame;

void gv_gvsp_send(int socket, const struct sockaddr_in *to, size_t packet_size, const gv_gvsp_frame *frame);
