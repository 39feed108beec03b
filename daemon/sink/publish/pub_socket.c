#include "sink/publish/pub_socket.h"

#include "base/clock.h"
#include "base/sync.h"
#include "sink/publish/blocks.h"

#include <stdatomic.h>
#include <string.h>
#include <zmq.h>

enum {
    LONGEST_SUBSCRIPTION = 1024,
    POLL_PERIOD_NS = 1000000,
    POOLED_BYTES = 8 << 10,
    STALL_BYTES = 96 << 20, /* what a stalled subscriber's queue may hold */
    ROOMY_QUEUE = 64,       /* not worth a new socket to lengthen */
    SHORTEST_QUEUE = 3,     /* a fourth message may be on its way into the socket */
};

struct gv_pub_socket {
    const char *key;
    int longest;
    gv_blocks *blocks;
    atomic_uint topics; /* a bit for each that has a subscriber */
    atomic_uint arrivals, changes;
    atomic_int queue;
    _Atomic int64_t polled;
    pthread_mutex_t lock;
    gv_listener *listener;
    GHashTable *subscriptions; /* the set of prefixes */
    int safe_queue;            /* below `queue` while a shortening is put off */
};

gv_pub_socket *gv_pub_socket_new(const char *key, int longest) {
    gv_pub_socket *pub_socket = g_new0(gv_pub_socket, 1);
    pub_socket->key = key;
    pub_socket->longest = longest;
    pub_socket->blocks = gv_blocks_new();
    pub_socket->subscriptions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    pthread_mutex_init(&pub_socket->lock, nullptr);
    return pub_socket;
}

void gv_pub_socket_free(gv_pub_socket *pub_socket) {
    gv_listener_free(pub_socket->listener);
    gv_blocks_free(pub_socket->blocks);
    g_hash_table_unref(pub_socket->subscriptions);
    g_free(pub_socket);
}

const gv_listener *gv_pub_socket_listener(const gv_pub_socket *pub_socket) {
    return pub_socket->listener;
}

static void *socket_of(const gv_pub_socket *pub_socket) {
    return pub_socket->listener ? gv_listener_socket(pub_socket->listener) : nullptr;
}

static void update_topics(gv_pub_socket *pub_socket) {
    unsigned topics = 0;
    for (int topic = 0; topic < GV_PUBLISHED_TOPICS; topic++) {
        char prefix[32];
        for (size_t length = g_strlcpy(prefix, gv_topic_names[topic], sizeof prefix) + 1; length-- > 0;) {
            prefix[length] = '\0';
            if (g_hash_table_contains(pub_socket->subscriptions, prefix))
                topics |= 1U << topic;
        }
    }
    pub_socket->topics = topics;
    pub_socket->changes++;
}

/* ZeroMQ reports every subscription to a prefix, but only the end of the last one. */
static void note_subscription(gv_pub_socket *pub_socket, const char *notice, size_t length) {
    if (length == 0 || strlen(notice + 1) != length - 1 || (notice[0] != 0 && notice[0] != 1))
        return;
    if (notice[0] == 0)
        g_hash_table_remove(pub_socket->subscriptions, notice + 1);
    else
        g_hash_table_add(pub_socket->subscriptions, g_strdup(notice + 1));
    update_topics(pub_socket);
    pub_socket->arrivals += notice[0];
}

static void read_subscriptions(gv_pub_socket *pub_socket) {
    void *socket = socket_of(pub_socket);
    char notice[LONGEST_SUBSCRIPTION + 1];
    /* Bounded, so that a peer that never stops sending cannot hold up a thread. */
    for (int left = 256; socket && left > 0; left--) {
        int length = zmq_recv(socket, notice, LONGEST_SUBSCRIPTION, ZMQ_DONTWAIT);
        if (length < 0)
            break;
        notice[MIN(length, LONGEST_SUBSCRIPTION)] = '\0';
        note_subscription(pub_socket, notice, (size_t)length);
    }
}

void gv_pub_socket_poll(gv_pub_socket *pub_socket, bool surely) {
    int64_t now = gv_clock_steady();
    if (surely)
        pthread_mutex_lock(&pub_socket->lock);
    else if (now - pub_socket->polled < POLL_PERIOD_NS || pthread_mutex_trylock(&pub_socket->lock) != 0)
        return;
    pub_socket->polled = now;
    read_subscriptions(pub_socket);
    pthread_mutex_unlock(&pub_socket->lock);
}

bool gv_pub_socket_wants(gv_pub_socket *pub_socket, gv_topic topic) {
    return pub_socket->topics & (1U << topic);
}

char **gv_pub_socket_subscriptions(gv_pub_socket *pub_socket, const char *prefix) {
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    GV_LOCKED(&pub_socket->lock);
    GHashTableIter each;
    g_hash_table_iter_init(&each, pub_socket->subscriptions);
    for (void *text = nullptr; g_hash_table_iter_next(&each, &text, nullptr);)
        if (g_str_has_prefix(text, prefix))
            g_strv_builder_add(found, text);
    return g_strv_builder_end(found);
}

unsigned gv_pub_socket_arrivals(gv_pub_socket *pub_socket) {
    return pub_socket->arrivals;
}

