#include "formats/text_names.h"

#include "formats/image_file.h"

#include <string.h>

/* Names are compared as Windows and macOS compare them. */
static char *key_of(const char *stem, gssize length) {
    g_autofree char *folded = g_utf8_casefold(stem, length);
    return g_utf8_normalize(folded, -1, G_NORMALIZE_NFC);
}

char *gv_key_of_stem(const char *stem) {
    return key_of(stem, -1);
}

/* The images may have been moved since, or converted. */
char *gv_key_of_listed_image(const char *cell) {
    const char *name = cell + strlen(cell);
    while (name > cell && !strchr("/\\", name[-1]))
        name--;
    return key_of(name, gv_image_file_named(name) ? strrchr(name, '.') - name : -1);
}
