#include "compute/dic/patches.h"

#include "compute/dic/kernel/grid.h"

#include <stdlib.h>

enum {
    LEAST_PERCENT_OF_SUBSET = 20, /* a subset at a square corner keeps a quarter */
    EDGE_MARGIN = 2,              /* between the outermost subsets and the frame's edge */
    NODE_SPACING = 48,            /* pixels */
};

constexpr double most_cut_pixels = 4e9;

gv_patch_set gv_patch_set_new(void) {
    return (gv_patch_set){.patches = g_array_new(FALSE, FALSE, sizeof(gv_patch)),
                          .textures = g_array_new(FALSE, TRUE, sizeof(gv_texture)),
                          .masks = g_array_new(FALSE, TRUE, sizeof(uint32_t)),
                          .nodes = g_array_new(FALSE, FALSE, sizeof(int))};
}

void gv_patch_set_clear(gv_patch_set *set) {
    g_array_unref(set->patches);
    g_array_unref(set->textures);
    g_array_unref(set->masks);
    g_array_unref(set->nodes);
    gv_bitmap_clear(&set->links);
    gv_bitmap_clear(&set->clearance);
}

static void add_box(gv_patch_set *set, int x, int y, gv_rectangle box, int mask) {
    gv_patch patch = {x, y, {box.x - x, box.y - y, box.width, box.height}, mask};
    g_array_append_val(set->patches, patch);
    g_array_set_size(set->textures, set->patches->len);
}

static void add_masked_out(gv_patch_set *set, int x, int y) {
    add_box(set, x, y, (gv_rectangle){x, y, 0, 0}, -1);
}

void gv_patch_set_add_pixels(gv_patch_set *set, int x, int y, const gv_bitmap *pixels, int least) {
    const gv_rectangle *box = &pixels->box;
    int left = INT_MAX, top = INT_MAX, right = -1, bottom = -1, count = 0;
    for (int row = box->y; row < box->y + box->height; row++) {
        for (int column = box->x; column < box->x + box->width; column++) {
            if (!gv_bitmap_holds(pixels, column, row))
                continue;
            left = gv_min(left, column), right = gv_max(right, column);
            top = gv_min(top, row), bottom = row;
            count++;
        }
    }
    if (count < gv_max(least, 1)) {
        add_masked_out(set, x, y);
        return;
    }
    gv_rectangle tight = {left, top, right - left + 1, bottom - top + 1};
    int area = tight.width * tight.height, first = (int)set->masks->len;
    add_box(set, x, y, tight, count == area ? -1 : first);
    if (count == area)
        return;
    g_array_set_size(set->masks, first + gv_div_up(area, 32));
    uint32_t *words = &g_array_index(set->masks, uint32_t, first);
    for (int row = top, bit = 0; row <= bottom; row++)
        for (int column = left; column <= right; column++, bit++)
            words[bit / 32] |= (uint32_t)gv_bitmap_holds(pixels, column, row) << bit % 32;
}

/* Marks a pixel as seen if the one before it on the way from the centre is, and the step is open. */
static void look_at(gv_bitmap *seen, const gv_bitmap *specimen, int x, int y, int dx, int dy, int ring) {
    if (!gv_bitmap_holds(specimen, x + dx, y + dy))
        return;
    /* This is gv_line_step(d, ring - 1, ring) without the division. */
    int from_x = x + dx - (2 * dx > ring) + (2 * dx < -ring),
        from_y = y + dy - (2 * dy > ring) + (2 * dy < -ring);
    *gv_bitmap_at(seen, x + dx, y + dy) =
        *gv_bitmap_at(seen, from_x, from_y) && gv_bitmap_passable(specimen, from_x, from_y, x + dx, y + dy);
}

static bool is_cut(const gv_bitmap *specimen, int x, int y, int subset) {
    return specimen->bytes && *gv_bitmap_at(specimen, x, y) <= subset / 2;
}

