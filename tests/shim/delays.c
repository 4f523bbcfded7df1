// Widens the gaps in which races happen on a busy machine.
// SHIM_SLOW_RESTART: the process runs on for a second before it is replaced.
// SHIM_SLOW_WAIT: it dawdles before each wait for a key.
#include "shim.h"

#include <poll.h>
#include <unistd.h>

int execve(const char *path, char *const argv[], char *const envp[]) {
    if (getenv("SHIM_SLOW_RESTART") && strcmp(path, "/proc/self/exe") == 0)
        sleep(1);
    return REAL(execve)(path, argv, envp);
}

int ppoll(struct pollfd *fds, nfds_t nfds, const struct timespec *timeout, const sigset_t *ss) {
    if (getenv("SHIM_SLOW_WAIT") && poll(fds, nfds, 0) == 0)
        usleep(300000);
    return REAL(ppoll)(fds, nfds, timeout, ss);
}
