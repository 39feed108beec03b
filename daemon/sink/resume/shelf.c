#include "sink/resume/shelf.h"

#include "base/whole_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define MANIFEST "manifest"
#define NOTE "note"
#define DRAFT "draft"
#define PARCEL "parcel-"

enum { DIGEST_LETTERS = 16, SEAL_LETTERS = 8 };

struct gv_shelf {
    char *path;
    int folder; /* which holds the lock */
};

/* Under systemd the recordings lie there too. */
static char *root_of(const gv_settings *settings) {
    const char *service = g_getenv("STATE_DIRECTORY"), *instance = gv_settings_string(settings, "instance");
    if (service && *service)
        return g_strndup(service, strcspn(service, ":"));
    g_autofree char *name = g_strconcat("gpuvision", *instance ? "-" : "", instance, nullptr);
    return g_build_filename(g_get_user_state_dir(), name, nullptr);
}

static char *digest_of(const char *text) {
    char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    digest[DIGEST_LETTERS] = '\0';
    return digest;
}

static char *describe_origin(const gv_settings *settings, const char *config) {
    static const char *const keys[] = {"instance",    "source.type",     "source.camera",
                                       "source.path", "source.endpoint", "source.upstream"};
    g_autofree char *place = g_canonicalize_filename(config ? config : ".", nullptr);
    g_autoptr(GString) origin = g_string_new(place);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        gv_json_member(origin, keys[i], gv_settings_json(settings, keys[i]));
    return digest_of(origin->str);
}

/* Negative, with errno set, if it is absent, in use or somebody else's. */
static int lock_folder(const char *path) {
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat facts;
    if (folder < 0)
        return -1;
    bool ours = fstat(folder, &facts) == 0 && facts.st_uid == geteuid();
    if (ours && flock(folder, LOCK_EX | LOCK_NB) == 0)
        return folder;
    close(folder);
    errno = ours ? EBUSY : EACCES;
    return -1;
}

/* Gives the shelf's name to the first free folder that matches. */
static bool take_over(gv_shelf *shelf, const char *root, const char *pattern) {
    g_autoptr(GDir) listing = g_dir_open(root, 0, nullptr);
    for (const char *name = nullptr; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(root, name, nullptr);
        shelf->folder = g_pattern_match_simple(pattern, name) ? lock_folder(path) : -1;
        if (shelf->folder >= 0 && rename(path, shelf->path) == 0)
            return true;
        if (shelf->folder >= 0)
            close(shelf->folder);
    }
    return false;
}

gv_shelf *gv_shelf_open(const gv_settings *settings, const char *config, const char *endpoint,
                        GError **error) {
    g_autofree char *root = root_of(settings), *origin = describe_origin(settings, config),
                    *address = digest_of(endpoint);
    g_autofree char *same_address = g_strconcat(".state-*-", address, nullptr);
    g_autofree char *same_origin = g_strconcat(".state-", origin, "-*", nullptr);
    gv_shelf *shelf = g_new(gv_shelf, 1);
    shelf->path = g_strconcat(root, "/.state-", origin, "-", address, nullptr);
    if (take_over(shelf, root, same_address) || take_over(shelf, root, same_origin))
        return shelf;
    shelf->folder = g_mkdir_with_parents(shelf->path, 0700) == 0 ? lock_folder(shelf->path) : -1;
    if (shelf->folder >= 0)
        return shelf;
    gv_file_fail(shelf->path, error);
    g_free(shelf->path);
    g_free(shelf);
    return nullptr;
}

void gv_shelf_free(gv_shelf *shelf) {
    if (!shelf)
        return;
    rmdir(shelf->path);
    close(shelf->folder);
    g_free(shelf->path);
    g_free(shelf);
}

static bool has(const gv_shelf *shelf, const char *name) {
    return faccessat(shelf->folder, name, F_OK, 0) == 0;
}

bool gv_shelf_is_used(const gv_shelf *shelf) {
    return has(shelf, MANIFEST) || has(shelf, NOTE);
}

static bool lists(const cJSON *parcels, const char *name) {
    const cJSON *parcel = nullptr;
    cJSON_ArrayForEach(parcel, parcels) {
        if (g_strcmp0(parcel->valuestring, name) == 0)
            return true;
    }
    return false;
}

static void remove_parcels_but(gv_shelf *shelf, const cJSON *parcels) {
    g_autoptr(GDir) listing = g_dir_open(shelf->path, 0, nullptr);
    for (const char *name = nullptr; listing && (name = g_dir_read_name(listing));)
        if (g_str_has_prefix(name, PARCEL) && !lists(parcels, name))
            unlinkat(shelf->folder, name, 0);
}

void gv_shelf_drop_manifest(gv_shelf *shelf) {
    unlinkat(shelf->folder, MANIFEST, 0);
}

void gv_shelf_clear(gv_shelf *shelf) {
    unlinkat(shelf->folder, NOTE, 0);
    unlinkat(shelf->folder, DRAFT, 0);
    gv_shelf_drop_manifest(shelf);
    remove_parcels_but(shelf, nullptr);
}

