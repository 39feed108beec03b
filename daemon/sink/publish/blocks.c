#include "sink/publish/blocks.h"

#include "base/sync.h"

#include <stdalign.h>
#include <stdatomic.h>

enum { MOST_SPARES = 8, MOST_SPARE_BYTES = 24 << 20 };

struct gv_block {
    gv_blocks *home;
    size_t bytes;
    atomic_int users;
    alignas(16) char data[];
};

struct gv_blocks {
    atomic_int out;
    atomic_size_t bytes_out;
    pthread_mutex_t lock;
    GPtrArray *spares; /* the oldest first */
    size_t spare_bytes;
};

gv_blocks *gv_blocks_new(void) {
    gv_blocks *blocks = g_new0(gv_blocks, 1);
    pthread_mutex_init(&blocks->lock, nullptr);
    blocks->spares = g_ptr_array_new_with_free_func(g_free);
    return blocks;
}

void gv_blocks_free(gv_blocks *blocks) {
    g_ptr_array_unref(blocks->spares);
    g_free(blocks);
}

static gv_block *remove_spare(gv_blocks *blocks, unsigned index) {
    gv_block *block = g_ptr_array_steal_index(blocks->spares, index);
    blocks->spare_bytes -= block->bytes;
    return block;
}

/* The newest that fits is the likeliest to be in the cache still. */
static gv_block *find_spare(gv_blocks *blocks, size_t bytes) {
    GV_LOCKED(&blocks->lock);
    for (unsigned left = blocks->spares->len; left > 0; left--) {
        const gv_block *spare = blocks->spares->pdata[left - 1];
        if (spare->bytes >= bytes && spare->bytes <= bytes + bytes / 8)
            return remove_spare(blocks, left - 1);
    }
    return nullptr;
}

gv_block *gv_blocks_take(gv_blocks *blocks, size_t bytes, int users) {
    gv_block *block = find_spare(blocks, bytes);
    if (!block) {
        block = g_try_malloc(sizeof *block + bytes);
        if (!block)
            return nullptr;
        block->home = blocks;
        block->bytes = bytes;
    }
    atomic_store(&block->users, users);
    blocks->out++;
    blocks->bytes_out += block->bytes;
    return block;
}

bool gv_blocks_exceed(gv_blocks *blocks, int count, size_t bytes) {
    return blocks->out > count && blocks->bytes_out > bytes;
}

char *gv_block_data(gv_block *block) {
    return block->data;
}

void gv_block_release(void *, void *block) {
    gv_block *returned = block;
    gv_take_over(block);
    if (atomic_fetch_sub(&returned->users, 1) > 1)
        return;
    gv_blocks *blocks = returned->home;
    blocks->out--;
    blocks->bytes_out -= returned->bytes;
    GV_LOCKED(&blocks->lock);
    g_ptr_array_add(blocks->spares, returned);
    blocks->spare_bytes += returned->bytes;
    while (blocks->spares->len > MOST_SPARES ||
           (blocks->spares->len > 2 && blocks->spare_bytes > MOST_SPARE_BYTES))
        g_free(remove_spare(blocks, 0));
}
