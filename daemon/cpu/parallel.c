/* A caller waits only for the threads that took a piece of its job. OpenMP's barriers wait for the whole
 * team, which is many times slower when other programs, or a second caller, hold some of the processors. */
#include "cpu/parallel.h"

#include "base/clock.h"
#include "compute/backend_impl.h"
#include "cpu/cpu.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

enum { SPIN_NS = 30000 }; /* about what it costs to sleep and be woken */

typedef struct {
    gv_cpu_task task;
    const void *context;
    int count, grain;
    atomic_llong next;
    atomic_int helpers; /* changed under the pool's lock */
} job;

struct gv_pool {
    pthread_mutex_t lock;
    pthread_cond_t posted, finished;
    GQueue jobs;
    atomic_int posts, started;
    bool closing;
    int thread_count;
    pthread_t threads[];
};

static void work_on(job *work, int worker) {
    for (long long begin; (begin = atomic_fetch_add(&work->next, work->grain)) < work->count;)
        work->task(work->context, (int)begin, (int)MIN(work->count, begin + work->grain), worker);
}

/* Returns, at the latest, a short while after the call, or once the value has or has not become this. */
static void spin(const atomic_int *value, int compared, bool until_equal) {
    int64_t deadline = gv_clock_steady() + SPIN_NS;
    while ((atomic_load(value) == compared) != until_equal && gv_clock_steady() < deadline)
        ;
}

static job *open_job(gv_pool *pool) {
    for (GList *link = pool->jobs.head; link; link = link->next) {
        job *work = link->data;
        if (atomic_load(&work->next) < work->count)
            return work;
    }
    return nullptr;
}

static void *serve(void *argument) {
    gv_pool *pool = argument;
    int worker = atomic_fetch_add(&pool->started, 1) + 1;
    pthread_setname_np(pthread_self(), "gv-compute");
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing) {
        job *work = open_job(pool);
        if (!work) {
            pthread_cond_wait(&pool->posted, &pool->lock);
            continue;
        }
        work->helpers++;
        pthread_mutex_unlock(&pool->lock);
        work_on(work, worker);
        pthread_mutex_lock(&pool->lock);
        if (--work->helpers == 0)
            pthread_cond_broadcast(&pool->finished);
        if (open_job(pool))
            continue;
        int posts = pool->posts;
        pthread_mutex_unlock(&pool->lock);
        spin(&pool->posts, posts, false);
        pthread_mutex_lock(&pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    return nullptr;
}

gv_pool *gv_pool_new(int workers, GError **error) {
    gv_pool *pool = g_malloc0(sizeof *pool + workers * sizeof(pthread_t));
    pthread_mutex_init(&pool->lock, nullptr);
    pthread_cond_init(&pool->posted, nullptr);
    pthread_cond_init(&pool->finished, nullptr);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int failure = 0;
    while (pool->thread_count < workers - 1 &&
           !(failure = pthread_create(&pool->threads[pool->thread_count], nullptr, serve, pool)))
        pool->thread_count++;
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    if (failure) {
        gv_error_set(error, GV_ERROR_MEMORY, "cpu.threads: cannot start %d threads: %s", workers,
                     g_strerror(failure));
        g_clear_pointer(&pool, gv_pool_free);
    }
    return pool;
}

void gv_pool_free(gv_pool *pool) {
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->posted);
    pthread_mutex_unlock(&pool->lock);
    for (int i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], nullptr);
    g_free(pool);
}

int gv_cpu_workers(const gv_backend *backend) {
    return backend->workers;
}

void gv_cpu_parallel(gv_queue *queue, int count, int grain, gv_cpu_task task, const void *context) {
    gv_pool *pool = queue->backend->pool;
    job work = {task, context, count, grain, 0, 0};
    if (count <= grain || pool->thread_count == 0) {
        work_on(&work, 0);
        return;
    }
    GList link = {.data = &work};
    pthread_mutex_lock(&pool->lock);
    g_queue_push_tail_link(&pool->jobs, &link);
    pool->posts++;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->posted);
    work_on(&work, 0);
    spin(&work.helpers, 0, true);
    pthread_mutex_lock(&pool->lock);
    g_queue_unlink(&pool->jobs, &link);
    while (work.helpers > 0)
        pthread_cond_wait(&pool->finished, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}
