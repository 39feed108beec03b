/* What a source is opened with. The parameters borrow their strings and JSON from the caller. */
#pragma once

#include "schema/settings.h"

#include <stdint.h>

/* The motions are those at the peak of the load cycle. */
typedef struct {
    int width, height;
    int bits;                /* 8 to 16 */
    int period;              /* frames in a load cycle */
    double strain;           /* engineering strain along x */
    double poisson;          /* lateral contraction over axial strain */
    double necking;          /* extra strain in a band across the middle, as a multiple of `strain` */
    double shift_x, shift_y; /* pixels */
    double lift;             /* towards camera 0 of a rig, in the length that a pixel covers */
    double bend;             /* for a rig: degrees of arc over the height of the view */
    double rotation;         /* degrees, clockwise on screen */
    double noise;            /* standard deviation, in grey levels of an 8-bit image */
    double speckle;          /* typical diameter in pixels */
    bool dogbone;            /* a waisted specimen on a dark ground, not one that fills the view */
    uint32_t seed;
} gv_simulator_params;

typedef struct {
    const char *const *inputs; /* images, folders and recordings, ending in NULL; or NULL for `path` */
    const char *path;
    const char *reference; /* the name of the image that comes first, or empty */
    bool loop;
    bool watch;          /* wait for new images in the one folder given */
    int64_t first, last; /* with last > 0: deliver the reference (frame 0), then only frames first..last-1 */
} gv_files_params;

typedef struct {
    int view;                 /* 1 for the second of two cameras */
    const char *name;         /* serial number, Aravis id or IP address; empty for the only camera */
    int64_t serial;           /* in place of the name, if that was given as a number */
    const char *pixel_format; /* empty leaves the camera's own, as do "" and 0 below */
    const char *trigger;      /* "off", "software" or an input line such as "Line1" */
    double exposure_us;
    double gain_db; /* NaN leaves the camera's own */
    int region[4];  /* x, y, width, height */
    int binning;
    int packet_size;
    bool swap_bytes;       /* the camera sends 16-bit samples big-endian */
    double timeout_s;      /* a free-running camera that is silent for this long is reopened */
    const cJSON *features; /* [{"name": ..., "value": ...}], applied last and in order */
} gv_camera_params;

typedef struct {
    const char *endpoint;     /* where programs push frames to */
    const char *upstream;     /* if not empty: another daemon's publish endpoint to subscribe to instead */
    const char *upstream_key; /* that daemon's public key, if it encrypts */
} gv_stream_params;

typedef struct {
    gv_settings *settings; /* what they borrow from; a camera or a stream keeps a reference */
    gv_source_type type;
    double fps; /* 0: files and the simulator wait for the pipeline, and a camera keeps its own rate */
    gv_simulator_params simulator;
    gv_files_params files;
    gv_camera_params camera;
    gv_stream_params stream;
} gv_source_params;

/* The parameters that these settings ask for; they borrow from the settings. `inputs` is NULL for the
 * service. For `analyze` it lists the files, ending with NULL, which are then read once with none dropped. */
gv_source_params gv_source_params_from_settings(gv_settings *settings, const char *const *inputs);
