#include "view/journal.h"

#include "base/array_values.h"
#include "base/clock.h"
#include "feed.h"
#include "result.h"

#include <math.h>
#include <pthread.h>

enum { ENTRIES = 16384, RETRY_US = 250000 };

constexpr int64_t SLICE_NS = 40000000;

/* The messages of one topic over a slice of time, as one entry: the last of them, with the range of each
 * strain as "low" and "high". So no peak is thinned away, and a gauge that was lost in the slice has null
 * there. */
typedef struct {
    gv_wire_message *last;
    GArray *low, *high;
    int64_t opened;
} slice;

typedef struct {
    gv_journal *journal;
    const char *topics[3]; /* the first is thinned */
    pthread_t thread;
} listener;

struct gv_journal {
    const gv_target *target;
    listener listeners[3]; /* one for each topic that is thinned */
    pthread_mutex_t lock;
    char *entries[ENTRIES];
    int64_t next;
    char *probes; /* the newest of that topic, whole; or NULL */
};

static void append(gv_journal *journal, const cJSON *entry) {
    char *text = gv_json_print(entry);
    pthread_mutex_lock(&journal->lock);
    char **place = &journal->entries[journal->next++ % ENTRIES];
    g_free(*place);
    *place = text;
    pthread_mutex_unlock(&journal->lock);
}

static void add_numbers(cJSON *entry, const char *key, const GArray *numbers) {
    cJSON *list = cJSON_AddArrayToObject(entry, key);
    for (guint i = 0; i < numbers->len; i++)
        cJSON_AddItemToArray(list, cJSON_CreateNumber(g_array_index(numbers, double, i)));
}

/* Profiles and spreads are too many numbers to keep, so only the newest entry has them, and the others only
 * the means. */
static void thin_probes(gv_journal *journal, cJSON *entry, const gv_array *summary) {
    char *whole = gv_json_print(entry);
    pthread_mutex_lock(&journal->lock);
    g_free(journal->probes);
    journal->probes = whole;
    pthread_mutex_unlock(&journal->lock);
    cJSON_DeleteItemFromObjectCaseSensitive(entry, "probe_summary");
    cJSON_DeleteItemFromObjectCaseSensitive(entry, "probe_profile");
    cJSON_DeleteItemFromObjectCaseSensitive(entry, "probe_places");
    cJSON *means = cJSON_AddArrayToObject(entry, "means");
    for (size_t i = 0; i < gv_array_elements(summary); i += summary->shape[2])
        cJSON_AddItemToArray(means, cJSON_CreateNumber(gv_array_value(summary, i)));
}

static void close_slice(gv_journal *journal, slice *open) {
    g_autoptr(gv_wire_message) last = g_steal_pointer(&open->last);
    if (!last)
        return;
    cJSON *entry = last->header;
    const gv_array *summary = gv_array_list_find(&last->arrays, "probe_summary");
    for (const gv_array *array = last->arrays.items; array < last->arrays.items + last->arrays.count; array++)
        gv_json_put(entry, array->name, gv_result_values(array));
    cJSON_DeleteItemFromObjectCaseSensitive(entry, "arrays");
    cJSON_AddStringToObject(entry, "topic", last->topic);
    add_numbers(entry, "low", open->low);
    add_numbers(entry, "high", open->high);
    if (summary && summary->rank == 3)
        thin_probes(journal, entry, summary);
    append(journal, entry);
}

static bool same_member(const gv_wire_message *a, const gv_wire_message *b, const char *key) {
    return cJSON_Compare(gv_json_at(a->header, key), gv_json_at(b->header, key), true);
}

/* Takes the message. */
static void add_to_slice(gv_journal *journal, slice *open, gv_wire_message *message) {
    const gv_array *strains = gv_array_list_find(&message->arrays, "strain");
    guint count = strains ? (guint)gv_array_elements(strains) : 0;
    if (open->last && (count != open->low->len || !same_member(open->last, message, "generation") ||
                       !same_member(open->last, message, "run")))
        close_slice(journal, open);
    g_array_set_size(open->low, count);
    g_array_set_size(open->high, count);
    for (guint i = 0; i < count; i++) {
        double strain = gv_result_value(message, "strain", i);
        double *low = &g_array_index(open->low, double, i);
        double *high = &g_array_index(open->high, double, i);
        if (!open->last || isnan(strain) || strain < *low)
            *low = strain;
        if (!open->last || isnan(strain) || strain > *high)
            *high = strain;
    }
    if (open->last)
        gv_wire_message_free(open->last);
    else
        open->opened = gv_clock_steady();
    open->last = message;
}

static void *run_listener(void *data) {
    listener *self = data;
    gv_journal *journal = self->journal;
    g_autoptr(gv_connection) connection = gv_connection_new(journal->target);
    g_autoptr(gv_feed) feed = gv_feed_new(connection, self->topics);
    g_autoptr(GArray) low = g_array_new(false, false, sizeof(double));
    g_autoptr(GArray) high = g_array_new(false, false, sizeof(double));
    slice open = {.low = low, .high = high};
    for (;;) {
        g_autoptr(gv_wire_message) message = nullptr;
        /* The page learns of an absent daemon from its own requests. */
        if (!gv_feed_next(feed, &message, nullptr))
            g_usleep(RETRY_US);
        if (gv_clock_steady() - open.opened >= SLICE_NS)
            close_slice(journal, &open);
        if (message && g_str_equal(message->topic, self->topics[0])) {
            add_to_slice(journal, &open, g_steal_pointer(&message));
        } else if (message && g_str_equal(message->topic, "event")) {
            close_slice(journal, &open);
            cJSON_AddStringToObject(message->header, "topic", message->topic);
            append(journal, message->header);
        }
    }
    return nullptr;
}

gv_journal *gv_journal_new(const gv_target *target) {
    gv_journal *journal = g_new0(gv_journal, 1);
    journal->target = target;
    journal->listeners[0] = (listener){.journal = journal, .topics = {"gauges", "event"}};
    journal->listeners[1] = (listener){.journal = journal, .topics = {"channels"}};
    journal->listeners[2] = (listener){.journal = journal, .topics = {"probes"}};
    pthread_mutex_init(&journal->lock, nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(journal->listeners); i++)
        if (pthread_create(&journal->listeners[i].thread, nullptr, run_listener, &journal->listeners[i]) != 0)
            g_error("no thread could be started");
    return journal;
}

GString *gv_journal_read(gv_journal *journal, int64_t from) {
    GString *text = g_string_new("{\"entries\":[");
    pthread_mutex_lock(&journal->lock);
    int64_t first = CLAMP(from, MAX(0, journal->next - ENTRIES), journal->next);
    for (int64_t i = first; i < journal->next; i++)
        g_string_append(g_string_append(text, i > first ? "," : ""), journal->entries[i % ENTRIES]);
    g_string_append_c(text, ']');
    if (journal->probes && first < journal->next)
        g_string_append(g_string_append(text, ",\"probes\":"), journal->probes);
    gv_json_member_int(text, "next", journal->next);
    pthread_mutex_unlock(&journal->lock);
    return g_string_append_c(text, '}');
}
