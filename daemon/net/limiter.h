/* A thread that limits a bound socket's connections. ZeroMQ has no such limit, and ends the process when it
 * runs out of descriptors. */
#pragma once

#include <stdatomic.h>

typedef struct gv_limiter gv_limiter;

/* Before any socket is made: lets the process have all the descriptors that it may. */
void gv_make_room_for_connections(void);

/* Of each socket. Any thread. */
int gv_connection_limit(void);

/* Before the socket binds. The name, for the log, and the counter must outlive it. NULL, with errno set, on
 * failure. */
gv_limiter *gv_limiter_new(void *context, void *socket, const char *name, atomic_uint *refused);

/* The thread ends when the context is terminated: call this after that. */
void gv_limiter_free(gv_limiter *limiter);
