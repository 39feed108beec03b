#include "base/array_values.h"

#include <math.h>
#include <stdint.h>

static double from_half(uint16_t bits) {
    int exponent = (bits >> 10) & 31;
    int fraction = bits & 1023;
    double special = fraction ? NAN : INFINITY;
    double finite = exponent ? ldexp(fraction + 1024, exponent - 25) : ldexp(fraction, -24);
    return copysign(exponent == 31 ? special : finite, bits >> 15 ? -1 : 1);
}

#define READER(name, type, convert)                                                                          \
    static void name(const void *data, size_t count, double *values) {                                       \
        for (size_t i = 0; i < count; i++)                                                                   \
            values[i] = convert(((const type *)data)[i]);                                                    \
    }

READER(read_u8, uint8_t, (double))
READER(read_i8, int8_t, (double))
READER(read_u16, uint16_t, (double))
READER(read_i16, int16_t, (double))
READER(read_u32, uint32_t, (double))
READER(read_i32, int32_t, (double))
READER(read_u64, uint64_t, (double))
READER(read_i64, int64_t, (double))
READER(read_f16, uint16_t, from_half)
READER(read_f32, float, (double))
READER(read_f64, double, (double))

void gv_array_read(const gv_array *array, size_t first, size_t count, double *values) {
    static void (*const readers[GV_DTYPE_COUNT])(const void *, size_t, double *) = {
        [GV_U8] = read_u8,   [GV_I8] = read_i8,   [GV_U16] = read_u16, [GV_I16] = read_i16,
        [GV_U32] = read_u32, [GV_I32] = read_i32, [GV_U64] = read_u64, [GV_I64] = read_i64,
        [GV_F16] = read_f16, [GV_F32] = read_f32, [GV_F64] = read_f64};
    readers[array->dtype]((const char *)array->data + first * gv_dtype_size(array->dtype), count, values);
}

double gv_array_value(const gv_array *array, size_t index) {
    double value;
    gv_array_read(array, index, 1, &value);
    return value;
}

gv_array_summary gv_array_summarise(const gv_array *array) {
    gv_array_summary summary = {.min = NAN, .max = NAN};
    double sum = 0;
    for (size_t i = 0, total = gv_array_elements(array); i < total; i++) {
        double value = gv_array_value(array, i);
        if (!isfinite(value))
            continue;
        summary.min = summary.count && summary.min < value ? summary.min : value;
        summary.max = summary.count && summary.max > value ? summary.max : value;
        summary.count++;
        sum += value;
    }
    summary.mean = summary.count ? sum / (double)summary.count : NAN;
    return summary;
}
