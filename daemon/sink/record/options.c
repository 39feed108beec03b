#include "sink/record/options.h"

#include <errno.h>
#include <string.h>

enum { LONGEST_NAME = 200 };

static bool has_gauges(const gv_settings *settings) {
    return (gv_settings_choices(settings, "pipeline") & GV_LISTS_GAUGES) &&
           gv_settings_json(settings, "gauges")->child;
}

static bool find_trigger_gauge(const gv_settings *settings, int *index, GError **error) {
    const char *name = gv_settings_string(settings, "record.trigger_gauge");
    if (!has_gauges(settings))
        return gv_fail(error, GV_ERROR_INVALID,
                       "record.trigger \"%s\" watches the gauges: define some, and have them in the pipeline",
                       gv_settings_string(settings, "record.trigger"));
    *index = *name ? gv_list_index(settings, "gauges", name) : -1;
    return !*name || *index >= 0 ||
           gv_fail(error, GV_ERROR_INVALID, "record.trigger_gauge: there is no gauge \"%s\"", name);
}

bool gv_record_options_read(const gv_settings *settings, gv_record_options *options, GError **error) {
    *options = (gv_record_options){.frames = gv_settings_bool(settings, "record.frames"),
                                   .compress = gv_settings_bool(settings, "record.compress"),
                                   .every = gv_settings_int(settings, "record.every"),
                                   .pre_trigger = gv_settings_int(settings, "record.pre_trigger"),
                                   .count = gv_settings_int(settings, "record.count"),
                                   .trigger = gv_settings_choice(settings, "record.trigger"),
                                   .trigger_gauge = -1,
                                   .trigger_level = gv_settings_number(settings, "record.trigger_level"),
                                   .buffer_bytes = (size_t)gv_settings_int(settings, "record.buffer") << 20};
    if (options->trigger == GV_TRIGGER_NONE && options->pre_trigger > 0)
        return gv_fail(error, GV_ERROR_INVALID,
                       "record.pre_trigger needs a record.trigger: manual, gauge or break");
    if (options->trigger != GV_TRIGGER_GAUGE && options->trigger != GV_TRIGGER_BREAK)
        return true;
    if (options->trigger_level == 0)
        return gv_fail(error, GV_ERROR_INVALID, "record.trigger_level must not be 0");
    return find_trigger_gauge(settings, &options->trigger_gauge, error);
}

static bool check_name(const char *name, GError **error) {
    bool plain = *name && *name != '.' && strlen(name) <= LONGEST_NAME;
    for (const char *c = name; *c; c++)
        plain = plain && *c != '/' && *c != '\\' && !g_ascii_iscntrl(*c);
    return plain || gv_fail(error, GV_ERROR_INVALID,
                            "a recording's name is a file name of 1 to %d bytes, with no slash and no dot in "
                            "front: recordings stay in record.directory",
                            LONGEST_NAME);
}

char *gv_record_path(const gv_settings *settings, const char *name, GError **error) {
    if (!check_name(name, error))
        return nullptr;
    const char *folder = gv_settings_string(settings, "record.directory");
    if (!*folder)
        folder = g_getenv("STATE_DIRECTORY") ? g_getenv("STATE_DIRECTORY") : ".";
    g_autofree char *absolute = g_canonicalize_filename(folder, nullptr);
    if (g_mkdir_with_parents(absolute, 0777) != 0) {
        gv_error_set(error, GV_ERROR_IO, "record.directory: cannot make %s: %s", absolute, g_strerror(errno));
        return nullptr;
    }
    g_autofree char *file = g_strconcat(name, g_str_has_suffix(name, ".h5") ? "" : ".h5", nullptr);
    return g_build_filename(absolute, file, nullptr);
}
