#include "base/cache_home.h"

#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *folder_in(const char *variable) {
    const char *path = getenv(variable);
    return path && path[0] == '/' ? path : NULL;
}

// Whether the folder can be written, or else made. It shortens the path.
static bool can_be_written(char *path) {
    while (access(path, W_OK | X_OK) != 0) {
        char *slash = strrchr(path, '/');
        if (errno != ENOENT || !slash || !path[1])
            return false;
        slash[slash == path] = '\0';
    }
    return true;
}

// Drivers run the code in their caches, so nobody else may have made or be able to fill it.
static bool make_private(const char *path) {
    struct stat info;
    return (mkdir(path, 0700) == 0 || errno == EEXIST) && lstat(path, &info) == 0 &&
           S_ISDIR(info.st_mode) && info.st_uid == geteuid() && (info.st_mode & 077) == 0;
}

void cache_home_init(void) {
    const char *given = folder_in("XDG_CACHE_HOME"), *home = folder_in("HOME");
    char path[PATH_MAX];
    if (given || home) {
        snprintf(path, sizeof path, given ? "%s/pocl" : "%s/.cache/pocl", given ? given : home);
        if (can_be_written(path))
            return;
    }
    const char *temporary = folder_in("TMPDIR");
    snprintf(path, sizeof path, "%s/kiln-cache-%u", temporary ? temporary : "/tmp", geteuid());
    if (make_private(path))
        setenv("XDG_CACHE_HOME", path, true);
}
