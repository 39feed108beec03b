#include "sink/resume/saved.h"

#include "base/image_array.h"
#include "formats/mask.h"

#include <inttypes.h>
#include <string.h>

enum { VERSION = 1 };

void gv_saved_clear(gv_saved *saved) {
    gv_checkpoint_clear(&saved->checkpoint);
    g_bytes_unref(saved->progress_note.cycles);
    cJSON_Delete(saved->named);
    cJSON_Delete(saved->recording);
    cJSON_Delete(saved->camera);
    *saved = (gv_saved){};
}

/* As text, since a JSON number holds only 53 bits. */
static void put_integer(cJSON *object, const char *name, int64_t value) {
    g_autofree char *text = g_strdup_printf("%" PRId64, value);
    cJSON_AddStringToObject(object, name, text);
}

static int64_t integer_at(const cJSON *object, const char *path) {
    return g_ascii_strtoll(gv_json_string(object, path, ""), nullptr, 10);
}

static void put_bytes(cJSON *object, const char *name, const void *bytes, size_t size) {
    g_autofree char *text = g_base64_encode(bytes, size);
    cJSON_AddStringToObject(object, name, text);
}

static GBytes *bytes_at(const cJSON *object, const char *path) {
    size_t size = 0;
    void *bytes = g_base64_decode(gv_json_string(object, path, ""), &size);
    return g_bytes_new_take(bytes, size);
}

static cJSON *describe_progress_note(const gv_progress_note *progress_note) {
    cJSON *json = cJSON_CreateObject();
    put_integer(json, "number", progress_note->number);
    put_integer(json, "wall_ns", progress_note->wall_ns);
    put_integer(json, "reference", progress_note->reference);
    put_integer(json, "time_ns", progress_note->progress.time_ns);
    put_integer(json, "interval_ns", progress_note->progress.interval_ns);
    put_integer(json, "remaining", progress_note->progress.remaining);
    put_integer(json, "position", progress_note->progress.position);
    cJSON_AddStringToObject(json, "name", progress_note->progress.name);
    if (progress_note->cycles)
        put_bytes(json, "cycles", g_bytes_get_data(progress_note->cycles, nullptr),
                  g_bytes_get_size(progress_note->cycles));
    return json;
}

static gv_progress_note read_progress_note(const cJSON *json) {
    gv_progress_note progress_note = {.number = integer_at(json, "number"),
                                      .wall_ns = integer_at(json, "wall_ns"),
                                      .reference = integer_at(json, "reference"),
                                      .progress = {.time_ns = integer_at(json, "time_ns"),
                                                   .interval_ns = integer_at(json, "interval_ns"),
                                                   .remaining = integer_at(json, "remaining"),
                                                   .position = integer_at(json, "position")},
                                      .cycles = bytes_at(json, "cycles")};
    g_strlcpy(progress_note.progress.name, gv_json_string(json, "name", ""),
              sizeof progress_note.progress.name);
    return progress_note;
}

bool gv_progress_note_alike(const gv_progress_note *a, const gv_progress_note *b) {
    return a->reference == b->reference && a->progress.time_ns == b->progress.time_ns &&
           a->progress.remaining == b->progress.remaining && a->progress.position == b->progress.position &&
           a->cycles && b->cycles && g_bytes_equal(a->cycles, b->cycles);
}

bool gv_progress_note_write(gv_state_folder *state_folder, const gv_progress_note *progress_note,
                            GError **error) {
    g_autoptr(cJSON) note = describe_progress_note(progress_note);
    return gv_state_folder_put_note(state_folder, note, error);
}

static cJSON *describe_layout(const gv_image_layout *layout) {
    const double numbers[] = {layout->width,   layout->height, layout->dtype,          layout->bits,
                              layout->packing, layout->colour, (double)layout->stride, layout->pair};
    return cJSON_CreateDoubleArray(numbers, G_N_ELEMENTS(numbers));
}

