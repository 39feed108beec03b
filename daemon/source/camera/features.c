#include "source/camera/features.h"

#include "schema/row.h"

#include <math.h>
#include <string.h>

enum { MAX_CATEGORY_DEPTH = 16 };

typedef enum {
    KIND_COMMAND,
    KIND_ENUMERATION,
    KIND_BOOLEAN,
    KIND_INTEGER,
    KIND_FLOAT,
    KIND_STRING,
    KIND_OTHER
} kind;

static const char *const kind_names[] = {"command", "enumeration", "boolean", "integer",
                                         "float",   "string",      "other"};

typedef struct {
    double min, max, step;
} bounds;

/* In this order, since an enumeration is an integer and a string too. */
static kind kind_of(ArvGcFeatureNode *node) {
    const GType types[] = {ARV_TYPE_GC_COMMAND, ARV_TYPE_GC_ENUMERATION, ARV_TYPE_GC_BOOLEAN,
                           ARV_TYPE_GC_INTEGER, ARV_TYPE_GC_FLOAT,       ARV_TYPE_GC_STRING};
    int found = 0;
    while (found < KIND_OTHER && !G_TYPE_CHECK_INSTANCE_TYPE(node, types[found]))
        found++;
    return (kind)found;
}

bool gv_camera_error_is_silence(const GError *error) {
    return g_error_matches(error, ARV_DEVICE_ERROR, ARV_DEVICE_ERROR_TIMEOUT) ||
           g_error_matches(error, ARV_DEVICE_ERROR, ARV_DEVICE_ERROR_NOT_CONNECTED) ||
           g_error_matches(error, ARV_DEVICE_ERROR, ARV_DEVICE_ERROR_TRANSFER_ERROR);
}

static ArvGcFeatureNode *node_named(ArvCamera *camera, const char *name) {
    ArvGcNode *node = arv_device_get_feature(arv_camera_get_device(camera), name);
    return ARV_IS_GC_FEATURE_NODE(node) ? ARV_GC_FEATURE_NODE(node) : nullptr;
}

/* Appends the name of each feature under a category to `names`, and its category's to `categories`. */
static void collect(ArvCamera *camera, const char *category, int depth, GPtrArray *names,
                    GPtrArray *categories) {
    ArvGcFeatureNode *parent = node_named(camera, category);
    if (!ARV_IS_GC_CATEGORY(parent) || depth > MAX_CATEGORY_DEPTH)
        return;
    for (const GSList *link = arv_gc_category_get_features(ARV_GC_CATEGORY(parent)); link;
         link = link->next) {
        ArvGcFeatureNode *node = node_named(camera, link->data);
        if (ARV_IS_GC_CATEGORY(node)) {
            collect(camera, link->data, depth + 1, names, categories);
        } else if (node) {
            g_ptr_array_add(names, (char *)arv_gc_feature_node_get_name(node));
            g_ptr_array_add(categories, (char *)arv_gc_feature_node_get_name(parent));
        }
    }
}

static ArvGcFeatureNode *find_node(ArvCamera *camera, const char *name, GError **error) {
    ArvGcFeatureNode *node = node_named(camera, name);
    if (node)
        return node;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GPtrArray) categories = g_ptr_array_new();
    collect(camera, "Root", 0, names, categories);
    g_ptr_array_add(names, nullptr);
    gv_fail_unknown(error, "camera feature", name, (const char *const *)names->pdata);
    return nullptr;
}

static cJSON *text_value(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    return cJSON_CreateString(valid);
}

/* JSON numbers hold 53 bits, so larger integers travel as strings. */
static cJSON *integer_value(gint64 number) {
    g_autofree char *digits = g_strdup_printf("%" G_GINT64_FORMAT, number);
    return fabs((double)number) < 1e15 ? cJSON_CreateNumber((double)number) : cJSON_CreateString(digits);
}

