#include "net/limiter.h"

#include "base/clock.h"
#include "base/log.h"
#include "net/wire.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#define REPORTS "inproc://connections"

/* There are up to five sockets, and files need descriptors too. */
enum { MOST_CONNECTIONS = 1000, SHARES_OF_DESCRIPTORS = 8 };
constexpr int64_t COMPLAINT_INTERVAL_NS = 60000000000;

typedef struct {
    struct sockaddr_storage place;
    socklen_t size;
} address;

struct gv_limiter {
    void *reports;
    const char *name;
    atomic_uint *refused;
    int limit;
    pthread_t thread;

    /* The thread's own. */
    GHashTable *admitted; /* descriptors */
    address own;
    int64_t next_complaint;
};

void gv_make_room_for_connections(void) {
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

int gv_connection_limit(void) {
    struct rlimit files = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &files);
    return (int)MIN(files.rlim_cur / SHARES_OF_DESCRIPTORS, MOST_CONNECTIONS);
}

/* A socket that listens on every interface has connections that differ in all but the port. */
static address address_of(int descriptor) {
    address found = {.size = sizeof found.place};
    if (getsockname(descriptor, (struct sockaddr *)&found.place, &found.size) != 0)
        return (address){};
    if (found.place.ss_family != AF_UNIX)
        found.size = offsetof(struct sockaddr_in, sin_addr);
    return found;
}

/* The report may be so late that the number stands for something else by now. ZeroMQ closes its own
 * descriptor once it sees the connection end. */
static void turn_away(gv_limiter *limiter, int descriptor) {
    int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    address found = address_of(copy);
    if (found.size > 0 && found.size == limiter->own.size &&
        memcmp(&found.place, &limiter->own.place, found.size) == 0)
        shutdown(copy, SHUT_RDWR);
    if (copy >= 0)
        close(copy);
    ++*limiter->refused;
    if (gv_clock_steady() < limiter->next_complaint)
        return;
    limiter->next_complaint = gv_clock_steady() + COMPLAINT_INTERVAL_NS;
    gv_log(LOG_WARNING, "refused", "%s: connections past the limit of %d are refused", limiter->name,
           limiter->limit);
}

/* A report begins with 16 bits of its kind and 32 of the descriptor. */
static void take_report(gv_limiter *limiter, GBytes *report) {
    uint16_t kind = 0;
    int32_t descriptor = 0;
    size_t size = 0;
    const uint8_t *bytes = g_bytes_get_data(report, &size);
    if (size != sizeof kind + sizeof descriptor)
        return;
    memcpy(&kind, bytes, sizeof kind);
    memcpy(&descriptor, bytes + sizeof kind, sizeof descriptor);
    if (kind == ZMQ_EVENT_LISTENING)
        limiter->own = address_of(descriptor);
    else if (kind == ZMQ_EVENT_DISCONNECTED)
        g_hash_table_remove(limiter->admitted, &descriptor);
    else if ((int)g_hash_table_size(limiter->admitted) < limiter->limit ||
             g_hash_table_contains(limiter->admitted, &descriptor))
        g_hash_table_add(limiter->admitted, g_memdup2(&descriptor, sizeof descriptor));
    else
        turn_away(limiter, descriptor);
}

static void *watch(void *data) {
    gv_limiter *limiter = data;
    pthread_setname_np(pthread_self(), "gv-limiter");
    for (bool open = true; open;) {
        g_autoptr(GError) error = nullptr;
        g_autoptr(GPtrArray) parts = gv_wire_receive_parts(limiter->reports, 0, &error);
        if (parts)
            take_report(limiter, parts->pdata[0]);
        else
            open = error->code == GV_ERROR_UNAVAILABLE;
    }
    zmq_close(limiter->reports);
    return nullptr;
}

static void destroy(gv_limiter *limiter) {
    g_hash_table_unref(limiter->admitted);
    g_free(limiter);
}

gv_limiter *gv_limiter_new(void *context, void *socket, const char *name, atomic_uint *refused) {
    gv_limiter *limiter = g_new(gv_limiter, 1);
    *limiter = (gv_limiter){.reports = zmq_socket(context, ZMQ_PAIR),
                            .name = name,
                            .refused = refused,
                            .limit = gv_connection_limit(),
                            .admitted = g_hash_table_new_full(g_int_hash, g_int_equal, g_free, nullptr)};
    if (limiter->reports &&
        zmq_socket_monitor(socket, REPORTS,
                           ZMQ_EVENT_LISTENING | ZMQ_EVENT_ACCEPTED | ZMQ_EVENT_DISCONNECTED) == 0 &&
        zmq_connect(limiter->reports, REPORTS) == 0 &&
        (errno = pthread_create(&limiter->thread, nullptr, watch, limiter)) == 0)
        return limiter;
    int cause = errno;
    zmq_socket_monitor(socket, nullptr, 0);
    zmq_close(limiter->reports);
    destroy(limiter);
    errno = cause;
    return nullptr;
}

void gv_limiter_free(gv_limiter *limiter) {
    pthread_join(limiter->thread, nullptr);
    destroy(limiter);
}