/* The image borrows the pixels. */
static bool read_image(const cJSON *layout, GBytes *pixels, gv_image *image, GError **error) {
    double n[8] = {};
    gv_json_numbers(layout, MIN(cJSON_GetArraySize(layout), (int)G_N_ELEMENTS(n)),
                    n); /* the last may be absent */
    *image = (gv_image){{(int)n[0], (int)n[1], (gv_dtype)n[2], (int)n[3], (gv_packing)n[4], (gv_colour)n[5],
                         (size_t)n[6], n[7] != 0},
                        (void *)g_bytes_get_data(pixels, nullptr)};
    return (image->data && gv_layout_bytes(&image->layout) == g_bytes_get_size(pixels)) ||
           gv_fail(error, GV_ERROR_IO, "a saved image is not of its stated size");
}

static cJSON *describe_reference(const gv_reference *reference) {
    const gv_frame_info *info = &reference->info;
    cJSON *json = cJSON_CreateObject();
    cJSON_AddItemToObject(json, "layout", describe_layout(&reference->image.layout));
    put_integer(json, "serial", reference->serial);
    put_integer(json, "seq", info->seq);
    put_integer(json, "generation", info->generation);
    put_integer(json, "frame_id", (int64_t)info->frame_id);
    put_integer(json, "time_ns", info->time_ns);
    put_integer(json, "camera_ns", info->camera_ns);
    put_integer(json, "taken_ns", info->taken_ns);
    cJSON_AddStringToObject(json, "name", info->name);
    cJSON_AddBoolToObject(json, "given", reference->given);
    if (reference->simulated)
        put_bytes(json, "pose", &reference->pose, sizeof reference->pose);
    return json;
}

static gv_shared *read_reference(const cJSON *json, GBytes *pixels, GError **error) {
    g_autoptr(GBytes) pose = bytes_at(json, "pose");
    gv_reference reference = {.serial = integer_at(json, "serial"),
                              .info = {.source = "",
                                       .seq = integer_at(json, "seq"),
                                       .generation = integer_at(json, "generation"),
                                       .frame_id = (uint64_t)integer_at(json, "frame_id"),
                                       .time_ns = integer_at(json, "time_ns"),
                                       .camera_ns = integer_at(json, "camera_ns"),
                                       .taken_ns = integer_at(json, "taken_ns"),
                                       .is_reference = true},
                              .given = cJSON_IsTrue(gv_json_at(json, "given")),
                              .simulated = g_bytes_get_size(pose) == sizeof reference.pose};
    g_strlcpy(reference.info.name, gv_json_string(json, "name", ""), sizeof reference.info.name);
    if (reference.simulated)
        memcpy(&reference.pose, g_bytes_get_data(pose, nullptr), sizeof reference.pose);
    return read_image(gv_json_at(json, "layout"), pixels, &reference.image, error)
               ? gv_reference_keep(&reference, error)
               : nullptr;
}

static cJSON *describe(const gv_saved *saved) {
    const gv_checkpoint *checkpoint = &saved->checkpoint;
    const gv_image *mask = gv_shared_object(checkpoint->mask);
    cJSON *json = cJSON_CreateObject();
    put_integer(json, "version", VERSION);
    put_integer(json, "generation", checkpoint->generation);
    put_integer(json, "origin_ns", checkpoint->origin_ns);
    put_integer(json, "tares", checkpoint->learning.tares);
    cJSON_AddItemToObject(json, "settings", gv_settings_to_json(checkpoint->settings));
    cJSON_AddItemToObject(json, "named", cJSON_Duplicate(saved->named, true));
    cJSON_AddItemToObject(json, "tidings", describe_progress_note(&saved->progress_note));
    cJSON_AddBoolToObject(json, "running", checkpoint->running);
    cJSON_AddBoolToObject(json, "reference_wanted", checkpoint->reference_wanted);
    if (checkpoint->learning.settings && checkpoint->learning.settings != checkpoint->settings)
        cJSON_AddItemToObject(json, "solved_with", gv_settings_to_json(checkpoint->learning.settings));
    if (checkpoint->no_zero)
        cJSON_AddStringToObject(json, "no_zero", checkpoint->no_zero);
    if (checkpoint->reference)
        cJSON_AddItemToObject(json, "reference", describe_reference(checkpoint->reference->object));
    if (mask)
        cJSON_AddItemToObject(json, "mask", describe_layout(&mask->layout));
    if (saved->camera)
        cJSON_AddItemToObject(json, "camera", cJSON_Duplicate(saved->camera, true));
    if (saved->recording)
        cJSON_AddItemToObject(json, "recording", cJSON_Duplicate(saved->recording, true));
    return json;
}

