/* The surface's items as CUDA kernels. */
#include "compute/geometry/surface_motion.h"
#include "compute/geometry/surface_strain.h"
#include "launch.cuh"

extern const struct gv_surface_kernels gv_cuda_surface_kernels = {
    gv_cuda_for_each<gv_surface_args, gv_surface_gather_item>,
    gv_cuda_for_each<gv_surface_args, gv_surface_move_item>,
    gv_cuda_for_each<gv_surface_args, gv_surface_strain_item>,
};
