#include "recording/hdf.h"

#include <pthread.h>
#include <string.h>

static hid_t half_type;

static void start_library(void) {
    /* At exit the library would try again to close a file whose disk failed, and crash. */
    H5dont_atexit();
    half_type = H5Tcopy(H5T_IEEE_F32LE);
    H5Tset_fields(half_type, 15, 10, 5, 0, 10);
    H5Tset_size(half_type, 2);
    H5Tset_ebias(half_type, 15);
}

void gv_hdf_quiet(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_library);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

bool gv_hdf_check_library(GError **error) {
    hbool_t safe = false;
    if (H5is_library_threadsafe(&safe) < 0 || !safe)
        return gv_fail(
            error, GV_ERROR_UNAVAILABLE,
            "this HDF5 library is not thread-safe, and could damage recordings: use one that was built "
            "with --enable-threadsafe, as Debian's is");
    gv_hdf_quiet();
    return true;
}

static herr_t keep_innermost(unsigned depth, const H5E_error2_t *entry, void *data) {
    /* A failed system call is described at length, with the system's own words after this mark. */
    static const char mark[] = "error message = '";
    if (depth > 0 || !entry->desc)
        return 0;
    const char *marked = strstr(entry->desc, mark), *words = marked ? marked + strlen(mark) : nullptr;
    *(char **)data = words ? g_strndup(words, strcspn(words, "'")) : g_strdup(entry->desc);
    return 0;
}

bool gv_hdf_fail(GError **error, const char *what) {
    g_autofree char *reason = nullptr;
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, (void *)&reason);
    return gv_fail(error, GV_ERROR_IO, "%s%s%s", what, reason ? ": " : "", reason ? reason : "");
}

void gv_hdf_close(hid_t id) {
    if (id < 0)
        return;
    /* Any call clears the error stack, which the caller may be about to report. */
    hid_t errors = H5Eget_num(H5E_DEFAULT) > 0 ? H5Eget_current_stack() : H5I_INVALID_HID;
    H5Idec_ref(id);
    if (errors >= 0)
        H5Eset_current_stack(errors);
}

hid_t gv_hdf_type(gv_dtype dtype) {
    const hid_t types[GV_DTYPE_COUNT] = {
        [GV_U8] = H5T_STD_U8LE,    [GV_I8] = H5T_STD_I8LE,    [GV_U16] = H5T_STD_U16LE,
        [GV_I16] = H5T_STD_I16LE,  [GV_U32] = H5T_STD_U32LE,  [GV_I32] = H5T_STD_I32LE,
        [GV_U64] = H5T_STD_U64LE,  [GV_I64] = H5T_STD_I64LE,  [GV_F16] = half_type,
        [GV_F32] = H5T_IEEE_F32LE, [GV_F64] = H5T_IEEE_F64LE,
    };
    return types[dtype];
}

bool gv_hdf_dtype_of(hid_t dataset, gv_dtype *dtype) {
    g_auto(gv_hid) type = H5Dget_type(dataset);
    for (int candidate = 0; candidate < GV_DTYPE_COUNT; candidate++) {
        if (H5Tequal(type, gv_hdf_type(candidate)) > 0) {
            *dtype = candidate;
            return true;
        }
    }
    return false;
}

hid_t gv_hdf_group_new(hid_t parent, const char *path, const char *nexus_class) {
    g_auto(gv_hid) properties = H5Pcreate(H5P_GROUP_CREATE);
    H5Pset_link_creation_order(properties, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED);
    hid_t group = H5Gcreate2(parent, path, H5P_DEFAULT, properties, H5P_DEFAULT);
    if (group >= 0 && !gv_hdf_set_text(group, "NX_class", nexus_class)) {
        gv_hdf_close(group);
        return H5I_INVALID_HID;
    }
    return group;
}

bool gv_hdf_exists(hid_t parent, const char *path) {
    return H5Lexists(parent, path, H5P_DEFAULT) > 0;
}

static hid_t text_type(void) {
    hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, H5T_VARIABLE);
    H5Tset_cset(type, H5T_CSET_UTF8);
    return type;
}

static bool set_attribute(hid_t object, const char *name, hid_t type, const void *value) {
    g_auto(gv_hid) space = H5Screate(H5S_SCALAR);
    g_auto(gv_hid) attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    return attribute >= 0 && H5Awrite(attribute, type, value) >= 0;
}

bool gv_hdf_set_text(hid_t object, const char *attribute, const char *text) {
    g_auto(gv_hid) type = text_type();
    return set_attribute(object, attribute, type, (const void *)&text);
}

bool gv_hdf_set_integer(hid_t object, const char *attribute, int64_t value) {
    return set_attribute(object, attribute, H5T_NATIVE_INT64, &value);
}

bool gv_hdf_write_text(hid_t group, const char *name, const char *text) {
    g_auto(gv_hid) type = text_type();
    g_auto(gv_hid) space = H5Screate(H5S_SCALAR);
    g_auto(gv_hid) dataset = H5Dcreate2(group, name, type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    return dataset >= 0 && H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, (const void *)&text) >= 0;
}

static bool get_attribute(hid_t object, const char *name, hid_t type, void *value) {
    g_auto(gv_hid) attribute = H5Aopen(object, name, H5P_DEFAULT);
    g_auto(gv_hid) space = H5Aget_space(attribute);
    return H5Sget_simple_extent_npoints(space) == 1 && H5Aread(attribute, type, value) >= 0;
}

char *gv_hdf_get_text(hid_t object, const char *attribute) {
    g_auto(gv_hid) type = text_type();
    char *stored = nullptr;
    if (!get_attribute(object, attribute, type, (void *)&stored) || !stored)
        return nullptr;
    char *text = g_utf8_make_valid(stored, -1);
    H5free_memory(stored);
    return text;
}

int64_t gv_hdf_get_integer(hid_t object, const char *attribute, int64_t fallback) {
    int64_t value = 0;
    return get_attribute(object, attribute, H5T_NATIVE_INT64, &value) ? value : fallback;
}
