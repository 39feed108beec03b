/* The surface's items as CPU kernels. */
#include "compute/geometry/surface_motion.h"
#include "compute/geometry/surface_strain.h"
#include "cpu/cpu.h"

GV_CPU_FOR_EACH(gather, gv_surface_args, gv_surface_gather_item, 4096)
GV_CPU_FOR_EACH(move, gv_surface_args, gv_surface_move_item, 512)
GV_CPU_FOR_EACH(strain, gv_surface_args, gv_surface_strain_item, 512)

const struct gv_surface_kernels GV_ISA_NAME(gv_cpu_surface_kernels) = {gather, move, strain};
