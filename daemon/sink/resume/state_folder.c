#include "sink/resume/state_folder.h"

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

struct gv_state_folder {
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

/* Gives the state folder's name to the first free folder that matches. */
static bool take_over(gv_state_folder *state_folder, const char *root, const char *pattern) {
    g_autoptr(GDir) listing = g_dir_open(root, 0, nullptr);
    for (const char *name = nullptr; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(root, name, nullptr);
        state_folder->folder = g_pattern_match_simple(pattern, name) ? lock_folder(path) : -1;
        if (state_folder->folder >= 0 && rename(path, state_folder->path) == 0)
            return true;
        if (state_folder->folder >= 0)
            close(state_folder->folder);
    }
    return false;
}

gv_state_folder *gv_state_folder_open(const gv_settings *settings, const char *config, const char *endpoint,
                                      GError **error) {
    g_autofree char *root = root_of(settings), *origin = describe_origin(settings, config),
                    *address = digest_of(endpoint);
    g_autofree char *same_address = g_strconcat(".state-*-", address, nullptr);
    g_autofree char *same_origin = g_strconcat(".state-", origin, "-*", nullptr);
    gv_state_folder *state_folder = g_new(gv_state_folder, 1);
    state_folder->path = g_strconcat(root, "/.state-", origin, "-", address, nullptr);
    if (take_over(state_folder, root, same_address) || take_over(state_folder, root, same_origin))
        return state_folder;
    state_folder->folder =
        g_mkdir_with_parents(state_folder->path, 0700) == 0 ? lock_folder(state_folder->path) : -1;
    if (state_folder->folder >= 0)
        return state_folder;
    gv_file_fail(state_folder->path, error);
    g_free(state_folder->path);
    g_free(state_folder);
    return nullptr;
}

void gv_state_folder_free(gv_state_folder *state_folder) {
    if (!state_folder)
        return;
    rmdir(state_folder->path);
    close(state_folder->folder);
    g_free(state_folder->path);
    g_free(state_folder);
}

static bool has(const gv_state_folder *state_folder, const char *name) {
    return faccessat(state_folder->folder, name, F_OK, 0) == 0;
}

bool gv_state_folder_is_used(const gv_state_folder *state_folder) {
    return has(state_folder, MANIFEST) || has(state_folder, NOTE);
}

static bool lists(const cJSON *parcels, const char *name) {
    const cJSON *parcel = nullptr;
    cJSON_ArrayForEach(parcel, parcels) {
        if (g_strcmp0(parcel->valuestring, name) == 0)
            return true;
    }
    return false;
}

static void remove_parcels_but(gv_state_folder *state_folder, const cJSON *parcels) {
    g_autoptr(GDir) listing = g_dir_open(state_folder->path, 0, nullptr);
    for (const char *name = nullptr; listing && (name = g_dir_read_name(listing));)
        if (g_str_has_prefix(name, PARCEL) && !lists(parcels, name))
            unlinkat(state_folder->folder, name, 0);
}

void gv_state_folder_drop_manifest(gv_state_folder *state_folder) {
    unlinkat(state_folder->folder, MANIFEST, 0);
}

void gv_state_folder_clear(gv_state_folder *state_folder) {
    unlinkat(state_folder->folder, NOTE, 0);
    unlinkat(state_folder->folder, DRAFT, 0);
    gv_state_folder_drop_manifest(state_folder);
    remove_parcels_but(state_folder, nullptr);
}

static bool write_file(gv_state_folder *state_folder, const char *name, const char *bytes, size_t size,
                       bool durable, GError **error) {
    int file = openat(state_folder->folder, name, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    bool ok = file >= 0;
    for (ssize_t written = 0; ok && size > 0; bytes += MAX(written, 0), size -= (size_t)MAX(written, 0)) {
        written = write(file, bytes, size);
        ok = written > 0;
    }
    ok = (ok && (!durable || fdatasync(file) == 0)) || gv_file_fail(state_folder->path, error);
    if (file >= 0)
        close(file);
    return ok;
}

static bool replace_file(gv_state_folder *state_folder, const char *name, const void *bytes, size_t size,
                         bool durable, GError **error) {
    unlinkat(state_folder->folder, DRAFT, 0);
    if (write_file(state_folder, DRAFT, bytes, size, durable, error) &&
        (renameat(state_folder->folder, DRAFT, state_folder->folder, name) == 0 ||
         gv_file_fail(state_folder->path, error)))
        return true;
    unlinkat(state_folder->folder, DRAFT, 0);
    return false;
}

static GBytes *read_file(const gv_state_folder *state_folder, const char *name, GError **error) {
    g_autofree char *path = g_build_filename(state_folder->path, name, nullptr);
    return gv_file_read(path, error);
}

static char *parcel_name(const void *bytes, size_t size) {
    return g_strdup_printf(PARCEL "%zu-%08x", size, libdeflate_crc32(0, bytes, size));
}

char *gv_state_folder_put_parcel(gv_state_folder *state_folder, const void *bytes, size_t size,
                                 GError **error) {
    g_autofree char *name = parcel_name(bytes, size);
    return replace_file(state_folder, name, bytes, size, false, error) ? g_steal_pointer(&name) : nullptr;
}

static void *damaged(const gv_state_folder *state_folder, const char *name, GError **error) {
    gv_error_set(error, GV_ERROR_IO, "%s/%s is damaged", state_folder->path, name);
    return nullptr;
}

GBytes *gv_state_folder_parcel(const gv_state_folder *state_folder, const char *name, GError **error) {
    g_autoptr(GBytes) bytes = read_file(state_folder, name, error);
    if (!bytes)
        return nullptr;
    g_autofree char *proper = parcel_name(g_bytes_get_data(bytes, nullptr), g_bytes_get_size(bytes));
    return strcmp(name, proper) == 0 ? g_steal_pointer(&bytes) : damaged(state_folder, name, error);
}

/* A checksum and then the JSON, on one line. */
static char *seal(const char *json) {
    return g_strdup_printf("%0*x%s\n", SEAL_LETTERS, libdeflate_crc32(0, json, strlen(json)), json);
}

static char *print_sealed(const cJSON *document) {
    g_autofree char *json = gv_json_print(document);
    return seal(json);
}

static cJSON *read_sealed(const gv_state_folder *state_folder, const char *name, GError **error) {
    g_autoptr(GBytes) bytes = read_file(state_folder, name, error);
    if (!bytes)
        return nullptr;
    if (g_bytes_get_size(bytes) <= SEAL_LETTERS)
        return damaged(state_folder, name, error);
    g_autofree char *text = g_strndup(g_bytes_get_data(bytes, nullptr), g_bytes_get_size(bytes));
    g_autofree char *json = g_strndup(text + SEAL_LETTERS, strcspn(text + SEAL_LETTERS, "\n"));
    g_autofree char *proper = seal(json);
    cJSON *document = g_str_has_prefix(text, proper) ? cJSON_Parse(json) : nullptr;
    return document ? document : damaged(state_folder, name, error);
}

static bool sync_parcels(gv_state_folder *state_folder, const cJSON *parcels, GError **error) {
    const cJSON *parcel = nullptr;
    cJSON_ArrayForEach(parcel, parcels) {
        if (!write_file(state_folder, parcel->valuestring, nullptr, 0, true, error))
            return false;
    }
    return true;
}

bool gv_state_folder_put_manifest(gv_state_folder *state_folder, const cJSON *manifest, bool durable,
                                  GError **error) {
    const cJSON *parcels = gv_json_at(manifest, "parcels");
    g_autofree char *text = print_sealed(manifest);
    if ((durable && !sync_parcels(state_folder, parcels, error)) ||
        !replace_file(state_folder, MANIFEST, text, strlen(text), durable, error))
        return false;
    /* Until then, a loss of power may bring the last manifest back. */
    if (durable && fsync(state_folder->folder) == 0)
        remove_parcels_but(state_folder, parcels);
    return true;
}

cJSON *gv_state_folder_manifest(const gv_state_folder *state_folder, GError **error) {
    return read_sealed(state_folder, MANIFEST, error);
}

bool gv_state_folder_put_note(gv_state_folder *state_folder, const cJSON *note, GError **error) {
    g_autofree char *text = print_sealed(note);
    return write_file(state_folder, NOTE, text, strlen(text), false, error);
}

cJSON *gv_state_folder_note(const gv_state_folder *state_folder) {
    return read_sealed(state_folder, NOTE, nullptr);
}
