#include "control/server.h"

#include "base/sync.h"
#include "base/workers.h"
#include "control/handlers.h"
#include "control/policy.h"
#include "engine/snapshot.h"
#include "net/endpoint.h"
#include "net/listener.h"
#include "net/wire.h"
#include "schema/commands.h"
#include "sink/resume/state_saver.h"

#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* A part may be as large as the largest image, so that JSON past its own limit still gets an answer. */
enum { LARGEST_PART = 1 << 30, QUEUE = 64, MOST_UNDER_WAY = 64, BESIDE_WORKERS = 8, LONGEST_ENVELOPE = 12 };

typedef struct {
    GPtrArray *parts;
    unsigned envelope; /* the first parts, which the reply repeats */
    gv_wire_message *message;
    const gv_handler *handler;
    gv_call call;
} exchange;

struct gv_server {
    gv_listener *listener;
    gv_policy *policy;
    gv_engine *engine;
    gv_workers *in_turn, *beside;
    pthread_t thread;
    bool started;
    atomic_bool ending;
    int bell;      /* an eventfd that wakes the thread */
    int under_way; /* the thread's */
    pthread_mutex_t lock;
    GQueue answered;
};

static void drop_reply_arrays(gv_call *call, int first) {
    for (int i = first; i < call->reply_arrays.count; i++)
        g_free((void *)call->reply_arrays.items[i].data);
    call->reply_arrays.count = 0;
}

static void refuse(exchange *asked, const GError *error) {
    drop_reply_arrays(&asked->call, 0);
    cJSON_Delete(asked->call.reply);
    asked->call.reply = gv_wire_refusal(error);
}

static void handle(exchange *asked) {
    g_autoptr(GError) error = nullptr;
    asked->call.reply = cJSON_CreateObject();
    cJSON_AddTrueToObject(asked->call.reply, "ok");
    if (!asked->handler->handle(&asked->call, &error))
        refuse(asked, error);
}

static void work(void *job, void *context) {
    gv_server *server = context;
    exchange *asked = job;
    gv_state_saver *state_saver = gv_engine_sink(server->engine, &gv_state_saver_ops);
    handle(asked);
    /* What a client has been told is done must not be undone by a crash. */
    if (state_saver && asked->handler->manner == GV_RUNS_IN_TURN)
        gv_state_saver_catch_up(state_saver);
    GV_LOCKED(&server->lock);
    g_queue_push_tail(&server->answered, job);
    eventfd_write(server->bell, 1);
}

static void free_data(void *data, void *) {
    gv_take_over(data);
    g_free(data);
}

/* A ROUTER never waits: it drops the reply to a client that has gone or is not reading. */
static void reply(gv_server *server, exchange *asked) {
    void *socket = gv_listener_socket(server->listener);
    const gv_array_list *arrays = &asked->call.reply_arrays;
    for (unsigned i = 0; i < asked->envelope; i++) {
        size_t bytes = 0;
        const void *data = g_bytes_get_data(asked->parts->pdata[i], &bytes);
        zmq_send(socket, data, bytes, ZMQ_SNDMORE);
    }
    g_autoptr(GString) header = gv_wire_header(asked->call.reply, arrays);
    zmq_send(socket, header->str, header->len, arrays->count ? ZMQ_SNDMORE : 0);
    for (int i = 0; i < arrays->count; i++) {
        zmq_msg_t part;
        gv_hand_over(arrays->items[i].data);
        zmq_msg_init_data(&part, (void *)arrays->items[i].data, gv_array_bytes(&arrays->items[i]), free_data,
                          nullptr);
        zmq_msg_send(&part, socket, i + 1 < arrays->count ? ZMQ_SNDMORE : 0);
        zmq_msg_close(&part);
    }
    cJSON_Delete(asked->call.reply);
    gv_wire_message_free(asked->message);
    g_ptr_array_unref(asked->parts);
    g_free(asked);
}

/* Up to the empty part that REQ sends; a DEALER may send none. */
static unsigned measure_envelope(const GPtrArray *parts) {
    for (unsigned i = 1; i + 1 < parts->len && i < LONGEST_ENVELOPE; i++)
        if (g_bytes_get_size(parts->pdata[i]) == 0)
            return i + 1;
    return 1;
}

