/* Reductions over aligned groups of a warp's lanes. All 32 lanes call, and each gets its group's result. */
#pragma once

template <int lanes = 32, typename Value> __device__ Value gv_warp_sum(Value value) {
#pragma unroll
    for (int offset = lanes / 2; offset > 0; offset /= 2)
        value += __shfl_xor_sync(~0U, value, offset);
    return value;
}

template <int lanes = 32, typename Value> __device__ Value gv_warp_min(Value value) {
#pragma unroll
    for (int offset = lanes / 2; offset > 0; offset /= 2)
        value = min(value, __shfl_xor_sync(~0U, value, offset));
    return value;
}

template <int lanes = 32, typename Value> __device__ Value gv_warp_max(Value value) {
#pragma unroll
    for (int offset = lanes / 2; offset > 0; offset /= 2)
        value = max(value, __shfl_xor_sync(~0U, value, offset));
    return value;
}

/* The sum over this lane and those before it. */
template <typename Value> __device__ Value gv_warp_running_sum(Value value) {
#pragma unroll
    for (int offset = 1; offset < 32; offset *= 2) {
        Value earlier = __shfl_up_sync(~0U, value, offset);
        value += int(threadIdx.x % 32) >= offset ? earlier : 0;
    }
    return value;
}
