#include "program/review/job.h"

#include "base/whole_file.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

struct gv_job_process {
    GPid child; /* 0 once it has ended */
    int output, status;
    char *log;
    GString *unread;
    double progress;
};

/* In a group of its own it can be ended with its ffmpeg, and it ends with us however we do. */
static void prepare_child(void *) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

gv_job_process *gv_job_start(char *const *arguments, const char *log, GError **error) {
    g_autofree char *program = g_file_read_link("/proc/self/exe", error);
    int messages = program ? open(log, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600) : -1;
    if (messages < 0) {
        if (program)
            gv_file_fail(log, error);
        return nullptr;
    }
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, program, *arguments, "--progress", nullptr);
    g_strv_builder_addv(builder, (const char **)arguments + 1);
    g_auto(GStrv) command = g_strv_builder_end(builder);
    gv_job_process job = {.progress = NAN};
    bool started = g_spawn_async_with_pipes_and_fds(
        nullptr, (const char *const *)command, nullptr, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES,
        prepare_child, nullptr, -1, -1, messages, nullptr, nullptr, 0, &job.child, nullptr, &job.output,
        nullptr, error);
    close(messages);
    if (!started)
        return nullptr;
    fcntl(job.output, F_SETFL, O_NONBLOCK);
    job.log = g_strdup(log);
    job.unread = g_string_new(nullptr);
    return g_memdup2(&job, sizeof job);
}

void gv_job_free(gv_job_process *job) {
    if (job->child) {
        kill(-job->child, SIGKILL);
        while (waitpid(job->child, nullptr, 0) < 0 && errno == EINTR) {
        }
    }
    close(job->output);
    g_string_free(job->unread, true);
    g_free(job->log);
    g_free(job);
}

bool gv_job_poll(gv_job_process *job) {
    char bytes[4096];
    for (ssize_t count; (count = read(job->output, bytes, sizeof bytes)) > 0;)
        g_string_append_len(job->unread, bytes, count);
    char *line = job->unread->str;
    for (char *end; (end = strchr(line, '\n')); line = end + 1) {
        char *rest = nullptr;
        double done = g_ascii_strtod(line, &rest), total = g_ascii_strtod(rest, nullptr);
        job->progress = total > 0 ? fmin(done / total, 1) : job->progress;
    }
    g_string_erase(job->unread, 0, line - job->unread->str);
    if (job->child && waitpid(job->child, &job->status, WNOHANG) == job->child)
        job->child = 0;
    return !job->child;
}

double gv_job_progress(const gv_job_process *job) {
    return job->progress;
}

static char **messages_after(const gv_job_process *job, const char *label) {
    enum { MOST = 20 };
    g_autofree char *text = nullptr;
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    g_auto(GStrv) lines =
        g_strsplit(g_file_get_contents(job->log, &text, nullptr, nullptr) ? text : "", "\n", -1);
    int count = 0;
    for (char **line = lines; *line && count < MOST; line++) {
        if (g_str_has_prefix(*line, label)) {
            g_strv_builder_add(found, *line + strlen(label));
            count++;
        }
    }
    return g_strv_builder_end(found);
}

char *gv_job_failure(const gv_job_process *job) {
    if (job->status == 0)
        return nullptr;
    g_auto(GStrv) errors = messages_after(job, "gpuvisiond: error: ");
    if (*errors)
        return g_strdup(*errors);
    return WIFSIGNALED(job->status) ? g_strdup_printf("it was ended: %s", g_strsignal(WTERMSIG(job->status)))
                                    : g_strdup_printf("it ended with status %d", WEXITSTATUS(job->status));
}

char **gv_job_warnings(const gv_job_process *job) {
    return messages_after(job, "gpuvisiond: warning: ");
}
