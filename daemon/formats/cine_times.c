#include "formats/cine_times.h"

#include <fcntl.h>
#include <math.h>
#include <stdint.h>
#include <unistd.h>

/* Places in the file's header, and in its set-up block, after which the tagged blocks lie. */
enum { SETUP_AT = 28, OFFSETS_AT = 32, SETUP_LENGTH_AT = 142, TAG_BYTES = 8, TAG_OF_TIMES = 1002 };

/* Within this the nominal times are the better ones, since stamps come in whole microseconds. */
constexpr double JITTER_NS = 2000;

/* 0 if it cannot be read. */
static uint32_t number_at(int file, uint64_t offset, size_t bytes) {
    uint32_t value = 0;
    return pread(file, &value, bytes, (off_t)offset) == (ssize_t)bytes ? GUINT32_FROM_LE(value) : 0;
}

/* Each is seconds since 1970, with 32 bits of fraction. */
static bool read_stamps(int file, uint64_t *stamps, size_t count) {
    uint64_t setup = number_at(file, SETUP_AT, 4), end = number_at(file, OFFSETS_AT, 4);
    size_t bytes = count * sizeof *stamps;
    for (uint64_t at = setup + number_at(file, setup + SETUP_LENGTH_AT, 2), size = 0; at < end; at += size) {
        size = number_at(file, at, 4);
        if (size < TAG_BYTES)
            return false;
        if (number_at(file, at + 4, 2) == TAG_OF_TIMES)
            return size >= TAG_BYTES + bytes &&
                   pread(file, stamps, bytes, (off_t)(at + TAG_BYTES)) == (ssize_t)bytes;
    }
    return false;
}

void gv_cine_correct_times(const char *path, GArray *times) {
    g_autofree uint64_t *stamps = g_new(uint64_t, times->len);
    g_autofree int64_t *stamped = g_new0(int64_t, times->len);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool usable = file >= 0 && read_stamps(file, stamps, times->len), differs = false;
    if (file >= 0)
        close(file);
    for (guint i = 1; usable && i < times->len; i++) {
        uint64_t since = GUINT64_FROM_LE(stamps[i]) - GUINT64_FROM_LE(stamps[0]);
        stamped[i] = llround(ldexp((double)since, -32) * 1e9);
        usable = GUINT64_FROM_LE(stamps[i]) >= GUINT64_FROM_LE(stamps[i - 1]);
        differs |= fabs((double)stamped[i] - (double)g_array_index(times, int64_t, i)) > JITTER_NS;
    }
    for (guint i = 0; usable && differs && stamped[times->len - 1] > 0 && i < times->len; i++)
        g_array_index(times, int64_t, i) = stamped[i];
}
