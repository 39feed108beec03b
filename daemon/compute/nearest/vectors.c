#include "compute/nearest/vectors.h"

#include "compute/pixels.h"

#include <stdlib.h>

enum { SAMPLE = 128, OUTLIERS = 3 };

/* The squares of distances between such values are still finite. */
constexpr double largest_value = 1e140;

static bool is_real(gv_dtype dtype) {
    return dtype == GV_F16 || dtype == GV_F32 || dtype == GV_F64;
}

static bool check_set(const gv_vectors *vectors, const char *name, GError **error) {
    if (vectors->count == 0 || vectors->length == 0)
        return gv_fail(error, GV_ERROR_INVALID, "the %s set is empty: it has %zu vectors of length %zu", name,
                       vectors->count, vectors->length);
    if (vectors->count > GV_NEAREST_MAX_COUNT || vectors->length > GV_NEAREST_MAX_LENGTH)
        return gv_fail(error, GV_ERROR_LIMIT,
                       "the %s set has %zu vectors of length %zu, past the limit of %d vectors of length %d",
                       name, vectors->count, vectors->length, GV_NEAREST_MAX_COUNT, GV_NEAREST_MAX_LENGTH);
    return true;
}

static bool check_type(gv_metric metric, gv_dtype dtype, GError **error) {
    if (metric == GV_METRIC_HAMMING && is_real(dtype))
        return gv_fail(error, GV_ERROR_INVALID,
                       "the hamming metric needs bits packed in an integer type, not %s",
                       gv_dtype_word(dtype));
    if (metric != GV_METRIC_HAMMING && (dtype == GV_U64 || dtype == GV_I64))
        return gv_fail(
            error, GV_ERROR_INVALID,
            "sad and ssd take integers of 8, 16 or 32 bits, not %s: convert them to int32 or float64",
            gv_dtype_word(dtype));
    return true;
}

static gv_dtype stored_type(gv_dtype dtype) {
    if (is_real(dtype))
        return dtype == GV_F64 ? GV_F64 : GV_F32;
    size_t size = gv_dtype_size(dtype);
    return size == 1 ? GV_U8 : size == 2 ? GV_U16 : GV_U32;
}

bool gv_vectors_check(const gv_nearest_params *params, const gv_vectors *query, const gv_vectors *train,
                      gv_space *space, GError **error) {
    if (!check_set(query, "query", error) || !check_set(train, "train", error))
        return false;
    if (query->dtype != train->dtype)
        return gv_fail(error, GV_ERROR_INVALID,
                       "the types differ: the query set is %s and the train set is %s",
                       gv_dtype_word(query->dtype), gv_dtype_word(train->dtype));
    if (query->length != train->length)
        return gv_fail(error, GV_ERROR_INVALID,
                       "the vector lengths differ: %zu in the query set and %zu in the train set",
                       query->length, train->length);
    if (params->k < 1 || params->k > GV_NEAREST_MAX_K)
        return gv_fail(error, GV_ERROR_INVALID, "k must be from 1 to %d, not %d", GV_NEAREST_MAX_K,
                       params->k);
    if ((size_t)params->k > train->count)
        return gv_fail(error, GV_ERROR_INVALID, "k is %d, but the train set has only %zu vectors", params->k,
                       train->count);
    if (!check_type(params->metric, query->dtype, error))
        return false;
    bool bits = params->metric == GV_METRIC_HAMMING;
    gv_dtype stored = stored_type(query->dtype);
    *space = gv_space_of(params->metric, bits ? GV_U64 : stored,
                         query->length * gv_dtype_size(bits ? query->dtype : stored));
    return true;
}

/* Copies elements that lie `step` bytes apart. */
GV_INLINE void gather(uint8_t *row, const uint8_t *first, size_t length, size_t step, size_t size) {
    for (size_t i = 0; i < length; i++)
        memcpy(row + i * size, first + i * step, size);
}

static void convert_vector(const gv_vectors *vectors, size_t index, uint8_t *row) {
    size_t size = gv_dtype_size(vectors->dtype), length = vectors->length;
    size_t step = vectors->columns ? vectors->count * size : size;
    const uint8_t *first = (const uint8_t *)vectors->data + index * (vectors->columns ? size : length * size);
    if (vectors->dtype == GV_F16)
        for (size_t i = 0; i < length; i++)
            ((float *)row)[i] = gv_sample_plain(first + i * step, 0, GV_F16);
    else if (step == size)
        memcpy(row, first, length * size);
    else if (size == 1)
        gather(row, first, length, step, 1);
    else if (size == 4)
        gather(row, first, length, step, 4);
    else
        gather(row, first, length, step, size);
}

