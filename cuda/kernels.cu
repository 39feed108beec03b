/* Every family's CUDA kernels. */
#include "compute/backend.h"

extern const struct gv_frame_kernels gv_cuda_frame_kernels;
extern const struct gv_sobel_kernels gv_cuda_sobel_kernels;
extern const struct gv_dic_kernels gv_cuda_dic_kernels;
extern const struct gv_nearest_kernels gv_cuda_nearest_kernels;
extern const struct gv_feature_kernels gv_cuda_feature_kernels;
extern const struct gv_surface_kernels gv_cuda_surface_kernels;

extern const gv_kernels gv_cuda_kernels = {
    .frame = &gv_cuda_frame_kernels,
    .sobel = &gv_cuda_sobel_kernels,
    .dic = &gv_cuda_dic_kernels,
    .nearest = &gv_cuda_nearest_kernels,
    .feature = &gv_cuda_feature_kernels,
    .surface = &gv_cuda_surface_kernels,
};
