/* The checks behind `gvctl doctor`. They only read. Each appends to a JSON list that the caller owns. Main
 * thread. */
#pragma once

#include "base/error.h"

#include <cjson/cJSON.h>

typedef enum {
    GV_FINDING_OK,
    GV_FINDING_ADVICE,  /* matters for some set-ups, or for speed */
    GV_FINDING_PROBLEM, /* hardware or a service that is here cannot be used */
} gv_finding_level;

/* Appends {"check", "level", "found", "fix"}. GV_FINDING_OK leaves `fix` out. */
void gv_finding_add(cJSON *findings, const char *check, gv_finding_level level, const char *fix,
                    const char *format, ...) G_GNUC_PRINTF(5, 6);

/* The paths that match a shell pattern. The caller frees them with g_strfreev. */
char **gv_doctor_glob(const char *pattern);

/* The number in a one-line file of /proc or /sys, or -1. Base 0 reads "0x10de" too. */
long long gv_doctor_read_number(const char *folder, const char *name, int base);

void gv_doctor_check_driver(cJSON *findings);
void gv_doctor_check_memory_lock(cJSON *findings);
void gv_doctor_check_socket_buffer(cJSON *findings);
void gv_doctor_check_mtu(cJSON *findings);
void gv_doctor_check_usb(cJSON *findings);
void gv_doctor_check_permissions(cJSON *findings);