typedef struct {
    const char *name;
    const void *bytes; /* NULL if there is no such thing */
    size_t size;
} parcel;

enum { PARCELS = 2 + GV_RESULT_COUNT };

static parcel image_parcel(const char *name, const gv_image *image) {
    return image ? (parcel){name, image->data, gv_layout_bytes(&image->layout)} : (parcel){.name = name};
}

static void list_parcels(const gv_checkpoint *checkpoint, parcel parcels[PARCELS]) {
    const gv_reference *reference = gv_shared_object(checkpoint->reference);
    for (int solver = 0; solver < GV_RESULT_COUNT; solver++) {
        GBytes *state = checkpoint->learning.states[solver];
        parcels[solver] = (parcel){.name = gv_topic_names[gv_topic_of(solver)]};
        parcels[solver].bytes = state ? g_bytes_get_data(state, &parcels[solver].size) : nullptr;
    }
    parcels[GV_RESULT_COUNT] = image_parcel("reference", reference ? &reference->image : nullptr);
    parcels[GV_RESULT_COUNT + 1] = image_parcel("mask", gv_shared_object(checkpoint->mask));
}

bool gv_saved_write(gv_state_folder *state_folder, const gv_saved *saved, const gv_saved *before,
                    cJSON **parcels, bool durable, GError **error) {
    parcel now[PARCELS], earlier[PARCELS];
    list_parcels(&saved->checkpoint, now);
    list_parcels(&before->checkpoint, earlier);
    g_autoptr(cJSON) manifest = describe(saved);
    cJSON *names = cJSON_AddObjectToObject(manifest, "parcels");
    for (int i = 0; i < PARCELS; i++) {
        if (!now[i].bytes)
            continue;
        g_autofree char *name =
            now[i].bytes == earlier[i].bytes
                ? g_strdup(gv_json_string(*parcels, now[i].name, ""))
                : gv_state_folder_put_parcel(state_folder, now[i].bytes, now[i].size, error);
        if (!name)
            return false;
        cJSON_AddStringToObject(names, now[i].name, name);
    }
    if (!gv_state_folder_put_manifest(state_folder, manifest, durable, error))
        return false;
    cJSON_Delete(*parcels);
    *parcels = cJSON_DetachItemViaPointer(manifest, names);
    return true;
}

/* Settings that this release does not know are passed over. */
static gv_settings *read_settings(const cJSON *json, GError **error) {
    g_autoptr(cJSON) patch = cJSON_CreateObject();
    for (const gv_row *const *row = gv_settings_rows(); *row; row++)
        if (gv_json_at(json, (*row)->key))
            cJSON_AddItemToObject(patch, (*row)->key, cJSON_Duplicate(gv_json_at(json, (*row)->key), true));
    g_autoptr(gv_settings) defaults = gv_settings_defaults();
    return gv_settings_patch(defaults, patch, error);
}

static GBytes *read_parcel(const gv_state_folder *state_folder, const cJSON *manifest, const char *kind,
                           GError **error) {
    return gv_state_folder_parcel(state_folder, gv_json_string(gv_json_at(manifest, "parcels"), kind, kind),
                                  error);
}

