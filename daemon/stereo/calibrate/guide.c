#include "stereo/calibrate/guide.h"

#include "stereo/calibrate/dense.h"
#include "stereo/calibrate/report.h"

enum { WANTED_POSES = 10, CELLS = 3 };

/* Between two looks, a target that is still moves by less than this many pixels. */
constexpr double STILL_PX = 0.5;
/* A pose is new if its marks lie this share of the image's diagonal from those of each pose that is kept. */
constexpr double NEW_POSE = 0.01;
constexpr double LEAST_TILT_DEGREES = 12;

typedef enum { FACING, LEFT_AWAY, RIGHT_AWAY, TOP_AWAY, BOTTOM_AWAY, TILTS } tilt;

struct gv_guide {
    gv_target_kind target;
    gv_rig rig; /* its count and sizes, once a pose is kept */
    GArray *shots;
    gv_shot last; /* of the last look */
    bool tilts[TILTS], cells[2][CELLS * CELLS];
};

static void clear_shot(void *data) {
    gv_shot *shot = data;
    g_clear_pointer(&shot->marks[0], g_array_unref);
    g_clear_pointer(&shot->marks[1], g_array_unref);
}

gv_guide *gv_guide_new(const gv_target_kind *target) {
    gv_guide *guide = g_new0(gv_guide, 1);
    guide->target = *target;
    guide->shots = g_array_new(false, false, sizeof(gv_shot));
    g_array_set_clear_func(guide->shots, clear_shot);
    return guide;
}

void gv_guide_free(gv_guide *guide) {
    clear_shot(&guide->last);
    g_array_unref(guide->shots);
    g_free(guide);
}

/* The root-mean-square distance between the marks that both have; infinite if there are none. */
static double distance_between(const GArray *one, const GArray *other) {
    double squares = 0, count = 0;
    for (guint a = 0; one && other && a < one->len; a++) {
        const gv_mark *own = &g_array_index(one, gv_mark, a);
        for (guint b = 0; b < other->len; b++) {
            const gv_mark *theirs = &g_array_index(other, gv_mark, b);
            if (own->i != theirs->i || own->j != theirs->j)
                continue;
            gv_pixel way = gv_pixel_from(own->at, theirs->at);
            squares += gv_pixel_dot(way, way);
            count++;
        }
    }
    return count > 0 ? sqrt(squares / count) : INFINITY;
}

/* The target is foreshortened by the cosine of its tilt, and looks smaller on its far side. */
static tilt tilt_of(const GArray *marks) {
    g_autofree gv_pixel *seen = g_new(gv_pixel, marks->len), *flat = g_new(gv_pixel, marks->len);
    gv_pixel middle = {};
    for (guint k = 0; k < marks->len; k++) {
        const gv_mark *mark = &g_array_index(marks, gv_mark, k);
        middle = (gv_pixel){middle.x + mark->at.x / marks->len, middle.y + mark->at.y / marks->len};
        flat[k] = (gv_pixel){mark->i, mark->j};
    }
    for (guint k = 0; k < marks->len; k++)
        seen[k] = gv_pixel_from(middle, g_array_index(marks, gv_mark, k).at);
    gv_mat h;
    if (!gv_homography(seen, flat, (int)marks->len, &h))
        return FACING;
    gv_vec nearness = gv_scaled(h.z, 1 / h.z.z);
    gv_vec i = gv_along(h.x, -h.x.z, nearness), j = gv_along(h.y, -h.y.z, nearness);
    double alike = hypot(i.x + j.y, j.x - i.y), unlike = hypot(i.x - j.y, j.x + i.y);
    if (fabs(alike - unlike) / (alike + unlike) > cos(LEAST_TILT_DEGREES * G_PI / 180))
        return FACING;
    if (fabs(nearness.x) > fabs(nearness.y))
        return nearness.x > 0 ? LEFT_AWAY : RIGHT_AWAY;
    return nearness.y > 0 ? TOP_AWAY : BOTTOM_AWAY;
}

static bool is_new(const gv_guide *self, const gv_image_layout *layout) {
    for (guint k = 0; k < self->shots->len; k++)
        if (distance_between(self->last.marks[0], g_array_index(self->shots, gv_shot, k).marks[0]) <
            NEW_POSE * hypot(layout->width, layout->height))
            return false;
    return self->shots->len < GV_MOST_POSES;
}

static void keep(gv_guide *self, const gv_image_layout *layout, int cameras) {
    gv_shot shot = {};
    self->rig.count = cameras;
    for (int camera = 0; camera < cameras; camera++) {
        const GArray *marks = shot.marks[camera] = g_array_ref(self->last.marks[camera]);
        self->rig.cameras[camera] = (gv_rig_camera){.width = layout->width, .height = layout->height};
        if (camera == 0)
            self->tilts[tilt_of(marks)] = true;
        for (guint k = 0; k < marks->len; k++) {
            gv_pixel at = g_array_index(marks, gv_mark, k).at;
            int column = (int)(CELLS * at.x / layout->width), row = (int)(CELLS * at.y / layout->height);
            self->cells[camera][CLAMP(row, 0, CELLS - 1) * CELLS + CLAMP(column, 0, CELLS - 1)] = true;
        }
    }
    g_array_append_val(self->shots, shot);
}

