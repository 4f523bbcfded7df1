#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_LINKS = 40
};

bool input_file_open(InputFile *file, const char *path, Error *error) {
    file->descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file->descriptor < 0)
        return error_set(error, "%s", strerror(errno));
    struct stat info = {0};
    if (fstat(file->descriptor, &info) == 0 && S_ISREG(info.st_mode)) {
        file->size = (size_t)info.st_size;
        return true;
    }
    input_file_close(file);
    return error_set(error, S_ISDIR(info.st_mode)
                                ? "it is a folder"
                                : "it is a pipe or a device; save the data to a file first");
}

bool input_file_read(const InputFile *file, size_t position, void *bytes, size_t size,
                     Error *error) {
    prefer_huge_pages(bytes, size);
    for (size_t done = 0; done < size;) {
        ssize_t got =
            pread(file->descriptor, (char *)bytes + done, size - done, (off_t)(position + done));
        if (got == 0)
            return error_set(error, "the file got shorter while it was being read");
        if (got < 0 && errno != EINTR)
            return error_set(error, "%s", strerror(errno));
        done += got > 0 ? (size_t)got : 0;
    }
    return true;
}

void input_file_close(InputFile *file) {
    close(file->descriptor);
}

static bool fail(AtomicFile *file, Error *error) {
    error_set(error, "%s", strerror(errno));
    atomic_file_discard(file);
    return false;
}

static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

static int open_temporary(AtomicFile *file) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s", folder_length(file->path), file->path);
    return temporary_create(folder, false, file->temporary);
}

// Unlike realpath, this also finds where a missing file is to be. Sets errno if it fails.
static bool follow_links(const char *path, char found[PATH_MAX]) {
    if (realpath(path, found))
        return true;
    if (errno == ELOOP)
        return false;
    bool is_missing = access(path, F_OK) != 0; // A link in /proc may lead to a pipe with no name.
    char target[PATH_MAX] = "";
    ssize_t length = snprintf(target, sizeof target, "%s", path);
    for (int start = 0, links = 0; length >= 0; links++) {
        if (start + length >= PATH_MAX || links > MAX_LINKS) {
            errno = ENAMETOOLONG;
            return false;
        }
        memcpy(found + start, target, (size_t)length);
        found[start + length] = '\0';
        length = is_missing ? readlink(found, target, sizeof target) : -1;
        start = target[0] == '/' ? 0 : folder_length(found);
    }
    return true;
}

bool atomic_file_open(AtomicFile *file, const char *path, Error *error) {
    *file = (AtomicFile){.descriptor = -1};
    if (!follow_links(path, file->path))
        return fail(file, error);

    struct stat old;
    bool exists = stat(file->path, &old) == 0;
    // A rename would get round a read-only file, and would replace a device such as /dev/null.
    if (exists && access(file->path, W_OK) != 0)
        return fail(file, error);
    if (exists && !S_ISREG(old.st_mode))
        file->descriptor = open(file->path, O_WRONLY | O_CLOEXEC);
    else
        file->descriptor = open_temporary(file);
    if (file->descriptor < 0)
        return fail(file, error);
    if (exists && file->temporary[0])
        fchmod(file->descriptor, old.st_mode & 07777);
    return true;
}

bool atomic_file_write(AtomicFile *file, const void *bytes, size_t size, Error *error) {
    for (const char *next = bytes; size > 0;) {
        ssize_t written = write(file->descriptor, next, size);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return fail(file, error);
        next += written;
        size -= (size_t)written;
    }
    return true;
}

// The room is reserved first, so that a full disk leaves the old content.
static bool copy_in_place(const AtomicFile *file, int target, bool durable) {
    off_t size = lseek(file->descriptor, 0, SEEK_END), done = 0;
    if (size > 0 && fallocate(target, FALLOC_FL_KEEP_SIZE, 0, size) != 0 && errno != EOPNOTSUPP)
        return false;
    while (done < size)
        if (sendfile(target, file->descriptor, &done, (size_t)(size - done)) <= 0)
            return false;
    return ftruncate(target, size) == 0 && (!durable || fsync(target) == 0);
}

bool atomic_file_commit(AtomicFile *file, bool durable, Error *error) {
    struct stat old;
    if (file->temporary[0] && stat(file->path, &old) == 0 && old.st_nlink > 1) {
        int target = open(file->path, O_WRONLY | O_CLOEXEC);
        bool is_copied = (target >= 0 && copy_in_place(file, target, durable)) || fail(file, error);
        if (target >= 0)
            close(target);
        if (!is_copied)
            return false;
    } else if (file->temporary[0]) {
        if ((durable && fsync(file->descriptor) != 0) || rename(file->temporary, file->path) != 0)
            return fail(file, error);
        file->temporary[0] = '\0';
    }
    atomic_file_discard(file);
    return true;
}

void atomic_file_discard(AtomicFile *file) {
    if (file->descriptor < 0)
        return;
    close(file->descriptor);
    file->descriptor = -1;
    if (file->temporary[0])
        unlink(file->temporary);
}