static cJSON *read_value(ArvGcFeatureNode *node, GError **error) {
    switch (kind_of(node)) {
    case KIND_BOOLEAN:
        return cJSON_CreateBool(arv_gc_boolean_get_value(ARV_GC_BOOLEAN(node), error));
    case KIND_INTEGER:
        return integer_value(arv_gc_integer_get_value(ARV_GC_INTEGER(node), error));
    case KIND_FLOAT:
        return cJSON_CreateNumber(arv_gc_float_get_value(ARV_GC_FLOAT(node), error));
    case KIND_ENUMERATION:
    case KIND_STRING:
        return text_value(arv_gc_string_get_value(ARV_GC_STRING(node), error));
    default:
        return cJSON_CreateNull();
    }
}

static bounds read_bounds(ArvGcFeatureNode *node) {
    if (kind_of(node) == KIND_INTEGER) {
        ArvGcInteger *integer = ARV_GC_INTEGER(node);
        return (bounds){(double)arv_gc_integer_get_min(integer, nullptr),
                        (double)arv_gc_integer_get_max(integer, nullptr),
                        (double)arv_gc_integer_get_inc(integer, nullptr)};
    }
    ArvGcFloat *real = ARV_GC_FLOAT(node);
    double step = arv_gc_float_get_inc(real, nullptr);
    return (bounds){arv_gc_float_get_min(real, nullptr), arv_gc_float_get_max(real, nullptr),
                    step > 1e-30 ? step : 0};
}

static void add_bounds(cJSON *feature, ArvGcFeatureNode *node) {
    const double unbounded = 9e18;
    bounds range = read_bounds(node);
    const char *unit = kind_of(node) == KIND_INTEGER ? arv_gc_integer_get_unit(ARV_GC_INTEGER(node))
                                                     : arv_gc_float_get_unit(ARV_GC_FLOAT(node));
    if (fabs(range.min) < unbounded)
        cJSON_AddNumberToObject(feature, "min", range.min);
    if (fabs(range.max) < unbounded)
        cJSON_AddNumberToObject(feature, "max", range.max);
    if (range.step > 0)
        cJSON_AddNumberToObject(feature, "step", range.step);
    if (unit)
        cJSON_AddItemToObject(feature, "unit", text_value(unit));
}

/* Ends with NULL. With `all`, also those that other features rule out at present. */
static GPtrArray *choices_of(ArvGcFeatureNode *node, bool all) {
    GPtrArray *choices = g_ptr_array_new();
    for (const GSList *link = arv_gc_enumeration_get_entries(ARV_GC_ENUMERATION(node)); link;
         link = link->next)
        if (arv_gc_feature_node_is_implemented(link->data, nullptr) &&
            (all || arv_gc_feature_node_is_available(link->data, nullptr)))
            g_ptr_array_insert(choices, 0, (char *)arv_gc_feature_node_get_name(link->data));
    g_ptr_array_add(choices, nullptr);
    return choices;
}

static const char *access_of(ArvGcFeatureNode *node, GError **error) {
    if (!arv_gc_feature_node_is_implemented(node, error) || !arv_gc_feature_node_is_available(node, error))
        return "unavailable";
    ArvGcAccessMode mode = arv_gc_feature_node_get_actual_access_mode(node);
    if (mode == ARV_GC_ACCESS_MODE_WO || kind_of(node) == KIND_COMMAND)
        return "WO";
    return mode == ARV_GC_ACCESS_MODE_RO ? "RO" : "RW";
}

/* A feature that cannot be read is described without a value, and sets *error, which must not be NULL. */
static cJSON *describe(ArvGcFeatureNode *node, GError **error) {
    kind type = kind_of(node);
    const char *access = access_of(node, error);
    const char *description = arv_gc_feature_node_get_description(node);
    cJSON *feature = cJSON_CreateObject();
    cJSON_AddStringToObject(feature, "name", arv_gc_feature_node_get_name(node));
    cJSON_AddStringToObject(feature, "type", kind_names[type]);
    cJSON_AddStringToObject(feature, "access", access);
    g_autoptr(cJSON) value = access[0] == 'R' && !*error ? read_value(node, error) : nullptr;
    if (value && !*error) {
        cJSON_AddItemToObject(feature, "value", g_steal_pointer(&value));
        if (type == KIND_INTEGER || type == KIND_FLOAT)
            add_bounds(feature, node);
    }
    if (type == KIND_ENUMERATION && !*error) {
        g_autoptr(GPtrArray) choices = choices_of(node, false);
        cJSON_AddItemToObject(
            feature, "choices",
            cJSON_CreateStringArray((const char *const *)choices->pdata, (int)choices->len - 1));
    }
    cJSON_AddItemToObject(feature, "description",
                          text_value(description ? description : arv_gc_feature_node_get_tooltip(node)));
    return feature;
}