/* Without a branch for each element, which would cost more than the copy. */
static bool are_finite_floats(const gv_space *space, const uint8_t *row) {
    uint32_t carries = 0;
    for (size_t slab = 0; slab < space->pitch; slab += GV_SLAB_BYTES) {
        uint32_t bits[GV_SLAB_WORDS];
        memcpy(bits, row + slab, sizeof bits);
        for (int i = 0; i < GV_SLAB_WORDS; i++)
            carries |= (bits[i] & 0x7f800000) + 0x00800000;
    }
    return carries >> 31 == 0;
}

static bool check_values(const gv_space *space, const uint8_t *row, const char *name, size_t index,
                         GError **error) {
    if (!is_real(space->dtype) || (space->dtype == GV_F32 && are_finite_floats(space, row)))
        return true;
    for (int i = 0; i < space->length; i++) {
        double value = gv_element(row, i, space->dtype);
        if (!(fabs(value) <= largest_value))
            return gv_fail(error, GV_ERROR_INVALID, "element %d of %s vector %zu is %s", i, name, index,
                           isnan(value)   ? "NaN"
                           : isinf(value) ? "infinite"
                                          : "past the limit of 1e140, where distances could overflow");
    }
    return true;
}

bool gv_vectors_convert(const gv_vectors *vectors, const gv_space *space, const char *name, uint8_t *rows,
                        GError **error) {
    size_t size = gv_dtype_size(vectors->dtype);
    bool is_signed = vectors->dtype == GV_I8 || vectors->dtype == GV_I16 || vectors->dtype == GV_I32;
    for (size_t index = 0; index < vectors->count; index++) {
        uint8_t *row = rows + index * space->pitch;
        convert_vector(vectors, index, row);
        if (!check_values(space, row, name, index, error))
            return false;
        /* Flipping the sign bit adds the same to every value, which changes no distance. */
        for (size_t i = 0; is_signed && i < vectors->length; i++)
            row[i * size + size - 1] ^= 0x80;
    }
    return true;
}

static const uint8_t *sample_row(const gv_space *space, const uint8_t *rows, size_t count, size_t samples,
                                 size_t sample) {
    return rows + sample * count / samples * space->pitch;
}

static double reach_of(const gv_space *space, const uint8_t *row, const double *centre) {
    double reach = 0;
    for (int i = 0; i < space->length; i++) {
        double offset = fabs(gv_element(row, i, space->dtype) - centre[i]);
        reach = space->metric == GV_METRIC_SSD ? reach + offset * offset : MAX(reach, offset);
    }
    return space->metric == GV_METRIC_SSD ? sqrt(reach) : reach;
}

static int compare_numbers(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The mean of a sample, less each element's few highest and lowest values. */
double *gv_vectors_centre(const gv_space *space, const uint8_t *rows, size_t count) {
    double *centre = g_new0(double, space->length), values[SAMPLE];
    size_t samples = MIN(count, SAMPLE / 4), trimmed = samples / 8;
    for (int i = 0; i < space->length; i++) {
        for (size_t sample = 0; sample < samples; sample++)
            values[sample] = gv_element(sample_row(space, rows, count, samples, sample), i, space->dtype);
        qsort(values, samples, sizeof *values, compare_numbers);
        for (size_t sample = trimmed; sample < samples - trimmed; sample++)
            centre[i] += values[sample] / (double)(samples - 2 * trimmed);
    }
    return centre;
}

double gv_vectors_reach(const gv_space *space, const uint8_t *rows, size_t count, const double *centre) {
    const double headroom = 4; /* for the vectors that the sample missed */
    double reaches[SAMPLE];
    size_t samples = MIN(count, SAMPLE);
    for (size_t sample = 0; sample < samples; sample++)
        reaches[sample] = reach_of(space, sample_row(space, rows, count, samples, sample), centre);
    qsort(reaches, samples, sizeof *reaches, compare_numbers);
    return headroom * reaches[samples - 1 - samples * OUTLIERS / SAMPLE];
}
