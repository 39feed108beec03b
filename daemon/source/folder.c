#include "source/folder.h"

#include "base/whole_file.h"
#include "formats/image_file.h"

#include <dirent.h>
#include <string.h>

static const char digits[] = "0123456789";

/* Compares two runs of digits by value, however long, and steps past them. */
static int compare_numbers(const char **a, const char **b) {
    *a += strspn(*a, "0");
    *b += strspn(*b, "0");
    size_t a_length = strspn(*a, digits);
    size_t b_length = strspn(*b, digits);
    int order = a_length == b_length ? memcmp(*a, *b, a_length) : (int)a_length - (int)b_length;
    *a += a_length;
    *b += b_length;
    return order;
}

/* Steps past the ".25" of 0.25, 0,25 or 0p25, and gives its digits. A date such as 1.2.2026 has none. */
static size_t take_fraction(const char *name, const char *number, const char **at, const char **fraction) {
    char mark = **at;
    size_t length = mark && strchr(".,p", mark) ? strspn(*at + 1, digits) : 0;
    const char *end = *at + 1 + length;
    if (length == 0 || (*end == mark && g_ascii_isdigit(end[1])) ||
        (number - name >= 2 && number[-1] == mark && g_ascii_isdigit(number[-2])))
        return 0;
    *fraction = *at + 1;
    *at = end;
    return length;
}

static int compare_fractions(const char *a, size_t a_length, const char *b, size_t b_length) {
    int order = 0;
    for (size_t i = 0; order == 0 && i < MAX(a_length, b_length); i++)
        order = (i < a_length ? a[i] : '0') - (i < b_length ? b[i] : '0');
    return order;
}

static const char *stem_end(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot ? dot : name + strlen(name);
}

/* Stems are compared without their endings, so that "shot.tif" comes before "shot (2).tif". */
static int compare_stems(const char *a, const char *b, bool fractions) {
    const char *left = a, *right = b;
    const char *left_end = stem_end(a), *right_end = stem_end(b);
    int order = 0;
    while (order == 0 && left < left_end && right < right_end) {
        if (!g_ascii_isdigit(*left) || !g_ascii_isdigit(*right)) {
            order = (guchar)g_ascii_tolower(*left++) - (guchar)g_ascii_tolower(*right++);
            continue;
        }
        const char *left_number = left, *right_number = right, *left_part = "", *right_part = "";
        order = compare_numbers(&left, &right);
        if (order == 0 && fractions) {
            size_t left_length = take_fraction(a, left_number, &left, &left_part);
            size_t right_length = take_fraction(b, right_number, &right, &right_part);
            order = compare_fractions(left_part, left_length, right_part, right_length);
        }
    }
    return order ? order : (left < left_end) - (right < right_end);
}

static int compare_names(const char *a, const char *b, bool fractions) {
    int order = compare_stems(a, b, fractions);
    return order ? order : strcmp(a, b);
}

int gv_natural_compare(const char *a, const char *b) {
    return compare_names(a, b, true);
}

static const char *name_in(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static int compare_paths(const void *a, const void *b, void *fractions) {
    return compare_names(name_in(*(char *const *)a), name_in(*(char *const *)b), *(bool *)fractions);
}

bool gv_natural_sort(GPtrArray *paths) {
    bool differs = false, counts = false;
    g_ptr_array_sort_with_data(paths, compare_paths, &(bool){true});
    for (guint i = 1; i < paths->len; i++) {
        const char *a = name_in(paths->pdata[i - 1]), *b = name_in(paths->pdata[i]);
        int as_counts = compare_stems(a, b, false);
        differs |= as_counts > 0;
        counts |= as_counts != 0 && compare_stems(a, b, true) == 0;
    }
    if (counts)
        g_ptr_array_sort_with_data(paths, compare_paths, &(bool){false});
    return differs && !counts;
}

bool gv_folder_takes(const char *name) {
    return name[0] != '.' && gv_image_file_named(name);
}

bool gv_folder_list(const char *folder, void (*each)(void *data, const char *name), void *data,
                    GError **error) {
    DIR *listing = opendir(folder);
    if (!listing)
        return gv_file_fail(folder, error);
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (entry->d_type != DT_DIR && gv_folder_takes(entry->d_name))
            each(data, entry->d_name);
    closedir(listing);
    return true;
}

static void add_name(void *names, const char *name) {
    g_ptr_array_add(names, g_strdup(name));
}

GPtrArray *gv_folder_images(const char *folder, GError **error) {
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    if (!gv_folder_list(folder, add_name, paths, error))
        return nullptr;
    gv_natural_sort(paths);
    for (guint i = 0; i < paths->len; i++) {
        g_autofree char *name = paths->pdata[i];
        paths->pdata[i] = g_build_filename(folder, name, nullptr);
    }
    return g_steal_pointer(&paths);
}