static bool pass_on(GError *cause, const char *name, GError **error) {
    if (cause)
        g_propagate_prefixed_error(error, cause, "%s: ", name);
    return !cause;
}

cJSON *gv_feature_describe(ArvCamera *camera, const char *name, GError **error) {
    ArvGcFeatureNode *node = find_node(camera, name, error);
    GError *cause = nullptr;
    g_autoptr(cJSON) feature = node ? describe(node, &cause) : nullptr;
    return pass_on(cause, name, error) ? g_steal_pointer(&feature) : nullptr;
}

cJSON *gv_features_describe(ArvCamera *camera, GError **error) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GPtrArray) categories = g_ptr_array_new();
    g_autoptr(cJSON) features = cJSON_CreateArray();
    collect(camera, "Root", 0, names, categories);
    for (unsigned i = 0; i < names->len; i++) {
        ArvGcFeatureNode *node = node_named(camera, names->pdata[i]);
        g_autoptr(GError) cause = nullptr;
        if (arv_gc_feature_node_is_implemented(node, &cause) && !cause) {
            cJSON *feature = describe(node, &cause);
            cJSON_AddStringToObject(feature, "category", categories->pdata[i]);
            cJSON_AddItemToArray(features, feature);
        }
        if (gv_camera_error_is_silence(cause)) {
            pass_on(g_steal_pointer(&cause), names->pdata[i], error);
            return nullptr;
        }
    }
    return g_steal_pointer(&features);
}

/* A value in each of the forms that it can take. */
typedef struct {
    char *text;
    bool is_integer, is_real, is_boolean;
    gint64 integer;
    double real;
    bool boolean;
} feature_value;

static feature_value interpret(const cJSON *json) {
    feature_value value = {.text = cJSON_IsString(json) ? g_strdup(json->valuestring) : gv_json_print(json)};
    bool hexadecimal = g_str_has_prefix(value.text, "0x");
    char *end = nullptr;
    value.real = g_ascii_strtod(value.text, &end);
    value.is_real = end != value.text && !*end && isfinite(value.real);
    value.is_integer = g_ascii_string_to_signed(value.text + (hexadecimal ? 2 : 0), hexadecimal ? 16 : 10,
                                                G_MININT64, G_MAXINT64, &value.integer, nullptr);
    value.boolean = g_ascii_strcasecmp(value.text, "true") == 0 || strcmp(value.text, "1") == 0;
    value.is_boolean =
        value.boolean || g_ascii_strcasecmp(value.text, "false") == 0 || strcmp(value.text, "0") == 0;
    return value;
}

static bool check_type(ArvGcFeatureNode *node, const feature_value *value, GError **error) {
    kind type = kind_of(node);
    if ((type == KIND_COMMAND) != !value->text)
        return gv_fail(error, GV_ERROR_INVALID, "%s",
                       value->text ? "it is a command, which takes no value"
                                   : "it is no command, and needs a value");
    if (type == KIND_OTHER)
        return gv_fail(error, GV_ERROR_INVALID, "it has no value that can be set");
    if ((type == KIND_INTEGER && !value->is_integer) || (type == KIND_FLOAT && !value->is_real) ||
        (type == KIND_BOOLEAN && !value->is_boolean))
        return gv_fail(error, GV_ERROR_INVALID, "%s is not a valid %s", value->text, kind_names[type]);
    if (type != KIND_ENUMERATION)
        return true;
    g_autoptr(GPtrArray) choices = choices_of(node, true);
    g_autofree char *listed = g_strjoinv(", ", (char **)choices->pdata);
    return g_strv_contains((const char *const *)choices->pdata, value->text) ||
           gv_fail(error, GV_ERROR_INVALID, "%s is not one of %s", value->text, listed);
}

