#include "recording/recording_writer.h"

#include "recording/column.h"
#include "recording/table_writer.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct gv_recording_writer {
    hid_t file;
    bool failed;
    gv_table_writer *tables[GV_TABLE_COUNT];
};

void gv_recording_shape_free(gv_recording_shape *shape) {
    for (int table = 0; shape && table < GV_TABLE_GAPS; table++)
        cJSON_Delete(shape->attributes[table]);
    g_free(shape);
}

const char *gv_recording_shape_difference(const gv_recording_shape *a, const gv_recording_shape *b) {
    for (int table = 0; table < GV_TABLE_GAPS; table++) {
        const cJSON *x = a->attributes[table], *y = b->attributes[table];
        if (!gv_columns_alike(&a->columns[table], &b->columns[table]) ||
            (x != y && !cJSON_Compare(x, y, true)))
            return gv_table_path(table);
    }
    return nullptr;
}

static bool write_entry(hid_t file, const char *title) {
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *start_time = g_date_time_format_iso8601(now);
    g_auto(gv_hid) entry = gv_hdf_group_new(file, "entry", "NXentry");
    g_auto(gv_hid) instrument = gv_hdf_group_new(entry, "instrument", "NXinstrument");
    g_auto(gv_hid) state = gv_hdf_group_new(entry, "state", "NXcollection");
    return instrument >= 0 && state >= 0 && gv_hdf_set_text(file, "format", GV_RECORDING_FORMAT) &&
           gv_hdf_set_integer(file, "format_version", GV_RECORDING_VERSION) &&
           gv_hdf_set_text(file, "creator", "gpuvisiond " GV_VERSION) &&
           gv_hdf_set_text(file, "default", "entry") &&
           gv_hdf_set_text(entry, "axes_convention", GV_AXES_CONVENTION) &&
           gv_hdf_write_text(entry, "title", title) && gv_hdf_write_text(entry, "start_time", start_time) &&
           gv_hdf_write_text(entry, "program_name", "gpuvisiond");
}

static bool write_lineage(hid_t file, const gv_lineage *lineage) {
    return !*lineage->test ||
           (gv_hdf_set_text(file, "test", lineage->test) && gv_hdf_set_integer(file, "part", lineage->part));
}

/* What a NeXus viewer plots when it opens the file. */
static bool link_default_plot(hid_t file) {
    g_auto(gv_hid) entry = H5Gopen2(file, "entry", H5P_DEFAULT);
    g_auto(gv_hid) plot = gv_hdf_group_new(entry, "data", "NXdata");
    return gv_hdf_set_text(entry, "default", "data") && gv_hdf_set_text(plot, "signal", "data") &&
           H5Lcreate_soft("/entry/instrument/detector/data", plot, "data", H5P_DEFAULT, H5P_DEFAULT) >= 0;
}

static bool set_attribute(hid_t group, const cJSON *value) {
    if (cJSON_IsNumber(value))
        return gv_hdf_set_integer(group, value->string, (int64_t)value->valuedouble);
    if (cJSON_IsString(value))
        return gv_hdf_set_text(group, value->string, value->valuestring);
    char *text = cJSON_PrintUnformatted(value);
    bool ok = text && gv_hdf_set_text(group, value->string, text);
    cJSON_free(text);
    return ok;
}

static bool make_shaped_table(gv_recording_writer *writer, gv_table_id id, const gv_recording_shape *shape,
                              bool compress) {
    if (shape->columns[id].count == 0)
        return true;
    const char *nexus_class = id == GV_TABLE_FRAMES ? "NXdetector" : "NXcollection";
    writer->tables[id] = gv_table_writer_new(writer->file, gv_table_path(id), nexus_class,
                                             &shape->columns[id], compress || id == GV_TABLE_MASKS);
    bool ok = writer->tables[id] != nullptr;
    for (const cJSON *value = shape->attributes[id] ? shape->attributes[id]->child : nullptr; ok && value;
         value = value->next)
        ok = set_attribute(gv_table_writer_group(writer->tables[id]), value);
    return ok;
}

