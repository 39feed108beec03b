/* A private network with nothing but loopback, made without the `ip` command.
 *
 *     tool_network                      makes one, prints "ready", and keeps it until its input ends
 *     tool_network two                  likewise, with 127.0.0.2 as well
 *     tool_network PID PROGRAM ...      runs a program in the one that process PID keeps
 */
#include "support/network.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

static int fail(const char *what) {
    perror(what);
    return 1;
}

static int keep_network(bool two) {
    if (!gv_test_isolate_network() || (two && !gv_test_add_second_address()))
        return fail("no private network");
    puts("ready");
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    return 0;
}

int main(int argc, char **argv) {
    if (argc < 3)
        return keep_network(argc == 2);
    char path[64];
    snprintf(path, sizeof path, "/proc/%s/ns/net", argv[1]);
    if (setns(open(path, O_RDONLY | O_CLOEXEC), CLONE_NEWNET) != 0)
        return fail(path);
    execvp(argv[2], argv + 2);
    return fail(argv[2]);
}
