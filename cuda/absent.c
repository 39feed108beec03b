/* Stands for the CUDA back end in a build without the toolkit. */
#include "cuda_backend.h"

gv_backend *gv_cuda_backend_new(int, GError **error) {
    gv_error_set(error, GV_ERROR_UNAVAILABLE,
                 "no usable GPU: this program was built without the CUDA toolkit");
    return nullptr;
}
