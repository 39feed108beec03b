/* What one core and a socket can do, measured in the same run as the rows that the driver holds against it.
 */
#include "base/clock.h"
#include "base/quantile.h"
#include "support/bench.h"

#include <string.h>
#include <unistd.h>
#include <zmq.h>

enum { COPY_BYTES = 64 << 20, CHAINS = 12, ROUNDS = 200000, MESSAGE_BYTES = 2 << 20, MESSAGES = 16 };

static void copy(void *context, int call) {
    char *halves = context;
    size_t from = call % 2 ? COPY_BYTES : 0;
    memcpy(halves + (COPY_BYTES - from), halves + from, COPY_BYTES);
}

static void measure_memory(void) {
    g_autofree char *halves = g_malloc(2 * (size_t)COPY_BYTES);
    memset(halves, 1, 2 * (size_t)COPY_BYTES);
    GV_BENCH_REPORT(.name = "limit/memory", .unit = "B/s", .note = "one core",
                    .value = 2.0 * COPY_BYTES / gv_bench_time(copy, halves));
}

/* Enough independent chains to fill the core's pipelines, on vectors of its own width. */
#define DEFINE_MULTIPLY_ADD(name, lanes, attributes)                                                         \
    attributes static void name(void *context, int call) {                                                   \
        typedef float vector __attribute__((vector_size(4 * (lanes))));                                      \
        float *result = context, factor = 1.0F / (call + 2);                                                 \
        vector sums[CHAINS];                                                                                 \
        for (int c = 0; c < CHAINS; c++)                                                                     \
            sums[c] = (vector){} + *result * c;                                                              \
        for (int round = 0; round < ROUNDS; round++)                                                         \
            _Pragma("GCC unroll 12") for (int c = 0; c < CHAINS; c++) sums[c] = sums[c] * factor + 1.0F;     \
        for (int c = 1; c < CHAINS; c++)                                                                     \
            sums[0] += sums[c];                                                                              \
        *result = sums[0][0];                                                                                \
    }

DEFINE_MULTIPLY_ADD(multiply_add_4, 4, )
#ifdef __x86_64__
DEFINE_MULTIPLY_ADD(multiply_add_8, 8, __attribute__((target("avx2,fma"))))
DEFINE_MULTIPLY_ADD(multiply_add_16, 16, __attribute__((target("avx512f"))))
#endif

static double multiply_add_rate(void (*step)(void *, int), int lanes) {
    float result = 1;
    return (double)lanes * CHAINS * ROUNDS / gv_bench_time(step, &result);
}

static double widest_multiply_add_rate(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f"))
        return multiply_add_rate(multiply_add_16, 16);
    if (__builtin_cpu_supports("avx2"))
        return multiply_add_rate(multiply_add_8, 8);
#endif
    return multiply_add_rate(multiply_add_4, 4);
}

/* Two ends of a ZeroMQ connection, each with an I/O thread of its own as two processes would have. */
typedef struct {
    void *contexts[2], *ends[2];
    char *payload;
} link_ends;

static void pass_messages(const link_ends *link, int count, size_t bytes) {
    zmq_msg_t message;
    for (int i = 0; i < count; i++) {
        zmq_msg_init_data(&message, link->payload, bytes, nullptr, nullptr);
        zmq_msg_send(&message, link->ends[0], 0);
    }
    zmq_msg_init(&message);
    for (int i = 0; i < count; i++)
        zmq_msg_recv(&message, link->ends[1], 0);
    zmq_msg_close(&message);
}

static void pass_large(void *context, int) {
    pass_messages(context, MESSAGES, MESSAGE_BYTES);
}

/* Threads fall asleep between the messages, as they do between a camera's frames. */
static double slow_hop_seconds(const link_ends *link) {
    enum { HOPS = 2000, PAUSE_US = 400 };
    g_autoptr(GArray) times = g_array_new(false, false, sizeof(double));
    for (int i = 0; i < HOPS; i++) {
        g_usleep(PAUSE_US);
        int64_t began = gv_clock_steady();
        pass_messages(link, 1, 512);
        double seconds = (double)(gv_clock_steady() - began) / 1e9;
        g_array_append_val(times, seconds);
    }
    gv_sort_finite(times);
    return gv_quantile(times, 0.99);
}

static void measure_link(const char *transport, const char *address) {
    g_autofree char *payload = g_malloc0(MESSAGE_BYTES);
    g_autofree char *stream = g_strdup_printf("limit/%s-stream", transport);
    g_autofree char *hop = g_strdup_printf("limit/%s-hop", transport);
    link_ends link = {.payload = payload};
    for (int i = 0; i < 2; i++) {
        link.contexts[i] = zmq_ctx_new();
        link.ends[i] = zmq_socket(link.contexts[i], ZMQ_PAIR);
    }
    char endpoint[256];
    size_t size = sizeof endpoint;
    if (zmq_bind(link.ends[0], address) || zmq_getsockopt(link.ends[0], ZMQ_LAST_ENDPOINT, endpoint, &size) ||
        zmq_connect(link.ends[1], endpoint)) {
        gv_bench_wrong(stream, "%s", zmq_strerror(zmq_errno()));
    } else {
        GV_BENCH_REPORT(.name = stream, .unit = "B/s", .note = "plain ZeroMQ, 2 MiB messages",
                        .value = 1.0 * MESSAGES * MESSAGE_BYTES / gv_bench_time(pass_large, &link));
        GV_BENCH_REPORT(.name = hop, .unit = "messages/s",
                        .note = "plain ZeroMQ: one over the p99 of lone messages",
                        .value = 1 / slow_hop_seconds(&link));
    }
    for (int i = 0; i < 2; i++) {
        zmq_close(link.ends[i]);
        zmq_ctx_term(link.contexts[i]);
    }
}

int main(int argc, char **argv) {
    gv_bench_init(argc, argv);
    if (!gv_bench_on_gpu()) {
        measure_memory();
        GV_BENCH_REPORT(.name = "limit/fma", .unit = "FMA/s", .value = widest_multiply_add_rate(),
                        .note = "one core");
    }
    g_autofree char *abstract_socket = g_strdup_printf("ipc://@gpuvision-bench-%d", getpid());
    measure_link("ipc", abstract_socket);
    measure_link("tcp", "tcp://127.0.0.1:*");
    return 0;
}
