#include "engine/snapshot.h"

#include "engine/private.h"
#include "engine/unpacked.h"

#include <string.h>

enum { BURST_IMAGES, BURST_FRAME_IDS, BURST_TIMES, BURST_SECOND_IMAGES };

bool gv_snapshot_is_open(const gv_engine *engine) {
    return engine->snapshot != nullptr;
}

int gv_snapshot_slot(const gv_engine *engine) {
    return engine->snapshot ? engine->snapshot->request->slot : -1;
}

gv_stage_set gv_snapshot_stages(const gv_engine *engine) {
    return engine->snapshot && engine->snapshot->request->count == 0 ? 1U << GV_STAGE_SOBEL : 0;
}

static void advance(gv_engine *engine, bool done) {
    GV_LOCKED(&engine->lock);
    engine->snapshot->taken++;
    engine->snapshot->done = done;
    if (done) {
        engine->snapshot = nullptr;
        pthread_cond_broadcast(&engine->changed);
    }
}

void gv_snapshot_fail(gv_engine *engine, const GError *error) {
    if (!engine->snapshot)
        return;
    engine->snapshot->error = g_error_copy(error);
    advance(engine, true);
}

void gv_snapshot_interrupt(gv_engine *engine, const char *why) {
    gv_snapshot *snapshot = engine->snapshot;
    if (!snapshot || snapshot->taken == 0)
        return;
    gv_error_set(&snapshot->error, GV_ERROR_UNAVAILABLE, "the burst broke off after %d frames: %s",
                 snapshot->taken, why);
    advance(engine, true);
}

static gv_rectangle crop_of(const gv_snapshot *snapshot, const gv_array *image) {
    gv_rectangle whole = {0, 0, (int)image->shape[1], (int)image->shape[0]};
    return snapshot->request->crop.width ? snapshot->request->crop : whole;
}

static bool add_array(gv_snapshot *snapshot, gv_array array) {
    size_t bytes = gv_array_bytes(&array);
    if (bytes > GV_SNAPSHOT_MAX_BYTES)
        return gv_fail(&snapshot->error, GV_ERROR_LIMIT,
                       "count: %zu MiB of frames are past the limit of %zu MiB", bytes >> 20,
                       GV_SNAPSHOT_MAX_BYTES >> 20);
    array.data = g_try_malloc(bytes);
    if (!array.data)
        return gv_fail(&snapshot->error, GV_ERROR_MEMORY, "no memory for %zu MiB of frames", bytes >> 20);
    gv_array_list_add(snapshot->arrays, array);
    return true;
}

/* Adds room for the crop of one such image, or of a stack of them. */
static bool add_crops(gv_snapshot *snapshot, const gv_array *image, const char *name, int count) {
    gv_rectangle crop = crop_of(snapshot, image);
    if ((size_t)crop.x + (size_t)crop.width > image->shape[1] ||
        (size_t)crop.y + (size_t)crop.height > image->shape[0])
        return gv_fail(&snapshot->error, GV_ERROR_INVALID, "crop: it reaches past the frame of %zux%zu",
                       image->shape[1], image->shape[0]);
    gv_array array = {.name = name, .unit = "", .dtype = image->dtype};
    if (count)
        array.shape[array.rank++] = (size_t)count;
    array.shape[array.rank++] = (size_t)crop.height;
    array.shape[array.rank++] = (size_t)crop.width;
    if (image->rank == 3)
        array.shape[array.rank++] = image->shape[2];
    return add_array(snapshot, array);
}

static void copy_crop(const gv_snapshot *snapshot, const gv_array *image, int array) {
    gv_rectangle crop = crop_of(snapshot, image);
    size_t pixel = gv_dtype_size(image->dtype) * (image->rank == 3 ? image->shape[2] : 1);
    size_t row = pixel * (size_t)crop.width;
    char *to =
        (char *)snapshot->arrays->items[array].data + row * (size_t)crop.height * (size_t)snapshot->taken;
    for (size_t y = (size_t)crop.y; y < (size_t)crop.y + (size_t)crop.height; y++, to += row)
        memcpy(to, (const char *)image->data + (y * image->shape[1] + (size_t)crop.x) * pixel, row);
}

static void give_snap(gv_snapshot *snapshot, const gv_frame_info *info, int slot, const gv_array_list *images,
                      const gv_result *sobel) {
    const gv_array *magnitude = gv_array_list_find(&sobel->arrays, "magnitude");
    const gv_array *wanted[] = {&images->items[0], magnitude, &images->items[1]};
    for (int i = 0; i < (images->count > 1 ? 3 : 2); i++) {
        if (!add_crops(snapshot, wanted[i], wanted[i]->name, 0))
            return;
        copy_crop(snapshot, wanted[i], i);
    }
    g_autofree char *time = g_strdup_printf("%" G_GINT64_FORMAT, info->time_ns);
    cJSON_AddNumberToObject(snapshot->reply, "slot",
                            snapshot->request->slot >= 0 ? snapshot->request->slot : slot);
    cJSON_AddNumberToObject(snapshot->reply, "frame_id", (double)info->frame_id);
    cJSON_AddStringToObject(snapshot->reply, "time_ns", time);
    for (const gv_attribute *figure = sobel->attributes.items;
         figure < sobel->attributes.items + sobel->attributes.count; figure++)
        cJSON_AddNumberToObject(snapshot->reply, figure->name, figure->number);
}

static void give_to_burst(gv_snapshot *snapshot, const gv_frame_info *info, const gv_array_list *images) {
    const gv_array *image = &images->items[0], *second = images->count > 1 ? &images->items[1] : nullptr;
    size_t count = (size_t)snapshot->request->count;
    if (snapshot->taken == 0 &&
        !(add_crops(snapshot, image, "images", (int)count) &&
          add_array(snapshot, (gv_array){"frame_id", "", GV_U64, 1, {count}, nullptr}) &&
          add_array(snapshot, (gv_array){"time_ns", "ns", GV_I64, 1, {count}, nullptr}) &&
          (!second || add_crops(snapshot, second, "images_1", (int)count))))
        return;
    copy_crop(snapshot, image, BURST_IMAGES);
    if (second)
        copy_crop(snapshot, second, BURST_SECOND_IMAGES);
    ((uint64_t *)snapshot->arrays->items[BURST_FRAME_IDS].data)[snapshot->taken] = info->frame_id;
    ((int64_t *)snapshot->arrays->items[BURST_TIMES].data)[snapshot->taken] = info->time_ns;
}

void gv_snapshot_give(gv_engine *engine, const gv_frame_info *info, const gv_capture *capture,
                      const gv_array_list *images, const gv_result *sobel) {
    gv_snapshot *snapshot = engine->snapshot;
    if (snapshot->taken == 0) {
        const gv_image_layout *layout = &capture->image.layout;
        cJSON_AddStringToObject(snapshot->reply, "colour", gv_unpacked_colour(layout));
        if (layout->bits)
            cJSON_AddNumberToObject(snapshot->reply, "bits", layout->bits);
    }
    if (snapshot->request->count)
        give_to_burst(snapshot, info, images);
    else
        give_snap(snapshot, info, capture->slot, images, sobel);
    advance(engine, snapshot->error || snapshot->taken + 1 >= snapshot->request->count);
}
