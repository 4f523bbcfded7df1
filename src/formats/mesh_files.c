#include "formats/mesh_files.h"

#include "os/file.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    BASE_MEMORY = 1 << 30,
    MEMORY_PER_BYTE = 100,
    BASE_SECONDS = 5,
    BYTES_PER_SECOND = 1 << 20
};

static void set_limit(int resource, rlim_t value) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0) {
        limit.rlim_cur = value < limit.rlim_max ? value : limit.rlim_max;
        setrlimit(resource, &limit);
    }
}

// assimp allocates, and loops over, whatever counts a file claims.
static void allow_for(MeshFiles *files, size_t bytes) {
    files->bytes = bytes > files->bytes ? bytes : files->bytes;
    set_limit(RLIMIT_AS, files->base + BASE_MEMORY + MEMORY_PER_BYTE * files->bytes);
    set_limit(RLIMIT_CPU, BASE_SECONDS + files->bytes / BYTES_PER_SECOND);
}

typedef struct OpenFile {
    struct aiFile methods;
    InputFile input;
    size_t position, size;
} OpenFile;

static size_t read_items(struct aiFile *handle, char *to, size_t size, size_t count) {
    OpenFile *file = (OpenFile *)handle;
    size_t left = size ? (file->size - file->position) / size : 0;
    count = count < left ? count : left;
    size_t bytes = size * count, stored = bytes;
    if (bytes > 0 && file->position + bytes > file->input.size)
        to[--stored] = '\n';
    if (stored > 0 && !input_file_read(&file->input, file->position, to, stored, &(Error){0}))
        return 0;
    file->position += bytes;
    return count;
}

static size_t tell(struct aiFile *handle) {
    return ((OpenFile *)handle)->position;
}

static size_t measure(struct aiFile *handle) {
    return ((OpenFile *)handle)->size;
}

static enum aiReturn seek(struct aiFile *handle, size_t offset, enum aiOrigin origin) {
    offset += origin == aiOrigin_CUR ? tell(handle) : origin == aiOrigin_END ? measure(handle) : 0;
    if (offset > measure(handle))
        return aiReturn_FAILURE;
    ((OpenFile *)handle)->position = offset;
    return aiReturn_SUCCESS;
}

void mesh_files_locate(const MeshRequest *request, const char *name, char path[PATH_MAX]) {
    const char *slash = strrchr(request->path, '/');
    int folder = slash && name[0] != '/' ? (int)(slash + 1 - request->path) : 0;
    int length = snprintf(path, PATH_MAX, "%.*s", folder, request->path);
    for (; *name && length < PATH_MAX - 1; name++) {
        if (request->kind[0] == 'g' && *name == '%' && isxdigit((unsigned char)name[1]) &&
            isxdigit((unsigned char)name[2])) {
            path[length++] = (char)strtol((char[]){name[1], name[2], 0}, NULL, 16);
            name += 2;
        } else {
            path[length++] = (char)(*name == '\\' ? '/' : *name);
        }
        path[length] = '\0';
    }
}

static struct aiFile *open_named(struct aiFileIO *io, const char *name, const char *mode) {
    (void)mode;
    MeshFiles *files = (MeshFiles *)io;
    const char *path = files->request->path;
    char other[PATH_MAX];
    if (strcmp(name, files->alias) != 0) {
        mesh_files_locate(files->request, name, other);
        files->request->note_file(files->request->data, other);
        path = other;
    }
    OpenFile *file = calloc(1, sizeof *file);
    if (!file || !input_file_open(&file->input, path, &(Error){0})) {
        free(file);
        return NULL;
    }
    allow_for(files, file->input.size);
    // assimp adds old characters to a last line that has no end, so it gets one.
    file->size = file->input.size + (strchr("op", files->request->kind[0]) != NULL);
    file->methods = (struct aiFile){
        .ReadProc = read_items, .TellProc = tell, .FileSizeProc = measure, .SeekProc = seek};
    return &file->methods;
}

static void close_file(struct aiFileIO *io, struct aiFile *handle) {
    (void)io;
    input_file_close(&((OpenFile *)handle)->input);
    free(handle);
}

static size_t address_space(void) {
    char pages[32] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    bool is_read = file && fgets(pages, sizeof pages, file);
    if (file)
        fclose(file);
    return is_read ? strtoul(pages, NULL, 10) * (size_t)getpagesize() : 0;
}

void mesh_files_init(MeshFiles *files, const MeshRequest *request) {
    *files = (MeshFiles){{open_named, close_file, NULL}, request, .base = address_space()};
    snprintf(files->alias, sizeof files->alias, "(file).%s", request->kind);
    set_limit(RLIMIT_CORE, 0);
}
