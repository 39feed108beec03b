#include "recording/table_piece.h"

#include "recording/column.h"

#include <string.h>

enum { BLOCK_BYTES = 32 << 10, KEY_COLUMNS = 3, MAX_COLUMNS = GV_ARRAY_LIST_MAX + KEY_COLUMNS };
constexpr double MAX_ROW_BYTES = 8e9;

typedef struct {
    gv_array row; /* owns its name and unit */
    hid_t dataset;
    int64_t rows;
    uint8_t *block; /* the rows last read */
    int64_t block_start, block_rows;
} column;

struct gv_table_piece {
    char *path;
    hid_t group;
    int64_t rows;
    int count;
    column columns[MAX_COLUMNS];
    gv_array_list described;
};

static bool damaged(const gv_table_piece *table, const char *name, GError **error) {
    return gv_fail(error, GV_ERROR_IO, "the recording is damaged: %s/%s is missing or malformed", table->path,
                   name);
}

static column *find_column(gv_table_piece *table, const char *name) {
    for (int i = 0; i < table->count; i++)
        if (strcmp(table->columns[i].row.name, name) == 0)
            return &table->columns[i];
    return nullptr;
}

static bool describe_column(column *self) {
    hsize_t extent[H5S_MAX_RANK];
    g_auto(gv_hid) space = H5Dget_space(self->dataset);
    int rank = H5Sget_simple_extent_dims(space, extent, nullptr);
    if (rank < 1 || rank > GV_ARRAY_MAX_RANK + 1 || !gv_hdf_dtype_of(self->dataset, &self->row.dtype))
        return false;
    self->rows = (int64_t)extent[0];
    self->row.rank = rank - 1;
    double bytes = (double)gv_dtype_size(self->row.dtype);
    for (int axis = 1; axis < rank; axis++) {
        self->row.shape[axis - 1] = extent[axis];
        bytes *= (double)extent[axis];
    }
    return bytes > 0 && bytes <= MAX_ROW_BYTES;
}

static bool open_column(gv_table_piece *table, const char *name) {
    if (table->count == MAX_COLUMNS)
        return false;
    column *self = &table->columns[table->count++];
    self->row.name = g_strdup(name);
    g_auto(gv_hid) access = H5Pcreate(H5P_DATASET_ACCESS);
    H5Pset_chunk_cache(access, 1, 0, 1);
    self->dataset = H5Dopen2(table->group, name, access);
    char *unit = gv_hdf_get_text(self->dataset, "units");
    self->row.unit = unit ? unit : g_strdup("");
    return self->dataset >= 0 && describe_column(self);
}

static herr_t open_member(hid_t group, const char *name, const H5L_info_t *link, void *data) {
    (void)group;
    gv_table_piece *table = data;
    if (link->type != H5L_TYPE_HARD || find_column(table, name))
        return 0;
    if (table->described.count == GV_ARRAY_LIST_MAX || !open_column(table, name))
        return -1;
    gv_array_list_add(&table->described, table->columns[table->count - 1].row);
    return 0;
}

static bool open_columns(gv_table_piece *table, GError **error) {
    /* seq is opened first because it grows last: the other columns are then at least as long. */
    static const char *const keys[KEY_COLUMNS] = {"seq", "run", "time_ns"};
    for (int i = 0; i < KEY_COLUMNS; i++)
        if (!open_column(table, keys[i]))
            return damaged(table, keys[i], error);
    /* Tools that copy a file may drop the order of its members. */
    if (H5Literate(table->group, H5_INDEX_CRT_ORDER, H5_ITER_INC, nullptr, open_member, table) < 0 &&
        (table->count > KEY_COLUMNS ||
         H5Literate(table->group, H5_INDEX_NAME, H5_ITER_INC, nullptr, open_member, table) < 0))
        return damaged(table, table->columns[table->count - 1].row.name, error);
    table->rows = table->columns[0].rows;
    for (int i = 1; i < table->count; i++)
        if (strcmp(table->columns[i].row.name, "bytes") != 0)
            table->rows = MIN(table->rows, table->columns[i].rows);
    return true;
}

gv_table_piece *gv_table_piece_open(hid_t file, const char *path, GError **error) {
    gv_table_piece *table = g_new0(gv_table_piece, 1);
    table->path = g_strdup(path);
    table->group = H5Gopen2(file, path, H5P_DEFAULT);
    if (!open_columns(table, error))
        g_clear_pointer(&table, gv_table_piece_free);
    return table;
}

void gv_table_piece_free(gv_table_piece *table) {
    if (!table)
        return;
    for (int i = 0; i < table->count; i++) {
        gv_hdf_close(table->columns[i].dataset);
        g_free((char *)table->columns[i].row.name);
        g_free((char *)table->columns[i].row.unit);
        g_free(table->columns[i].block);
    }
    gv_hdf_close(table->group);
    g_free(table->path);
    g_free(table);
}

int64_t gv_table_piece_rows(const gv_table_piece *table) {
    return table ? table->rows : 0;
}

static uint64_t column_end(const column *self, int64_t rows) {
    hsize_t chunk[H5S_MAX_RANK], at[H5S_MAX_RANK] = {}, stored = 0;
    haddr_t address = HADDR_UNDEF;
    unsigned skipped_filters = 0;
    g_auto(gv_hid) creation = H5Dget_create_plist(self->dataset);
    if (rows == 0 || H5Pget_chunk(creation, H5S_MAX_RANK, chunk) < 1)
        return 0;
    at[0] = (rows - 1) / chunk[0] * chunk[0];
    if (self->row.rank > 0)
        at[1] = (self->row.shape[0] - 1) / chunk[1] * chunk[1];
    if (H5Dget_chunk_info_by_coord(self->dataset, at, &skipped_filters, &address, &stored) < 0 ||
        address == HADDR_UNDEF)
        return 0;
    return address + MIN(stored, (rows - at[0]) * gv_array_bytes(&self->row));
}