unsigned gv_pub_socket_changes(gv_pub_socket *pub_socket) {
    return pub_socket->changes;
}

static bool copy_part(zmq_msg_t *part, const void *data, size_t bytes) {
    if (zmq_msg_init_size(part, bytes) != 0)
        return false;
    if (bytes)
        memcpy(zmq_msg_data(part), data, bytes);
    return true;
}

/* Returns how many parts it made: all of them, unless memory ran out. */
static int copy_arrays(gv_pub_socket *pub_socket, const gv_array_list *arrays, zmq_msg_t *parts) {
    size_t total = 0;
    int made = 0;
    for (int i = 0; i < arrays->count; i++)
        total += gv_array_bytes(&arrays->items[i]);
    if (total < POOLED_BYTES) {
        while (made < arrays->count &&
               copy_part(&parts[made], arrays->items[made].data, gv_array_bytes(&arrays->items[made])))
            made++;
        return made;
    }
    gv_block *block = gv_blocks_take(pub_socket->blocks, total, arrays->count);
    for (char *to = block ? gv_block_data(block) : nullptr; to && made < arrays->count; made++) {
        size_t bytes = gv_array_bytes(&arrays->items[made]);
        if (bytes)
            memcpy(to, arrays->items[made].data, bytes);
        gv_hand_over(block);
        if (zmq_msg_init_data(&parts[made], to, bytes, gv_block_release, block) != 0)
            break;
        to += bytes;
    }
    for (int unused = made; block && unused < arrays->count; unused++)
        gv_block_release(nullptr, block);
    return made;
}

static void free_text(void *text) {
    g_string_free(text, true);
}

static GString *header_of(const gv_message *message) {
    static GPrivate kept = G_PRIVATE_INIT(free_text);
    if (!g_private_get(&kept))
        g_private_set(&kept, g_string_new(nullptr));
    GString *header = g_private_get(&kept);
    gv_message_header(message, header);
    return header;
}

static bool reopen(gv_pub_socket *pub_socket, GError **error) {
    g_hash_table_remove_all(pub_socket->subscriptions);
    update_topics(pub_socket);
    bool opened = gv_listener_reopen(pub_socket->listener, pub_socket->safe_queue, error);
    pub_socket->queue = opened ? pub_socket->safe_queue : G_MAXINT; /* so that the next change tries again */
    return opened;
}

static bool send_parts(gv_pub_socket *pub_socket, zmq_msg_t *parts, int count) {
    GV_LOCKED(&pub_socket->lock);
    void *socket = socket_of(pub_socket);
    if (socket && pub_socket->queue > pub_socket->safe_queue &&
        gv_blocks_exceed(pub_socket->blocks, SHORTEST_QUEUE, STALL_BYTES)) {
        reopen(pub_socket, nullptr);
        return false;
    }
    for (int i = 0; socket && i < count; i++)
        while (zmq_msg_send(&parts[i], socket, i + 1 < count ? ZMQ_SNDMORE : 0) < 0 && zmq_errno() == EINTR)
            continue;
    return true;
}

bool gv_pub_socket_send(gv_pub_socket *pub_socket, const char *topic, const gv_message *message) {
    /* Everything is copied before the lock is taken, so that a large message never delays a small one. */
    zmq_msg_t parts[GV_ARRAY_LIST_MAX + 2];
    const GString *header = header_of(message);
    int wanted = 2 + (message->arrays ? message->arrays->count : 0);
    int made = copy_part(&parts[0], topic, strlen(topic));
    made += made == 1 && copy_part(&parts[1], header->str, header->len);
    if (made == 2 && message->arrays)
        made += copy_arrays(pub_socket, message->arrays, parts + 2);
    bool undisturbed = made < wanted || send_parts(pub_socket, parts, made);
    for (int i = 0; i < made; i++)
        zmq_msg_close(&parts[i]);
    return undisturbed;
}

int gv_pub_socket_queue(gv_pub_socket *pub_socket) {
    return pub_socket->queue;
}

bool gv_pub_socket_expect(gv_pub_socket *pub_socket, const gv_settings *settings, size_t message_bytes,
                          GError **error) {
    GV_LOCKED(&pub_socket->lock);
    pub_socket->safe_queue =
        (int)CLAMP(STALL_BYTES / message_bytes, SHORTEST_QUEUE, (size_t)pub_socket->longest);
    if (!pub_socket->listener) {
        gv_listener_options options = {.key = pub_socket->key,
                                       .type = ZMQ_XPUB,
                                       .queue = pub_socket->safe_queue,
                                       .max_part = LONGEST_SUBSCRIPTION};
        pub_socket->queue = options.queue;
        pub_socket->listener = gv_listener_new(settings, &options, error);
        return pub_socket->listener;
    }
    read_subscriptions(pub_socket);
    bool suits = pub_socket->queue <= pub_socket->safe_queue &&
                 pub_socket->queue >= MIN(pub_socket->safe_queue / 4, ROOMY_QUEUE);
    return suits || g_hash_table_size(pub_socket->subscriptions) > 0 || reopen(pub_socket, error);
}
