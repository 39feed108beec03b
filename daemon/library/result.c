/* A result that a caller owns: one block for all arrays, and the headers. */
#include "library/private.h"

#include "net/header.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 256 };

/* Topics and names are static. */
typedef struct {
    const char *topic, *name;
    gpuvision_array array; /* without data for a number */
    double number;
} entry;

struct gpuvision_result {
    GArray *entries;
    GString *json;
    void *host;
    gpuvision_memory *device;
};

static size_t padded_bytes(const gv_array *array) {
    return (gv_array_bytes(array) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static char *allocate(gpuvision_result *result, size_t bytes, const gv_queue *queue, GError **error) {
    if (queue) {
        result->device = gv_library_memory(gv_backend_gpu(gv_queue_backend(queue)), bytes, error);
        return result->device ? gpuvision_memory_data(result->device) : nullptr;
    }
    result->host = aligned_alloc(ALIGNMENT, bytes);
    if (!result->host)
        gv_error_set(error, GV_ERROR_MEMORY, "no memory for %zu MiB of results", bytes >> 20);
    return result->host;
}

static void copy_array(const gv_topic_content *content, int index, gv_queue *queue, char *to) {
    const gv_array *array = &content->arrays->items[index];
    size_t bytes = gv_array_bytes(array);
    if (bytes == 0)
        return;
    size_t row = bytes / array->shape[0];
    if (!queue)
        memcpy(to, array->data, bytes);
    else if (content->rows)
        gv_queue_copy_rows(queue, to, row, content->rows[index].data, content->rows[index].pitch, row,
                           array->shape[0]);
    else
        gv_queue_copy(queue, to, array->data, bytes);
}

/* Returns the end of its arrays. */
static char *add_topic(gpuvision_result *result, const gv_topic_content *content, gv_queue *queue, char *to) {
    for (int i = 0; i < content->arrays->count; i++) {
        const gv_array *array = &content->arrays->items[i];
        entry added = {content->topic, array->name,
                       .array = {to, (gpuvision_type)array->dtype, array->rank, .on_gpu = queue != nullptr}};
        memcpy(added.array.shape, array->shape, (size_t)array->rank * sizeof *array->shape);
        g_array_append_val(result->entries, added);
        copy_array(content, i, queue, to);
        to += padded_bytes(array);
    }
    for (int i = 0; i < content->attributes->count; i++) {
        const gv_attribute *attribute = &content->attributes->items[i];
        entry added = {content->topic, attribute->name, .number = gv_attribute_number(attribute)};
        g_array_append_val(result->entries, added);
    }
    GString *json = result->json;
    g_string_append(json, json->len > 1 ? "," : "");
    gv_json_append_string(json, content->topic);
    size_t first_comma = g_string_append_c(json, ':')->len;
    gv_header_append_attributes(json, content->attributes);
    gv_header_append_arrays(json, content->arrays);
    g_string_append_c(json, '}')->str[first_comma] = '{';
    return to;
}

gpuvision_result *gv_library_result(const gv_topic_content *contents, int count, gv_queue *queue,
                                    GError **error) {
    size_t bytes = ALIGNMENT;
    unsigned entries = 0;
    for (const gv_topic_content *content = contents; content < contents + count; content++) {
        entries += (unsigned)(content->arrays->count + content->attributes->count);
        for (int i = 0; i < content->arrays->count; i++)
            bytes += padded_bytes(&content->arrays->items[i]);
    }
    gpuvision_result *result = g_new0(gpuvision_result, 1);
    result->entries = g_array_sized_new(false, false, sizeof(entry), entries);
    result->json = g_string_append_c(g_string_sized_new(2000), '{');
    char *to = allocate(result, bytes, queue, error);
    for (int i = 0; to && i < count; i++)
        to = add_topic(result, &contents[i], queue, to);
    g_string_append_c(result->json, '}');
    if (!to || (queue && !gv_queue_wait(queue, error)))
        g_clear_pointer(&result, gpuvision_result_free);
    return result;
}

void gpuvision_result_free(gpuvision_result *result) {
    if (!result)
        return;
    g_array_unref(result->entries);
    g_string_free(result->json, true);
    free(result->host);
    gpuvision_memory_free(result->device);
    g_free(result);
}

static const entry *find(const gpuvision_result *result, const char *topic, const char *name, bool array) {
    for (unsigned i = 0; result && i < result->entries->len; i++) {
        const entry *each = &g_array_index(result->entries, entry, i);
        if ((each->array.data != nullptr) == array && g_strcmp0(each->name, name) == 0 &&
            g_strcmp0(each->topic, topic) == 0)
            return each;
    }
    return nullptr;
}

const gpuvision_array *gpuvision_result_array(const gpuvision_result *result, const char *topic,
                                              const char *name) {
    const entry *found = find(result, topic, name, true);
    return found ? &found->array : nullptr;
}

double gpuvision_result_number(const gpuvision_result *result, const char *topic, const char *name) {
    const entry *found = find(result, topic, name, false);
    return found ? found->number : NAN;
}

const char *gpuvision_result_json(const gpuvision_result *result) {
    return result->json->str;
}
