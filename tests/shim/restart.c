// SHIM_SLOW_RESTART: the process runs on for a second before it is replaced, as on a busy machine.
#include "shim.h"

#include <unistd.h>

int execve(const char *path, char *const argv[], char *const envp[]) {
    if (getenv("SHIM_SLOW_RESTART") && strcmp(path, "/proc/self/exe") == 0)
        sleep(1);
    return REAL(execve)(path, argv, envp);
}
