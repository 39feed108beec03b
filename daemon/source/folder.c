#include "source/folder.h"

#include "base/image_file.h"
#include "base/whole_file.h"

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

static const char *stem_end(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot ? dot : name + strlen(name);
}

/* Stems are compared without their endings, so that "shot.tif" comes before "shot (2).tif". */
int gv_natural_compare(const char *a, const char *b) {
    const char *left = a;
    const char *right = b;
    const char *left_end = stem_end(a);
    const char *right_end = stem_end(b);
    int order = 0;
    while (order == 0 && left < left_end && right < right_end) {
        if (g_ascii_isdigit(*left) && g_ascii_isdigit(*right))
            order = compare_numbers(&left, &right);
        else
            order = (guchar)g_ascii_tolower(*left++) - (guchar)g_ascii_tolower(*right++);
    }
    if (order == 0)
        order = (left < left_end) - (right < right_end);
    return order ? order : strcmp(a, b);
}

static int compare_paths(const void *a, const void *b) {
    return gv_natural_compare(strrchr(*(char *const *)a, '/'), strrchr(*(char *const *)b, '/'));
}

GPtrArray *gv_folder_images(const char *folder, GError **error) {
    DIR *listing = opendir(folder);
    if (!listing) {
        gv_file_fail(folder, error);
        return nullptr;
    }
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (entry->d_name[0] != '.' && entry->d_type != DT_DIR && gv_image_file_named(entry->d_name))
            g_ptr_array_add(paths, g_build_filename(folder, entry->d_name, nullptr));
    closedir(listing);
    g_ptr_array_sort(paths, compare_paths);
    return paths;
}
