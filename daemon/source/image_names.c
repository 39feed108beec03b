#include "source/image_names.h"

#include "base/words.h"

#include <pthread.h>
#include <string.h>

char *gv_stem_of(const char *path) {
    g_autofree char *name = g_path_get_basename(path);
    char *ending = strrchr(name, '.');
    if (ending && ending != name)
        *ending = '\0';
    return g_utf8_make_valid(name, -1);
}

GPtrArray *gv_stems_of(const GPtrArray *paths) {
    GPtrArray *stems = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < paths->len; i++)
        g_ptr_array_add(stems, gv_stem_of(paths->pdata[i]));
    return stems;
}

char *gv_stem_pattern(const char *stem) {
    char *pattern = g_utf8_strdown(stem, -1), *to = pattern;
    bool in_number = false;
    for (const char *at = pattern; *at; at++) {
        bool numeric = g_ascii_isdigit(*at) || (in_number && strchr(".,p", *at) && g_ascii_isdigit(at[1]));
        if (!numeric || !in_number)
            *to++ = numeric ? '#' : *at;
        in_number = numeric;
    }
    *to = '\0';
    return pattern;
}

bool gv_same_series(const char *path, const char *other) {
    g_autofree char *stem = gv_stem_of(path), *other_stem = gv_stem_of(other);
    g_autofree char *pattern = gv_stem_pattern(stem), *other_pattern = gv_stem_pattern(other_stem);
    return g_str_equal(pattern, other_pattern);
}

bool gv_stem_is_aid(const char *stem) {
    g_auto(GStrv) words = gv_words_of(stem);
    return gv_words_have(words, "roi aoi mask maske masque cal calib calibration plot overlay");
}

gv_image_role gv_stem_role(const char *stem) {
    g_auto(GStrv) words = gv_words_of(stem);
    if (gv_words_have(words, "ref reference referenz référence referencia refimg refimage imgref undeformed"))
        return GV_ROLE_REFERENCE;
    return gv_words_have(words, "before initial original unloaded start") ? GV_ROLE_START : GV_ROLE_FRAME;
}

/* Also gives the stem without the label, which the images of one moment share. */
static char *split_label(const char *stem, gv_label_kind kind, char **rest) {
    static const char *const forms[GV_LABEL_KINDS] = {
        [GV_LABEL_WORD] =
            "(?<![a-z])(?:cam(?:era)?[ _-]?(?:\\d(?!\\d)|[ablr](?![a-z]))|(?:left|right)(?![a-z]))",
        [GV_LABEL_ENDING] = "[_-](?:\\d|[lr])$"};
    static GRegex *compiled[GV_LABEL_KINDS];
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (!compiled[kind])
        compiled[kind] = g_regex_new(forms[kind], G_REGEX_CASELESS, 0, nullptr);
    pthread_mutex_unlock(&lock);
    g_autoptr(GMatchInfo) match = nullptr;
    int start = 0, end = 0;
    if (!g_regex_match(compiled[kind], stem, 0, &match) || !g_match_info_fetch_pos(match, 0, &start, &end))
        return nullptr;
    *rest = g_strdup_printf("%.*s%s", start, stem, stem + end);
    return g_ascii_strdown(stem + start, end - start);
}

char *gv_stem_camera(const char *stem, gv_label_kind kind) {
    g_autofree char *rest = nullptr;
    return split_label(stem, kind, &rest);
}

char *gv_stem_moment(const char *stem, gv_label_kind kind) {
    char *rest = nullptr;
    g_free(split_label(stem, kind, &rest));
    return rest;
}

static GHashTable *new_set(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
}

static bool labelled_so(const GPtrArray *stems, gv_label_kind kind, gv_cameras *found) {
    g_autoptr(GHashTable) labels = new_set();
    g_autoptr(GHashTable) patterns = new_set();
    g_autoptr(GHashTable) moments = new_set(); /* each with its first stem, or NULL once it has a second */
    int shared = 0;
    guint labelled = 0;
    for (guint i = 0; i < stems->len; i++) {
        const char *stem = stems->pdata[i];
        char *moment = nullptr, *label = split_label(stem, kind, &moment);
        void *first = nullptr;
        if (!label)
            continue;
        labelled++;
        g_hash_table_add(labels, label);
        g_hash_table_add(patterns, gv_stem_pattern(moment));
        bool known = g_hash_table_lookup_extended(moments, moment, nullptr, &first);
        bool second = first && strcmp(first, stem) != 0;
        if (second && shared++ == 0)
            *found = (gv_cameras){kind, {first, stem}};
        g_hash_table_insert(moments, moment, second ? nullptr : known ? first : (void *)stem);
    }
    /* More than two endings, or a few among longer numbers, count frames: cycle1_0, cycle1_1, cycle1_2. */
    if (kind == GV_LABEL_ENDING && (g_hash_table_size(labels) != 2 || 2 * labelled <= stems->len))
        return false;
    return shared > 1 || (shared == 1 && g_hash_table_size(moments) > 1 && g_hash_table_size(patterns) == 1);
}

bool gv_stems_show_cameras(const GPtrArray *stems, gv_cameras *found) {
    return labelled_so(stems, GV_LABEL_WORD, found) || labelled_so(stems, GV_LABEL_ENDING, found);
}
