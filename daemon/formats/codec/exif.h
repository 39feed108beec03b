/* What a camera notes beside the pixels. Notes that make no sense are passed over. Any thread. */
#pragma once

#include "formats/image_file.h"

/* Reads an EXIF block, from its TIFF header on. */
void gv_exif_read(const uint8_t *block, size_t size, gv_image_facts *facts);

void gv_exif_note_orientation(unsigned orientation, gv_image_facts *facts);

/* From the texts of a time's three tags, any of which may be NULL. False if they give no time. */
bool gv_exif_note_time(const char *time, const char *fraction, const char *zone, gv_image_facts *facts);