static cJSON *places_of(const GArray *marks) {
    cJSON *places = cJSON_CreateArray();
    for (guint k = 0; marks && k < marks->len; k++) {
        gv_pixel at = g_array_index(marks, gv_mark, k).at;
        cJSON_AddItemToArray(
            places, cJSON_CreateDoubleArray((double[]){round(10 * at.x) / 10, round(10 * at.y) / 10}, 2));
    }
    return places;
}

bool gv_guide_look(gv_guide *guide, const gv_image *images, int cameras, cJSON *reply, GError **error) {
    const gv_image_layout *layout = &images->layout;
    const gv_rig_camera *before = guide->rig.cameras;
    if (guide->shots->len > 0 &&
        (cameras != guide->rig.count || layout->width != before->width || layout->height != before->height))
        return gv_fail(error, GV_ERROR_STATE, "the frames' size or the cameras have changed; begin again");
    gv_shot shot = {};
    bool still = true;
    cJSON *marks = cJSON_AddArrayToObject(reply, "marks");
    for (int camera = 0; camera < cameras; camera++) {
        g_auto(gv_picture) picture = gv_picture_of(&images[camera]);
        shot.marks[camera] = guide->target.dots ? gv_find_dots(&picture)
                                                : gv_find_chessboard(&picture, guide->target.columns,
                                                                     guide->target.rows, shot.marks[0]);
        still &= distance_between(shot.marks[camera], guide->last.marks[camera]) < STILL_PX;
        cJSON_AddItemToArray(marks, places_of(shot.marks[camera]));
    }
    clear_shot(&guide->last);
    guide->last = shot;
    bool kept = still && is_new(guide, layout);
    if (kept)
        keep(guide, layout, cameras);
    cJSON_AddBoolToObject(reply, "still", still);
    cJSON_AddBoolToObject(reply, "kept", kept);
    return true;
}

static void add_missing_cells(const gv_guide *self, int camera, cJSON *missing) {
    static const char *const names[CELLS * CELLS] = {
        "top left", "top", "top right", "left", "middle", "right", "bottom left", "bottom", "bottom right"};
    g_autoptr(GString) text = g_string_new(nullptr);
    for (int cell = 0; cell < CELLS * CELLS; cell++)
        if (!self->cells[camera][cell])
            g_string_append_printf(text, "%s%s", text->len ? ", " : "", names[cell]);
    g_autofree char *whole = g_strdup_printf("the target in camera %d's %s", camera, text->str);
    if (text->len)
        cJSON_AddItemToArray(missing, cJSON_CreateString(whole));
}

void gv_guide_describe(const gv_guide *guide, cJSON *reply) {
    static const char *const tilts[TILTS] = {"the target facing camera 0", "its left edge turned away",
                                             "its right edge turned away", "its top edge tilted away",
                                             "its bottom edge tilted away"};
    cJSON_AddNumberToObject(reply, "poses", guide->shots->len);
    cJSON *missing = cJSON_AddArrayToObject(reply, "missing");
    for (tilt each = 0; each < TILTS; each++)
        if (!guide->tilts[each])
            cJSON_AddItemToArray(missing, cJSON_CreateString(tilts[each]));
    for (int camera = 0; camera < guide->rig.count; camera++)
        add_missing_cells(guide, camera, missing);
    g_autofree char *more = g_strdup_printf("%d more of any kind", WANTED_POSES - (int)guide->shots->len);
    if (guide->shots->len < WANTED_POSES)
        cJSON_AddItemToArray(missing, cJSON_CreateString(more));
}

/* The fit drops poses, so it gets a copy of the list. */
cJSON *gv_guide_fit(const gv_guide *guide, GString *text, GError **error) {
    int count = (int)guide->shots->len;
    g_autofree gv_shot *shots = g_new0(gv_shot, count + 1);
    g_auto(GStrv) names = g_new0(char *, 2 * count + 1);
    for (int k = 0; k < count; k++) {
        shots[k] = g_array_index(guide->shots, gv_shot, k);
        for (int camera = 0; camera < 2; camera++)
            names[2 * k + camera] = g_strdup_printf("pose %d, camera %d", k + 1, camera);
    }
    gv_calibration calibration = {guide->rig, shots, count, guide->target.pitch,
                                  .refines = guide->target.dots};
    return gv_calibrate(&calibration, error)
               ? gv_calibration_report(&calibration, (const char *const *)names,
                                       guide->target.dots ? "dots" : "chessboard", text)
               : nullptr;
}