bool gv_patch_set_add_subset(gv_patch_set *set, const gv_bitmap *specimen, int x, int y, int subset) {
    int half = subset / 2, least = subset * subset * LEAST_PERCENT_OF_SUBSET / 100;
    gv_rectangle box = gv_rectangle_meet((gv_rectangle){x - half, y - half, subset, subset}, specimen->box);
    if (!gv_bitmap_holds(specimen, x, y) || box.width * box.height < least) {
        add_masked_out(set, x, y);
    } else if (!is_cut(specimen, x, y, subset)) {
        add_box(set, x, y, box, -1);
        int clearance = specimen->bytes ? *gv_bitmap_at(specimen, x, y) - 1 : GV_MOST_GROWN;
        g_array_index(set->textures, gv_texture, set->textures->len - 1).room =
            (uint8_t)gv_min(clearance, GV_MOST_GROWN / 2);
    } else {
        g_auto(gv_bitmap) seen = gv_bitmap_new(box);
        *gv_bitmap_at(&seen, x, y) = 1;
        for (int ring = 1; ring <= half; ring++)
            for (int dy = -ring; dy <= ring; dy++)
                for (int dx = -ring; dx <= ring; dx += abs(dy) == ring ? 1 : 2 * ring)
                    look_at(&seen, specimen, x, y, dx, dy, ring);
        gv_patch_set_add_pixels(set, x, y, &seen, least);
    }
    return g_array_index(set->patches, gv_patch, set->patches->len - 1).box.width > 0;
}

void gv_patch_set_bound(gv_patch_set *set, const gv_bitmap *specimen, const gv_frame_shape *shape) {
    gv_rectangle inner = {EDGE_MARGIN, EDGE_MARGIN, shape->width - 2 * EDGE_MARGIN,
                          shape->height - 2 * EDGE_MARGIN};
    set->bounds = gv_rectangle_meet(inner, specimen->box);
}

void gv_patch_set_scatter(gv_patch_set *set) {
    for (int i = 0; i < (int)set->patches->len; i++)
        g_array_append_val(set->nodes, i);
}

static bool joined(const gv_bitmap *specimen, int x, int y, int direction, int step) {
    int dx = gv_direction_x(direction), dy = gv_direction_y(direction);
    bool open = gv_bitmap_holds(specimen, x, y);
    if (open && *gv_bitmap_at(specimen, x, y) > step)
        return true;
    for (int i = 0; open && i < step; i++, x += dx, y += dy)
        open = gv_bitmap_passable(specimen, x, y, x + dx, y + dy);
    return open;
}

static void link_points(gv_patch_set *set, const gv_bitmap *specimen) {
    const gv_grid *grid = &set->grid;
    set->links = gv_bitmap_new((gv_rectangle){0, 0, grid->columns, grid->rows});
    set->clearance = gv_bitmap_new(set->links.box);
    for (int i = 0; i < grid->columns * grid->rows; i++) {
        const gv_patch *patch = &g_array_index(set->patches, gv_patch, i);
        for (int direction = 0; direction < GV_DIRECTIONS; direction++) {
            int other = gv_grid_index(grid, i % grid->columns + gv_direction_x(direction),
                                      i / grid->columns + gv_direction_y(direction));
            if (other < 0 || joined(specimen, patch->x, patch->y, direction, grid->step))
                set->links.bytes[i] |= 1 << direction;
        }
        set->clearance.bytes[i] = set->links.bytes[i] == UINT8_MAX;
    }
    gv_bitmap_measure_clearance(&set->clearance);
}

