#include "formats/npy.h"

#include "base/whole_file.h"

#include <stdint.h>
#include <string.h>

static const char magic[] = "\x93NUMPY";
enum { MAGIC_BYTES = 6, DATA_ALIGNMENT = 64 };

bool gv_npy_parse_type(const char *text, gv_dtype *dtype, bool *big_endian) {
    if (strlen(text) != 3 || !strchr("<>|=", text[0]))
        return false;
    bool single_byte = text[2] == '1';
    char name[] = {single_byte ? '|' : '<', text[1] == 'b' && single_byte ? 'u' : text[1], text[2], '\0'};
    *big_endian = text[0] == '>' && !single_byte;
    return gv_dtype_parse(name, dtype);
}

void gv_swap_bytes(void *data, size_t bytes, size_t element_size) {
    uint8_t *end = (uint8_t *)data + bytes;
    if (element_size == 2) {
        uint16_t *samples = data;
#pragma omp simd
        for (size_t i = 0; i < bytes / 2; i++)
            samples[i] = (uint16_t)(samples[i] << 8 | samples[i] >> 8);
        return;
    }
    for (uint8_t *element = data; element < end; element += element_size) {
        for (size_t low = 0, high = element_size - 1; low < high; low++, high--) {
            uint8_t kept = element[low];
            element[low] = element[high];
            element[high] = kept;
        }
    }
}

/* The header is a Python dictionary literal. This finds the value that follows a key. */
static const char *find_value(const char *dictionary, const char *key) {
    const char *at = strstr(dictionary, key);
    if (!at)
        return "";
    at += strlen(key);
    return at + strspn(at, "'\": ");
}

static bool parse_descr(const char *dictionary, gv_npy_header *header, GError **error) {
    const char *value = find_value(dictionary, "descr");
    if (*value == '[')
        return gv_fail(error, GV_ERROR_INVALID,
                       "the array has named fields; save one plain array of numbers");
    g_autofree char *type = g_strndup(value, MIN(strcspn(value, "'\""), 16));
    if (gv_npy_parse_type(type, &header->array.dtype, &header->big_endian))
        return true;
    g_autofree char *shown = g_strescape(type, nullptr);
    return gv_fail(error, GV_ERROR_INVALID, "the element type '%s' is not an integer, half, float or double",
                   shown);
}

static bool parse_shape(const char *dictionary, gv_array *array, GError **error) {
    const char *at = find_value(dictionary, "shape");
    if (*at != '(')
        return gv_fail(error, GV_ERROR_INVALID, "the .npy header has no shape");
    for (at++; at += strspn(at, ", L"), g_ascii_isdigit(*at);) {
        if (array->rank == GV_ARRAY_MAX_RANK)
            return gv_fail(error, GV_ERROR_LIMIT, "the array has more than %d dimensions", GV_ARRAY_MAX_RANK);
        char *end = nullptr;
        array->shape[array->rank++] = g_ascii_strtoull(at, &end, 10);
        at = end;
    }
    return *at == ')' || gv_fail(error, GV_ERROR_INVALID, "the shape in the .npy header is damaged");
}

static bool parse_order(const char *dictionary, gv_npy_header *header, GError **error) {
    const char *value = find_value(dictionary, "fortran_order");
    header->fortran_order = g_str_has_prefix(value, "True");
    return header->fortran_order || g_str_has_prefix(value, "False") ||
           gv_fail(error, GV_ERROR_INVALID, "the .npy header does not give the array's order");
}

static bool check_size(const gv_npy_header *header, size_t file_size, GError **error) {
    size_t bytes = gv_dtype_size(header->array.dtype);
    for (int axis = 0; axis < header->array.rank; axis++)
        if (!g_size_checked_mul(&bytes, bytes, MAX(header->array.shape[axis], 1)))
            return gv_fail(error, GV_ERROR_LIMIT, "the shape in the .npy header is impossibly large");
    bytes = gv_array_bytes(&header->array);
    if (bytes > file_size - header->offset)
        return gv_fail(error, GV_ERROR_INVALID,
                       "the file is cut short: its shape needs %zu bytes, and it has %zu", bytes,
                       file_size - header->offset);
    return true;
}