static bool check_range(ArvGcFeatureNode *node, const feature_value *value, GError **error) {
    kind type = kind_of(node);
    if (type != KIND_INTEGER && type != KIND_FLOAT)
        return true;
    bounds range = read_bounds(node);
    return (value->real >= range.min && value->real <= range.max) ||
           gv_fail(error, GV_ERROR_INVALID, "%s is outside the range %.10g to %.10g", value->text, range.min,
                   range.max);
}

static bool check_step(ArvGcFeatureNode *node, const feature_value *value, GError **error) {
    bounds range = kind_of(node) == KIND_INTEGER ? read_bounds(node) : (bounds){};
    return range.step <= 1 || fmod(value->real - range.min, range.step) == 0 ||
           gv_fail(error, GV_ERROR_INVALID, "%s is not %.10g plus a multiple of %.10g", value->text,
                   range.min, range.step);
}

static void write_value(ArvGcFeatureNode *node, const feature_value *value, GError **error) {
    kind type = kind_of(node);
    if (type == KIND_COMMAND)
        arv_gc_command_execute(ARV_GC_COMMAND(node), error);
    else if (type == KIND_BOOLEAN)
        arv_gc_boolean_set_value(ARV_GC_BOOLEAN(node), value->boolean, error);
    else if (type == KIND_INTEGER)
        arv_gc_integer_set_value(ARV_GC_INTEGER(node), value->integer, error);
    else if (type == KIND_FLOAT)
        arv_gc_float_set_value(ARV_GC_FLOAT(node), value->real, error);
    else
        arv_gc_string_set_value(ARV_GC_STRING(node), value->text, error);
}

/* Cameras round real values to their own steps, which they often do not declare. "Once" ends by itself. */
static bool agrees(ArvGcFeatureNode *node, const feature_value *wanted, const feature_value *got) {
    switch (kind_of(node)) {
    case KIND_BOOLEAN:
        return got->boolean == wanted->boolean;
    case KIND_INTEGER:
        return got->integer == wanted->integer;
    case KIND_FLOAT:
        return gv_feature_nearly(got->real, wanted->real, read_bounds(node).step);
    default:
        return strcmp(got->text, wanted->text) == 0 || strcmp(wanted->text, "Once") == 0;
    }
}

/* Gives the feature's access, or sets *error, which must not be NULL. */
static const char *check_writable(ArvGcFeatureNode *node, GError **error) {
    const char *access = access_of(node, error);
    if (*error)
        return access;
    if (!strchr(access, 'W') || arv_gc_feature_node_is_locked(node, nullptr)) {
        gv_error_set(error, GV_ERROR_INVALID, "it is %s",
                     !arv_gc_feature_node_is_implemented(node, nullptr) ? "not implemented in this camera"
                     : strcmp(access, "RO") == 0 ? "read-only"
                                                 : "not available with the camera's other settings");
    }
    return access;
}

/* Sets *error, which must not be NULL. */
static void write_checked(ArvGcFeatureNode *node, const feature_value *value, GError **error) {
    const char *access = check_writable(node, error);
    if (*error)
        return;
    if (check_range(node, value, error))
        write_value(node, value, error);
    g_autoptr(cJSON) kept = *error || access[0] != 'R' ? nullptr : read_value(node, error);
    if (!kept || *error)
        return;
    feature_value got = interpret(kept);
    if (!agrees(node, value, &got))
        gv_error_set(error, GV_ERROR_INVALID, "%s was written, but the camera reads back %s", value->text,
                     got.text);
    g_free(got.text);
}

static bool visit(ArvCamera *camera, const char *name, const cJSON *json, bool write, GError **error) {
    ArvGcFeatureNode *node = find_node(camera, name, error);
    if (!node)
        return false;
    GError *cause = nullptr;
    feature_value value = json ? interpret(json) : (feature_value){};
    if (check_type(node, &value, &cause) && check_step(node, &value, &cause) && write)
        write_checked(node, &value, &cause);
    g_free(value.text);
    return pass_on(cause, name, error);
}

bool gv_feature_apply(ArvCamera *camera, const char *name, const cJSON *value, GError **error) {
    return visit(camera, name, value, true, error);
}

