/* The lane operations that the shared correlation code is written in, for a group of a warp's threads. Values
 * that are not lanes are worked out alike by every thread. daemon/cpu/dic/group.h says what each one does.
 * The includer defines GV_LANES, the size of a group. */
#pragma once

#include "compute/dic/kernel/interpolate.h"
#include "launch.cuh"

#define GV_GROUP static __device__ __forceinline__
#define GV_APART [[maybe_unused]] static __device__ __noinline__
#define GV_SELDOM GV_APART
#define GV_UNROLL_ROWS _Pragma("unroll 4")
#define GV_UNROLL_ALL _Pragma("unroll")
#define GV_LANE_SPREAD 0.0F
#define GV_LANE_ALONG_PITCH 1

struct gv_lane_offsets {};
struct gv_lane_rows {};
typedef int gv_ilane;

GV_GROUP unsigned gv_lane_number() {
    return threadIdx.x % GV_LANES;
}
GV_GROUP unsigned gv_lane_members() {
    return unsigned((1ULL << GV_LANES) - 1) << (threadIdx.x % 32 - gv_lane_number());
}

/* A block that has a whole warp for each y can work as a team. */
constexpr int gv_largest_team = 8;
static __shared__ bool gv_teamed;

/* Every thread of such a block calls it, before any other operation. */
GV_GROUP void gv_form_teams(bool together) {
    __syncthreads();
    if (threadIdx.x + threadIdx.y == 0)
        gv_teamed = together;
    __syncthreads();
}

GV_GROUP int gv_team_size() {
    return GV_LANES == 32 && blockDim.y > 1 && gv_teamed ? gv_largest_team : 1;
}
GV_GROUP int gv_team_rank() {
    return gv_team_size() > 1 ? int(threadIdx.y) : 0;
}

GV_GROUP void gv_lanes_meet() {
    __syncwarp(gv_lane_members());
    if (gv_team_size() > 1)
        __syncthreads();
}

/* The others have read whatever the leader is about to overwrite. */
GV_GROUP bool gv_lane_leads() {
    gv_lanes_meet();
    return gv_lane_number() == 0 && gv_team_rank() == 0;
}

/* The order of the additions is fixed, so that results repeat to the bit. */
GV_GROUP void gv_team_add(float *values, int count) {
    constexpr int most = 96;
    __shared__ __align__(16) float parts[gv_largest_team][most], totals[most];
    if (gv_team_size() == 1)
        return;
    if (gv_lane_number() == 0) {
        GV_UNROLL
        for (int k = 0; k < count; k++)
            parts[gv_team_rank()][k] = values[k];
    }
    gv_lanes_meet();
    if (int k = 32 * gv_team_rank() + int(gv_lane_number()); k < count) {
        float total = 0;
        GV_UNROLL
        for (int rank = 0; rank < gv_largest_team; rank++)
            total += parts[rank][k];
        totals[k] = total;
    }
    gv_lanes_meet();
    GV_UNROLL
    for (int k = 0; k < count; k++)
        values[k] = totals[k];
}

GV_GROUP void gv_team_pool(float *rows, int count, int band) {
    __shared__ float pooled[32][32];
    if (gv_team_size() == 1)
        return;
    for (int top = band * gv_team_rank(); top < count; top += band * gv_team_size())
        for (int row = top; row < gv_min(top + band, count); row++)
            pooled[row][gv_lane_number()] = rows[row];
    gv_lanes_meet();
    for (int row = 0; row < count; row++)
        rows[row] = pooled[row][gv_lane_number()];
    gv_lanes_meet();
}

GV_GROUP float gv_quotient(float dividend, float divisor) {
    return __fdividef(dividend, divisor);
}

GV_GROUP float gv_root(float value) {
    asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(value));
    return value;
}

GV_GROUP float gv_lane_all(float value) {
    return value;
}
GV_GROUP float gv_lane_ramp() {
    return (float)gv_lane_number();
}
GV_GROUP float gv_lane_select(int mask, float yes, float no) {
    return mask ? yes : no;
}
GV_GROUP float gv_lane_floor(float value) {
    return floorf(value);
}
GV_GROUP float gv_lane_min(float a, float b) {
    return fminf(a, b);
}
GV_GROUP float gv_lane_max(float a, float b) {
    return fmaxf(a, b);
}
GV_GROUP int gv_lane_to_int(float value) {
    return (int)value;
}
GV_GROUP int gv_lane_to_bits(float value) {
    return __float_as_int(value);
}
GV_GROUP float gv_lane_from_bits(int bits) {
    return __int_as_float(bits);
}
GV_GROUP float gv_lane_low_half(float value) {
    return __uint_as_float(__byte_perm(__float_as_uint(value), 0, 0x1044));
}
GV_GROUP bool gv_lane_any(int mask) {
    return __any_sync(gv_lane_members(), mask);
}

