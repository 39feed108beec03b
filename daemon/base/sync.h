/* Small helpers over pthreads, whose locks ThreadSanitizer can see. */
#pragma once

#include <glib.h>
#include <pthread.h>
#include <stdint.h>

static inline void gv_unlock_at_exit(pthread_mutex_t *const *mutex) {
    pthread_mutex_unlock(*mutex);
}

static inline pthread_mutex_t *gv_lock(pthread_mutex_t *mutex) {
    pthread_mutex_lock(mutex);
    return mutex;
}

/* Holds the mutex until the end of the enclosing block. */
#define GV_LOCKED(mutex) GV_LOCKED_AS(G_PASTE(gv_held_, __LINE__), mutex)
#define GV_LOCKED_AS(name, mutex)                                                                            \
    pthread_mutex_t *const(name) __attribute__((cleanup(gv_unlock_at_exit), unused)) = gv_lock(mutex)

/* A condition whose deadlines are gv_clock_steady() times. */
static inline void gv_cond_init(pthread_cond_t *cond) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(cond, &attributes);
    pthread_condattr_destroy(&attributes);
}

/* False once the deadline has passed. */
static inline bool gv_cond_wait_until(pthread_cond_t *cond, pthread_mutex_t *mutex, int64_t deadline_ns) {
    struct timespec deadline = {.tv_sec = deadline_ns / 1000000000, .tv_nsec = deadline_ns % 1000000000};
    return pthread_cond_timedwait(cond, mutex, &deadline) == 0;
}

/* ZeroMQ passes memory between threads by means that ThreadSanitizer cannot see, so it is told: the giver
 * calls the first of these on the memory, and the taker the second. */
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#define gv_hand_over(memory) __tsan_release((void *)(memory))
#define gv_take_over(memory) __tsan_acquire((void *)(memory))
#else
#define gv_hand_over(memory) ((void)(memory))
#define gv_take_over(memory) ((void)(memory))
#endif
