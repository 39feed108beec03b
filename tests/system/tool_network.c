/* A private network with nothing but loopback, made without the `ip` command.
 *
 *     tool_network                      makes one, prints "ready", and keeps it until its input ends
 *     tool_network PID PROGRAM ...      runs a program in the one that process PID keeps
 */
#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

static int fail(const char *what) {
    perror(what);
    return 1;
}

static int keep_network(void) {
    struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING};
    if (unshare(CLONE_NEWNET) != 0)
        return fail("unshare");
    if (ioctl(socket(AF_INET, SOCK_DGRAM, 0), SIOCSIFFLAGS, &loopback) != 0)
        return fail("loopback");
    puts("ready");
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    return 0;
}

int main(int argc, char **argv) {
    if (argc < 3)
        return keep_network();
    char path[64];
    snprintf(path, sizeof path, "/proc/%s/ns/net", argv[1]);
    if (setns(open(path, O_RDONLY | O_CLOEXEC), CLONE_NEWNET) != 0)
        return fail(path);
    execvp(argv[2], argv + 2);
    return fail(argv[2]);
}
