/* The quantities of derive.quantities, which follow from a field and, for changes, from an earlier one. */
#include "pipeline/stages/extender.h"

#include <math.h>
#include <string.h>

typedef enum { MAGNITUDE, VON_MISES, DIRECTION, RATE, INCREMENT } formula; /* the bits of gv_derivation */

static const struct recipe {
    formula formula;
    const char *name, *unit;
    const char *from[3]; /* the third may be absent from a field */
} recipes[] = {
    {MAGNITUDE, "u_magnitude", "px", {"u", "v"}},
    {MAGNITUDE, "u_magnitude_mm", "mm", {"u_mm", "v_mm", "w_mm"}},
    {VON_MISES, "von_mises", "", {"e1", "e2"}},
    {DIRECTION, "e1_angle", "deg", {"exx", "eyy", "exy"}},
    {RATE, "exx_rate", "1/s", {"exx"}},
    {RATE, "eyy_rate", "1/s", {"eyy"}},
    {RATE, "exy_rate", "1/s", {"exy"}},
    {INCREMENT, "du", "px", {"u"}},
    {INCREMENT, "dv", "px", {"v"}},
    {INCREMENT, "du_mm", "mm", {"u_mm"}},
    {INCREMENT, "dv_mm", "mm", {"v_mm"}},
    {INCREMENT, "dw_mm", "mm", {"w_mm"}},
    {INCREMENT, "dexx", "", {"exx"}},
    {INCREMENT, "deyy", "", {"eyy"}},
    {INCREMENT, "dexy", "", {"exy"}},
};
enum { RECIPES = G_N_ELEMENTS(recipes) };

typedef struct {
    gv_array_list arrays;
    const struct recipe *recipes[RECIPES]; /* of each array */
    float *earlier[RECIPES];               /* for a change: the values that it counts from */
    size_t count;
    double since; /* NaN for the field before */
    bool has_previous, has_base;
    int64_t reference, seq; /* these three are the last field's */
    double time_s;
} derivation;

static bool has_work(const gv_settings *settings) {
    return gv_settings_choices(settings, "derive.quantities") != 0;
}

static bool check(const gv_settings *settings, GError **error) {
    return !(gv_settings_choices(settings, "derive.quantities") & (GV_DERIVE_RATE | GV_DERIVE_INCREMENT)) ||
           gv_check_material_points(settings, "derive.quantities: a rate or an increment", error);
}

static bool can_make(const struct recipe *recipe, const gv_array_list *arrays) {
    for (int i = 0; i < (recipe->formula == MAGNITUDE ? 2 : 3) && recipe->from[i]; i++) {
        const gv_array *array = gv_array_list_find(arrays, recipe->from[i]);
        if (!array || array->dtype != GV_F32)
            return false;
    }
    return true;
}

static void *create(const gv_stage_spec *spec, GError **) {
    derivation *self = g_new0(derivation, 1);
    const gv_grid *grid = gv_extended_grid(spec);
    unsigned wanted = gv_settings_choices(spec->settings, "derive.quantities");
    self->since = gv_settings_number(spec->settings, "derive.since");
    for (const struct recipe *recipe = recipes; grid && recipe < recipes + RECIPES; recipe++) {
        if (!(wanted & 1U << recipe->formula) || !can_make(recipe, &spec->extended->arrays))
            continue;
        self->count = (size_t)grid->rows * grid->columns;
        self->recipes[self->arrays.count] = recipe;
        self->earlier[self->arrays.count] = recipe->formula >= RATE ? g_new0(float, self->count) : nullptr;
        gv_add_points(&self->arrays, grid, recipe->name, recipe->unit);
    }
    return self;
}

static void destroy(void *data) {
    derivation *self = data;
    gv_free_arrays(&self->arrays);
    for (int i = 0; i < RECIPES; i++)
        g_free(self->earlier[i]);
    g_free(self);
}

static void describe(const void *data, gv_result *result) {
    gv_array_list_extend(&result->arrays, &((const derivation *)data)->arrays);
}

static void apply(formula kind, const float *const from[3], size_t count, float *to) {
    const float *a = from[0], *b = from[1], *c = from[2];
    for (size_t i = 0; kind == MAGNITUDE && i < count; i++)
        to[i] = sqrtf(a[i] * a[i] + b[i] * b[i] + (c ? c[i] * c[i] : 0));
    /* The strain through the thickness is taken to keep the volume. */
    for (size_t i = 0; kind == VON_MISES && i < count; i++)
        to[i] = sqrtf(4.0F / 3 * (a[i] * a[i] + a[i] * b[i] + b[i] * b[i]));
    for (size_t i = 0; kind == DIRECTION && c && i < count; i++)
        to[i] = (float)(90 / M_PI) * atan2f(2 * c[i], a[i] - b[i]);
}

static void find_change(const derivation *self, int index, const gv_stage_input *input, const float *now) {
    bool rate = self->recipes[index]->formula == RATE, fixed = !rate && !isnan(self->since);
    float *earlier = self->earlier[index], *to = (float *)self->arrays.items[index].data;
    if (fixed && (double)input->seq == self->since)
        memcpy(earlier, now, self->count * sizeof *now);
    double seconds = input->time_s - self->time_s;
    bool known = fixed ? self->has_base : self->has_previous && (!rate || seconds > 0);
    float factor = !known ? NAN : rate ? (float)(1 / seconds) : 1;
    for (size_t i = 0; i < self->count; i++)
        to[i] = (now[i] - earlier[i]) * factor;
    if (!fixed)
        memcpy(earlier, now, self->count * sizeof *now);
}

static bool run(void *data, const gv_stage_input *input, gv_result *result, GError **) {
    derivation *self = data;
    if (input->reference != self->reference || input->seq <= self->seq)
        self->has_previous = self->has_base = false;
    self->has_base |= (double)input->seq == self->since;
    for (int i = 0; i < self->arrays.count; i++) {
        const struct recipe *recipe = self->recipes[i];
        const float *from[3] = {};
        for (int k = 0; k < 3 && recipe->from[k]; k++)
            from[k] = gv_floats_named(&result->arrays, recipe->from[k]);
        if (from[0] && recipe->formula >= RATE)
            find_change(self, i, input, from[0]);
        else if (from[0] && from[1])
            apply(recipe->formula, from, self->count, (float *)self->arrays.items[i].data);
    }
    self->has_previous = true;
    self->reference = input->reference;
    self->seq = input->seq;
    self->time_s = input->time_s;
    describe(self, result);
    return true;
}

const gv_stage_ops gv_derive_stage = {.derived = true,
                                      .check = check,
                                      .has_work = has_work,
                                      .create = create,
                                      .free = destroy,
                                      .describe = describe,
                                      .run = run};
