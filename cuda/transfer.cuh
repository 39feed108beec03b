/* Moves a gv_transfer across the bus in units of 16 aligned bytes of the host's run, whatever its rows are:
 * narrower or unaligned accesses get a tenth of the bus. */
#pragma once

#include "compute/frame_kernels.h"

constexpr size_t GV_UNIT = sizeof(uint4);

/* A warp's units start on a multiple of this, so that it touches whole lines of host memory. */
constexpr size_t GV_WARP_UNITS = 32;

__host__ __device__ inline size_t gv_transfer_units(const gv_transfer &transfer) {
    return (transfer.stride * transfer.rows + GV_UNIT - 1) / GV_UNIT;
}

/* Where a byte of the host's run lies on the device. */
struct gv_transfer_cursor {
    size_t row, column;

    __device__ gv_transfer_cursor(const gv_transfer &transfer, size_t unit) {
        /* Dividing 64 bits takes a hundred instructions, and only images past 4 GiB need it. */
        size_t offset = unit * GV_UNIT;
        row = (offset | transfer.stride) >> 32 ? offset / transfer.stride
                                               : unsigned(offset) / unsigned(transfer.stride);
        column = offset - row * transfer.stride;
    }

    __device__ bool at_whole_unit(const gv_transfer &transfer) const {
        return column + GV_UNIT <= transfer.row_bytes;
    }

    __device__ bool at_pixel(const gv_transfer &transfer) const {
        return column < transfer.row_bytes && row < transfer.rows;
    }

    __device__ uint8_t *address(const gv_transfer &transfer) const {
        return transfer.device + row * transfer.pitch + column;
    }

    __device__ void advance(const gv_transfer &transfer) {
        if (++column == transfer.stride) {
            column = 0;
            row++;
        }
    }
};

union gv_unit {
    uint4 whole;
    uint32_t words[4];
    uint8_t bytes[GV_UNIT];
};

/* At any address, in as few accesses as its alignment allows. */
__device__ inline void gv_unit_store(uint8_t *to, gv_unit data) {
    if (uintptr_t(to) % GV_UNIT == 0) {
        *reinterpret_cast<uint4 *>(to) = data.whole;
        return;
    }
    unsigned head = -uintptr_t(to) % 4;
#pragma unroll
    for (unsigned i = 0; i < 3; i++)
        reinterpret_cast<uint32_t *>(to + head)[i] =
            __funnelshift_r(data.words[i], data.words[i + 1], 8 * head);
#pragma unroll
    for (unsigned i = 0; i < 4; i++)
        to[i < head ? i : 12 + i] = i < head ? data.bytes[i] : data.bytes[12 + i];
}

__device__ inline gv_unit gv_unit_load(const uint8_t *from) {
    if (uintptr_t(from) % GV_UNIT == 0)
        return {*reinterpret_cast<const uint4 *>(from)};
    unsigned skipped = uintptr_t(from) % 4;
    const auto *words = reinterpret_cast<const uint32_t *>(from - skipped);
    gv_unit data;
#pragma unroll
    for (unsigned i = 0; i < 4; i++)
        data.words[i] = __funnelshift_r(words[i], i < 3 || skipped ? words[i + 1] : 0, 8 * skipped);
    return data;
}

/* The last unit may be short, and nothing past the run is read. */
__device__ inline gv_unit gv_unit_read(const gv_transfer &transfer, size_t unit) {
    size_t left = transfer.stride * transfer.rows - unit * GV_UNIT;
    gv_unit data = {};
    if (left >= GV_UNIT) {
        data.whole = __ldcs(reinterpret_cast<const uint4 *>(transfer.host) + unit);
        return data;
    }
#pragma unroll
    for (size_t i = 0; i < GV_UNIT; i++)
        data.bytes[i] = i < left ? transfer.host[unit * GV_UNIT + i] : 0;
    return data;
}

__device__ inline void gv_unit_scatter(const gv_transfer &transfer, size_t unit, gv_unit data) {
    gv_transfer_cursor cursor(transfer, unit);
    if (cursor.at_whole_unit(transfer)) {
        gv_unit_store(cursor.address(transfer), data);
        return;
    }
#pragma unroll
    for (size_t i = 0; i < GV_UNIT; i++, cursor.advance(transfer))
        if (cursor.at_pixel(transfer))
            *cursor.address(transfer) = data.bytes[i];
}

__device__ inline gv_unit gv_unit_gather(const gv_transfer &transfer, size_t unit) {
    gv_transfer_cursor cursor(transfer, unit);
    if (cursor.at_whole_unit(transfer))
        return gv_unit_load(cursor.address(transfer));
    gv_unit data = {};
#pragma unroll
    for (size_t i = 0; i < GV_UNIT; i++, cursor.advance(transfer))
        data.bytes[i] = cursor.at_pixel(transfer) ? *cursor.address(transfer) : 0;
    return data;
}

/* The block fetches units [begin, end), each thread with several reads in flight. */
template <int in_flight>
__device__ void gv_transfer_fetch(const gv_transfer &transfer, size_t begin, size_t end) {
    for (size_t first = begin + threadIdx.x; first < end; first += size_t{in_flight} * blockDim.x) {
        gv_unit data[in_flight];
#pragma unroll
        for (size_t i = 0; i < in_flight; i++)
            if (first + i * blockDim.x < end)
                data[i] = gv_unit_read(transfer, first + i * blockDim.x);
#pragma unroll
        for (size_t i = 0; i < in_flight; i++)
            if (first + i * blockDim.x < end)
                gv_unit_scatter(transfer, first + i * blockDim.x, data[i]);
    }
}

/* The block sends units [begin, end) to a run that has room for whole units. */
template <int in_flight>
__device__ void gv_transfer_send(const gv_transfer &transfer, size_t begin, size_t end) {
    for (size_t first = begin - begin % GV_WARP_UNITS + threadIdx.x; first < end;
         first += size_t{in_flight} * blockDim.x) {
        auto wanted = [&](size_t i) { return first + i * blockDim.x - begin < end - begin; };
        gv_unit data[in_flight];
#pragma unroll
        for (size_t i = 0; i < in_flight; i++)
            if (wanted(i))
                data[i] = gv_unit_gather(transfer, first + i * blockDim.x);
#pragma unroll
        for (size_t i = 0; i < in_flight; i++)
            if (wanted(i))
                __stcs(reinterpret_cast<uint4 *>(transfer.host) + first + i * blockDim.x, data[i].whole);
    }
}
