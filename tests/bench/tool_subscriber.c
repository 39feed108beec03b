/* Usage: tool_subscriber ENDPOINT TOPIC SECONDS
 * A subscriber as fast as one can be. It prints, as JSON, the rate at which whole messages reach it and how
 * long after their frames' timestamps and after each other. */
#include "base/clock.h"

#include <glib.h>
#include <stdio.h>
#include <string.h>
#include <zmq.h>

enum { SILENCE_MS = 60000, MIN_MESSAGES = 4 };

typedef struct {
    int64_t seq, latency_ns, arrival_ns, gap_ns;
    size_t bytes;
} receipt;

/* Parsing all the JSON would add to the latency that is being measured. */
static int64_t number_after(zmq_msg_t *header, const char *key) {
    const char *at = memmem(zmq_msg_data(header), zmq_msg_size(header), key, strlen(key));
    return at ? g_ascii_strtoll(at + strlen(key), nullptr, 10) : -1;
}

static bool receive(void *socket, receipt *got) {
    zmq_msg_t part;
    zmq_msg_init(&part);
    int64_t time_ns = 0;
    int index = 0, size;
    *got = (receipt){};
    do {
        size = zmq_msg_recv(&part, socket, 0);
        got->bytes += zmq_msg_size(&part);
        if (index++ == 1) {
            got->seq = number_after(&part, "\"seq\":");
            time_ns = number_after(&part, "\"time_ns\":\"");
        }
    } while (size >= 0 && zmq_msg_more(&part));
    got->latency_ns = gv_clock_wall() - time_ns;
    got->arrival_ns = gv_clock_steady();
    zmq_msg_close(&part);
    return size >= 0 && got->seq >= 0 && time_ns > 0;
}

static int by_latency(const void *a, const void *b) {
    int64_t first = ((const receipt *)a)->latency_ns, second = ((const receipt *)b)->latency_ns;
    return (first > second) - (first < second);
}

static int by_gap(const void *a, const void *b) {
    int64_t first = ((const receipt *)a)->gap_ns, second = ((const receipt *)b)->gap_ns;
    return (first > second) - (first < second);
}

static void print_summary(GArray *receipts) {
    const receipt *all = (const receipt *)(void *)receipts->data;
    unsigned count = receipts->len, median = count / 2, tail = count * 99 / 100;
    double rate = (count - 1) * 1e9 / (all[count - 1].arrival_ns - all[0].arrival_ns);
    int64_t missed = all[count - 1].seq - all[0].seq + 1 - count;
    g_array_sort(receipts, by_gap);
    printf("{\"p99_gap_us\":%.1f,\"longest_gap_us\":%.1f,", all[tail].gap_ns / 1e3,
           all[count - 1].gap_ns / 1e3);
    g_array_sort(receipts, by_latency);
    printf("\"count\":%u,\"missed\":%" G_GINT64_FORMAT ",\"bytes\":%zu,\"rate\":%.3f,\"p50_us\":%.1f,"
           "\"p99_us\":%.1f}\n",
           count, missed, all[0].bytes, rate, all[median].latency_ns / 1e3, all[tail].latency_ns / 1e3);
}

/* The first fifth of the time warms the connection up and is not counted. */
static bool collect(void *socket, double seconds, GArray *receipts) {
    receipt got;
    if (!receive(socket, &got))
        return false;
    int64_t begin = got.arrival_ns + (int64_t)(seconds * 0.2e9), end = begin + (int64_t)(seconds * 1e9);
    while (got.arrival_ns < end || receipts->len < MIN_MESSAGES) {
        int64_t last_ns = got.arrival_ns;
        if (!receive(socket, &got))
            return false;
        got.gap_ns = got.arrival_ns - last_ns;
        if (got.arrival_ns >= begin)
            g_array_append_val(receipts, got);
    }
    return true;
}

int main(int argc, char **argv) {
    if (argc != 4) {
        g_printerr("Usage: %s ENDPOINT TOPIC SECONDS\n", argv[0]);
        return 2;
    }
    void *context = zmq_ctx_new(), *socket = zmq_socket(context, ZMQ_SUB);
    zmq_setsockopt(socket, ZMQ_RCVTIMEO, &(int){SILENCE_MS}, sizeof(int));
    zmq_setsockopt(socket, ZMQ_SUBSCRIBE, argv[2], strlen(argv[2]));
    g_autoptr(GArray) receipts = g_array_sized_new(false, false, sizeof(receipt), 1 << 16);
    bool measured =
        zmq_connect(socket, argv[1]) == 0 && collect(socket, g_ascii_strtod(argv[3], nullptr), receipts);
    if (measured)
        print_summary(receipts);
    else
        g_printerr("no usable %s message came from %s\n", argv[2], argv[1]);
    zmq_close(socket);
    zmq_ctx_term(context);
    return !measured;
}
