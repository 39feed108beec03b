/* What the laboratory settings' choices and limits are in code. */
#pragma once

enum { GV_MAX_CHANNELS = 64 };

/* record.trigger */
typedef enum { GV_TRIGGER_NONE, GV_TRIGGER_MANUAL, GV_TRIGGER_GAUGE, GV_TRIGGER_BREAK } gv_trigger_kind;

/* export.formats */
typedef enum { GV_EXPORT_HDF5 = 1 << 0, GV_EXPORT_VTK = 1 << 1, GV_EXPORT_PNG = 1 << 2 } gv_export_format;