/* In each cell of the grid, the largest patch, and of equals the one nearest the cell's middle. */
static void choose_nodes(gv_patch_set *set) {
    const gv_grid *grid = &set->grid;
    int side = set->node_side = gv_max(NODE_SPACING / grid->step, 1), across = gv_div_up(grid->columns, side);
    for (int cell = 0; cell < across * gv_div_up(grid->rows, side); cell++) {
        int best = -1, best_merit = 0;
        for (int k = 0; k < side * side; k++) {
            int index = gv_grid_index(grid, cell % across * side + k % side, cell / across * side + k / side);
            const gv_patch *patch = &g_array_index(set->patches, gv_patch, gv_max(index, 0));
            int area = patch->box.width * patch->box.height * (patch->mask < 0 ? 2 : 1);
            int merit = 2 * side * area - abs(k % side - side / 2) - abs(k / side - side / 2);
            if (index >= 0 && merit > best_merit)
                best = index, best_merit = merit;
        }
        if (best >= 0)
            g_array_append_val(set->nodes, best);
    }
}

static bool place_grid(gv_grid *grid, const gv_bitmap *specimen, const gv_field_params *params,
                       const gv_frame_shape *shape, GError **error) {
    int subset = gv_usual_subset(&params->solver), step = params->step, margin = subset / 2 + EDGE_MARGIN;
    gv_rectangle inner = {margin, margin, shape->width - 2 * margin, shape->height - 2 * margin};
    if (inner.width <= 0 || inner.height <= 0)
        return gv_fail(error, GV_ERROR_INVALID, "correlation.subset: %d pixels do not fit in a %d×%d frame",
                       subset, shape->width, shape->height);
    gv_rectangle room = gv_rectangle_meet(inner, specimen->box);
    *grid = (gv_grid){gv_div_up(room.x, step) * step, gv_div_up(room.y, step) * step, step, 0, 0};
    if (!gv_rectangle_holds(&room, grid->x0, grid->y0))
        return gv_fail(
            error, GV_ERROR_INVALID,
            "%s: no multiple of the step, %d, lies in the region and %d pixels inside the %d×%d frame",
            params->region.rectangle.width > 0 ? "correlation.region" : "correlation.step", step, margin,
            shape->width, shape->height);
    grid->columns = gv_div_up(room.x + room.width - grid->x0, step);
    grid->rows = gv_div_up(room.y + room.height - grid->y0, step);
    if (grid->columns * grid->rows > GV_MAX_POINTS)
        return gv_fail(error, GV_ERROR_LIMIT, "correlation.step: %d gives %d points, and the limit is %d",
                       step, grid->columns * grid->rows, GV_MAX_POINTS);
    double cut = 0;
    for (int i = 0; specimen->bytes && i < grid->columns * grid->rows; i++) {
        int x = grid->x0 + i % grid->columns * step, y = grid->y0 + i / grid->columns * step;
        cut += gv_bitmap_holds(specimen, x, y) && is_cut(specimen, x, y, subset);
    }
    return cut * subset * subset <= most_cut_pixels ||
           gv_fail(error, GV_ERROR_LIMIT,
                   "correlation.step: %.0f subsets of %d pixels would be cut by the region's edges, and the "
                   "limit "
                   "is %.0f pixels in all; take a larger step or a smaller subset",
                   cut, subset * subset, most_cut_pixels);
}

bool gv_patch_set_lay_grid(gv_patch_set *set, const gv_bitmap *specimen, const gv_field_params *params,
                           const gv_frame_shape *shape, GError **error) {
    const gv_grid *grid = &set->grid;
    if (!place_grid(&set->grid, specimen, params, shape, error))
        return false;
    for (int row = 0; row < grid->rows; row++)
        for (int column = 0; column < grid->columns; column++)
            gv_patch_set_add_subset(set, specimen, grid->x0 + column * grid->step,
                                    grid->y0 + row * grid->step, gv_usual_subset(&params->solver));
    if (specimen->bytes)
        link_points(set, specimen);
    choose_nodes(set);
    gv_patch_set_bound(set, specimen, shape);
    return set->nodes->len > 0 || gv_fail(error, GV_ERROR_INVALID,
                                          "correlation.subset: nowhere on the grid does the region hold %d%% "
                                          "of a subset of %d pixels across",
                                          LEAST_PERCENT_OF_SUBSET, gv_usual_subset(&params->solver));
}
