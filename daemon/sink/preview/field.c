#include "sink/preview/reduce.h"

#include "pipeline/field_values.h"

/* More cells than this would each be smaller than a few pixels of a screen. */
enum { MOST_POINTS = 16000 };

/* Columns and rows of the grid, both ends included. */
typedef struct {
    int left, top, right, bottom;
} window;

static bool near(float position, int start, int length, int margin) {
    return position >= (float)(start - margin) && position <= (float)(start + length + margin);
}

/* The points that lie in the crop now, and those that did in the reference, since a lost one has no other
 * place. With none, it is the whole grid. */
static window find_window(const gv_array_list *points, const gv_grid *grid, gv_rectangle crop) {
    const float *u = gv_image_motion(points, 0)->data;
    const float *v = gv_image_motion(points, 1)->data;
    int margin = 2 * grid->step;
    window seen = {grid->columns, grid->rows, -1, -1};
    for (int row = 0; row < grid->rows; row++) {
        for (int column = 0; column < grid->columns; column++, u++, v++) {
            float x = (float)(grid->x0 + column * grid->step);
            float y = (float)(grid->y0 + row * grid->step);
            if ((near(x, crop.x, crop.width, margin) && near(y, crop.y, crop.height, margin)) ||
                (near(x + *u, crop.x, crop.width, margin) && near(y + *v, crop.y, crop.height, margin)))
                seen = (window){MIN(seen.left, column), MIN(seen.top, row), MAX(seen.right, column), row};
        }
    }
    return seen.right < 0 ? (window){0, 0, grid->columns - 1, grid->rows - 1} : seen;
}

static uint8_t block_status(const uint8_t *status, const gv_grid *grid, int column, int row, int stride) {
    int before = stride / 2;
    for (int y = MAX(0, row - before); y < MIN(grid->rows, row - before + stride); y++)
        for (int x = MAX(0, column - before); x < MIN(grid->columns, column - before + stride); x++)
            if (status[y * grid->columns + x] > GV_STATUS_NO_TEXTURE)
                return status[y * grid->columns + x];
    return status[row * grid->columns + column];
}

static void pick_points(const gv_array *array, const gv_grid *grid, window seen, int stride, uint8_t *into) {
    size_t size = gv_dtype_size(array->dtype);
    bool is_status = g_str_equal(array->name, "status");
    for (int row = seen.top; row <= seen.bottom; row += stride) {
        for (int column = seen.left; column <= seen.right; column += stride, into += size) {
            if (is_status)
                *into = block_status(array->data, grid, column, row, stride);
            else
                memcpy(into, (const char *)array->data + (size_t)(row * grid->columns + column) * size, size);
        }
    }
}

void gv_reduce_field(const gv_array_list *points, const gv_grid *grid, gv_rectangle crop,
                     gv_reduced *reduced) {
    window seen = find_window(points, grid, crop);
    int stride = 1;
    while (((seen.right - seen.left) / stride + 1) * ((seen.bottom - seen.top) / stride + 1) > MOST_POINTS)
        stride++;
    /* The same points are kept from frame to frame, although the window moves. */
    seen.left -= seen.left % stride;
    seen.top -= seen.top % stride;
    size_t columns = (size_t)(seen.right - seen.left) / (size_t)stride + 1;
    size_t rows = (size_t)(seen.bottom - seen.top) / (size_t)stride + 1;
    size_t room = columns * rows * sizeof(double);
    uint8_t *into = g_byte_array_set_size(reduced->bytes, (guint)(room * (size_t)points->count))->data;

    reduced->arrays.count = 0;
    for (int i = 0; i < points->count; i++, into += room) {
        const gv_array *array = &points->items[i];
        if (g_str_has_suffix(array->name, "_mm") && !gv_array_list_find(points, "z_mm"))
            continue; /* the page scales one camera's pixels itself */
        pick_points(array, grid, seen, stride, into);
        gv_array_list_add(&reduced->arrays,
                          (gv_array){array->name, array->unit, array->dtype, 2, {rows, columns}, into});
    }
    reduced->attributes.count = 0;
    gv_attributes_add_text(&reduced->attributes, "part", "field");
    gv_attributes_add_int(&reduced->attributes, "grid.x0", grid->x0 + (int64_t)seen.left * grid->step);
    gv_attributes_add_int(&reduced->attributes, "grid.y0", grid->y0 + (int64_t)seen.top * grid->step);
    gv_attributes_add_int(&reduced->attributes, "grid.step", (int64_t)grid->step * stride);
}
