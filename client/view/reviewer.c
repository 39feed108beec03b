#include "view/reviewer.h"

#include "base/sync.h"
#include "daemon_program.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

enum { EXIT_USAGE = 2 };

struct gv_reviewer {
    pthread_mutex_t lock;
    GPid child;
    FILE *requests, *replies; /* NULL once it has been stopped */
    int status;
};

static GPtrArray *read_reply(FILE *replies) {
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    uint64_t count = 0, size = 0;
    if (fread(&count, sizeof count, 1, replies) != 1)
        return nullptr;
    while (parts->len < count) {
        g_autofree char *bytes =
            fread(&size, sizeof size, 1, replies) == 1 ? g_try_malloc(size + 1) : nullptr;
        if (!bytes || fread(bytes, 1, size, replies) != size)
            return nullptr;
        g_ptr_array_add(parts, g_bytes_new_take(g_steal_pointer(&bytes), size));
    }
    return g_steal_pointer(&parts);
}

gv_reviewer *gv_reviewer_start(char *const *arguments, GError **error) {
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(words, gv_daemon_program());
    gv_pass_on(words, "", "review");
    gv_pass_all(words, "", arguments);
    g_ptr_array_add(words, nullptr);
    g_autofree gv_reviewer *self = g_new0(gv_reviewer, 1);
    int input = -1, output = -1;
    (void)signal(SIGPIPE, SIG_IGN);
    if (!g_spawn_async_with_pipes(nullptr, (char **)words->pdata, nullptr,
                                  G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES,
                                  nullptr, nullptr, &self->child, &input, &output, nullptr, error))
        return nullptr;
    pthread_mutex_init(&self->lock, nullptr);
    self->requests = fdopen(input, "w");
    self->replies = fdopen(output, "r");
    g_autoptr(GPtrArray) greeting = self->requests && self->replies ? read_reply(self->replies) : nullptr;
    if (greeting)
        return g_steal_pointer(&self);
    gv_reviewer_stop(self);
    bool usage = WIFEXITED(self->status) && WEXITSTATUS(self->status) == EXIT_USAGE;
    gv_error_set(error, usage ? GV_ERROR_INVALID : GV_ERROR_IO, "the test could not be opened");
    return nullptr;
}

GPtrArray *gv_reviewer_ask(gv_reviewer *reviewer, const cJSON *request, GError **error) {
    g_autofree char *line = gv_json_print(request);
    GV_LOCKED(&reviewer->lock);
    bool sent = reviewer->requests && fprintf(reviewer->requests, "%s\n", line) > 0 &&
                fflush(reviewer->requests) == 0;
    GPtrArray *parts = sent ? read_reply(reviewer->replies) : nullptr;
    if (!parts)
        gv_error_set(error, GV_ERROR_UNAVAILABLE, "the review has ended; run gvctl view again");
    return parts;
}

bool gv_reviewer_stop(gv_reviewer *reviewer) {
    GV_LOCKED(&reviewer->lock);
    g_clear_pointer(&reviewer->requests, fclose);
    g_clear_pointer(&reviewer->replies, fclose);
    while (waitpid(reviewer->child, &reviewer->status, 0) < 0 && errno == EINTR) {
    }
    return reviewer->status == 0;
}
