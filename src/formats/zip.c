#include "formats/zip.h"

#include "formats/package.h"

#include <stdlib.h>
#include <zip.h>

#define FUNCTIONS(X)                                                                               \
    X(zip_discard)                                                                                 \
    X(zip_fclose)                                                                                  \
    X(zip_file_strerror)                                                                           \
    X(zip_fopen_index)                                                                             \
    X(zip_fread)                                                                                   \
    X(zip_get_num_entries)                                                                         \
    X(zip_open)                                                                                    \
    X(zip_stat_index)                                                                              \
    X(zip_strerror)
#define ENTRY(name) {#name, &lib.name},

static struct {
    bool is_loaded;
    FUNCTIONS(LIBRARY_MEMBER)
} lib;

enum {
    MAX_DEFLATE_RATIO = 1032
};

struct Archive {
    zip_t *zip;
    zip_file_t *member;
    size_t left; // Of the member.
};

static bool is_damaged(Error *error, const char *how) {
    return error_set(error, "the file is truncated or damaged (%s); save or copy it again", how);
}

Archive *archive_open(const char *path, Error *error) {
    if (!package_load(KILN_ZIP, (LibraryFunction[]){FUNCTIONS(ENTRY){0}}, &lib.is_loaded,
                      "libzip (libzip-dev on Debian and Ubuntu)", error))
        return NULL;
    Archive *archive = allocate(sizeof *archive, error);
    if (archive && !(archive->zip = lib.zip_open(path, ZIP_RDONLY, NULL))) {
        is_damaged(error, "it is not a whole zip archive");
        free(archive);
        return NULL;
    }
    return archive;
}

void archive_close(Archive *archive) {
    if (archive->member)
        lib.zip_fclose(archive->member);
    lib.zip_discard(archive->zip);
    free(archive);
}

size_t archive_count(const Archive *archive) {
    return (size_t)lib.zip_get_num_entries(archive->zip, 0);
}

bool archive_select(Archive *archive, size_t index, const char **name, size_t *size, Error *error) {
    if (archive->member)
        lib.zip_fclose(archive->member);
    archive->member = lib.zip_fopen_index(archive->zip, index, 0);
    zip_stat_t status;
    if (!archive->member || lib.zip_stat_index(archive->zip, index, 0, &status) != 0)
        return is_damaged(error, lib.zip_strerror(archive->zip));
    if (status.size > INT64_MAX || status.size / MAX_DEFLATE_RATIO > status.comp_size)
        return is_damaged(error, "a member is larger than its data allows");
    *name = status.name;
    *size = archive->left = status.size;
    return true;
}

bool archive_read(Archive *archive, void *bytes, size_t size, Error *error) {
    if (!archive->member || size > archive->left)
        return is_damaged(error, "a member ends early");
    archive->left -= size;
    // libzip tests the checksum only when it is asked for more than there is.
    return (lib.zip_fread(archive->member, bytes, size) == (zip_int64_t)size &&
            (archive->left > 0 || lib.zip_fread(archive->member, &(char){0}, 1) == 0)) ||
           is_damaged(error, lib.zip_file_strerror(archive->member));
}
