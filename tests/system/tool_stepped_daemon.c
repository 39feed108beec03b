/* gpuvisiond on a system clock that steps by the seconds in the file "step" of its working folder. */
#include "cpu/cpu_backend.h"
#include "program/program.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Takes the C library's place. */
int clock_gettime(clockid_t clock, struct timespec *now) { /* NOLINT(readability-inconsistent-*) */
    int result = (int)syscall(SYS_clock_gettime, clock, now);
    int file = clock == CLOCK_REALTIME ? open("step", O_RDONLY | O_CLOEXEC) : -1;
    char text[32] = {};
    if (file >= 0 && read(file, text, sizeof text - 1) > 0)
        now->tv_sec += g_ascii_strtoll(text, nullptr, 10);
    if (file >= 0)
        close(file);
    return result;
}

static gv_backend *make_backend(const gv_settings *, GError **error) {
    return gv_cpu_backend_new(1, error);
}

int main(int argc, char **argv) {
    return gv_serve_main(argc, argv, make_backend);
}
