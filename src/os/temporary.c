#include "os/temporary.h"

#include "os/signals.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    REMEMBERED_FOLDERS = 61,
    OWN_FOLDERS = 8
};

// The latest that were made. No name is used twice, so those already removed can stay listed.
static char own_folders[OWN_FOLDERS][TEMPORARY_PATH_MAX];
static pid_t owner;

static bool is_temporary(const char *name) {
    int length = 0;
    sscanf(name, ".kiln-%*[0-9]-%*[0-9]%n", &length);
    sscanf(name, "kiln-temporary-%*[0-9]-%*[0-9]%n", &length);
    return length > 0 && !name[length];
}

static void remove_if_unused(int parent, const char *name) {
    int descriptor = openat(parent, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return;
    struct stat info;
    DIR *folder = NULL;
    if (fstat(descriptor, &info) == 0 && info.st_uid == geteuid() &&
        flock(descriptor, LOCK_SH | LOCK_NB) == 0) {
        folder = S_ISDIR(info.st_mode) ? fdopendir(descriptor) : NULL;
        for (const struct dirent *entry; folder && (entry = readdir(folder));)
            unlinkat(descriptor, entry->d_name, 0);
        unlinkat(parent, name, folder ? AT_REMOVEDIR : 0);
    }
    if (folder)
        closedir(folder);
    else
        close(descriptor);
}

// Once for each folder, or saving many frames would take quadratic time.
static void remove_leftovers(const char *path) {
    static _Atomic ino_t swept[REMEMBERED_FOLDERS];
    struct stat info;
    if (stat(path, &info) != 0 || swept[info.st_ino % REMEMBERED_FOLDERS] == info.st_ino)
        return;
    swept[info.st_ino % REMEMBERED_FOLDERS] = info.st_ino;
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (is_temporary(entry->d_name))
            remove_if_unused(dirfd(folder), entry->d_name);
    closedir(folder);
}

// Safe in a signal handler, which readdir is not.
static void remove_own_folders(void) {
    for (int i = 0; i < OWN_FOLDERS && getpid() == owner; i++) {
        int folder = open(own_folders[i], O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (folder < 0)
            continue;
        struct dirent64 entries[8];
        for (ssize_t size; (size = getdents64(folder, entries, sizeof entries)) > 0;)
            for (ssize_t at = 0; at < size;) {
                const struct dirent64 *entry = (const void *)((const char *)entries + at);
                unlinkat(folder, entry->d_name, 0);
                at += entry->d_reclen;
            }
        close(folder);
        rmdir(own_folders[i]);
    }
}

static void remove_at_end(const char *path) {
    static unsigned count;
    // A signal must find the entry empty or whole: part of a path would name another folder.
    char *entry = own_folders[count++ % OWN_FOLDERS];
    entry[0] = '\0';
    atomic_thread_fence(memory_order_seq_cst);
    memcpy(entry + 1, path + 1, strlen(path));
    atomic_thread_fence(memory_order_seq_cst);
    entry[0] = path[0];
    if (!owner) {
        owner = getpid();
        atexit(remove_own_folders);
        signals_clean_up_with(remove_own_folders);
    }
}

static int create(const char *path, bool is_folder) {
    if (!is_folder)
        return open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return mkdir(path, 0700) == 0 ? open(path, O_RDONLY | O_CLOEXEC) : -1;
}

int temporary_create(const char *folder, bool is_folder, char path[TEMPORARY_PATH_MAX]) {
    static _Atomic unsigned serial;
    remove_leftovers(folder[0] ? folder : ".");
    for (;;) {
        snprintf(path, TEMPORARY_PATH_MAX, "%s%s-%d-%u", folder,
                 is_folder ? "kiln-temporary" : ".kiln", (int)getpid(), serial++);
        int descriptor = create(path, is_folder);
        if (descriptor < 0 && errno == EEXIST)
            continue;
        if (descriptor < 0)
            return -1;
        // Another Kiln may have removed it before it was locked.
        struct stat info;
        if (flock(descriptor, LOCK_EX) != 0 || fstat(descriptor, &info) != 0 || info.st_nlink > 0) {
            if (is_folder)
                remove_at_end(path);
            return descriptor;
        }
        close(descriptor);
    }
}