uint64_t gv_table_piece_end(const gv_table_piece *table) {
    uint64_t end = 0;
    for (const column *each = table->columns; each < table->columns + table->count; each++) {
        uint64_t own = column_end(each, strcmp(each->row.name, "bytes") == 0 ? each->rows : table->rows);
        end = MAX(end, own);
    }
    return end;
}

hid_t gv_table_piece_group(const gv_table_piece *table) {
    return table->group;
}

const gv_array_list *gv_table_piece_columns(const gv_table_piece *table) {
    return &table->described;
}

static bool attributes_alike(hid_t a, hid_t b) {
    static const char *const texts[] = {"names", "units", "colour"};
    static const char *const integers[] = {"x0", "y0", "step", "bits", "every"};
    bool alike = true;
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autofree char *x = gv_hdf_get_text(a, texts[i]), *y = gv_hdf_get_text(b, texts[i]);
        alike &= g_strcmp0(x, y) == 0;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(integers); i++)
        alike &= gv_hdf_get_integer(a, integers[i], 0) == gv_hdf_get_integer(b, integers[i], 0);
    return alike;
}

bool gv_table_pieces_alike(const gv_table_piece *a, const gv_table_piece *b) {
    return a && b ? gv_columns_alike(&a->described, &b->described) && attributes_alike(a->group, b->group)
                  : a == b;
}

void gv_table_piece_at_hand(const gv_table_piece *table, int64_t *first, int64_t *last) {
    *first = table->columns[0].block_start;
    *last = *first + table->columns[0].block_rows - 1;
}

static bool read_rows(const column *self, int64_t first, int64_t count, void *into, GError **error) {
    hsize_t start[GV_ARRAY_MAX_RANK + 1] = {first}, block[GV_ARRAY_MAX_RANK + 1] = {count};
    for (int axis = 0; axis < self->row.rank; axis++)
        block[axis + 1] = self->row.shape[axis];
    gv_hdf_quiet();
    g_auto(gv_hid) memory = H5Screate_simple(self->row.rank + 1, block, nullptr);
    g_auto(gv_hid) file = H5Dget_space(self->dataset);
    if (H5Sselect_hyperslab(file, H5S_SELECT_SET, start, nullptr, block, nullptr) < 0 ||
        H5Dread(self->dataset, gv_hdf_type(self->row.dtype), memory, file, H5P_DEFAULT, into) < 0)
        return gv_hdf_fail(error, "cannot read the recording");
    return true;
}

static bool load_block(column *self, int64_t row, GError **error) {
    size_t row_bytes = gv_array_bytes(&self->row);
    int64_t capacity = MAX((int64_t)(BLOCK_BYTES / row_bytes), 1);
    if (!self->block && !(self->block = g_try_malloc(capacity * row_bytes)))
        return gv_fail(error, GV_ERROR_MEMORY, "no memory for a row of %s", self->row.name);
    self->block_start = row - row % capacity;
    self->block_rows = 0;
    int64_t count = MIN(capacity, self->rows - self->block_start);
    if (!read_rows(self, self->block_start, count, self->block, error))
        return false;
    self->block_rows = count;
    return true;
}

bool gv_table_piece_cell(gv_table_piece *table, int64_t row, const char *name, gv_array *cell,
                         GError **error) {
    column *self = find_column(table, name);
    if (!self || row < 0 || row >= self->rows)
        return damaged(table, name, error);
    bool loaded = row >= self->block_start && row < self->block_start + self->block_rows;
    if (!loaded && !load_block(self, row, error))
        return false;
    *cell = self->row;
    cell->data = self->block + (row - self->block_start) * gv_array_bytes(&self->row);
    return true;
}

bool gv_table_piece_integer(gv_table_piece *table, int64_t row, const char *name, int64_t *value,
                            GError **error) {
    gv_array cell;
    if (!gv_table_piece_cell(table, row, name, &cell, error))
        return false;
    if (cell.dtype != GV_I64 || cell.rank != 0)
        return damaged(table, name, error);
    memcpy(value, cell.data, sizeof *value);
    return true;
}

bool gv_table_piece_read_into(gv_table_piece *table, int64_t row, const char *name, void *into,
                              GError **error) {
    const column *self = find_column(table, name);
    return self ? read_rows(self, row, 1, into, error) : damaged(table, name, error);
}

GBytes *gv_table_piece_document(gv_table_piece *table, int64_t row, GError **error) {
    int64_t offset = 0, size = 0;
    if (!gv_table_piece_integer(table, row, "offset", &offset, error) ||
        !gv_table_piece_integer(table, row, "size", &size, error))
        return nullptr;
    const column *bytes = find_column(table, "bytes");
    bool inside = bytes && gv_array_bytes(&bytes->row) == 1 && offset >= 0 && size >= 0 &&
                  offset <= bytes->rows && size <= bytes->rows - offset;
    g_autofree void *data = inside ? g_try_malloc(size + 1) : nullptr;
    if (!data) {
        damaged(table, "bytes", error);
        return nullptr;
    }
    if (size > 0 && !read_rows(bytes, offset, size, data, error))
        return nullptr;
    return g_bytes_new_take(g_steal_pointer(&data), size);
}

cJSON *gv_table_piece_json(gv_table_piece *table, int64_t row, GError **error) {
    g_autoptr(GBytes) document = gv_table_piece_document(table, row, error);
    if (!document)
        return nullptr;
    cJSON *json = cJSON_ParseWithLength(g_bytes_get_data(document, nullptr), g_bytes_get_size(document));
    if (!json)
        damaged(table, "bytes", error);
    return json;
}