bool gv_feature_check(ArvCamera *camera, const char *name, const cJSON *value, GError **error) {
    return visit(camera, name, value, false, error);
}

bool gv_feature_apply_word(ArvCamera *camera, const char *name, const char *word, GError **error) {
    g_autoptr(cJSON) value = cJSON_CreateString(word);
    return gv_feature_apply(camera, name, value, error);
}

bool gv_feature_write_number(ArvCamera *camera, const char *name, double number, GError **error) {
    ArvGcFeatureNode *node = node_named(camera, name);
    feature_value value = {.real = number};
    if (kind_of(node) == KIND_INTEGER) {
        bounds range = read_bounds(node);
        value.integer = llround(range.step > 1 ? number - remainder(number - range.min, range.step) : number);
    }
    GError *cause = nullptr;
    check_writable(node, &cause);
    if (!cause)
        write_value(node, &value, &cause);
    return pass_on(cause, name, error);
}

bool gv_feature_is_offered(ArvCamera *camera, const char *name) {
    ArvGcFeatureNode *node = node_named(camera, name);
    return node && strcmp(access_of(node, nullptr), "unavailable") != 0;
}

bool gv_feature_is_number(ArvCamera *camera, const char *name) {
    ArvGcFeatureNode *node = node_named(camera, name);
    return node && (kind_of(node) == KIND_INTEGER || kind_of(node) == KIND_FLOAT) &&
           arv_gc_feature_node_is_implemented(node, nullptr);
}

bool gv_feature_can_take(ArvCamera *camera, const char *name, const char *word) {
    ArvGcFeatureNode *node = node_named(camera, name);
    g_autoptr(GError) obstacle = nullptr;
    if (!node || kind_of(node) == KIND_OTHER)
        return false;
    check_writable(node, &obstacle);
    if (obstacle || !word || kind_of(node) != KIND_ENUMERATION)
        return !obstacle;
    g_autoptr(GPtrArray) choices = choices_of(node, false);
    return g_strv_contains((const char *const *)choices->pdata, word);
}

static cJSON *present_value(ArvCamera *camera, const char *name) {
    ArvGcFeatureNode *node = node_named(camera, name);
    g_autoptr(GError) failure = nullptr;
    g_autoptr(cJSON) value = node && kind_of(node) != KIND_OTHER && access_of(node, nullptr)[0] == 'R'
                                 ? read_value(node, &failure)
                                 : nullptr;
    return failure ? nullptr : g_steal_pointer(&value);
}

char *gv_feature_word(ArvCamera *camera, const char *name) {
    g_autoptr(cJSON) value = present_value(camera, name);
    return value ? interpret(value).text : nullptr;
}

bool gv_feature_reads(ArvCamera *camera, const char *name, const char *word) {
    g_autofree char *present = gv_feature_word(camera, name);
    return g_strcmp0(present, word) == 0;
}

double gv_feature_number(ArvCamera *camera, const char *name) {
    g_autoptr(cJSON) value = present_value(camera, name);
    return cJSON_GetNumberValue(value);
}

bool gv_feature_range(ArvCamera *camera, const char *name, double *min, double *max) {
    if (!gv_feature_is_number(camera, name) || !gv_feature_is_offered(camera, name))
        return false;
    bounds range = read_bounds(node_named(camera, name));
    *min = range.min;
    *max = range.max;
    return true;
}

bool gv_feature_nearly(double got, double wanted, double step) {
    return fabs(got - wanted) <= MAX(MAX(step, 0.1), 0.1 * fabs(wanted));
}

bool gv_feature_is_live(ArvCamera *camera, const char *name) {
    static const char *const beginnings[] = {"Exposure",   "Gain",        "BlackLevel",
                                             "Gamma",      "Balance",     "AcquisitionFrameRate",
                                             "UserOutput", "LineSelector"};
    ArvGcFeatureNode *node = node_named(camera, name);
    for (size_t i = 0; node && i < G_N_ELEMENTS(beginnings); i++)
        if (g_str_has_prefix(name, beginnings[i]))
            return !arv_gc_feature_node_is_locked(node, nullptr);
    return false;
}
