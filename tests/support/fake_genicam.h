/* The fake camera's registers, and the GenICam description that leads to them. */
#pragma once

#include <glib.h>

/* Aravis's fake camera would stream by itself, so acquisition has a register that it does not know. */
enum {
    GV_FAKE_ACQUIRING = 0x4000,
    GV_FAKE_WIDTH = 0x4004,
    GV_FAKE_HEIGHT = 0x4008,
    GV_FAKE_OFFSET_X = 0x400c,
    GV_FAKE_OFFSET_Y = 0x4010,
    GV_FAKE_SENSOR_WIDTH = 0x4014,
    GV_FAKE_SENSOR_HEIGHT = 0x4018,
    GV_FAKE_BINNING_X = 0x401c,
    GV_FAKE_BINNING_Y = 0x4020,
    GV_FAKE_FORMAT = 0x4024,
    GV_FAKE_PERIOD_US = 0x4028,
    GV_FAKE_EXPOSURE_US = 0x402c,
    GV_FAKE_GAIN = 0x4030,
    GV_FAKE_TRIGGER_MODE = 0x4034,
    GV_FAKE_TRIGGER_SOURCE = 0x4038,
    GV_FAKE_TRIGGER = 0x403c,
    GV_FAKE_PADDING = 0x4040,
    GV_FAKE_CHUNKS = 0x4044,
    GV_FAKE_SELECTOR = 0x4048,
    GV_FAKE_TRIGGER_SELECTOR = 0x404c,
    GV_FAKE_SELECTED = 0x4050, /* and the next, by the selector */
    GV_FAKE_EXPOSURE_AUTO = 0x4060,
    GV_FAKE_GAIN_AUTO = 0x4064,
    GV_FAKE_GAMMA_ENABLE = 0x4068,
    GV_FAKE_SERIAL = 0x4070, /* 16 bytes */
};

enum { GV_FAKE_LINE, GV_FAKE_SOFTWARE, GV_FAKE_FREERUN };

/* What real cameras do, and a tidy one would not. */
typedef enum {
    GV_HABIT_FREERUN = 1 << 0,          /* powers up with TriggerMode On and TriggerSource Freerun */
    GV_HABIT_JUMBO = 1 << 1,            /* powers up with packets of 8,228 bytes */
    GV_HABIT_TEST_PACKET = 1 << 2,      /* sends a test packet when asked */
    GV_HABIT_RATE_LIMITS = 1 << 3,      /* the exposure can be no longer than the frame period */
    GV_HABIT_EXPOSURE_LIMITS = 1 << 4,  /* the frame period can be no shorter than the exposure */
    GV_HABIT_FIXED_SELECTOR = 1 << 5,   /* TriggerSelector is read-only */
    GV_HABIT_RAW_GAIN = 1 << 6,         /* Gain and GainAuto are described but not implemented; GainRaw is */
    GV_HABIT_HEX_SERIAL = 1 << 7,       /* announces its DeviceSerialNumber in hexadecimal */
    GV_HABIT_AUTOMATIC = 1 << 8,        /* powers up with automatic exposure and gain, and a gamma of 0.8 */
    GV_HABIT_STEPPED_EXPOSURE = 1 << 9, /* rounds the exposure down to whole lines of 30 us */
} gv_fake_habit;

/* For g_parse_debug_string. */
extern const GDebugKey gv_fake_habits[10];

enum { GV_FAKE_CHUNK_BYTES = 40 };

/* The caller frees the XML with g_free. */
char *gv_fake_genicam(unsigned habits);

/* The code of a pixel format that the description offers, or 0. */
unsigned gv_fake_format_code(const char *name);
