#include "stereo/surface_private.h"

#include "base/quantile.h"

enum { BAND_POINTS = 2048, MOST_THREADS = 16, MEDIAN_SAMPLE = 4000 };

typedef void point_function(gv_surface *self, int index);

struct gv_surface_band {
    point_function *each;
    int first, last;
};

static void run_band(void *job, void *self) {
    const gv_surface_band *band = job;
    for (int index = band->first; index < band->last; index++)
        band->each(self, index);
}

static void for_each_point(gv_surface *self, point_function *each) {
    gv_surface_band *band = self->bands;
    for (int first = 0; first < self->count; first += BAND_POINTS, band++) {
        *band = (gv_surface_band){each, first, MIN(first + BAND_POINTS, self->count)};
        gv_workers_add(self->workers, band);
    }
    gv_workers_wait(self->workers);
}

static void *add(gv_surface *self, const char *name, const char *unit, gv_dtype dtype) {
    const gv_grid *grid = &self->params.grid;
    void *data = g_malloc0_n(self->count, gv_dtype_size(dtype));
    gv_array_list_add(&self->arrays, (gv_array){name, unit, dtype, 2, {grid->rows, grid->columns}, data});
    return data;
}

static void add_arrays(gv_surface *self) {
    static const char *const places[] = {"x_mm", "y_mm", "z_mm"}, *const moves[] = {"u_mm", "v_mm", "w_mm"};
    self->u = add(self, "u", "px", GV_F32);
    self->v = add(self, "v", "px", GV_F32);
    self->zncc = add(self, "zncc", "", GV_F32);
    self->status = add(self, "status", "", GV_U8);
    for (int axis = 0; axis < 3; axis++)
        self->place[axis] = add(self, places[axis], "mm", GV_F32);
    for (int axis = 0; axis < 3; axis++)
        self->displacement[axis] = add(self, moves[axis], "mm", GV_F32);
    self->epipolar = add(self, "epipolar_px", "px", GV_F32);
    self->uncertainty = add(self, "uncertainty", "px", GV_F32);
    self->uncertainty_mm = add(self, "uncertainty_mm", "mm", GV_F32);
    self->w_uncertainty = add(self, "w_uncertainty_mm", "mm", GV_F32);
    self->z_uncertainty = add(self, "z_uncertainty_mm", "mm", GV_F32);
    if (!self->params.strain)
        return;
    self->exx = add(self, "exx", "", GV_F32);
    self->eyy = add(self, "eyy", "", GV_F32);
    self->exy = add(self, "exy", "", GV_F32);
    self->e1 = add(self, "e1", "", GV_F32);
    self->e2 = add(self, "e2", "", GV_F32);
    self->strain_uncertainty = add(self, "strain_uncertainty", "", GV_F32);
}

gv_surface *gv_surface_new(const gv_surface_params *params, GError **error) {
    gv_surface *self = g_new0(gv_surface, 1);
    self->params = *params;
    self->count = params->grid.rows * params->grid.columns;
    int bands = self->count / BAND_POINTS + 1, threads = MIN((int)g_get_num_processors(), MOST_THREADS);
    self->shape = g_new0(gv_shape_point, self->count);
    self->moved = g_new0(gv_vec, self->count);
    self->drift = g_new0(float, self->count);
    self->bands = g_new0(gv_surface_band, bands);
    add_arrays(self);
    self->workers = gv_workers_new("surface", MIN(threads, bands), run_band, self, error);
    if (!self->workers)
        g_clear_pointer(&self, gv_surface_free);
    return self;
}

void gv_surface_free(gv_surface *surface) {
    if (!surface)
        return;
    g_clear_pointer(&surface->workers, gv_workers_free);
    for (int i = 0; i < surface->arrays.count; i++)
        g_free((void *)surface->arrays.items[i].data);
    g_free(surface->shape);
    g_free(surface->moved);
    g_free(surface->drift);
    g_free(surface->bands);
    g_free(surface);
}

const gv_array_list *gv_surface_arrays(const gv_surface *surface) {
    return &surface->arrays;
}

const gv_rigid *gv_surface_frame(const gv_surface *surface) {
    return &surface->frame;
}

double gv_surface_median(const gv_surface *self, const float *values, bool sizes) {
    int finite = 0;
    for (int index = 0; index < self->count; index++)
        finite += isfinite(values[index]) != 0;
    g_autoptr(GArray) sample = g_array_new(false, false, sizeof(double));
    for (int index = 0, seen = 0; index < self->count; index++) {
        double value = sizes ? fabsf(values[index]) : values[index];
        if (isfinite(value) && seen++ % (finite / MEDIAN_SAMPLE + 1) == 0)
            g_array_append_val(sample, value);
    }
    gv_sort_finite(sample);
    return gv_quantile(sample, 0.5);
}

static const void *data_of(const gv_field *field, const char *name) {
    const gv_array *array = gv_array_list_find(&field->points, name);
    return array ? array->data : nullptr;
}

