/* The threaded, vectorised back end. The caller owns the result and frees it with gv_backend_free. */
#pragma once

#include "compute/backend.h"

/* 0 threads means all. The widest instruction set that the processor has is chosen, unless the environment
 * variable GPUVISION_ISA names a narrower one (generic, avx2, avx512). */
gv_backend *gv_cpu_backend_new(int threads, GError **error);
