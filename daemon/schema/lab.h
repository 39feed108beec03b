/* What the laboratory settings' choices, limits and lists are in code. Any thread. */
#pragma once

#include "schema/settings.h"

enum { GV_MAX_LOAD_CHANNELS = 64 };

/* record.trigger */
typedef enum { GV_TRIGGER_NONE, GV_TRIGGER_MANUAL, GV_TRIGGER_GAUGE, GV_TRIGGER_BREAK } gv_trigger_kind;

/* export.formats */
typedef enum {
    GV_EXPORT_CSV = 1 << 0,
    GV_EXPORT_HDF5 = 1 << 1,
    GV_EXPORT_VTK = 1 << 2,
    GV_EXPORT_PNG = 1 << 3,
    GV_EXPORT_MP4 = 1 << 4,
    GV_EXPORT_SERIES = 1 << 5,
} gv_export_format;
enum { GV_EXPORT_ANY_CSV = GV_EXPORT_CSV | GV_EXPORT_SERIES };

/* Of a setting that is a list of objects: a new list of one text member of each, "" where it is missing. */
char **gv_list_texts(const gv_settings *settings, const char *key, const char *member);
cJSON *gv_list_members(const gv_settings *settings, const char *key, const char *member);

/* The position in such a list of the object with this name, or -1. */
int gv_list_index(const gv_settings *settings, const char *key, const char *name);
