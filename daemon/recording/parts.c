#include "recording/parts.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#define ENDING "(\\.part[0-9]+)?\\.h5\\z"

char *gv_parts_path(const char *first, int64_t part) {
    return part == 1 ? g_strdup(first)
                     : g_strdup_printf("%.*s.part%" PRId64 ".h5", (int)(strlen(first) - strlen(".h5")), first,
                                       part);
}

/* "a" of "a.h5" and of "a.part2.h5"; NULL for any other kind of name. */
static char *stem_of(const char *name) {
    g_auto(GStrv) pieces = g_regex_split_simple(ENDING, name, G_REGEX_RAW, 0);
    return pieces[0] && pieces[1] ? g_strdup(pieces[0]) : nullptr;
}

static bool may_be_sibling(const char *name, const char *own) {
    g_autofree char *stem = stem_of(own);
    if (!stem || !g_str_has_prefix(name, stem) || strcmp(name, own) == 0)
        return false;
    /* A first part may have a name that looks like a later one's. */
    g_autofree char *their_stem = stem_of(name);
    g_autofree char *their_first = their_stem ? g_strconcat(their_stem, ".h5", nullptr) : nullptr;
    return their_stem && (strcmp(their_stem, stem) == 0 || strcmp(their_first, own) == 0);
}

static bool add_sibling(GPtrArray *parts, const char *path, GString *caveats, GError **error) {
    const gv_recording_file *named = parts->pdata[0];
    struct stat facts;
    if (stat(path, &facts) != 0 || !S_ISREG(facts.st_mode) || facts.st_size == 0)
        return true;
    g_autoptr(GError) problem = nullptr;
    g_autoptr(gv_recording_file) file = gv_recording_file_open(path, &problem);
    if (!file)
        g_string_append_printf(caveats, "What may be a part of this test is left out: %s. ",
                               problem->message);
    if (!file || g_strcmp0(file->test, named->test) != 0 || file->part == named->part)
        return true;
    if (!gv_recording_file_open_tables(file, error)) {
        g_prefix_error(error, "a part of this test cannot be read (move it away to read the others): ");
        return false;
    }
    g_ptr_array_add(parts, g_steal_pointer(&file));
    return true;
}

static bool add_siblings(GPtrArray *parts, const char *path, GString *caveats, GError **error) {
    g_autofree char *folder = g_path_get_dirname(path), *own = g_path_get_basename(path);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, nullptr);
    for (const char *name = nullptr; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *sibling =
            may_be_sibling(name, own) ? g_build_filename(folder, name, nullptr) : nullptr;
        if (sibling && !add_sibling(parts, sibling, caveats, error))
            return false;
    }
    return true;
}

static int compare_parts(const void *a, const void *b) {
    int64_t x = (*(gv_recording_file *const *)a)->part, y = (*(gv_recording_file *const *)b)->part;
    return (x > y) - (x < y);
}

static void drop_empty_parts(GPtrArray *parts, GString *caveats) {
    int64_t previous = 0;
    for (guint i = 0; i < parts->len;) {
        const gv_recording_file *file = parts->pdata[i];
        if (file->part > previous + 1)
            g_string_append_printf(caveats,
                                   "Part %" PRId64
                                   " of this test is not among those read, so any frames in it are missing. ",
                                   previous + 1);
        bool is_copy = file->part == previous;
        previous = file->part;
        if (is_copy || gv_recording_file_is_empty(file))
            g_ptr_array_remove_index(parts, i);
        else
            i++;
    }
}

static bool alike(const gv_recording_file *a, const gv_recording_file *b) {
    for (int id = 0; id < GV_TABLE_GAPS; id++)
        if (!gv_table_pieces_alike(a->tables[id], b->tables[id]))
            return false;
    return true;
}

static void tell_of_unlike(const gv_recording_file *file, GString *caveats) {
    g_string_append_printf(
        caveats,
        "%s is of the same test but has other images, points, gauges or channels, so it must be "
        "read by itself. ",
        file->path);
}

/* Like this part, or if that was empty, like the next. */
static void keep_those_alike(GPtrArray *parts, int64_t part, GString *caveats) {
    guint first = 0;
    while (first + 1 < parts->len && ((const gv_recording_file *)parts->pdata[first])->part < part)
        first++;
    const gv_recording_file *named = parts->pdata[first];
    guint end = first + 1;
    while (first > 0 && alike(parts->pdata[first - 1], named))
        first--;
    while (end < parts->len && alike(parts->pdata[end], named))
        end++;
    if (first > 0)
        tell_of_unlike(parts->pdata[first - 1], caveats);
    if (end < parts->len)
        tell_of_unlike(parts->pdata[end], caveats);
    g_ptr_array_set_size(parts, (int)end);
    g_ptr_array_remove_range(parts, 0, first);
}

GPtrArray *gv_parts_open(const char *path, GString *caveats, GError **error) {
    gv_recording_file *named = gv_recording_file_open(path, error);
    if (!named)
        return nullptr;
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func((GDestroyNotify)gv_recording_file_free);
    g_ptr_array_add(parts, named);
    if (!gv_recording_file_open_tables(named, error) ||
        (named->test && !add_siblings(parts, path, caveats, error)))
        return nullptr;
    g_ptr_array_sort(parts, compare_parts);
    int64_t part = named->part;
    drop_empty_parts(parts, caveats);
    if (parts->len == 0) {
        gv_error_set(error, GV_ERROR_IO, "%s: the recording is empty: it does not even hold its settings",
                     path);
        return nullptr;
    }
    keep_those_alike(parts, part, caveats);
    return g_steal_pointer(&parts);
}