static bool write_file(gv_shelf *shelf, const char *name, const char *bytes, size_t size, bool durable,
                       GError **error) {
    int file = openat(shelf->folder, name, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    bool ok = file >= 0;
    for (ssize_t written = 0; ok && size > 0; bytes += MAX(written, 0), size -= (size_t)MAX(written, 0)) {
        written = write(file, bytes, size);
        ok = written > 0;
    }
    ok = (ok && (!durable || fdatasync(file) == 0)) || gv_file_fail(shelf->path, error);
    if (file >= 0)
        close(file);
    return ok;
}

static bool replace_file(gv_shelf *shelf, const char *name, const void *bytes, size_t size, bool durable,
                         GError **error) {
    unlinkat(shelf->folder, DRAFT, 0);
    if (write_file(shelf, DRAFT, bytes, size, durable, error) &&
        (renameat(shelf->folder, DRAFT, shelf->folder, name) == 0 || gv_file_fail(shelf->path, error)))
        return true;
    unlinkat(shelf->folder, DRAFT, 0);
    return false;
}

static GBytes *read_file(const gv_shelf *shelf, const char *name, GError **error) {
    g_autofree char *path = g_build_filename(shelf->path, name, nullptr);
    return gv_file_read(path, error);
}

static char *parcel_name(const void *bytes, size_t size) {
    return g_strdup_printf(PARCEL "%zu-%08x", size, libdeflate_crc32(0, bytes, size));
}

char *gv_shelf_put_parcel(gv_shelf *shelf, const void *bytes, size_t size, GError **error) {
    g_autofree char *name = parcel_name(bytes, size);
    return replace_file(shelf, name, bytes, size, false, error) ? g_steal_pointer(&name) : nullptr;
}

static void *damaged(const gv_shelf *shelf, const char *name, GError **error) {
    gv_error_set(error, GV_ERROR_IO, "%s/%s is damaged", shelf->path, name);
    return nullptr;
}

GBytes *gv_shelf_parcel(const gv_shelf *shelf, const char *name, GError **error) {
    g_autoptr(GBytes) bytes = read_file(shelf, name, error);
    if (!bytes)
        return nullptr;
    g_autofree char *proper = parcel_name(g_bytes_get_data(bytes, nullptr), g_bytes_get_size(bytes));
    return strcmp(name, proper) == 0 ? g_steal_pointer(&bytes) : damaged(shelf, name, error);
}

/* A checksum and then the JSON, on one line. */
static char *seal(const char *json) {
    return g_strdup_printf("%0*x%s\n", SEAL_LETTERS, libdeflate_crc32(0, json, strlen(json)), json);
}

static char *print_sealed(const cJSON *document) {
    g_autofree char *json = gv_json_print(document);
    return seal(json);
}

static cJSON *read_sealed(const gv_shelf *shelf, const char *name, GError **error) {
    g_autoptr(GBytes) bytes = read_file(shelf, name, error);
    if (!bytes)
        return nullptr;
    if (g_bytes_get_size(bytes) <= SEAL_LETTERS)
        return damaged(shelf, name, error);
    g_autofree char *text = g_strndup(g_bytes_get_data(bytes, nullptr), g_bytes_get_size(bytes));
    g_autofree char *json = g_strndup(text + SEAL_LETTERS, strcspn(text + SEAL_LETTERS, "\n"));
    g_autofree char *proper = seal(json);
    cJSON *document = g_str_has_prefix(text, proper) ? cJSON_Parse(json) : nullptr;
    return document ? document : damaged(shelf, name, error);
}

static bool sync_parcels(gv_shelf *shelf, const cJSON *parcels, GError **error) {
    const cJSON *parcel = nullptr;
    cJSON_ArrayForEach(parcel, parcels) {
        if (!write_file(shelf, parcel->valuestring, nullptr, 0, true, error))
            return false;
    }
    return true;
}

bool gv_shelf_put_manifest(gv_shelf *shelf, const cJSON *manifest, bool durable, GError **error) {
    const cJSON *parcels = gv_json_at(manifest, "parcels");
    g_autofree char *text = print_sealed(manifest);
    if ((durable && !sync_parcels(shelf, parcels, error)) ||
        !replace_file(shelf, MANIFEST, text, strlen(text), durable, error))
        return false;
    /* Until then, a loss of power may bring the last manifest back. */
    if (durable && fsync(shelf->folder) == 0)
        remove_parcels_but(shelf, parcels);
    return true;
}

cJSON *gv_shelf_manifest(const gv_shelf *shelf, GError **error) {
    return read_sealed(shelf, MANIFEST, error);
}

bool gv_shelf_put_note(gv_shelf *shelf, const cJSON *note, GError **error) {
    g_autofree char *text = print_sealed(note);
    return write_file(shelf, NOTE, text, strlen(text), false, error);
}

cJSON *gv_shelf_note(const gv_shelf *shelf) {
    return read_sealed(shelf, NOTE, nullptr);
}
