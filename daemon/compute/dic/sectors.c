#include "compute/dic/sectors.h"

#include "compute/dic/outputs.h"

enum { ARC_VERTICES = 17, LEAST_PIXELS = 25 };

constexpr double most_box_pixels = 2e9;

struct gv_sectors {
    const gv_tracker *tracker;
    int count, vertices;
    gv_point *laid; /* each sector's outline where it was laid out, padded with its last vertex */
    float *warps;
    gv_point *centres, *outlines;
};

/* One sector of a group. */
typedef struct {
    const gv_sector_group *group;
    int part[2];
} sector;

static int sectors_in(const gv_sector_group *group) {
    return group->shape == GV_SECTORS_OUTLINE ? 1 : group->split[0] * group->split[1];
}

static int vertices_of(const gv_sector_group *group) {
    return group->shape == GV_SECTORS_OUTLINE   ? group->outline.count
           : group->shape == GV_SECTORS_ANNULUS ? 2 * ARC_VERTICES
                                                : 4;
}

static gv_rectangle cell_of(sector which) {
    const gv_rectangle *whole = &which.group->rectangle;
    int64_t across = which.group->split[0], down = which.group->split[1], column = which.part[0],
            row = which.part[1];
    int left = (int)(whole->width * column / across), top = (int)(whole->height * row / down);
    return (gv_rectangle){whole->x + left, whole->y + top, (int)(whole->width * (column + 1) / across) - left,
                          (int)(whole->height * (row + 1) / down) - top};
}

static float ring_radius(const gv_sector_group *group, int ring) {
    return group->inner_radius +
           (group->outer_radius - group->inner_radius) * (float)ring / (float)group->split[0];
}

static gv_point vertex_of(sector which, int k) {
    const gv_sector_group *group = which.group;
    k = gv_min(k, vertices_of(group) - 1);
    if (group->shape == GV_SECTORS_OUTLINE)
        return group->outline.vertices[k];
    if (group->shape == GV_SECTORS_RECTANGLE) {
        gv_rectangle cell = cell_of(which);
        return (gv_point){(float)(cell.x + (k == 1 || k == 2) * cell.width) - 0.5F,
                          (float)(cell.y + (k >= 2) * cell.height) - 0.5F};
    }
    bool outer = k < ARC_VERTICES;
    float along = (float)(outer ? k : 2 * ARC_VERTICES - 1 - k) / (ARC_VERTICES - 1);
    float radius = ring_radius(group, which.part[0] + outer);
    float angle = 2 * (float)M_PI * ((float)which.part[1] + along) / (float)group->split[1];
    return (gv_point){group->centre.x + radius * cosf(angle), group->centre.y + radius * sinf(angle)};
}

static bool in_wedge(sector which, int column, int row) {
    const gv_sector_group *group = which.group;
    float x = (float)column - group->centre.x, y = (float)row - group->centre.y,
          radius = sqrtf(x * x + y * y);
    if (radius < ring_radius(group, which.part[0]) || radius >= ring_radius(group, which.part[0] + 1))
        return false;
    float turns = atan2f(y, x) / (2 * (float)M_PI);
    return gv_min((int)((turns < 0 ? turns + 1 : turns) * (float)group->split[1]), group->split[1] - 1) ==
           which.part[1];
}

/* A box that holds the sector. False if its outline leaves the frame. */
static bool bound(sector which, const gv_frame_shape *shape, gv_rectangle *box) {
    gv_point low = vertex_of(which, 0), high = low;
    for (int k = 1; k < vertices_of(which.group); k++) {
        gv_point vertex = vertex_of(which, k);
        low = (gv_point){fminf(low.x, vertex.x), fminf(low.y, vertex.y)};
        high = (gv_point){fmaxf(high.x, vertex.x), fmaxf(high.y, vertex.y)};
    }
    if (!(low.x >= -1 && low.y >= -1 && high.x <= (float)shape->width && high.y <= (float)shape->height))
        return false;
    /* An arc bulges past its chords by under a fiftieth of its radius. */
    int spare =
        1 +
        (which.group->shape == GV_SECTORS_ANNULUS ? (int)(fmaxf(high.x - low.x, high.y - low.y) / 50) : 0);
    *box = (gv_rectangle){(int)low.x - spare, (int)low.y - spare, (int)(high.x - low.x) + 2 * spare + 2,
                          (int)(high.y - low.y) + 2 * spare + 2};
    if (which.group->shape == GV_SECTORS_RECTANGLE)
        *box = cell_of(which);
    return true;
}

