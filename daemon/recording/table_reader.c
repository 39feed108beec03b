#include "recording/table_reader.h"

typedef struct {
    gv_table_piece *piece;
    int64_t end;   /* the table's row after its last */
    int64_t shift; /* the table's row less the piece's own */
    int64_t runs_before;
} stretch;

struct gv_table_reader {
    GArray *stretches;
    guint recent; /* the one whose keys were last read */
};

gv_table_reader *gv_table_reader_new(void) {
    gv_table_reader *table = g_new0(gv_table_reader, 1);
    table->stretches = g_array_new(false, false, sizeof(stretch));
    return table;
}

void gv_table_reader_append(gv_table_reader *table, gv_table_piece *piece, int64_t first,
                            int64_t runs_before) {
    int64_t shift = gv_table_rows(table) - first;
    stretch next = {piece, gv_table_piece_rows(piece) + shift, shift, runs_before};
    g_array_append_val(table->stretches, next);
}

void gv_table_reader_free(gv_table_reader *table) {
    if (table)
        g_array_unref(table->stretches);
    g_free(table);
}

static const stretch *stretch_at(const gv_table_reader *table, guint index) {
    return &g_array_index(table->stretches, stretch, index);
}

/* A row past the end goes to the last piece, which refuses it. */
static const stretch *stretch_of(const gv_table_reader *table, int64_t row) {
    guint index = 0;
    while (index + 1 < table->stretches->len && row >= stretch_at(table, index)->end)
        index++;
    return stretch_at(table, index);
}

int64_t gv_table_rows(const gv_table_reader *table) {
    return table && table->stretches->len ? stretch_at(table, table->stretches->len - 1)->end : 0;
}

hid_t gv_table_group(const gv_table_reader *table) {
    return gv_table_piece_group(stretch_at(table, 0)->piece);
}

const gv_array_list *gv_table_columns(const gv_table_reader *table) {
    return gv_table_piece_columns(stretch_at(table, 0)->piece);
}

bool gv_table_cell(gv_table_reader *table, int64_t row, const char *column, gv_array *cell, GError **error) {
    const stretch *in = stretch_of(table, row);
    return gv_table_piece_cell(in->piece, row - in->shift, column, cell, error);
}

bool gv_table_integer(gv_table_reader *table, int64_t row, const char *column, int64_t *value,
                      GError **error) {
    const stretch *in = stretch_of(table, row);
    return gv_table_piece_integer(in->piece, row - in->shift, column, value, error);
}

bool gv_table_read_into(gv_table_reader *table, int64_t row, const char *column, void *into, GError **error) {
    const stretch *in = stretch_of(table, row);
    return gv_table_piece_read_into(in->piece, row - in->shift, column, into, error);
}

GBytes *gv_table_document(gv_table_reader *table, int64_t row, GError **error) {
    const stretch *in = stretch_of(table, row);
    return gv_table_piece_document(in->piece, row - in->shift, error);
}

cJSON *gv_table_json(gv_table_reader *table, int64_t row, GError **error) {
    const stretch *in = stretch_of(table, row);
    return gv_table_piece_json(in->piece, row - in->shift, error);
}

bool gv_table_key(gv_table_reader *table, int64_t row, gv_row_key *key, GError **error) {
    const stretch *in = stretch_of(table, row);
    table->recent = (guint)(in - stretch_at(table, 0));
    if (!gv_table_piece_integer(in->piece, row - in->shift, "run", &key->run, error))
        return false;
    key->run = MIN(key->run, INT64_MAX - in->runs_before) + in->runs_before;
    return gv_table_piece_integer(in->piece, row - in->shift, "seq", &key->seq, error) &&
           gv_table_piece_integer(in->piece, row - in->shift, "time_ns", &key->time_ns, error);
}

/* Narrows [*low, *high] by a look at one row. */
static bool probe(gv_table_reader *table, gv_row_key key, int64_t row, int64_t *low, int64_t *high,
                  GError **error) {
    gv_row_key found;
    if (row < *low || row >= *high)
        return true;
    if (!gv_table_key(table, row, &found, error))
        return false;
    if (gv_row_key_compare(found, key) < 0)
        *low = row + 1;
    else
        *high = row;
    return true;
}

bool gv_table_seek(gv_table_reader *table, gv_row_key key, int64_t *row, GError **error) {
    int64_t low = 0, high = gv_table_rows(table);
    if (high > 0) {
        /* Callers mostly move forward, so the answer is likely in the rows already in memory. */
        const stretch *recent = stretch_at(table, table->recent);
        int64_t first = 0, last = 0;
        gv_table_piece_at_hand(recent->piece, &first, &last);
        if (!probe(table, key, first + recent->shift, &low, &high, error) ||
            !probe(table, key, MIN(last + recent->shift, high - 1), &low, &high, error))
            return false;
    }
    while (low < high)
        if (!probe(table, key, low + (high - low) / 2, &low, &high, error))
            return false;
    *row = low;
    return true;
}

bool gv_table_find(gv_table_reader *table, gv_row_key key, int64_t *row, GError **error) {
    gv_row_key found = {-1, -1, 0};
    if (!gv_table_seek(table, key, row, error) ||
        (*row < gv_table_rows(table) && !gv_table_key(table, *row, &found, error)))
        return false;
    if (gv_row_key_compare(found, key) != 0)
        *row = -1;
    return true;
}
