/* A warp's k nearest neighbours so far, in order, in shared memory. All its lanes make every call. */
#pragma once

#include "compute/nearest/distance.h"

struct gv_ranking {
    gv_neighbour *items;
    int k;

    __device__ void clear() const {
        __syncwarp();
        for (int i = threadIdx.x % 32; i < k; i += 32)
            items[i] = gv_neighbour_none();
        __syncwarp();
    }

    __device__ gv_neighbour furthest() const {
        return items[k - 1];
    }

    __device__ int count_before(gv_neighbour neighbour) const {
        int count = 0;
        for (int step = 1 << (31 - __clz(k)); step > 0; step /= 2)
            if (count + step <= k && gv_neighbour_before(items[count + step - 1], neighbour))
                count += step;
        return count;
    }

    /* Merges in each lane's neighbour that belongs, all at once. */
    __device__ void offer(gv_neighbour mine) const {
        bool belongs = gv_neighbour_before(mine, furthest());
        unsigned newcomers = __ballot_sync(~0U, belongs);
        if (!newcomers)
            return;
        int gap = belongs ? count_before(mine) : k, place = gap;
        for (unsigned left = newcomers; left; left &= left - 1) {
            int lane = __ffs(left) - 1;
            place +=
                gv_neighbour_before({__shfl_sync(~0U, mine.distance, lane),
                                     __shfl_sync(~0U, mine.excess, lane), __shfl_sync(~0U, mine.index, lane)},
                                    mine);
        }
        for (int top = k - 1; __any_sync(~0U, gap <= top); top -= 32) {
            int at = top - int(threadIdx.x % 32), shift = __popc(__ballot_sync(~0U, gap <= top - 32));
            for (unsigned left = __ballot_sync(~0U, gap > top - 32 && gap <= top); left; left &= left - 1)
                shift += __shfl_sync(~0U, gap, __ffs(left) - 1) <= at;
            gv_neighbour moving = items[max(at, 0)];
            __syncwarp();
            if (shift > 0 && at + shift < k)
                items[at + shift] = moving;
            __syncwarp();
        }
        if (place < k)
            items[place] = mine;
        __syncwarp();
    }
};
