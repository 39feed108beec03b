/* Every family's kernels for one instruction set. */
#include "cpu/cpu.h"

extern const struct gv_frame_kernels GV_ISA_NAME(gv_cpu_frame_kernels);
extern const struct gv_sobel_kernels GV_ISA_NAME(gv_cpu_sobel_kernels);
extern const struct gv_dic_kernels GV_ISA_NAME(gv_cpu_dic_kernels);
extern const struct gv_nearest_kernels GV_ISA_NAME(gv_cpu_nearest_kernels);
extern const struct gv_feature_kernels GV_ISA_NAME(gv_cpu_feature_kernels);
extern const struct gv_surface_kernels GV_ISA_NAME(gv_cpu_surface_kernels);

const gv_kernels GV_ISA_NAME(gv_cpu_kernels) = {
    .frame = &GV_ISA_NAME(gv_cpu_frame_kernels),
    .sobel = &GV_ISA_NAME(gv_cpu_sobel_kernels),
    .dic = &GV_ISA_NAME(gv_cpu_dic_kernels),
    .nearest = &GV_ISA_NAME(gv_cpu_nearest_kernels),
    .feature = &GV_ISA_NAME(gv_cpu_feature_kernels),
    .surface = &GV_ISA_NAME(gv_cpu_surface_kernels),
};