static bool make_tables(gv_recording_writer *writer, const gv_recording_shape *shape, bool compress) {
    static const gv_array_list gap = {4,
                                      {{.name = "last_seq", .dtype = GV_I64},
                                       {.name = "count", .dtype = GV_I64},
                                       {.name = "stream", .dtype = GV_I64},
                                       {.name = "cause", .dtype = GV_I64}}};
    for (int id = 0; id < GV_TABLE_GAPS; id++)
        if (!make_shaped_table(writer, id, shape, compress))
            return false;
    for (int id = GV_TABLE_GAPS; id < GV_TABLE_COUNT; id++) {
        const char *path = gv_table_path(id);
        writer->tables[id] = id == GV_TABLE_GAPS
                                 ? gv_table_writer_new(writer->file, path, "NXcollection", &gap, false)
                                 : gv_table_writer_new_documents(writer->file, path);
        if (!writer->tables[id])
            return false;
    }
    return !writer->tables[GV_TABLE_FRAMES] || link_default_plot(writer->file);
}

gv_recording_writer *gv_recording_writer_new(const char *path, const char *title,
                                             const gv_recording_shape *shape, bool compress, GError **error) {
    gv_hdf_quiet();
    gv_recording_writer *writer = g_new0(gv_recording_writer, 1);
    g_auto(gv_hid) access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110);
    /* No chunk cache: set for the file, since datasets forget their own when SWMR mode begins. */
    H5Pset_cache(access, 0, 1, 0, 1);
    writer->file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    /* Nothing may be created once single-writer, multiple-reader mode has begun. */
    if (writer->file >= 0 && write_entry(writer->file, title) &&
        write_lineage(writer->file, &shape->lineage) && make_tables(writer, shape, compress) &&
        H5Fstart_swmr_write(writer->file) >= 0)
        return writer;
    writer->failed = !gv_hdf_fail(error, "cannot make the file");
    gv_recording_writer_close(writer, nullptr);
    return nullptr;
}

/* A close that fails leaves HDF5 to crash later. So a failed file is swapped for memory, where closing works,
 * and stays on the disk as a crash would have left it. */
static void detach(hid_t file) {
    int *fd = nullptr, sink = memfd_create("failed recording", MFD_CLOEXEC);
    if (sink >= 0 && H5Fget_vfd_handle(file, H5P_DEFAULT, (void **)&fd) >= 0)
        dup3(sink, *fd, O_CLOEXEC);
    if (sink >= 0)
        close(sink);
}

bool gv_recording_writer_close(gv_recording_writer *writer, GError **error) {
    bool ok = !writer->failed && gv_recording_writer_flush(writer, error) &&
              (H5Fflush(writer->file, H5F_SCOPE_LOCAL) >= 0 || gv_hdf_fail(error, "cannot write"));
    if (!ok && writer->file >= 0)
        detach(writer->file);
    for (int id = 0; id < GV_TABLE_COUNT; id++)
        gv_table_writer_free(writer->tables[id]);
    if (writer->file >= 0 && H5Fclose(writer->file) < 0 && ok)
        ok = gv_hdf_fail(error, "cannot close the file");
    g_free(writer);
    return ok;
}

static bool fail(gv_recording_writer *writer, GError **error) {
    writer->failed = true;
    return gv_hdf_fail(error, "cannot write");
}

bool gv_recording_writer_append(gv_recording_writer *writer, gv_table_id table, gv_row_key key,
                                const void *bytes, size_t size, GError **error) {
    return (writer->tables[table] && gv_table_writer_append(writer->tables[table], key, bytes, size)) ||
           fail(writer, error);
}

bool gv_recording_writer_flush(gv_recording_writer *writer, GError **error) {
    /* Backwards, so that a reader who sees a frame also sees the settings, state and results that go with it.
     */
    for (int id = GV_TABLE_COUNT - 1; id >= 0; id--)
        if (writer->tables[id] && !gv_table_writer_flush(writer->tables[id]))
            return fail(writer, error);
    return true;
}

int64_t gv_recording_writer_rows(const gv_recording_writer *writer, gv_table_id table) {
    return writer->tables[table] ? gv_table_writer_rows(writer->tables[table]) : 0;
}
