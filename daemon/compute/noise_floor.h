/* The scatter of fields that were measured on a specimen at rest. A plain value; it starts zeroed. */
#pragma once

#include "compute/dic/correlator.h"

typedef struct {
    double displacement_squares, displacement_count, strays;
    double strain_squares, strain_count;
    double mean_strain_squares, fields;
    double space_squares[3], space_count[3]; /* of u, v and w in millimetres, in stereo */
    double motion; /* the largest root-mean-square displacement that a uniform motion explains, in pixels */
} gv_noise_floor;

/* Takes out the field's best-fitting shift, rotation and uniform strain, and adds what is left. */
void gv_noise_floor_add(gv_noise_floor *floor, const gv_field *field);

/* Standard deviations of u and v in pixels, and of exx and eyy; and the root mean square of the fields' mean
 * strain. NaN if too few points were measured. */
double gv_noise_floor_displacement(const gv_noise_floor *floor);
double gv_noise_floor_strain(const gv_noise_floor *floor);
double gv_noise_floor_strain_bias(const gv_noise_floor *floor);

/* The same of u, v or w in millimetres; NaN unless the fields are stereo's. */
double gv_noise_floor_in_space(const gv_noise_floor *floor, int axis);

/* Those deviations are a typical point's. This share of the points lies beyond four of them. */
double gv_noise_floor_strays(const gv_noise_floor *floor);

/* Whether the specimen kept still enough for these to be noise alone. */
static inline bool gv_noise_floor_was_still(const gv_noise_floor *floor) {
    return floor->motion < 0.1;
}