static gv_matches matches_of(const gv_field *field) {
    return (gv_matches){data_of(field, "u"),           data_of(field, "v"),  data_of(field, "zncc"),
                        data_of(field, "uncertainty"), data_of(field, "ux"), data_of(field, "uy"),
                        data_of(field, "vx"),          data_of(field, "vy"), data_of(field, "status")};
}

static void store(float *const arrays[3], int index, gv_vec value) {
    arrays[0][index] = (float)value.x;
    arrays[1][index] = (float)value.y;
    arrays[2][index] = (float)value.z;
}

static bool credible(const gv_surface *self, const gv_sighting *sighting) {
    return sighting->in_front && fabs(sighting->epipolar) <= self->params.max_epipolar;
}

static void find_shape(gv_surface *self, int index) {
    const gv_matches *second = &self->seen[1];
    gv_shape_point *point = &self->shape[index];
    *point = (gv_shape_point){{NAN, NAN, NAN},
                              second->u[index],
                              second->v[index],
                              NAN,
                              second->uncertainty[index] * second->uncertainty[index],
                              second->zncc[index],
                              second->status[index]};
    if (point->status == GV_STATUS_OK) {
        gv_sighting sighting = gv_rig_triangulate(&self->params.rig, gv_surface_pixel(self, index, nullptr),
                                                  gv_surface_pixel(self, index, second));
        point->epipolar = (float)sighting.epipolar;
        if (credible(self, &sighting))
            point->place = sighting.point;
        else
            point->status = GV_STATUS_OUTLIER;
    }
    self->epipolar[index] = point->epipolar;
}

static void place_shape(gv_surface *self, int index) {
    gv_shape_point *point = &self->shape[index];
    gv_vec variance =
        gv_rig_variance(&self->params.rig, point->place, 0, point->variance, &self->frame.rotation);
    self->z_uncertainty[index] = (float)sqrt(variance.z);
    point->place = gv_move(&self->frame, point->place);
    store(self->place, index, point->place);
}

bool gv_surface_set_shape(gv_surface *surface, const gv_field *second, GError **error) {
    surface->seen[1] = matches_of(second);
    for_each_point(surface, find_shape);
    if (!gv_surface_check_fit(surface, error))
        return false;
    surface->frame =
        surface->params.camera_axes ? (gv_rigid){GV_IDENTITY, {}} : gv_surface_best_frame(surface);
    for_each_point(surface, place_shape);
    return true;
}

static void find_motion(gv_surface *self, int index) {
    const gv_matches *first = &self->seen[0], *second = &self->seen[1];
    const gv_shape_point *before = &self->shape[index];
    uint8_t status = before->status != GV_STATUS_OK         ? before->status
                     : first->status[index] != GV_STATUS_OK ? first->status[index]
                                                            : second->status[index];
    gv_sighting now = {{NAN, NAN, NAN}, NAN, false};
    if (status == GV_STATUS_OK) {
        now = gv_rig_triangulate(&self->params.rig, gv_surface_pixel(self, index, first),
                                 gv_surface_pixel(self, index, second));
        status = credible(self, &now) && !gv_surface_slipped(self, index) ? GV_STATUS_OK : GV_STATUS_OUTLIER;
    }
    self->drift[index] = (float)now.epipolar - before->epipolar;
    self->epipolar[index] = before->status == GV_STATUS_OK ? (float)now.epipolar : before->epipolar;
    self->status[index] = status;

    float kept = status == GV_STATUS_OK ? 1 : NAN, own = first->uncertainty[index],
          other = second->uncertainty[index];
    self->u[index] = kept * first->u[index];
    self->v[index] = kept * first->v[index];
    self->zncc[index] = kept * MIN(before->zncc, MIN(first->zncc[index], second->zncc[index]));
    self->uncertainty[index] = kept * own;
    self->moved[index] = gv_scaled(gv_minus(gv_move(&self->frame, now.point), before->place), kept);
    store(self->displacement, index, self->moved[index]);
    /* Camera 1's two matches share the noise of camera 0's reference, which drops out of their difference. */
    gv_vec variance = gv_rig_variance(&self->params.rig, now.point, own * own,
                                      (other * other + before->variance) / 2, &self->frame.rotation);
    self->uncertainty_mm[index] = kept * (float)sqrt(MAX(variance.x, variance.y));
    self->w_uncertainty[index] = kept * (float)sqrt(variance.z);
}

gv_surface_outcome gv_surface_measure(gv_surface *surface, const gv_field *first, const gv_field *second) {
    surface->seen[0] = matches_of(first);
    surface->seen[1] = matches_of(second);
    for_each_point(surface, find_motion);
    if (surface->params.strain)
        for_each_point(surface, gv_surface_strain);
    gv_surface_outcome outcome = {0, gv_surface_median(surface, surface->epipolar, true),
                                  gv_surface_median(surface, surface->drift, false)};
    for (int index = 0; index < surface->count; index++)
        outcome.ok += surface->status[index] == GV_STATUS_OK;
    return outcome;
}