static bool understand(const gv_server *server, exchange *asked, GError **error) {
    asked->message = gv_wire_parse(asked->parts, asked->envelope, false, error);
    const gv_command *command = asked->message ? gv_command_check(asked->message->header, error) : nullptr;
    if (!command)
        return false;
    asked->handler = gv_handler_find(command->name);
    if (!asked->handler)
        return gv_fail(error, GV_ERROR_UNAVAILABLE, "%s: this build cannot do that", command->name);
    if (asked->handler->manner != GV_RUNS_AT_ONCE && server->under_way >= MOST_UNDER_WAY)
        return gv_fail(error, GV_ERROR_LIMIT, "%d requests are already waiting", MOST_UNDER_WAY);
    asked->call = (gv_call){.engine = server->engine,
                            .policy = server->policy,
                            .request = asked->message->header,
                            .arrays = &asked->message->arrays};
    return true;
}

static void take_request(gv_server *server) {
    GPtrArray *parts = gv_wire_receive_parts(gv_listener_socket(server->listener), ZMQ_DONTWAIT, nullptr);
    if (!parts)
        return;
    exchange *asked = g_new0(exchange, 1);
    asked->parts = parts;
    asked->envelope = measure_envelope(parts);
    g_autoptr(GError) error = nullptr;
    if (!understand(server, asked, &error)) {
        refuse(asked, error);
    } else if (asked->handler->manner == GV_RUNS_AT_ONCE) {
        handle(asked);
    } else {
        server->under_way++;
        gv_workers_add(asked->handler->manner == GV_RUNS_IN_TURN ? server->in_turn : server->beside, asked);
        return;
    }
    reply(server, asked);
}

static exchange *next_answered(gv_server *server) {
    GV_LOCKED(&server->lock);
    return g_queue_pop_head(&server->answered);
}

static void *run(void *data) {
    gv_server *server = data;
    pthread_setname_np(pthread_self(), "control");
    while (!server->ending || server->under_way > 0) {
        zmq_pollitem_t items[] = {{.fd = server->bell, .events = ZMQ_POLLIN},
                                  {.socket = gv_listener_socket(server->listener), .events = ZMQ_POLLIN}};
        zmq_poll(items, server->ending ? 1 : 2, -1);
        eventfd_t rings = 0;
        if (items[0].revents)
            eventfd_read(server->bell, &rings);
        for (exchange *asked = next_answered(server); asked; asked = next_answered(server)) {
            server->under_way--;
            reply(server, asked);
        }
        if (items[1].revents)
            take_request(server);
    }
    return nullptr;
}

gv_server *gv_server_new(const gv_settings *settings, GError **error) {
    const char *chosen = gv_settings_string(settings, "control.endpoint");
    g_autofree char *endpoint =
        *chosen ? g_strdup(chosen) : gv_endpoint_default(gv_settings_string(settings, "instance"), error);
    gv_listener_options options = {"control.endpoint", endpoint, ZMQ_ROUTER, QUEUE, LARGEST_PART};
    gv_listener *listener = endpoint ? gv_listener_new(settings, &options, error) : nullptr;
    if (!listener)
        return nullptr;
    gv_server *server = g_new0(gv_server, 1);
    server->listener = listener;
    server->policy = gv_policy_new(settings);
    server->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    pthread_mutex_init(&server->lock, nullptr);
    return server;
}

bool gv_server_start(gv_server *server, gv_engine *engine, GError **error) {
    server->engine = engine;
    server->in_turn = gv_workers_new("command", 1, work, server, error);
    server->beside =
        server->in_turn ? gv_workers_new("waiting command", BESIDE_WORKERS, work, server, error) : nullptr;
    if (!server->beside)
        return false;
    server->started = server->bell >= 0 && pthread_create(&server->thread, nullptr, run, server) == 0;
    return server->started || gv_fail(error, GV_ERROR_MEMORY, "cannot start the control thread");
}

void gv_server_free(gv_server *server) {
    if (!server)
        return;
    if (server->started) {
        server->ending = true;
        gv_engine_close_snapshots(server->engine);
        eventfd_write(server->bell, 1);
        pthread_join(server->thread, nullptr);
    }
    gv_workers_free(server->in_turn);
    gv_workers_free(server->beside);
    gv_listener_free(server->listener);
    gv_policy_free(server->policy);
    if (server->bell >= 0)
        close(server->bell);
    g_free(server);
}

const char *gv_server_endpoint(const gv_server *server) {
    return gv_listener_endpoint(server->listener);
}

bool gv_server_was_abandoned(const gv_server *server) {
    return gv_listener_was_abandoned(server->listener);
}
