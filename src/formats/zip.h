// The members of a zip archive, through libzip.
#pragma once

#include "os/error.h"

typedef struct Archive Archive;

Archive *archive_open(const char *path, Error *error);
void archive_close(Archive *archive);
size_t archive_count(const Archive *archive);

// Starts to read a member, and gives its name, which the archive owns, and its unpacked size.
bool archive_select(Archive *archive, size_t index, const char **name, size_t *size, Error *error);

// Reads the member's next `size` bytes. At its end, this also tests its checksum.
bool archive_read(Archive *archive, void *bytes, size_t size, Error *error);
