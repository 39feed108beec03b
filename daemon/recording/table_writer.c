#include "recording/table_writer.h"

#include "recording/column.h"

#include <string.h>

enum { KEY_COLUMNS = 3, MAX_COLUMNS = GV_ARRAY_LIST_MAX + KEY_COLUMNS };

struct gv_table_writer {
    hid_t group;
    bool documents;
    int count;
    gv_column *columns[MAX_COLUMNS]; /* the key's come last, and seq last of all */
};

static bool add_column(gv_table_writer *table, const gv_array *row, bool compress) {
    if (gv_array_bytes(row) == 0)
        return true;
    gv_column *column = gv_column_new(table->group, row, compress);
    table->columns[table->count++] = column;
    return column != nullptr;
}

gv_table_writer *gv_table_writer_new(hid_t file, const char *path, const char *nexus_class,
                                     const gv_array_list *row, bool compress) {
    static const gv_array keys[KEY_COLUMNS] = {{.name = "time_ns", .unit = "ns", .dtype = GV_I64},
                                               {.name = "run", .dtype = GV_I64},
                                               {.name = "seq", .dtype = GV_I64}};
    gv_table_writer *table = g_new0(gv_table_writer, 1);
    table->group = gv_hdf_group_new(file, path, nexus_class);
    bool ok = table->group >= 0;
    for (int i = 0; ok && i < row->count; i++)
        ok = add_column(table, &row->items[i], compress && strcmp(row->items[i].name, "data") == 0);
    for (int i = 0; ok && i < KEY_COLUMNS; i++)
        ok = add_column(table, &keys[i], false);
    if (!ok)
        g_clear_pointer(&table, gv_table_writer_free);
    return table;
}

gv_table_writer *gv_table_writer_new_documents(hid_t file, const char *path) {
    static const gv_array_list row = {3,
                                      {{.name = "bytes", .dtype = GV_U8},
                                       {.name = "offset", .dtype = GV_I64},
                                       {.name = "size", .dtype = GV_I64}}};
    gv_table_writer *table = gv_table_writer_new(file, path, "NXcollection", &row, false);
    if (table)
        table->documents = true;
    return table;
}

void gv_table_writer_free(gv_table_writer *table) {
    if (!table)
        return;
    for (int i = 0; i < table->count; i++)
        gv_column_free(table->columns[i]);
    gv_hdf_close(table->group);
    g_free(table);
}

hid_t gv_table_writer_group(const gv_table_writer *table) {
    return table->group;
}

int64_t gv_table_writer_rows(const gv_table_writer *table) {
    return gv_column_rows(table->columns[table->count - 1]);
}

static bool append_document(gv_table_writer *table, const void *bytes, size_t size) {
    int64_t offset = gv_column_rows(table->columns[0]), length = (int64_t)size;
    return gv_column_append(table->columns[0], bytes, size) &&
           gv_column_append(table->columns[1], &offset, 1) && gv_column_append(table->columns[2], &length, 1);
}

static bool append_columns(gv_table_writer *table, const uint8_t *bytes, size_t size) {
    size_t expected = 0;
    for (int i = 0; i < table->count - KEY_COLUMNS; i++)
        expected += gv_column_row_bytes(table->columns[i]);
    bool ok = size == expected;
    for (int i = 0; ok && i < table->count - KEY_COLUMNS; i++) {
        ok = gv_column_append(table->columns[i], bytes, 1);
        bytes += gv_column_row_bytes(table->columns[i]);
    }
    return ok;
}

bool gv_table_writer_append(gv_table_writer *table, gv_row_key key, const void *bytes, size_t size) {
    gv_column **keys = table->columns + table->count - KEY_COLUMNS;
    return (table->documents ? append_document(table, bytes, size) : append_columns(table, bytes, size)) &&
           gv_column_append(keys[0], &key.time_ns, 1) && gv_column_append(keys[1], &key.run, 1) &&
           gv_column_append(keys[2], &key.seq, 1);
}

bool gv_table_writer_flush(gv_table_writer *table) {
    for (int i = 0; i < table->count; i++)
        if (!gv_column_flush(table->columns[i]))
            return false;
    return true;
}
