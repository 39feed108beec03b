/* One thread's share of the Sobel filter: a strip 16 bytes wide and a few rows tall, walked downwards. */
#pragma once

#include "compute/sobel_kernels.h"

#include <cuda_fp16.h>

constexpr int GV_STRIP_ROWS = 8;

template <gv_dtype dtype> struct gv_strip {
    static constexpr int pixel_bytes = dtype == GV_U8 ? 1 : dtype == GV_U16 ? 2 : 4;
    static constexpr int width = 16 / pixel_bytes;

    /* A row of the strip, and the pixel on each side. */
    struct row {
        uint32_t words[4], left, right;
    };

    __device__ static uint32_t bits_at(const uint8_t *pixels, int x) {
        if constexpr (dtype == GV_U8)
            return pixels[x];
        else if constexpr (dtype == GV_U16)
            return reinterpret_cast<const uint16_t *>(pixels)[x];
        else
            return reinterpret_cast<const uint32_t *>(pixels)[x];
    }

    /* The bits of word i that belong to the first `pixels` of a strip. */
    __device__ static uint32_t mask(int i, int pixels) {
        return __funnelshift_lc(~0U, 0, max(8 * (pixels * pixel_bytes - 4 * i), 0));
    }

    __device__ static row load(const gv_sobel_job &job, int x, int y) {
        const uint8_t *pixels = job.image.pixels + job.image.pitch * gv_clamp(y, 0, job.shape.height - 1);
        uint4 words = *reinterpret_cast<const uint4 *>(pixels + x * pixel_bytes);
        return {{words.x, words.y, words.z, words.w},
                bits_at(pixels, max(x - 1, 0)),
                bits_at(pixels, min(x + width, job.shape.width - 1))};
    }

    /* All loads are issued before any is used. Past the image's edge its last pixel repeats. */
    __device__ static void load(const gv_sobel_job &job, int x, int y, row (&rows)[GV_STRIP_ROWS + 2]) {
#pragma unroll
        for (int i = 0; i < GV_STRIP_ROWS + 2; i++)
            rows[i] = load(job, x, y - 1 + i);
        if (x + width <= job.shape.width)
            return;
        constexpr uint32_t repeat = dtype == GV_U8 ? 0x01010101 : dtype == GV_U16 ? 0x00010001 : 1;
#pragma unroll
        for (int i = 0; i < 4; i++) {
            uint32_t inside = mask(i, job.shape.width - x);
#pragma unroll
            for (row &each : rows)
                each.words[i] = (each.words[i] & inside) | (each.right * repeat & ~inside);
        }
    }

    /* Pixel i, from -1 to width. */
    __device__ static float pixel(const row &from, int i) {
        constexpr int per_word = 4 / pixel_bytes;
        uint32_t bits = i < 0 ? from.left : i >= width ? from.right : from.words[i / per_word];
        if constexpr (dtype == GV_F32)
            return __uint_as_float(bits);
        else
            return i < 0 || i >= width
                       ? bits
                       : bits >> (8 * pixel_bytes * (i % per_word)) & ((1U << 8 * pixel_bytes) - 1);
    }

    __device__ static gv_sobel_row across(const row &from, int i) {
        return gv_sobel_across(pixel(from, i - 1), pixel(from, i), pixel(from, i + 1));
    }
};

template <int vectors>
__device__ void gv_strip_store(gv_sobel_plane plane, int byte, int y, const uint4 (&values)[vectors]) {
#pragma unroll
    for (int i = 0; i < vectors; i++)
        reinterpret_cast<uint4 *>(plane.pixels + plane.pitch * y + byte)[i] = values[i];
}

/* Any type and any options. */
template <gv_dtype dtype> struct gv_general_filter : gv_strip<dtype> {
    using strip = gv_strip<dtype>;
    using row = typename strip::row;

    __device__ static void filter_row(const gv_sobel_job &job, int x, int y, const row &above,
                                      const row &middle, const row &below, gv_sobel_totals &totals) {
        constexpr int widening = dtype == GV_F32 ? 1 : 2;
        uint4 magnitudes[1], gxs[widening], gys[widening];
        float gradient = 0, saturated = 0;
#pragma unroll
        for (int i = 0; i < strip::width; i++) {
            gv_sobel_row top = strip::across(above, i), bottom = strip::across(below, i);
            float gx = gv_sobel_gx(top, strip::across(middle, i), bottom), gy = gv_sobel_gy(top, bottom);
            gv_pixel_store(magnitudes, i, dtype, gv_sobel_magnitude(gx, gy, job.norm, job.threshold, dtype));
            gv_sobel_store_gradient(gxs, i, dtype, gx);
            gv_sobel_store_gradient(gys, i, dtype, gy);
            if (x + i < job.shape.width) {
                gradient += fabsf(gx) + fabsf(gy);
                saturated += strip::pixel(middle, i) >= job.shape.white;
            }
        }
        totals.gradient += gradient;
        totals.saturated += saturated;
        gv_strip_store(job.magnitude, x * strip::pixel_bytes, y, magnitudes);
        if (job.gx.pixels) {
            gv_strip_store(job.gx, x * strip::pixel_bytes * widening, y, gxs);
            gv_strip_store(job.gy, x * strip::pixel_bytes * widening, y, gys);
        }
    }

    __device__ static void run(const gv_sobel_job &job, int x, int y, gv_sobel_totals &totals) {
        row rows[GV_STRIP_ROWS + 2];
        strip::load(job, x, y, rows);
        /* Shifting the rows up costs less than unrolling so long a body. */
#pragma unroll 1
        for (int end = min(y + GV_STRIP_ROWS, job.shape.height); y < end; y++) {
            filter_row(job, x, y, rows[0], rows[1], rows[2], totals);
#pragma unroll
            for (int i = 0; i < GV_STRIP_ROWS + 1; i++)
                rows[i] = rows[i + 1];
        }
    }
};

