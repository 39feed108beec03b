/* What cJSON lets through, and the lines that it does not count. */
#include "base/json.h"

#include <math.h>
#include <string.h>

typedef struct {
    const char *text;
    size_t length;
    const cJSON *root;
} document;

static int line_at(const char *text, const char *place) {
    int line = 1;
    for (; text < place; text++)
        line += *text == '\n';
    return line;
}

/* The closing quote of the string that opens here. */
static const char *string_end(const char *quote, const char *end) {
    const char *at = quote + 1;
    while (at < end && *at != '"')
        at += *at == '\\' && at + 1 < end ? 2 : 1;
    return at;
}

/* Counts the keys that come before the member in the text. */
static bool count_keys(const cJSON *parent, const cJSON *member, int *count) {
    for (const cJSON *child = parent->child; child; child = child->next) {
        *count += child->string != nullptr;
        if (child == member || count_keys(child, member, count))
            return true;
    }
    return false;
}

int gv_json_line(const char *text, size_t length, const cJSON *root, const cJSON *member) {
    int colons = 0;
    if (!count_keys(root, member, &colons))
        return 1;
    const char *end = text + length;
    const char *key = text;
    for (const char *at = text; at < end && colons > 0; at++) {
        if (*at == '"') {
            key = at;
            at = string_end(at, end);
        } else if (*at == ':') {
            colons--;
        }
    }
    return line_at(text, key);
}

static int line_of(const document *doc, const cJSON *member) {
    return gv_json_line(doc->text, doc->length, doc->root, member);
}

static bool check_keys(const document *doc, const cJSON *object, GError **error) {
    g_autoptr(GTree) seen = g_tree_new((GCompareFunc)strcmp);
    for (const cJSON *child = object->child; child; child = child->next) {
        if (g_tree_lookup(seen, child->string))
            return gv_fail(error, GV_ERROR_INVALID, "line %d: duplicate key \"%s\"", line_of(doc, child),
                           child->string);
        g_tree_insert(seen, child->string, child->string);
    }
    return true;
}

static bool check_tree(const document *doc, const cJSON *value, const char *key, int depth, GError **error) {
    if (cJSON_IsNumber(value) && !isfinite(value->valuedouble))
        return gv_fail(error, GV_ERROR_INVALID, "line %d: %s is not a finite number", line_of(doc, value),
                       key);
    if (value->child && depth == GV_JSON_MAX_DEPTH)
        return gv_fail(error, GV_ERROR_LIMIT, "line %d: nested more than %d deep", line_of(doc, value),
                       GV_JSON_MAX_DEPTH);
    if (cJSON_IsObject(value) && !check_keys(doc, value, error))
        return false;
    for (const cJSON *child = value->child; child; child = child->next)
        if (!check_tree(doc, child, child->string ? child->string : key, depth + 1, error))
            return false;
    return true;
}

/* cJSON would end a string at an escaped NUL, and so read a different name from the one sent. */
static const char *find_escaped_nul(const char *text, const char *end) {
    for (const char *at = text; end - at >= 6; at++) {
        if (*at != '\\')
            continue;
        if (memcmp(at, "\\u0000", 6) == 0)
            return at;
        at++;
    }
    return nullptr;
}

/* cJSON stops at the fault or one byte past it, and does not say what it is. */
static void fail_syntax(const char *text, const char *place, const char *end, GError **error) {
    const char *before = place;
    while (before > text && (g_ascii_isspace(before[-1]) || strchr("}]", before[-1])))
        before--;
    const char *hint = "look for a missing comma, bracket or straight double quote";
    if (*place == '/' || *place == '#' || (place > text && (place[-1] == '/' || place[-1] == '#'))) {
        hint = "JSON has no comments";
    } else if (before > text && before[-1] == ',' &&
               (memchr(before, '}', place + 1 - before) || *place == ']')) {
        hint = "a comma must not come last in a list or an object";
        place = before;
    } else if (*place == '\\') {
        hint = "a backslash in a string must be doubled";
    } else if (place + 1 >= end) {
        hint = "it ends too soon";
    }
    gv_error_set(error, GV_ERROR_INVALID, "line %d: malformed JSON: %s", line_at(text, place), hint);
}

static bool check_text(const char *text, size_t length, GError **error) {
    const char *place = nullptr;
    if (length > GV_JSON_MAX_BYTES)
        return gv_fail(error, GV_ERROR_LIMIT, "%zu bytes of JSON are past the limit of %d", length,
                       GV_JSON_MAX_BYTES);
    if (length == 0)
        return gv_fail(error, GV_ERROR_INVALID, "line 1: malformed JSON: it is empty");
    if (!g_utf8_validate_len(text, length, &place))
        return gv_fail(error, GV_ERROR_INVALID, "line %d: the text is not valid UTF-8", line_at(text, place));
    place = find_escaped_nul(text, text + length);
    if (place)
        return gv_fail(error, GV_ERROR_INVALID, "line %d: a string holds a NUL character",
                       line_at(text, place));
    return true;
}

cJSON *gv_json_parse(const char *text, size_t length, GError **error) {
    if (!check_text(text, length, error))
        return nullptr;
    const char *end = text + length;
    const char *place = text;
    g_autoptr(cJSON) root = cJSON_ParseWithLengthOpts(text, length, &place, false);
    if (!root) {
        fail_syntax(text, place, end, error);
        return nullptr;
    }
    while (place < end && g_ascii_isspace(*place))
        place++;
    if (place < end) {
        gv_error_set(error, GV_ERROR_INVALID, "line %d: malformed JSON: trailing bytes follow the value",
                     line_at(text, place));
        return nullptr;
    }
    return check_tree(&(document){text, length, root}, root, "a value", 0, error) ? g_steal_pointer(&root)
                                                                                  : nullptr;
}