bool gv_npy_parse_header(const void *start, size_t file_size, gv_npy_header *header, GError **error) {
    const uint8_t *bytes = start;
    if (file_size >= 2 && memcmp(bytes, "PK", 2) == 0)
        return gv_fail(error, GV_ERROR_INVALID, "this is a .npz archive; save one array with numpy.save");
    if (file_size < 12 || memcmp(bytes, magic, MAGIC_BYTES) != 0)
        return gv_fail(error, GV_ERROR_INVALID, "this is not a .npy file");
    int version = bytes[MAGIC_BYTES];
    if (version < 1 || version > 3)
        return gv_fail(error, GV_ERROR_INVALID, ".npy version %d is not supported", version);

    size_t text_start = version == 1 ? 10 : 12;
    size_t text_length = 0;
    for (size_t i = text_start; i-- > 8;)
        text_length = text_length << 8 | bytes[i];
    *header = (gv_npy_header){.array = {.name = "", .unit = ""}, .offset = text_start + text_length};
    if (header->offset > MIN(file_size, GV_NPY_MAX_HEADER))
        return gv_fail(error, GV_ERROR_INVALID, "the .npy header is cut short or too long");
    g_autofree char *dictionary = g_strndup((const char *)bytes + text_start, text_length);
    return parse_descr(dictionary, header, error) && parse_order(dictionary, header, error) &&
           parse_shape(dictionary, &header->array, error) && check_size(header, file_size, error);
}

static void copy_from_fortran_order(const gv_array *array, const uint8_t *from, uint8_t *to) {
    size_t element = gv_dtype_size(array->dtype);
    size_t shape[GV_ARRAY_MAX_RANK] = {1, 1, 1, 1};
    size_t step[GV_ARRAY_MAX_RANK] = {};
    for (size_t axis = 0, span = element; axis < (size_t)array->rank; span *= array->shape[axis++]) {
        shape[GV_ARRAY_MAX_RANK - array->rank + axis] = array->shape[axis];
        step[GV_ARRAY_MAX_RANK - array->rank + axis] = span;
    }
    for (size_t a = 0; a < shape[0]; a++)
        for (size_t b = 0; b < shape[1]; b++)
            for (size_t c = 0; c < shape[2]; c++)
                for (size_t d = 0; d < shape[3]; d++, to += element)
                    memcpy(to, from + a * step[0] + b * step[1] + c * step[2] + d * step[3], element);
}

static GBytes *convert(const gv_npy_header *header, const uint8_t *data, GError **error) {
    size_t bytes = gv_array_bytes(&header->array);
    uint8_t *copy = g_try_malloc(bytes);
    if (!copy) {
        gv_error_set(error, GV_ERROR_MEMORY, "no memory for an array of %zu bytes", bytes);
        return nullptr;
    }
    if (header->fortran_order)
        copy_from_fortran_order(&header->array, data, copy);
    else
        memcpy(copy, data, bytes);
    if (header->big_endian)
        gv_swap_bytes(copy, bytes, gv_dtype_size(header->array.dtype));
    return g_bytes_new_take(copy, bytes);
}

GBytes *gv_npy_parse(GBytes *content, gv_array *array, GError **error) {
    size_t file_size = 0;
    const uint8_t *start = g_bytes_get_data(content, &file_size);
    gv_npy_header header;
    if (!gv_npy_parse_header(start, file_size, &header, error))
        return nullptr;
    const uint8_t *data = start + header.offset;
    size_t bytes = gv_array_bytes(&header.array);
    bool aligned = (uintptr_t)data % gv_dtype_size(header.array.dtype) == 0;
    bool usable = bytes == 0 || (aligned && !header.fortran_order && !header.big_endian);
    GBytes *owner =
        usable ? g_bytes_new_from_bytes(content, header.offset, bytes) : convert(&header, data, error);
    if (owner) {
        *array = header.array;
        array->data = g_bytes_get_data(owner, nullptr);
    }
    return owner;
}

GBytes *gv_npy_read(const char *path, gv_array *array, GError **error) {
    g_autoptr(GBytes) content = gv_file_read(path, error);
    if (!content)
        return nullptr;
    GBytes *owner = gv_npy_parse(content, array, error);
    if (!owner)
        g_prefix_error(error, "%s: ", path);
    return owner;
}

void gv_npy_write_header(FILE *stream, const gv_array *array) {
    enum { PREFIX_BYTES = 10 };
    g_autoptr(GString) text = g_string_new(nullptr);
    g_string_printf(text, "{'descr': '%s', 'fortran_order': False, 'shape': (", gv_dtype_name(array->dtype));
    for (int axis = 0; axis < array->rank; axis++)
        g_string_append_printf(text, "%zu, ", array->shape[axis]);
    g_string_append(text, "), }");
    while ((PREFIX_BYTES + text->len + 1) % DATA_ALIGNMENT != 0)
        g_string_append_c(text, ' ');
    g_string_append_c(text, '\n');
    fprintf(stream, "%s%c%c%c%c%s", magic, 1, 0, (int)(text->len & 0xff), (int)(text->len >> 8), text->str);
}

static bool write_array(FILE *stream, const void *subject, GError **) {
    const gv_array *array = subject;
    gv_npy_write_header(stream, array);
    if (gv_array_bytes(array) > 0)
        fwrite(array->data, 1, gv_array_bytes(array), stream);
    return true;
}

bool gv_npy_write(const char *path, const gv_array *array, GError **error) {
    return gv_file_replace(path, write_array, array, error);
}
