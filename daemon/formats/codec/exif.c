/* EXIF through libexif. */
#include "formats/codec/exif.h"

#include "formats/orientation.h"

#include <libexif/exif-data.h>
#include <math.h>
#include <string.h>

void gv_exif_note_orientation(unsigned orientation, gv_image_facts *facts) {
    if (orientation >= GV_UPRIGHT && orientation <= GV_LAST_ORIENTATION)
        facts->orientation = (int)orientation;
}

bool gv_exif_note_time(const char *time, const char *fraction, const char *zone, gv_image_facts *facts) {
    enum { LENGTH = sizeof "2026:01:31 12:00:00" - 1, FIRST_YEAR = 1970, LAST_YEAR = 2200 };
    if (!time || strlen(time) < LENGTH)
        return false;
    fraction = fraction ? fraction + strspn(fraction, " ") : "";
    /* The zone keeps a long test's times right when the clocks change for the summer. */
    g_autofree char *text = g_strdup_printf("%.4s-%.2s-%.2sT%.8s.%.*s0%.6s", time, time + 5, time + 8,
                                            time + 11, (int)MIN(strspn(fraction, "0123456789"), 6), fraction,
                                            zone && (*zone == '+' || *zone == '-') ? zone : "Z");
    g_autoptr(GDateTime) moment = g_date_time_new_from_iso8601(text, nullptr);
    if (!moment || g_date_time_get_year(moment) < FIRST_YEAR || g_date_time_get_year(moment) > LAST_YEAR)
        return false;
    /* GLib rounds a fraction down, which would make .29 into .289999. */
    double part = g_ascii_strtod(strchr(text + LENGTH, '.'), nullptr);
    facts->taken_ns = g_date_time_to_unix(moment) * 1000000000 + llround(part * 1e9);
    return true;
}

static char *text_of(const ExifData *data, ExifTag tag) {
    const ExifEntry *entry = exif_content_get_entry(data->ifd[EXIF_IFD_EXIF], tag);
    entry = entry ? entry : exif_content_get_entry(data->ifd[EXIF_IFD_0], tag);
    return entry && entry->format == EXIF_FORMAT_ASCII ? g_strndup((const char *)entry->data, entry->size)
                                                       : nullptr;
}

static bool read_time(const ExifData *data, const ExifTag tags[3], gv_image_facts *facts) {
    g_autofree char *time = text_of(data, tags[0]);
    g_autofree char *fraction = text_of(data, tags[1]);
    g_autofree char *zone = text_of(data, tags[2]);
    return gv_exif_note_time(time, fraction, zone, facts);
}

void gv_exif_read(const uint8_t *block, size_t size, gv_image_facts *facts) {
    static const ExifTag original[] = {EXIF_TAG_DATE_TIME_ORIGINAL, EXIF_TAG_SUB_SEC_TIME_ORIGINAL,
                                       EXIF_TAG_OFFSET_TIME_ORIGINAL};
    static const ExifTag saved[] = {EXIF_TAG_DATE_TIME, EXIF_TAG_SUB_SEC_TIME, EXIF_TAG_OFFSET_TIME};
    ExifData *data = exif_data_new();
    if (!data)
        return;
    g_autoptr(GByteArray) marked = g_byte_array_append(g_byte_array_new(), (const uint8_t *)"Exif\0", 6);
    g_byte_array_append(marked, block, (guint)MIN(size, UINT16_MAX));
    /* The library would make up the tags that the standard demands, the time among them. */
    exif_data_unset_option(data, EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
    exif_data_unset_option(data, EXIF_DATA_OPTION_IGNORE_UNKNOWN_TAGS);
    exif_data_load_data(data, marked->data, marked->len);
    const ExifEntry *turn = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    ExifByteOrder order = exif_data_get_byte_order(data);
    if (turn && turn->format == EXIF_FORMAT_SHORT && turn->size >= 2)
        gv_exif_note_orientation(exif_get_short(turn->data, order), facts);
    else if (turn && turn->format == EXIF_FORMAT_LONG && turn->size >= 4)
        gv_exif_note_orientation(exif_get_long(turn->data, order), facts);
    if (!read_time(data, original, facts))
        read_time(data, saved, facts);
    exif_data_unref(data);
}
