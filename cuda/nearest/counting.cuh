/* Ranks a query's marked vectors by Hamming distance. Those are small whole numbers, so a counting sort takes
 * two passes where merging would take one for every few vectors. All of a warp's lanes make every call. */
#pragma once

#include "nearest/bounds.cuh"
#include "nearest/ranking.cuh"
#include "warp.cuh"

constexpr int GV_COUNTED_DISTANCES = 512;

/* Calls visit(index) for the marked vectors in their order, one to a lane. Spare lanes get a negative index.
 */
template <typename Visit> __device__ void gv_for_each_marked(const uint16_t *marks, int count, Visit visit) {
    constexpr int word_bits = 64;
    int lane = threadIdx.x % 32;
    for (int first = 0; first < count; first += 32 * word_bits) {
        int left = count - first - lane * word_bits;
        uint64_t own = left > 0 ? reinterpret_cast<const uint64_t *>(marks)[first / word_bits + lane] : 0;
        own &= left < word_bits ? (uint64_t{1} << max(left, 0)) - 1 : UINT64_MAX;
        int through = gv_warp_running_sum(__popcll(own)), total = __shfl_sync(~0U, through, 31);
        for (int turn = lane; turn - lane < total; turn += 32) {
            int holder = 0;
#pragma unroll
            for (int step = 16; step > 0; step /= 2)
                holder += __shfl_sync(~0U, through, holder + step - 1) <= turn ? step : 0;
            uint64_t word = __shfl_sync(~0U, own, holder);
            int before = turn - __shfl_sync(~0U, through, holder) + __popcll(word), bit = 0;
#pragma unroll
            for (int step = word_bits / 2; step > 0; step /= 2)
                bit += __popcll(word & ((uint64_t{1} << (bit + step)) - 1)) <= before ? step : 0;
            visit(turn < total ? first + holder * word_bits + bit : -1);
        }
    }
}

__device__ inline int gv_bits_apart(const gv_search_job &job, int query, int train) {
    const auto *a = reinterpret_cast<const uint4 *>(job.query.vectors + job.space.pitch * query);
    const auto *b = reinterpret_cast<const uint4 *>(job.train.vectors + job.space.pitch * train);
    gv_distance_sum sum = {};
    for (size_t i = 0; i < job.space.pitch / sizeof(uint4); i++) {
        uint4 x = __ldg(a + i), y = __ldg(b + i);
        gv_distance_add(&sum, &x, &y, sizeof x, GV_METRIC_HAMMING, GV_U64);
    }
    return int(sum.low);
}

/* At least k vectors must be marked, and just those within `limit`. `places` has room for every distance. */
__device__ inline void gv_rank_by_counting(const gv_search_job &job, int query, const uint16_t *marks,
                                           int limit, int *places, const gv_ranking &nearest) {
    int lane = threadIdx.x % 32;
    for (int distance = lane; distance - lane <= limit; distance += 32)
        places[distance] = 0;
    __syncwarp();
    gv_for_each_marked(marks, job.train.count, [&](int train) {
        if (train >= 0)
            atomicAdd(&places[gv_bits_apart(job, query, train)], 1);
    });
    __syncwarp();
    for (int distance = lane, nearer = 0; distance - lane <= limit; distance += 32) {
        int own = places[distance], through = nearer + gv_warp_running_sum(own);
        places[distance] = through - own;
        nearer = __shfl_sync(~0U, through, 31);
    }
    __syncwarp();
    gv_for_each_marked(marks, job.train.count, [&](int train) {
        int distance = train >= 0 ? gv_bits_apart(job, query, train) : -1;
        unsigned tied = __match_any_sync(~0U, distance);
        int place = train >= 0 ? places[distance] + __popc(tied & ((1U << lane) - 1)) : nearest.k;
        __syncwarp();
        if (train >= 0 && tied >> lane == 1)
            places[distance] = place + 1;
        if (place < nearest.k)
            nearest.items[place] = {double(distance), 0, train};
        __syncwarp();
    });
}
