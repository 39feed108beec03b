/* The CUDA back end. The caller owns the result and frees it with gv_backend_free. */
#pragma once

#include "compute/backend.h"

G_BEGIN_DECLS

/* Fails with GV_ERROR_UNAVAILABLE, and the reason, without a usable GPU or in a build without CUDA. */
gv_backend *gv_cuda_backend_new(int device, GError **error);

G_END_DECLS