/* The patch's centre is the pixel nearest to the centroid. */
static void add_patch(gv_patch_set *set, sector which, gv_rectangle box, const gv_bitmap *specimen) {
    const gv_sector_group *group = which.group;
    g_auto(gv_bitmap) pixels = gv_bitmap_new(gv_rectangle_meet(box, specimen->box));
    if (group->shape == GV_SECTORS_OUTLINE)
        gv_bitmap_paint(&pixels, &group->outline, 1);
    int64_t count = 0, x_sum = 0, y_sum = 0;
    for (int y = pixels.box.y; y < pixels.box.y + pixels.box.height; y++) {
        for (int x = pixels.box.x; x < pixels.box.x + pixels.box.width; x++) {
            uint8_t *held = gv_bitmap_at(&pixels, x, y);
            *held = gv_bitmap_holds(specimen, x, y) &&
                    (*held || group->shape == GV_SECTORS_RECTANGLE ||
                     (group->shape == GV_SECTORS_ANNULUS && in_wedge(which, x, y)));
            if (*held)
                count++, x_sum += x, y_sum += y;
        }
    }
    gv_patch_set_add_pixels(set, count > 0 ? (int)((x_sum + count / 2) / count) : box.x + box.width / 2,
                            count > 0 ? (int)((y_sum + count / 2) / count) : box.y + box.height / 2, &pixels,
                            LEAST_PIXELS);
}

static bool lay_out(gv_sectors *sectors, const gv_field_params *params, const gv_frame_shape *shape,
                    const gv_bitmap *specimen, gv_patch_set *set, GError **error) {
    g_autofree sector *all = g_new(sector, sectors->count);
    g_autofree gv_rectangle *boxes = g_new(gv_rectangle, sectors->count);
    double box_pixels = 0;
    int count = 0;
    for (int number = 0; number < params->sector_group_count; number++) {
        const gv_sector_group *group = &params->sectors[number];
        for (int k = 0, across = gv_max(group->split[0], 1); k < sectors_in(group); k++, count++) {
            all[count] = (sector){group, {k % across, k / across}};
            if (!bound(all[count], shape, &boxes[count]))
                return gv_fail(error, GV_ERROR_INVALID,
                               "correlation.sectors: entry %d reaches off the %d×%d frame", number + 1,
                               shape->width, shape->height);
            box_pixels += (double)boxes[count].width * boxes[count].height;
        }
    }
    if (box_pixels > most_box_pixels)
        return gv_fail(error, GV_ERROR_LIMIT,
                       "correlation.sectors: the boxes around them hold %.0f pixels, and the limit is %.0f",
                       box_pixels, most_box_pixels);
    for (int i = 0; i < count; i++) {
        add_patch(set, all[i], boxes[i], specimen);
        for (int k = 0; k < sectors->vertices; k++)
            sectors->laid[(size_t)i * sectors->vertices + k] = vertex_of(all[i], k);
    }
    set->tiled = true;
    gv_patch_set_scatter(set);
    return true;
}