/* For gv_sobel_is_plain: two pixels an instruction. Read as halves, the 16-bit integers below 2048 lie evenly
 * spaced from zero, so half arithmetic on them is exact, needs no conversion, and takes magnitudes for free.
 */
struct gv_plain_filter : gv_strip<GV_U8> {
    /* Pair 2 i holds the even pixels of word i, and pair 2 i + 1 the odd ones. */
    struct pairs {
        half2 difference[8], sum[8];
        uint32_t centre[8];
    };

    __device__ static half2 halves(uint32_t bits) {
        return *reinterpret_cast<half2 *>(&bits);
    }

    __device__ static uint32_t bits(half2 halves) {
        return *reinterpret_cast<uint32_t *>(&halves);
    }

    __device__ static half2 one_two_one(half2 first, half2 middle, half2 last) {
        return __hfma2(middle, __float2half2_rn(2), first + last);
    }

    __device__ static pairs split(const row &from) {
        pairs to;
#pragma unroll
        for (int i = 0; i < 8; i++)
            to.centre[i] = __byte_perm(from.words[i / 2], 0, i % 2 ? 0x4341 : 0x4240);
#pragma unroll
        for (int i = 0; i < 8; i++) {
            uint32_t left =
                i % 2 ? to.centre[i - 1]
                      : __byte_perm(i ? to.centre[i - 1] : from.left, to.centre[i + 1], i ? 0x5432 : 0x5410);
            uint32_t right =
                i % 2 ? __byte_perm(to.centre[i - 1], i < 7 ? to.centre[i + 1] : from.right, 0x5432)
                      : to.centre[i + 1];
            to.difference[i] = halves(right) - halves(left);
            to.sum[i] = one_two_one(halves(left), halves(to.centre[i]), halves(right));
        }
        return to;
    }

    /* Adds up 16-bit counts, one for each of the strip's columns that is inside the image. */
    __device__ static unsigned total(const uint32_t (&counts)[8], int pixels) {
        unsigned sum = 0;
#pragma unroll
        for (int i = 0; i < 8; i++) {
            uint32_t inside = mask(i / 2, pixels) & 0x01010101;
            sum = __dp2a_lo(counts[i], __byte_perm(inside, 0, i % 2 ? 0x31 : 0x20), sum);
        }
        return sum;
    }

    __device__ static void run(const gv_sobel_job &job, int x, int y, gv_sobel_totals &totals) {
        row rows[GV_STRIP_ROWS + 2];
        load(job, x, y, rows);
        uint32_t gradient[8] = {}, saturated[8] = {};
        uint32_t headroom = (256 - unsigned(job.shape.white)) * 0x00010001;
        pairs above = split(rows[0]), middle = split(rows[1]);
#pragma unroll
        for (int line = 0; line < GV_STRIP_ROWS; line++) {
            if (y + line >= job.shape.height)
                break;
            pairs below = split(rows[line + 2]);
            uint32_t clipped[8];
#pragma unroll
            for (int i = 0; i < 8; i++) {
                half2 gx = one_two_one(above.difference[i], middle.difference[i], below.difference[i]);
                half2 twice = __habs2(gx) + __habs2(below.sum[i] - above.sum[i]);
                gradient[i] += bits(twice);
                saturated[i] += (middle.centre[i] + headroom) & 0x01000100;
                clipped[i] = __vminu2(bits(twice), 0x01fe01fe) >> 1;
            }
            uint4 magnitudes[1] = {
                {__byte_perm(clipped[0], clipped[1], 0x6240), __byte_perm(clipped[2], clipped[3], 0x6240),
                 __byte_perm(clipped[4], clipped[5], 0x6240), __byte_perm(clipped[6], clipped[7], 0x6240)}};
            gv_strip_store(job.magnitude, x, y + line, magnitudes);
            above = middle;
            middle = below;
        }
        totals.gradient += total(gradient, job.shape.width - x);
        totals.saturated += total(saturated, job.shape.width - x) >> 8;
    }
};
