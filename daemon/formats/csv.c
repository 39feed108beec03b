#include "formats/csv.h"

#include <math.h>
#include <string.h>

enum { DIGITS = 7, LOWEST_PLAIN_EXPONENT = -5 };

static char *put(char *to, const char *text, size_t length) {
    return (char *)memcpy(to, text, length) + length;
}

static double power_of_ten(int exponent) {
    static const double small[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,
                                   1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19};
    return exponent >= 0 && exponent < (int)(sizeof small / sizeof *small) ? small[exponent]
                                                                           : pow(10, exponent);
}

/* The number's first seven digits, rounded, and the power of ten of the first. */
static uint32_t significant_digits(double value, int *exponent) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    /* floor(log10(2) * the binary exponent), which is right or one too low */
    int guess = (((int)(bits >> 52) - 1023) * 78913) >> 18;
    *exponent = guess + (value * power_of_ten(DIGITS - 1 - guess) >= 9999999.5);
    return (uint32_t)(value * power_of_ten(DIGITS - 1 - *exponent) + 0.5);
}

/* Four digits as the bytes of a little-endian word, split by multiplications that work on two at once. */
static uint32_t spread_digits(uint32_t number) {
    uint32_t hundreds = number * 5243 >> 19, twos = hundreds | (number - 100 * hundreds) << 16;
    uint32_t tens = (twos * 103 >> 10) & 0x000F000F;
    return tens | (twos - 10 * tens) << 8;
}

/* Writes all eight bytes of `digits`, with a point after `whole` of them if any of the `count` follow it. */
static char *put_digits(char *to, uint64_t digits, int count, int whole) {
    uint64_t rest = digits >> (8 * whole);
    memcpy(to, &digits, sizeof digits);
    to[whole] = '.';
    memcpy(to + whole + 1, &rest, sizeof rest);
    return to + (count > whole ? count + 1 : whole);
}

static char *put_number(char *to, float value, uint64_t digits, int exponent) {
    if (isnan(value))
        return put(to, "nan", 3);
    *to = '-';
    to += value < 0;
    if (value == 0 || isinf(value))
        return value == 0 ? put(to, "0", 1) : put(to, "inf", 3);
    int count = 8 - __builtin_clzll(digits) / 8; /* without trailing zeros */
    digits |= 0x3030303030303030;
    if (exponent >= 0 && exponent < DIGITS)
        return put_digits(to, digits, count, exponent + 1);
    if (exponent < 0 && exponent >= LOWEST_PLAIN_EXPONENT) {
        put(to, "0.000000", 8);
        to += 1 - exponent;
        memcpy(to, &digits, sizeof digits);
        return to + count;
    }
    int size = exponent < 0 ? -exponent : exponent;
    const char tail[] = {'e', exponent < 0 ? '-' : '+', (char)('0' + size / 10), (char)('0' + size % 10)};
    return put(put_digits(to, digits, count, 1), tail, sizeof tail);
}

/* Each stage is a loop of its own: the processor then overlaps the numbers, and the compiler vectorises the
 * middle one. */
void gv_csv_numbers(const float *values, int count, gv_csv_cell *cells) {
    uint32_t numbers[GV_CSV_BLOCK] = {}, first[GV_CSV_BLOCK], last[GV_CSV_BLOCK];
    int exponents[GV_CSV_BLOCK];
    for (int i = 0; i < count; i++)
        numbers[i] =
            significant_digits(isfinite(values[i]) && values[i] != 0 ? fabsf(values[i]) : 1, &exponents[i]);
    for (int i = 0; i < GV_CSV_BLOCK; i++) {
        first[i] = spread_digits(numbers[i] / 10000);
        last[i] = spread_digits(numbers[i] % 10000);
    }
    for (int i = 0; i < count; i++) {
        uint64_t digits = (first[i] | (uint64_t)last[i] << 32) >> 8;
        cells[i].length =
            (uint8_t)(put_number(cells[i].text, values[i], digits, exponents[i]) - cells[i].text);
    }
}
