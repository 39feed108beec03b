#include "doctor/doctor.h"
#include "base/json.h"
#include "print.h"

#include <stdio.h>

static void print_finding(const cJSON *finding) {
    printf("%-8s %-14s %s\n", gv_json_string(finding, "level", ""), gv_json_string(finding, "check", ""),
           gv_json_string(finding, "found", ""));
    const char *fix = gv_json_string(finding, "fix", nullptr);
    if (fix)
        printf("%23s %s\n", "fix:", fix);
}

static bool run_doctor(const gv_invocation *call, GError **error) {
    g_autoptr(cJSON) report = cJSON_CreateObject();
    cJSON *findings = cJSON_AddArrayToObject(report, "findings");
    gv_doctor_check_driver(findings);
    gv_doctor_check_memory_lock(findings);
    gv_doctor_check_socket_buffer(findings);
    gv_doctor_check_mtu(findings);
    gv_doctor_check_usb(findings);
    gv_doctor_check_permissions(findings);

    int problems = 0;
    const cJSON *finding;
    cJSON_ArrayForEach(finding, findings) {
        problems += g_str_equal(gv_json_string(finding, "level", ""), "problem");
        if (!call->json)
            print_finding(finding);
    }
    cJSON_AddBoolToObject(report, "ok", !problems);
    if (call->json)
        gv_print_json(report);
    return !problems ||
           gv_fail(error, GV_ERROR_UNAVAILABLE, "found %d problem%s", problems, problems > 1 ? "s" : "");
}

const gv_subcommand gv_doctor_subcommands[] = {
    {.name = "doctor",
     .summary = "Check this machine's set-up, and say how to fix it",
     .details =
         "It looks at the GPU driver, limits, network ports and permissions. It needs no daemon and changes "
         "nothing. A problem, which makes the exit status 1, is hardware "
         "or a service that is here and cannot be used. Advice matters for some set-ups, or for speed.",
     .run = run_doctor},
    {0},
};
