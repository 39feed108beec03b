#include "base/workers.h"

#include "base/sync.h"

struct gv_workers {
    gv_work_function *work;
    void *context;
    pthread_mutex_t lock;
    pthread_cond_t added, idle;
    GQueue jobs;
    int unfinished;
    bool ending;
    int count;
    pthread_t threads[];
};

static void *next_job(gv_workers *workers) {
    GV_LOCKED(&workers->lock);
    while (workers->jobs.length == 0 && !workers->ending)
        pthread_cond_wait(&workers->added, &workers->lock);
    return g_queue_pop_head(&workers->jobs);
}

static void *run(void *data) {
    gv_workers *workers = data;
    for (void *job = next_job(workers); job; job = next_job(workers)) {
        workers->work(job, workers->context);
        GV_LOCKED(&workers->lock);
        if (--workers->unfinished == 0)
            pthread_cond_broadcast(&workers->idle);
    }
    return nullptr;
}

gv_workers *gv_workers_new(const char *name, int threads, gv_work_function *work, void *context,
                           GError **error) {
    gv_workers *workers = g_malloc0(sizeof *workers + (size_t)threads * sizeof(pthread_t));
    workers->work = work;
    workers->context = context;
    pthread_mutex_init(&workers->lock, nullptr);
    pthread_cond_init(&workers->added, nullptr);
    pthread_cond_init(&workers->idle, nullptr);
    for (; workers->count < threads; workers->count++) {
        int failure = pthread_create(&workers->threads[workers->count], nullptr, run, workers);
        if (failure) {
            gv_error_set(error, GV_ERROR_MEMORY, "cannot start a thread: %s", g_strerror(failure));
            gv_workers_free(workers);
            return nullptr;
        }
        pthread_setname_np(workers->threads[workers->count], name);
    }
    return workers;
}

void gv_workers_free(gv_workers *workers) {
    if (!workers)
        return;
    pthread_mutex_lock(&workers->lock);
    workers->ending = true;
    pthread_cond_broadcast(&workers->added);
    pthread_mutex_unlock(&workers->lock);
    for (int i = 0; i < workers->count; i++)
        pthread_join(workers->threads[i], nullptr);
    g_free(workers);
}

void gv_workers_add(gv_workers *workers, void *job) {
    GV_LOCKED(&workers->lock);
    g_queue_push_tail(&workers->jobs, job);
    workers->unfinished++;
    pthread_cond_signal(&workers->added);
}

void gv_workers_wait(gv_workers *workers) {
    GV_LOCKED(&workers->lock);
    while (workers->unfinished > 0)
        pthread_cond_wait(&workers->idle, &workers->lock);
}
