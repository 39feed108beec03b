#include "support/gvsp.h"

#include <glib.h>
#include <sys/socket.h>

enum { LEADER = 1, TRAILER = 2, PAYLOAD = 3 };
enum { PAYLOAD_IMAGE = 0x0001, PAYLOAD_WITH_CHUNKS = 0x4000 };
enum { IP_UDP_GVSP_BYTES = 20 + 8 + 8 };

typedef struct {
    int socket;
    const struct sockaddr_in *to;
    const gv_gvsp_frame *frame;
    int number;
} sender;

static void send_packet(sender *out, uint32_t kind, const void *content, size_t bytes) {
    uint32_t header[] = {htonl(out->frame->id), htonl(kind << 24 | (uint32_t)out->number)};
    struct iovec parts[] = {{header, sizeof header}, {(void *)content, bytes}};
    struct msghdr message = {
        .msg_name = (void *)out->to, .msg_namelen = sizeof *out->to, .msg_iov = parts, .msg_iovlen = 2};
    bool fits = out->frame->path_mtu == 0 || IP_UDP_GVSP_BYTES + bytes <= out->frame->path_mtu;
    if (out->number++ != out->frame->lost_packet && fits)
        sendmsg(out->socket, &message, 0);
}

void gv_gvsp_send(int socket, const struct sockaddr_in *to, size_t packet_size, const gv_gvsp_frame *frame) {
    sender out = {socket, to, frame, 0};
    uint32_t type = PAYLOAD_IMAGE | (frame->chunks ? PAYLOAD_WITH_CHUNKS : 0);
    uint32_t leader[] = {type,
                         (uint32_t)(frame->timestamp >> 32),
                         (uint32_t)frame->timestamp,
                         frame->format,
                         frame->width,
                         frame->height,
                         frame->x,
                         frame->y,
                         (uint32_t)frame->padding << 16};
    for (size_t i = 0; i < G_N_ELEMENTS(leader); i++)
        leader[i] = htonl(leader[i]);
    send_packet(&out, LEADER, leader, sizeof leader);
    size_t room = packet_size - IP_UDP_GVSP_BYTES;
    for (size_t sent = 0; sent < frame->bytes; sent += room)
        send_packet(&out, PAYLOAD, frame->payload + sent, MIN(room, frame->bytes - sent));
    uint32_t trailer[] = {htonl(type), htonl(frame->height)};
    send_packet(&out, TRAILER, trailer, sizeof trailer);
}
