#include "source/camera/packets.h"

#include <gio/gio.h>
#include <netinet/in.h>

/* Connecting a datagram socket looks up the route, and sends nothing. */
static int link_mtu(ArvCamera *camera) {
    GSocketAddress *address = arv_gv_device_get_device_address(ARV_GV_DEVICE(arv_camera_get_device(camera)));
    g_autoptr(GSocket) probe =
        g_socket_new(G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_DATAGRAM, G_SOCKET_PROTOCOL_UDP, nullptr);
    int mtu = 0;
    return probe && g_socket_connect(probe, address, nullptr, nullptr) &&
                   g_socket_get_option(probe, IPPROTO_IP, IP_MTU, &mtu, nullptr)
               ? mtu
               : INT_MAX;
}

int gv_packets_size(ArvCamera *camera) {
    return arv_camera_is_gv_device(camera) ? (int)arv_camera_gv_get_packet_size(camera, nullptr) : 0;
}

static bool write_size(ArvCamera *camera, int size, GError **error) {
    GError *cause = nullptr;
    arv_camera_gv_set_packet_size(camera, size, &cause);
    if (cause)
        g_propagate_error(error, cause);
    return !cause;
}

bool gv_packets_set(ArvCamera *camera, int size, bool write, GError **error) {
    if (!arv_camera_is_gv_device(camera))
        return true;
    int mtu = link_mtu(camera);
    if (size > mtu)
        return gv_fail(error, GV_ERROR_INVALID, "%d is above the MTU of the link to the camera, which is %d",
                       size, mtu);
    if (write)
        arv_camera_gv_set_packet_size_adjustment(camera, ARV_GV_PACKET_SIZE_ADJUSTMENT_NEVER);
    return !write || write_size(camera, size, error);
}

/* Aravis tries a size out only on cameras that describe GevSCPSFireTestPacket. */
bool gv_packets_fit(ArvCamera *camera, int limit, GError **error) {
    if (!arv_camera_is_gv_device(camera))
        return true;
    limit = MIN(limit, link_mtu(camera));
    if (gv_packets_size(camera) <= limit)
        return true;
    gint64 least = 0, step = arv_camera_get_integer_increment(camera, "GevSCPSPacketSize", nullptr);
    arv_camera_get_integer_bounds(camera, "GevSCPSPacketSize", &least, nullptr, nullptr);
    bool stepped = step > 1 && step < limit && least >= 0 && least < limit;
    return write_size(camera, stepped ? limit - (int)((limit - least) % step) : limit, error);
}
