/* Lengths in millimetres, for each quantity that has a name for that. */
#include "schema/scale.h"
#include "pipeline/stages/extender.h"
#include "schema/quantities.h"

#include <math.h>

typedef struct {
    double mm_per_px;               /* NaN without a scale */
    gv_array_list arrays;           /* that it adds; it owns their data */
    int sources[GV_ARRAY_LIST_MAX]; /* the index of each one's array in pixels, or -1 for a position */
} scale;

static void add_array(scale *self, gv_array array, const char *name, int source) {
    float *values = g_new0(float, gv_array_elements(&array));
    array.name = name;
    array.unit = "mm";
    array.data = values;
    self->sources[self->arrays.count] = source;
    gv_array_list_add(&self->arrays, array);
}

static scale *create(const gv_stage_spec *spec, gv_stage_id maker) {
    scale *self = g_new0(scale, 1);
    const gv_result *result = spec->extended;
    self->mm_per_px = gv_scale_of(spec->settings);
    if (!result || isnan(self->mm_per_px))
        return self;
    if (spec->positions && gv_extended_grid(spec)) {
        gv_add_positions(&self->arrays, spec, GV_CHOICES("x_mm", "y_mm"), "mm", self->mm_per_px);
        self->sources[0] = self->sources[1] = -1;
    }
    for (int i = 0; i < result->arrays.count; i++) {
        const gv_array *array = &result->arrays.items[i];
        const gv_quantity *quantity = gv_quantity_find(maker, array->name);
        if (quantity && quantity->in_mm && array->dtype == GV_F32 && gv_array_elements(array) > 0)
            add_array(self, *array, quantity->in_mm, i);
    }
    return self;
}

static void *create_for_field(const gv_stage_spec *spec, GError **) {
    return create(spec, GV_STAGE_FIELD);
}

static void *create_for_gauges(const gv_stage_spec *spec, GError **) {
    return create(spec, GV_STAGE_GAUGES);
}

static void destroy(void *data) {
    scale *self = data;
    gv_free_arrays(&self->arrays);
    g_free(self);
}

static void describe(const void *data, gv_result *result) {
    const scale *self = data;
    gv_array_list_extend(&result->arrays, &self->arrays);
    if (!isnan(self->mm_per_px))
        gv_attributes_add_number(&result->attributes, "mm_per_px", self->mm_per_px);
}

static void multiply(float *restrict to, const float *restrict from, size_t count, float factor) {
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        to[i] = from[i] * factor;
}

static bool run(void *data, const gv_stage_input *, gv_result *result, GError **) {
    scale *self = data;
    for (int i = 0; i < self->arrays.count; i++)
        if (self->sources[i] >= 0)
            multiply((float *)self->arrays.items[i].data, result->arrays.items[self->sources[i]].data,
                     gv_array_elements(&self->arrays.items[i]), (float)self->mm_per_px);
    describe(self, result);
    return true;
}

const gv_stage_ops gv_field_scale_stage = {.derived = true,
                                           .check = gv_scale_check,
                                           .create = create_for_field,
                                           .free = destroy,
                                           .describe = describe,
                                           .run = run};

const gv_stage_ops gv_gauge_scale_stage = {
    .derived = true, .create = create_for_gauges, .free = destroy, .describe = describe, .run = run};
