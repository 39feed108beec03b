/* The fake camera's registers, and the GenICam description that leads to them. */
#pragma once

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
    GV_FAKE_TRIGGER_SOURCE = 0x4038, /* 0 for Line1, 1 for Software */
    GV_FAKE_TRIGGER = 0x403c,
    GV_FAKE_PADDING = 0x4040,
    GV_FAKE_CHUNKS = 0x4044,
    GV_FAKE_SELECTOR = 0x4048,
    GV_FAKE_SELECTED = 0x4050, /* and the next, by the selector */
};

enum { GV_FAKE_CHUNK_BYTES = 40 };

/* The caller frees the XML with g_free. */
char *gv_fake_genicam(void);

/* The code of a pixel format that the description offers, or 0. */
unsigned gv_fake_format_code(const char *name);
