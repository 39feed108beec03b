/* A GigE Vision camera on an address of the loopback interface, each of which has room for one. Aravis's fake
 * camera answers control packets, and a thread of ours sends the frames. Any thread.
 *
 * Picture n, counting from 0, bears the camera time clock_s + (n + 1) * GV_FAKE_TICK_NS. */
#pragma once

#include "base/error.h"
#include "source/params.h"

enum { GV_FAKE_TICK_NS = 10000000 };

typedef struct gv_fake_camera gv_fake_camera;

typedef struct {
    gv_simulator_params specimen; /* its size is the camera's; its depth follows the pixel format */
    const char *images;           /* or play this folder or stack once; or */
    const char *raw;              /* send this file's bytes as every frame */
    const char *format, *serial;
    const char *address; /* NULL for 127.0.0.1 */
    int clock_s;
    double fps;
    int padding;
    int first_id;
    unsigned habits; /* of gv_fake_habit */
    int path_mtu;    /* if not 0, larger packets are lost on the way */
} gv_fake_camera_options;

typedef struct {
    int lose_every; /* if not 0, every so many frames lack a packet */
    int skip_every; /* if not 0, every so many frames are not sent at all */
    int miss_every; /* if not 0, every so many triggers pass unseen, and use up no id */
    int cut_bytes;  /* frames end this much too early */
    bool mute;      /* no frame is sent */
} gv_fake_faults;

gv_fake_camera *gv_fake_camera_new(const gv_fake_camera_options *options, GError **error);
void gv_fake_camera_free(gv_fake_camera *camera);

void gv_fake_camera_set_faults(gv_fake_camera *camera, const gv_fake_faults *faults);

/* Changes the size behind the controller's back. */
void gv_fake_camera_resize(gv_fake_camera *camera, int width, int height);

/* A pulse on the trigger input Line1. It is kept until the camera acquires. */
void gv_fake_camera_pulse(gv_fake_camera *camera);
