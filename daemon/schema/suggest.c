/* "Did you mean": the known word nearest to a mistyped one. */
#include "schema/row.h"

#include <string.h>

enum { LONGEST_WORD = 64 };

/* Levenshtein's distance, ignoring case, over the start of each word. */
static size_t edit_distance(const char *a, const char *b) {
    size_t a_length = strnlen(a, LONGEST_WORD);
    size_t b_length = strnlen(b, LONGEST_WORD);
    size_t row[LONGEST_WORD + 1] = {};
    for (size_t j = 0; j <= b_length; j++)
        row[j] = j;
    for (size_t i = 0; i < a_length; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < b_length; j++) {
            size_t replace = diagonal + (g_ascii_tolower(a[i]) != g_ascii_tolower(b[j]));
            diagonal = row[j + 1];
            row[j + 1] = MIN(replace, MIN(row[j], diagonal) + 1);
        }
    }
    return row[b_length];
}

static const char *last_part(const char *key) {
    const char *dot = strrchr(key, '.');
    return dot ? dot + 1 : key;
}

/* A right name in a wrong group, and a name with a tail, are nearer than their spelling says. */
static size_t distance(const char *word, const char *known) {
    size_t spelling = edit_distance(word, known);
    bool related = strcmp(last_part(word), last_part(known)) == 0 || g_str_has_prefix(word, known);
    return related ? MIN(spelling, 3) : spelling;
}

bool gv_fail_unknown(GError **error, const char *kind, const char *word, const char *const *known) {
    const char *nearest = nullptr;
    size_t least = MAX(3, strnlen(word, LONGEST_WORD) / 2) + 1;
    for (; *known; known++) {
        size_t candidate = distance(word, *known);
        if (candidate < least) {
            least = candidate;
            nearest = *known;
        }
    }
    g_autofree char *shown = g_utf8_make_valid(word, (gssize)strnlen(word, 200));
    if (nearest)
        return gv_fail(error, GV_ERROR_INVALID, "unknown %s \"%s\"; did you mean \"%s\"?", kind, shown,
                       nearest);
    return gv_fail(error, GV_ERROR_INVALID, "unknown %s \"%s\"", kind, shown);
}