static void list_results(const gv_sectors *sectors, gv_array_list *results) {
    const gv_report_args *report = &sectors->tracker->report;
    size_t count = sectors->count;
    const gv_array arrays[] = {
        {"sector_u", "px", GV_F32, 1, {count}, report->u},
        {"sector_v", "px", GV_F32, 1, {count}, report->v},
        {"sector_zncc", "", GV_F32, 1, {count}, report->zncc},
        {"sector_status", "", GV_U8, 1, {count}, report->status},
        {"sector_uncertainty", "px", GV_F32, 1, {count}, report->uncertainty},
        {"sector_rotation", "rad", GV_F32, 1, {count}, report->rotation},
        {"sector_pixels", "", GV_I32, 1, {count}, report->pixels},
        {"sector_warp", "", GV_F32, 2, {count, GV_MAX_PARAMETERS}, sectors->warps},
        {"sector_centre", "px", GV_F32, 3, {count, 2, 2}, sectors->centres},
        {"sector_outline", "px", GV_F32, 4, {count, 2, sectors->vertices, 2}, sectors->outlines},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        gv_array_list_add(results, arrays[i]);
}

gv_sectors *gv_sectors_new(gv_series *series, const gv_field_params *params, const gv_bitmap *specimen,
                           gv_array_list *results, GError **error) {
    g_autofree gv_sectors *sectors = g_new0(gv_sectors, 1);
    for (int i = 0; i < params->sector_group_count && sectors->count <= GV_MAX_SECTORS; i++) {
        sectors->count += sectors_in(&params->sectors[i]);
        sectors->vertices = gv_max(sectors->vertices, vertices_of(&params->sectors[i]));
    }
    if (sectors->count > GV_MAX_SECTORS) {
        gv_error_set(error, GV_ERROR_LIMIT, "correlation.sectors: the limit is %d sectors", GV_MAX_SECTORS);
        return nullptr;
    }
    gv_arena *arena = series->scene.arena;
    size_t count = sectors->count;
    sectors->laid = gv_arena_array(arena, GV_MEMORY_HOST, gv_point, count * sectors->vertices);
    sectors->outlines = gv_arena_array(arena, GV_MEMORY_HOST, gv_point, 2 * count * sectors->vertices);
    sectors->centres = gv_arena_array(arena, GV_MEMORY_HOST, gv_point, 2 * count);
    sectors->warps = gv_arena_array(arena, GV_MEMORY_HOST, float, GV_MAX_PARAMETERS *count);
    g_auto(gv_patch_set) set = gv_patch_set_new();
    if (!gv_arena_check(arena, error) ||
        !lay_out(sectors, params, &series->scene.shape, specimen, &set, error))
        return nullptr;
    gv_tracker *tracker = gv_series_add(series, &set, error);
    if (!tracker)
        return nullptr;
    tracker->guide = &series->trackers[0];
    gv_outputs_for_scattered(tracker);
    sectors->tracker = tracker;
    list_results(sectors, results);
    return g_steal_pointer(&sectors);
}

void gv_sectors_free(gv_sectors *sectors) {
    g_free(sectors);
}

static gv_point carried(gv_point point, const gv_patch *patch, const gv_warp *warp) {
    float x = point.x - (float)patch->x, y = point.y - (float)patch->y;
    return (gv_point){point.x + gv_warp_at(warp, 0, x, y, GV_QUADRATIC_TERMS),
                      point.y + gv_warp_at(warp, 1, x, y, GV_QUADRATIC_TERMS)};
}

void gv_sectors_update(gv_sectors *sectors) {
    const gv_tracker *tracker = sectors->tracker;
    /* An Eulerian sector is laid out in the present frame, and is carried back. */
    size_t laid = tracker->track.description == GV_EULERIAN, moved = !laid, vertices = sectors->vertices;
    for (size_t i = 0; i < (size_t)sectors->count; i++) {
        const gv_patch *patch = &tracker->patches[i];
        gv_warp warp = gv_outputs_warp(tracker, (int)i);
        for (int k = 0; k < GV_MAX_PARAMETERS; k++)
            sectors->warps[i * GV_MAX_PARAMETERS + k] =
                isnan(warp.p[GV_U]) ? NAN : warp.p[k] * gv_derivative_factor(k);
        if (laid)
            warp = gv_warp_reverse(warp, GV_QUADRATIC_TERMS);
        sectors->centres[2 * i + laid] = (gv_point){(float)patch->x, (float)patch->y};
        sectors->centres[2 * i + moved] = carried(sectors->centres[2 * i + laid], patch, &warp);
        for (size_t k = 0; k < vertices; k++) {
            sectors->outlines[(2 * i + laid) * vertices + k] = sectors->laid[i * vertices + k];
            sectors->outlines[(2 * i + moved) * vertices + k] =
                carried(sectors->laid[i * vertices + k], patch, &warp);
        }
    }
}
