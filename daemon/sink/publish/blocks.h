/* Memory for outgoing messages, used again once ZeroMQ lets go of it, so that large messages cost neither an
 * allocation nor page faults. Any thread. */
#pragma once

#include <stddef.h>

typedef struct gv_blocks gv_blocks;
typedef struct gv_block gv_block;

gv_blocks *gv_blocks_new(void);

/* Once every block has come back. */
void gv_blocks_free(gv_blocks *blocks);

/* A block that comes back after `users` releases, or NULL if there is no memory. */
gv_block *gv_blocks_take(gv_blocks *blocks, size_t bytes, int users);
char *gv_block_data(gv_block *block);

/* Whether the blocks that are out are both more and larger, all told, than this. */
bool gv_blocks_exceed(gv_blocks *blocks, int count, size_t bytes);

/* Has the form of a zmq_free_fn. */
void gv_block_release(void *unused, void *block);
