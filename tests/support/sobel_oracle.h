/* The Sobel filter as a textbook states it, in double precision. */
#pragma once

#include "compute/sobel.h"

G_BEGIN_DECLS

/* NULL if the result is right for this plain monochrome image, else what is wrong, which the caller frees.
 * Without `arrays` only the two figures are judged. */
char *gv_sobel_oracle_check(const gv_image *image, const gv_sobel_params *params,
                            const gv_sobel_result *result, bool arrays);

G_END_DECLS
