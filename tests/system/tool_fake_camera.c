/* A fake GigE camera on 127.0.0.1 that runs until its input ends. It prints "ready", and "ok" after each
 * line:
 *
 *     pulse            fire the trigger input Line1
 *     size W H         change the frame size behind the controller's back
 *     lose N, skip N   every Nth frame lacks a packet, or is not sent; 0 for none
 *     miss N           every Nth trigger passes unseen
 *     cut N            frames end N bytes early
 *     mute 1|0         send no frames, as behind a firewall
 */
#include "support/fake_camera.h"
#include "support/fake_genicam.h"

#include <stdio.h>
#include <string.h>

static bool obey(gv_fake_camera *camera, gv_fake_faults *faults, char *line) {
    g_auto(GStrv) words = g_strsplit(g_strstrip(line), " ", 3);
    const char *command = words[0] ? words[0] : "";
    int first = g_strv_length(words) > 1 ? (int)g_ascii_strtoll(words[1], nullptr, 10) : 0;
    if (strcmp(command, "pulse") == 0)
        gv_fake_camera_pulse(camera);
    else if (strcmp(command, "size") == 0 && g_strv_length(words) == 3)
        gv_fake_camera_resize(camera, first, (int)g_ascii_strtoll(words[2], nullptr, 10));
    else if (strcmp(command, "lose") == 0)
        faults->lose_every = first;
    else if (strcmp(command, "skip") == 0)
        faults->skip_every = first;
    else if (strcmp(command, "miss") == 0)
        faults->miss_every = first;
    else if (strcmp(command, "cut") == 0)
        faults->cut_bytes = first;
    else if (strcmp(command, "mute") == 0)
        faults->mute = first;
    else
        return false;
    gv_fake_camera_set_faults(camera, faults);
    return true;
}

static gv_fake_camera_options options = {
    .specimen = {.width = 192,
                 .height = 160,
                 .period = 20,
                 .poisson = 0.3,
                 .shift_x = 3,
                 .shift_y = -1.5,
                 .noise = 1,
                 .speckle = 5,
                 .seed = 1},
    .format = "Mono8",
    .serial = "GV01",
    .fps = 25,
    .first_id = 1,
};

static gboolean read_habits(const char *, const char *list, void *, GError **) {
    options.habits = g_parse_debug_string(list, gv_fake_habits, G_N_ELEMENTS(gv_fake_habits));
    return options.habits != 0;
}

static const GOptionEntry entries[] = {
    {"width", 0, 0, G_OPTION_ARG_INT, &options.specimen.width, "of frames", "N"},
    {"height", 0, 0, G_OPTION_ARG_INT, &options.specimen.height, "of frames", "N"},
    {"period", 0, 0, G_OPTION_ARG_INT, &options.specimen.period, "frames in a load cycle", "N"},
    {"shift-x", 0, 0, G_OPTION_ARG_DOUBLE, &options.specimen.shift_x, "at the peak of the cycle", "PX"},
    {"shift-y", 0, 0, G_OPTION_ARG_DOUBLE, &options.specimen.shift_y, "at the peak of the cycle", "PX"},
    {"strain", 0, 0, G_OPTION_ARG_DOUBLE, &options.specimen.strain, "along x at the peak of the cycle", "E"},
    {"images", 0, 0, G_OPTION_ARG_FILENAME, &options.images, "play this folder or stack once", "PATH"},
    {"raw", 0, 0, G_OPTION_ARG_FILENAME, &options.raw, "send these bytes as every frame", "FILE"},
    {"format", 0, 0, G_OPTION_ARG_STRING, &options.format, "speckle is in Mono8 to Mono16 alone", "NAME"},
    {"serial", 0, 0, G_OPTION_ARG_STRING, &options.serial, "the serial number", "TEXT"},
    {"address", 0, 0, G_OPTION_ARG_STRING, &options.address, "in place of 127.0.0.1", "IP"},
    {"clock", 0, 0, G_OPTION_ARG_INT, &options.clock_s, "the camera's time at power-up", "SECONDS"},
    {"fps", 0, 0, G_OPTION_ARG_DOUBLE, &options.fps, "the frame rate at power-up", "N"},
    {"padding", 0, 0, G_OPTION_ARG_INT, &options.padding, "bytes after each row", "N"},
    {"first-id", 0, 0, G_OPTION_ARG_INT, &options.first_id, "the first frame's id", "N"},
    {"habits", 0, 0, G_OPTION_ARG_CALLBACK, read_habits, "of real cameras; `help` lists them", "A,B"},
    {"path-mtu", 0, 0, G_OPTION_ARG_INT, &options.path_mtu, "larger packets are lost on the way", "N"},
    {0},
};

int main(int argc, char **argv) {
    g_autoptr(GError) error = nullptr;
    g_autoptr(GOptionContext) context = g_option_context_new("- a fake GigE camera on 127.0.0.1");
    g_option_context_add_main_entries(context, entries, nullptr);
    gv_fake_camera *camera = g_option_context_parse(context, &argc, &argv, &error)
                                 ? gv_fake_camera_new(&options, &error)
                                 : nullptr;
    if (!camera) {
        fprintf(stderr, "%s\n", error->message);
        return 1;
    }
    setvbuf(stdout, nullptr, _IOLBF, 0);
    puts("ready");
    gv_fake_faults faults = {};
    for (char line[100]; fgets(line, sizeof line, stdin);)
        puts(obey(camera, &faults, line) ? "ok" : "unknown command");
    gv_fake_camera_free(camera);
    return 0;
}
