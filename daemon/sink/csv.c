#include "sink/csv.h"

#include <math.h>
#include <stdint.h>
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
    double scaled = value * power_of_ten(DIGITS - 1 - guess);
    int too_low = scaled >= 9999999.5;
    *exponent = guess + too_low;
    return (uint32_t)((too_low ? scaled * 0.1 : scaled) + 0.5);
}

/* The seven digits as the low bytes of a little-endian word, split by multiplications that work on several
 * groups at once. */
static uint64_t spread_digits(uint32_t number) {
    uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007F0000007F;
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = (twos * 103 >> 10) & 0x000F000F000F000F;
    return (tens | (twos - 10 * tens) << 8) >> 8;
}

/* Writes all eight bytes of `digits`, with a point after `whole` of them if any of the `count` follow it. */
static char *put_digits(char *to, uint64_t digits, int count, int whole) {
    uint64_t rest = digits >> (8 * whole);
    memcpy(to, &digits, sizeof digits);
    to[whole] = '.';
    memcpy(to + whole + 1, &rest, sizeof rest);
    return to + (count > whole ? count + 1 : whole);
}

char *gv_csv_number(char *to, float value) {
    if (isnan(value))
        return put(to, "nan", 3);
    *to = '-';
    to += value < 0;
    if (value == 0 || isinf(value))
        return value == 0 ? put(to, "0", 1) : put(to, "inf", 3);
    int exponent = 0;
    uint64_t digits = spread_digits(significant_digits(fabsf(value), &exponent));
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
