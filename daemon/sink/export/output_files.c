#include "sink/export/output_files.h"

#include "base/log.h"
#include "base/whole_file.h"
#include "sink/export/columns.h"
#include "sink/export/export.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Paths within the folder, each ended by a NUL. */
static const char ledger_name[] = ".gpuvision-files";

#define STARTS(text) text, sizeof(text) - 1, false
#define HOLDS(text) text, sizeof(text) - 1, true

static const struct {
    const char *subfolder, *stem, *ending;
    const char *mark;
    size_t mark_size;
    bool anywhere; /* near the start */
} kinds[GV_OUTPUT_KINDS] = {
    [GV_OUTPUT_NOTES] = {"", "analysis", ".json", HOLDS("\"program\":\t\"gpuvisiond ")},
    [GV_OUTPUT_POINTS] = {"", nullptr, ".csv", STARTS(GV_POINTS_HEADER)},
    [GV_OUTPUT_SECTORS] = {"sectors/", nullptr, ".csv", STARTS(GV_SECTORS_HEADER)},
    [GV_OUTPUT_MATCHES] = {"matches/", nullptr, ".csv", STARTS(GV_MATCHES_HEADER)},
    [GV_OUTPUT_TRANSFORMS] = {"", "transforms", ".csv", STARTS(GV_TRANSFORMS_HEADER)},
    [GV_OUTPUT_SERIES] = {"series/", "time_series", ".csv", STARTS(GV_SERIES_HEADER)},
    [GV_OUTPUT_ARCHIVE] = {"", "results", ".h5"},
    [GV_OUTPUT_COLLECTION] = {"", "fields", ".pvd", HOLDS(GV_AXES_CONVENTION)},
    [GV_OUTPUT_GRID] = {"vtk/", nullptr, ".vts", HOLDS(GV_AXES_CONVENTION)},
    [GV_OUTPUT_PICTURE] = {"overlays/", nullptr, ".png", HOLDS("tEXt" GV_PICTURE_MARK)},
    [GV_OUTPUT_PROBES] = {"series/", "probes", ".csv", STARTS(GV_PROBES_HEADER)},
    [GV_OUTPUT_PROFILES] = {"series/", "profiles", ".csv", STARTS(GV_PROBES_HEADER)},
    [GV_OUTPUT_SAMPLES] = {"samples/", nullptr, ".csv", STARTS(GV_SAMPLES_HEADER)},
    [GV_OUTPUT_MOVIE] = {"", "movie", ".mp4", HOLDS(GV_MOVIE_MARK)},
};

static bool bears_mark(const char *path, gv_output_kind kind) {
    if (kind == GV_OUTPUT_ARCHIVE)
        return gv_archive_is(path);
    char start[4096];
    FILE *stream = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "rbe") : nullptr;
    if (!stream)
        return false;
    if (kind == GV_OUTPUT_MOVIE)
        (void)fseek(stream, -(long)sizeof start, SEEK_END);
    size_t size = fread(start, 1, kinds[kind].anywhere ? sizeof start : kinds[kind].mark_size, stream);
    (void)fclose(stream);
    return memmem(start, size, kinds[kind].mark, kinds[kind].mark_size) != nullptr;
}

static char *name_of(gv_output_kind kind, const char *stem) {
    return g_strconcat(kinds[kind].subfolder, stem ? stem : kinds[kind].stem, kinds[kind].ending, nullptr);
}

static bool check_free_or_ours(const char *path, gv_output_kind kind, GError **error) {
    return access(path, F_OK) != 0 || bears_mark(path, kind) ||
           gv_fail(error, GV_ERROR_IO,
                   "%s is in the way, and is not gpuvisiond's; move it, or choose another --out", path);
}

/* Should this fail, a later run leaves the file where it is. */
static void add_to_ledger(const char *folder, const char *name) {
    g_autofree char *path = g_build_filename(folder, ledger_name, nullptr);
    FILE *ledger = fopen(path, "ae");
    if (!ledger)
        return;
    (void)fwrite(name, strlen(name) + 1, 1, ledger);
    (void)fclose(ledger);
}

char *gv_output_claim(const char *folder, gv_output_kind kind, const char *stem, GError **error) {
    g_autofree char *name = name_of(kind, stem);
    g_autofree char *parent = g_build_filename(folder, kinds[kind].subfolder, nullptr);
    g_autofree char *path = g_build_filename(folder, name, nullptr);
    if ((g_mkdir_with_parents(parent, 0777) != 0 && !gv_file_fail(parent, error)) ||
        !check_free_or_ours(path, kind, error))
        return nullptr;
    unlink(path);
    add_to_ledger(folder, name);
    return g_steal_pointer(&path);
}

