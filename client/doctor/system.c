/* The kernel's limits and the user's permissions. */
#include "doctor/doctor.h"

#include <errno.h>
#include <net/if_arp.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    MIB = 1 << 20,
    MEMORY_LOCK_MIB = 1024, /* a ring of 25-megapixel, 16-bit frames, with room to spare */
    SOCKET_BUFFER_MIB = 4,
    USB_BUFFER_MIB = 256,
    JUMBO_MTU = 8000,
    USB3_VISION_CLASS = 0xef,
    USB3_VISION_SUBCLASS = 0x05,
};

#define JOIN_GROUP "sudo usermod -aG gpuvision $USER, then log in again"

static gv_finding_level advise_unless(bool good) {
    return good ? GV_FINDING_OK : GV_FINDING_ADVICE;
}

void gv_doctor_check_memory_lock(cJSON *findings) {
    struct rlimit limit;
    getrlimit(RLIMIT_MEMLOCK, &limit);
    g_autofree char *size = limit.rlim_cur == RLIM_INFINITY
                                ? g_strdup("any amount")
                                : g_format_size_full(limit.rlim_cur, G_FORMAT_SIZE_IEC_UNITS);
    gv_finding_add(findings, "memory lock", advise_unless(limit.rlim_cur / MIB >= MEMORY_LOCK_MIB),
                   "the service has no limit. To run gpuvisiond by hand with a large page-locked ring: "
                   "echo \"$USER - memlock unlimited\" | sudo tee /etc/security/limits.d/gpuvision.conf, "
                   "then log in again",
                   "programs started from this shell may lock %s", size);
}

void gv_doctor_check_socket_buffer(cJSON *findings) {
    long long bytes = gv_doctor_read_number("/proc/sys/net/core", "rmem_max", 10);
    const char *fix = "a GigE camera loses frames with less than 4 MiB: echo net.core.rmem_max=67108864 | "
                      "sudo tee /etc/sysctl.d/90-gpuvision.conf && sudo sysctl --system";
    if (bytes < 0)
        gv_finding_add(findings, "socket buffer", GV_FINDING_ADVICE, fix,
                       "net.core.rmem_max cannot be read here; in a container, the host's value holds");
    else
        gv_finding_add(findings, "socket buffer", advise_unless(bytes / MIB >= SOCKET_BUFFER_MIB), fix,
                       "net.core.rmem_max is %lld bytes", bytes);
}

static bool has_entry(const char *folder, const char *name) {
    g_autofree char *path = g_build_filename(folder, name, nullptr);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

/* Bridges, tunnels and containers' links have no `device`. */
static bool is_connected_ethernet(const char *port) {
    return gv_doctor_read_number(port, "type", 10) == ARPHRD_ETHER && has_entry(port, "device") &&
           !has_entry(port, "wireless") && gv_doctor_read_number(port, "carrier", 10) == 1;
}

void gv_doctor_check_mtu(cJSON *findings) {
    g_auto(GStrv) ports = gv_doctor_glob("/sys/class/net/*");
    int connected = 0;
    for (char **port = ports; *port; port++) {
        if (!is_connected_ethernet(*port))
            continue;
        connected++;
        g_autofree char *name = g_path_get_basename(*port);
        g_autofree char *quoted = g_shell_quote(name);
        g_autofree char *fix =
            g_strdup_printf("if a GigE camera is on this port, jumbo frames cut CPU load and packet loss: "
                            "sudo ip link set %s "
                            "mtu 9000 (and the same in your network settings, and on any switch between)",
                            quoted);
        long long mtu = gv_doctor_read_number(*port, "mtu", 10);
        gv_finding_add(findings, "MTU", advise_unless(mtu >= JUMBO_MTU), fix, "%s has an MTU of %lld", name,
                       mtu);
    }
    if (!connected)
        gv_finding_add(findings, "MTU", GV_FINDING_OK, nullptr, "no Ethernet port is connected");
}

/* A path that is not there is no finding. */
static void check_access(cJSON *findings, const char *path, int mode, const char *what, const char *fix) {
    if (access(path, mode) == 0)
        gv_finding_add(findings, "permissions", GV_FINDING_OK, nullptr, "you can use %s (%s)", what, path);
    else if (errno != ENOENT)
        gv_finding_add(findings, "permissions", GV_FINDING_PROBLEM, fix, "you cannot use %s (%s): %s", what,
                       path, strerror(errno));
}

void gv_doctor_check_usb(cJSON *findings) {
    g_auto(GStrv) interfaces = gv_doctor_glob("/sys/bus/usb/devices/*:*");
    int cameras = 0;
    for (char **interface = interfaces; *interface; interface++) {
        /* Of a camera's interfaces, protocol 0 is the one for control. */
        if (gv_doctor_read_number(*interface, "bInterfaceClass", 16) != USB3_VISION_CLASS ||
            gv_doctor_read_number(*interface, "bInterfaceSubClass", 16) != USB3_VISION_SUBCLASS ||
            gv_doctor_read_number(*interface, "bInterfaceProtocol", 16) != 0)
            continue;
        cameras++;
        g_autofree char *node =
            g_strdup_printf("/dev/bus/usb/%03lld/%03lld", gv_doctor_read_number(*interface, "../busnum", 10),
                            gv_doctor_read_number(*interface, "../devnum", 10));
        check_access(findings, node, R_OK | W_OK, "a USB3 Vision camera",
                     "install the udev rule (the package, or sudo make install); " JOIN_GROUP);
    }
    long long mib = gv_doctor_read_number("/sys/module/usbcore/parameters", "usbfs_memory_mb", 10);
    if (cameras && mib > 0) /* 0 means no limit */
        gv_finding_add(
            findings, "USB buffer", advise_unless(mib >= USB_BUFFER_MIB),
            "large frames need more: echo 1000 | sudo tee "
            "/sys/module/usbcore/parameters/usbfs_memory_mb, and add usbcore.usbfs_memory_mb=1000 to "
            "the kernel's command line",
            "USB transfers may hold %lld MiB", mib);
}

void gv_doctor_check_permissions(cJSON *findings) {
    g_auto(GStrv) services = gv_doctor_glob("/run/gpuvision*");
    for (char **folder = services; *folder; folder++)
        check_access(findings, *folder, X_OK, "the service's control socket", JOIN_GROUP);
    if (!*services)
        gv_finding_add(findings, "permissions", GV_FINDING_OK, nullptr, "no system service is running");
    check_access(
        findings, "/dev/nvidiactl", R_OK | W_OK, "the GPU",
        "join the group that owns that file, usually: sudo usermod -aG video $USER, then log in again");
}
