/* Whole rows of packed samples on the host, in loops that a compiler can vectorise. */
#pragma once

#include "compute/frame_kernels.h"

/* A group is the fewest samples that fill whole bytes. Returns how many samples it decoded. */
GV_INLINE int gv_unpack_groups(const uint8_t *restrict bytes, uint16_t *restrict row, int count,
                               gv_packing packing, int bits, size_t group, size_t group_bytes) {
    size_t groups = count / group;
    for (size_t i = 0; i < groups; i++) {
        GV_UNROLL
        for (size_t j = 0; j < group; j++)
            row[i * group + j] = (uint16_t)gv_sample_packed(bytes + i * group_bytes, j, packing, bits);
    }
    return (int)(groups * group);
}

/* The camera formats; `first` is a multiple of 4. */
GV_INLINE int gv_unpack_common(const gv_image_layout *layout, const uint8_t *bytes, size_t first,
                               uint16_t *row, int count) {
    if (layout->packing == GV_PACKING_GIGE)
        return layout->bits == 10
                   ? gv_unpack_groups(bytes + first / 2 * 3, row, count, GV_PACKING_GIGE, 10, 2, 3)
                   : gv_unpack_groups(bytes + first / 2 * 3, row, count, GV_PACKING_GIGE, 12, 2, 3);
    if (layout->bits == 10)
        return gv_unpack_groups(bytes + first / 4 * 5, row, count, GV_PACKING_LSB, 10, 4, 5);
    if (layout->bits == 12)
        return gv_unpack_groups(bytes + first / 2 * 3, row, count, GV_PACKING_LSB, 12, 2, 3);
    return 0;
}

GV_INLINE void gv_decode_packed_row(const gv_decode_job *job, const uint8_t *bytes, size_t first, void *row) {
    const gv_image_layout *layout = &job->source.layout;
    for (int x = 0; x < job->row_samples; x++) {
        if (x < 4 && (first + x) % 4 == 0)
            x += gv_unpack_common(layout, bytes, first + x, (uint16_t *)row + x, job->row_samples - x);
        if (x < job->row_samples)
            gv_pixel_store(row, x, job->dtype,
                           (float)gv_sample_packed(bytes, first + x, layout->packing, layout->bits));
    }
}