static bool read_images(const gv_state_folder *state_folder, const cJSON *manifest, gv_checkpoint *checkpoint,
                        GError **error) {
    if (gv_json_at(manifest, "mask")) {
        g_autoptr(GBytes) pixels = read_parcel(state_folder, manifest, "mask", error);
        gv_image mask;
        if (pixels && read_image(gv_json_at(manifest, "mask"), pixels, &mask, error))
            checkpoint->mask = gv_mask_from_image(&mask, error);
        if (!checkpoint->mask)
            return false;
    }
    if (!gv_json_at(manifest, "reference"))
        return true;
    g_autoptr(GBytes) pixels = read_parcel(state_folder, manifest, "reference", error);
    checkpoint->reference =
        pixels ? read_reference(gv_json_at(manifest, "reference"), pixels, error) : nullptr;
    return checkpoint->reference;
}

/* The engine judges what the lack of a state means. */
static bool read_learning(const gv_state_folder *state_folder, const cJSON *manifest,
                          gv_checkpoint *checkpoint, GError **error) {
    gv_learning *learning = &checkpoint->learning;
    const cJSON *solved_with = gv_json_at(manifest, "solved_with");
    learning->tares = integer_at(manifest, "tares");
    learning->settings =
        solved_with ? read_settings(solved_with, error) : gv_settings_ref(checkpoint->settings);
    for (int solver = 0; solver < GV_RESULT_COUNT; solver++)
        learning->states[solver] =
            read_parcel(state_folder, manifest, gv_topic_names[gv_topic_of(solver)], nullptr);
    return learning->settings;
}

static bool read_all(const gv_state_folder *state_folder, gv_saved *saved, GError **error) {
    gv_checkpoint *checkpoint = &saved->checkpoint;
    g_autoptr(cJSON) manifest = gv_state_folder_manifest(state_folder, error);
    if (!manifest)
        return false;
    if (integer_at(manifest, "version") != VERSION)
        return gv_fail(error, GV_ERROR_IO, "another release saved its state");
    g_autoptr(cJSON) note = gv_state_folder_note(state_folder);
    const cJSON *listed = gv_json_at(manifest, "tidings");
    saved->progress_note =
        read_progress_note(integer_at(note, "number") > integer_at(listed, "number") ? note : listed);
    saved->named = cJSON_Duplicate(gv_json_at(manifest, "named"), true);
    saved->recording = cJSON_Duplicate(gv_json_at(manifest, "recording"), true);
    saved->camera = cJSON_Duplicate(gv_json_at(manifest, "camera"), true);
    checkpoint->generation = integer_at(manifest, "generation");
    checkpoint->origin_ns = integer_at(manifest, "origin_ns");
    checkpoint->running = cJSON_IsTrue(gv_json_at(manifest, "running"));
    checkpoint->reference_wanted = cJSON_IsTrue(gv_json_at(manifest, "reference_wanted"));
    checkpoint->settings = read_settings(gv_json_at(manifest, "settings"), error);
    if (!checkpoint->settings || !read_images(state_folder, manifest, checkpoint, error) ||
        !read_learning(state_folder, manifest, checkpoint, error))
        return false;
    checkpoint->no_zero = g_strdup(gv_json_string(manifest, "no_zero", nullptr));
    return checkpoint->no_zero ||
           saved->progress_note.reference <= integer_at(manifest, "reference.serial") ||
           gv_fail(error, GV_ERROR_IO, "its last reference had not been saved yet");
}

gv_saved gv_saved_read(const gv_state_folder *state_folder) {
    gv_saved saved = {};
    g_autoptr(GError) error = nullptr;
    if (!read_all(state_folder, &saved, &error))
        saved.checkpoint.no_zero = g_strdup(error->message);
    return saved;
}