GV_GROUP float gv_lane_sum(float value) {
    GV_UNROLL
    for (int distance = GV_LANES / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(gv_lane_members(), value, distance);
    return value;
}

GV_GROUP float gv_lane_cell_sum(float value, int side) {
    for (int distance = 1; distance < side; distance *= 2)
        value += __shfl_xor_sync(gv_lane_members(), value, distance);
    return value;
}

GV_GROUP float gv_lane_log2(float value) {
    return (float)__float_as_int(value) * 0x1p-23F - 126.943F;
}

GV_GROUP float gv_lane_highest(float value) {
    GV_UNROLL
    for (int distance = GV_LANES / 2; distance > 0; distance /= 2)
        value = fmaxf(value, __shfl_xor_sync(gv_lane_members(), value, distance));
    return value;
}

GV_GROUP float gv_lane_cell(float position, float) {
    return floorf(position);
}
GV_GROUP const float *gv_lane_address(const float *base, int offset) {
    return base + offset;
}
GV_GROUP const float *gv_lane_start(const float *first) {
    return first + gv_lane_number();
}
GV_GROUP float gv_lane_read(const float *address) {
    return __ldg(address);
}
GV_GROUP const float *gv_lane_along(const float *base, int start, int, gv_lane_rows *) {
    return base + start;
}
GV_GROUP float gv_lane_load(const float *first) {
    return gv_lane_read(gv_lane_start(first));
}
GV_GROUP void gv_lane_store(float *first, float value) {
    first[gv_lane_number()] = value;
}
GV_GROUP float gv_lane_gather(const float *base, int index) {
    return gv_lane_read(base + index);
}
GV_GROUP float gv_lane_pick(const float *vectors, int which) {
    return vectors[which];
}
GV_GROUP const float *gv_lane_address_apart(const float *base, int offset, gv_lane_offsets *) {
    return base + offset;
}

/* Lanes that lie in many cache lines make each load slow, whatever its width, so an even count of taps comes
 * as aligned pairs. Aligned fours cost more in selecting than they save. */
GV_GROUP void gv_lane_taps(const float *base, const gv_lane_offsets *, int count, float *taps) {
    if (count == 1) {
        taps[0] = gv_lane_read(base);
        return;
    }
    auto address = reinterpret_cast<uintptr_t>(base);
    const auto *pairs = reinterpret_cast<const float2 *>(address & ~sizeof(float));
    bool odd = address & sizeof(float);
    float aligned[GV_MAX_TAPS];
    GV_UNROLL
    for (int tap = 0; tap < count; tap += 2) {
        float2 pair = __ldg(pairs + tap / 2);
        aligned[tap] = pair.x, aligned[tap + 1] = pair.y;
    }
    GV_UNROLL
    for (int tap = 0; tap < count; tap++)
        taps[tap] = !odd ? aligned[tap] : tap + 1 < count ? aligned[tap + 1] : __ldg(&pairs[count / 2].x);
}

constexpr int gv_group_block = 128;

template <typename Args, void (*item)(const Args *, int), int resident_blocks>
static __global__ void __launch_bounds__(gv_group_block, resident_blocks)
    gv_group_kernel(const __grid_constant__ Args args, int count) {
    int index = blockIdx.x * (gv_group_block / GV_LANES) + threadIdx.x / GV_LANES;
    if (index < count)
        item(&args, index);
}

/* Calls `item(args, index)` with a group for every index. The blocks that must fit on a multiprocessor set
 * how many registers a thread may have. */
template <typename Args, void (*item)(const Args *, int), int resident_blocks>
static void gv_cuda_for_each_group(gv_queue *queue, const Args *args, int count) {
    gv_cuda_launch(queue, gv_group_kernel<Args, item, resident_blocks>,
                   gv_div_up(count, gv_group_block / GV_LANES), gv_group_block, 0, *args, count);
}