/* The names, within the folder, of the files that bear this kind's mark. */
static GPtrArray *find_marked(const char *folder, gv_output_kind kind) {
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *place = g_build_filename(folder, kinds[kind].subfolder, nullptr);
    g_autofree char *form =
        g_strconcat(kinds[kind].stem ? kinds[kind].stem : "*", kinds[kind].ending, nullptr);
    g_autoptr(GDir) listing = g_dir_open(place, 0, nullptr);
    for (const char *name = nullptr; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(place, name, nullptr);
        if ((kinds[kind].stem ? g_str_equal(name, form) : g_str_has_suffix(name, form + 1)) &&
            bears_mark(path, kind))
            g_ptr_array_add(names, g_strconcat(kinds[kind].subfolder, name, nullptr));
    }
    return names;
}

bool gv_outputs_exist(const char *folder) {
    bool any = false;
    for (int kind = 0; kind < GV_OUTPUT_KINDS && !any; kind++) {
        g_autoptr(GPtrArray) names = find_marked(folder, kind);
        any = names->len > 0;
    }
    return any;
}

/* NULL if the folder has lost it, so that the marks must do. */
static GHashTable *read_ledger(const char *path) {
    g_autofree char *text = nullptr;
    gsize size = 0;
    if (!g_file_get_contents(path, &text, &size, nullptr))
        return nullptr;
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (const char *name = text; name < text + size; name += strlen(name) + 1)
        g_hash_table_add(names, g_strdup(name));
    return names;
}

static char *identity_of(const char *path) {
    struct stat about;
    return stat(path, &about) == 0
               ? g_strdup_printf("%ju:%ju", (uintmax_t)about.st_dev, (uintmax_t)about.st_ino)
               : g_strdup("");
}

/* A picture is also an input if its folder is one. */
static bool check_no_input(const char *path, gv_output_kind kind, GHashTable *inputs, GError **error) {
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *own = identity_of(path), *parents = identity_of(parent);
    return !(g_hash_table_contains(inputs, own) ||
             (kind == GV_OUTPUT_PICTURE && g_hash_table_contains(inputs, parents))) ||
           gv_fail(error, GV_ERROR_INVALID,
                   "%s is an input, and this run would replace it; choose another --out", path);
}

typedef struct {
    const char *folder;
    GHashTable *ledger, *inputs;
    GPtrArray *doomed; /* paths */
    GString *kept;     /* the next ledger */
    GPtrArray *left;   /* the names of all that stay */
} clearance;

static bool sort_out(const clearance *self, gv_output_kind kind, bool replaced, GError **error) {
    g_autofree char *fixed = replaced && kinds[kind].stem ? name_of(kind, nullptr) : nullptr;
    g_autofree char *needed = fixed ? g_build_filename(self->folder, fixed, nullptr) : nullptr;
    if (needed && !check_free_or_ours(needed, kind, error))
        return false;
    g_autoptr(GPtrArray) names = find_marked(self->folder, kind);
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *path = g_build_filename(self->folder, name, nullptr);
        bool listed = kinds[kind].stem || !self->ledger || g_hash_table_contains(self->ledger, name);
        if (replaced && !check_no_input(path, kind, self->inputs, error))
            return false;
        g_autofree char *identity = identity_of(path);
        if (listed && replaced)
            g_ptr_array_add(self->doomed, g_steal_pointer(&path));
        else if (!g_hash_table_contains(self->inputs, identity))
            g_ptr_array_add(self->left, g_strdup(name));
        if (listed && !replaced)
            g_string_append_len(self->kept, name, (gssize)strlen(name) + 1);
    }
    return true;
}

bool gv_outputs_clear(const char *folder, unsigned wanted, char *const *inputs, GError **error) {
    g_autofree char *ledger_path = g_build_filename(folder, ledger_name, nullptr);
    g_autoptr(GHashTable) ledger = read_ledger(ledger_path);
    g_autoptr(GHashTable) identities = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    g_autoptr(GPtrArray) doomed = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) left = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) kept = g_string_new(nullptr);
    for (; *inputs; inputs++)
        g_hash_table_add(identities, identity_of(*inputs));
    clearance self = {folder, ledger, identities, doomed, kept, left};
    for (int kind = 0; kind < GV_OUTPUT_KINDS; kind++)
        if (!sort_out(&self, kind, wanted & 1U << kind, error))
            return false;
    for (guint i = 0; i < doomed->len; i++)
        if (unlink(doomed->pdata[i]) != 0)
            return gv_file_fail(doomed->pdata[i], error);
    if (left->len > 0)
        gv_log(LOG_WARNING, "output", "%s keeps earlier results that this run does not replace: %s%s", folder,
               (const char *)left->pdata[0], left->len > 1 ? " and others" : "");
    return (!ledger && kept->len == 0) ||
           g_file_set_contents(ledger_path, kept->str, (gssize)kept->len, error);
}
