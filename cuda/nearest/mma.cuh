/* One tensor-core step: a slab of 16 queries against a slab of 8 train vectors.
 *
 * Lane l holds 8 bytes of each of queries l / 4 and l / 4 + 8 and of train vector l / 4, all at offset
 * 8 (l % 4) in the slab: not the order that the instruction documents, but a sum does not mind as long as
 * both sides agree. It gets the sums of those two queries with train vectors 2 (l % 4) and the next. */
#pragma once

#include <cstdint>

struct gv_half_product {
    using sum = float;
    static constexpr sum weight = -2;

    __device__ static void step(sum (&sums)[4], uint2 upper, uint2 lower, uint2 train) {
#if __CUDA_ARCH__ >= 800
        asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
            "{%0,%1,%2,%3};"
            : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
            : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(train.x), "r"(train.y));
#else
        half_step(sums, upper.x, lower.x, train.x);
        half_step(sums, upper.y, lower.y, train.y);
    }

    __device__ static void half_step(sum (&sums)[4], uint32_t upper, uint32_t lower, uint32_t train) {
        asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
            : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
            : "r"(upper), "r"(lower), "r"(train));
#endif
    }
};

/* Turing counts differing bits. Later cards count common ones, and need each vector's own count as its bias.
 */
struct gv_bit_product {
    using sum = int;
#if __CUDA_ARCH__ >= 800
    static constexpr sum weight = -2, bias_per_bit = 1;

    __device__ static void step(sum (&sums)[4], uint2 upper, uint2 lower, uint2 train) {
        asm("mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.and.popc {%0,%1,%2,%3}, {%4,%5,%6,%7}, "
            "{%8,%9}, "
            "{%0,%1,%2,%3};"
            : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
            : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(train.x), "r"(train.y));
    }
#else
    static constexpr sum weight = 1, bias_per_bit = 0;

    __device__ static void quarter_step(sum &first, sum &second, uint32_t query, uint32_t train) {
        asm("mma.sync.aligned.m8n8k128.row.col.s32.b1.b1.s32.xor.popc {%0,%1}, {%2}, {%3}, {%0,%1};"
            : "+r"(first), "+r"(second)
            : "r"(query), "r"(train));
    }

    __device__ static void step(sum (&sums)[4], uint2 upper, uint2 lower, uint2 train) {
        quarter_step(sums[0], sums[1], upper.x, train.x);
        quarter_step(sums[2], sums[3], lower.x, train.x);
        quarter_step(sums[0], sums[1], upper.y, train.y);
        quarter_step(sums[2], sums[3], lower.y, train.y);
    }
#endif
};
