#include "recording/column.h"

#include "recording/deflater.h"

#include <string.h>

enum {
    CHUNK_BYTES = 16 << 10,
    CHUNK_ROWS = 256,
    GATHER_BYTES = 128 << 10,

};

struct gv_column {
    hid_t dataset, type;
    int rank;
    hsize_t extent[GV_ARRAY_MAX_RANK + 1]; /* as in the file */
    size_t row_bytes;
    bool unflushed;
    uint8_t *gathered;
    size_t gathered_rows, gather_limit;
    gv_deflater *deflater;
};

static hid_t create_dataset(hid_t group, const char *name, const gv_column *column) {
    hsize_t limit[GV_ARRAY_MAX_RANK + 1], chunk[GV_ARRAY_MAX_RANK + 1];
    memcpy(limit, column->extent, sizeof limit);
    memcpy(chunk, column->extent, sizeof chunk);
    limit[0] = H5S_UNLIMITED;
    size_t most_rows = column->row_bytes == 1 ? CHUNK_BYTES : CHUNK_ROWS;
    chunk[0] = column->deflater ? 1 : CLAMP(CHUNK_BYTES / column->row_bytes, 1, most_rows);
    if (column->deflater)
        chunk[1] = gv_deflater_band_rows(column->deflater);

    g_auto(gv_hid) creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(creation, column->rank, chunk);
    /* With no fill, in a file with no chunk cache, rows go from our memory to the file with no copy in
     * between. */
    H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
    if (column->deflater) {
        H5Pset_shuffle(creation);
        H5Pset_deflate(creation, GV_DEFLATE_LEVEL);
    }
    g_auto(gv_hid) space = H5Screate_simple(column->rank, column->extent, limit);
    return H5Dcreate2(group, name, column->type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
}

gv_column *gv_column_new(hid_t group, const gv_array *row, bool compress) {
    gv_column *column = g_new0(gv_column, 1);
    column->type = gv_hdf_type(row->dtype);
    column->rank = row->rank + 1;
    for (int axis = 0; axis < row->rank; axis++)
        column->extent[axis + 1] = row->shape[axis];

    column->row_bytes = gv_array_bytes(row);
    if (compress) {
        column->deflater = gv_deflater_new(row);
    } else if (column->row_bytes <= GATHER_BYTES / 4) {
        column->gather_limit = GATHER_BYTES / column->row_bytes;
        column->gathered = g_malloc(GATHER_BYTES);
    }
    column->dataset = create_dataset(group, row->name, column);
    bool has_unit = row->unit && *row->unit;
    if (column->dataset < 0 || (has_unit && !gv_hdf_set_text(column->dataset, "units", row->unit)))
        g_clear_pointer(&column, gv_column_free);
    return column;
}

void gv_column_free(gv_column *column) {
    if (!column)
        return;
    gv_hdf_close(column->dataset);
    gv_deflater_free(column->deflater);
    g_free(column->gathered);
    g_free(column);
}

size_t gv_column_row_bytes(const gv_column *column) {
    return column->row_bytes;
}

int64_t gv_column_rows(const gv_column *column) {
    return (int64_t)(column->extent[0] + column->gathered_rows);
}

static bool extend(gv_column *column, size_t count) {
    column->extent[0] += count;
    column->unflushed = true;
    return H5Dset_extent(column->dataset, column->extent) >= 0;
}

static bool write_rows(gv_column *column, const void *rows, size_t count) {
    hsize_t start[GV_ARRAY_MAX_RANK + 1] = {column->extent[0]}, block[GV_ARRAY_MAX_RANK + 1];
    memcpy(block, column->extent, sizeof block);
    block[0] = count;
    if (!extend(column, count))
        return false;
    g_auto(gv_hid) memory = H5Screate_simple(column->rank, block, nullptr);
    g_auto(gv_hid) file = H5Dget_space(column->dataset);
    return H5Sselect_hyperslab(file, H5S_SELECT_SET, start, nullptr, block, nullptr) >= 0 &&
           H5Dwrite(column->dataset, column->type, memory, file, H5P_DEFAULT, rows) >= 0;
}

static bool write_compressed_row(gv_column *column, const uint8_t *row) {
    hsize_t start[GV_ARRAY_MAX_RANK + 1] = {column->extent[0]};
    int bands = gv_deflater_run(column->deflater, row);
    bool ok = extend(column, 1);
    for (int band = 0; ok && band < bands; band++, start[1] += gv_deflater_band_rows(column->deflater)) {
        size_t bytes = 0;
        const void *stream = gv_deflater_band(column->deflater, band, &bytes);
        ok = H5Dwrite_chunk(column->dataset, H5P_DEFAULT, 0, start, bytes, stream) >= 0;
    }
    return ok;
}

static bool write_gathered(gv_column *column) {
    size_t count = column->gathered_rows;
    column->gathered_rows = 0;
    return count == 0 || write_rows(column, column->gathered, count);
}

bool gv_column_append(gv_column *column, const void *rows, size_t count) {
    if (column->deflater) {
        for (size_t row = 0; row < count; row++)
            if (!write_compressed_row(column, (const uint8_t *)rows + row * column->row_bytes))
                return false;
        return true;
    }
    if (count == 0)
        return true;
    if (column->gathered_rows + count > column->gather_limit && !write_gathered(column))
        return false;
    if (count > column->gather_limit)
        return write_rows(column, rows, count);
    memcpy(column->gathered + column->gathered_rows * column->row_bytes, rows, count * column->row_bytes);
    column->gathered_rows += count;
    return true;
}

bool gv_column_flush(gv_column *column) {
    if (!write_gathered(column) || (column->unflushed && H5Dflush(column->dataset) < 0))
        return false;
    column->unflushed = false;
    return true;
}

bool gv_columns_alike(const gv_array_list *a, const gv_array_list *b) {
    bool equal = a->count == b->count;
    for (int i = 0; equal && i < a->count; i++) {
        const gv_array *x = &a->items[i], *y = &b->items[i];
        equal = strcmp(x->name, y->name) == 0 && strcmp(x->unit, y->unit) == 0 && x->dtype == y->dtype &&
                x->rank == y->rank && memcmp(x->shape, y->shape, x->rank * sizeof *x->shape) == 0;
    }
    return equal;
}
