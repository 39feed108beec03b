#include "compute/backend_impl.h"

const char *gv_backend_name(const gv_backend *backend) {
    return backend->name;
}

const char *gv_backend_device(const gv_backend *backend) {
    return backend->device;
}

bool gv_backend_has_gpu(const gv_backend *backend) {
    return backend->ops->allocate != nullptr;
}

int gv_backend_gpu(const gv_backend *backend) {
    return gv_backend_has_gpu(backend) ? backend->device_index : -1;
}

void gv_backend_free(gv_backend *backend) {
    if (backend && backend->ops->close)
        backend->ops->close(backend);
    g_free(backend);
}

gv_queue *gv_queue_new(gv_backend *backend, bool urgent, GError **error) {
    return backend->ops->queue_new(backend, urgent, error);
}

void gv_queue_free(gv_queue *queue) {
    if (queue)
        queue->backend->ops->queue_free(queue);
}

gv_backend *gv_queue_backend(const gv_queue *queue) {
    return queue->backend;
}

const gv_kernels *gv_queue_kernels(const gv_queue *queue) {
    return queue->backend->kernels;
}

void gv_queue_copy(gv_queue *queue, void *to, const void *from, size_t bytes) {
    gv_queue_copy_rows(queue, to, bytes, from, bytes, bytes, 1);
}

void gv_queue_copy_rows(gv_queue *queue, void *to, size_t to_pitch, const void *from, size_t from_pitch,
                        size_t row_bytes, size_t rows) {
    if (row_bytes == 0 || rows == 0)
        return;
    if (to_pitch == row_bytes && from_pitch == row_bytes) {
        to_pitch = from_pitch = row_bytes = row_bytes * rows;
        rows = 1;
    }
    queue->backend->ops->copy_rows(queue, to, to_pitch, from, from_pitch, row_bytes, rows);
}

void gv_queue_fill(gv_queue *queue, void *to, int byte, size_t bytes) {
    queue->backend->ops->fill(queue, to, byte, bytes);
}

void gv_queue_follow_others(gv_queue *queue) {
    if (queue->backend->ops->follow_others)
        queue->backend->ops->follow_others(queue);
}

bool gv_queue_wait(gv_queue *queue, GError **error) {
    return queue->backend->ops->wait(queue, error);
}

void gv_range_push(const gv_queue *queue, const char *name) {
    if (queue->backend->ops->range_push)
        queue->backend->ops->range_push(name);
}

void gv_range_pop(const gv_queue *queue) {
    if (queue->backend->ops->range_pop)
        queue->backend->ops->range_pop();
}
