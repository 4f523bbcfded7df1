#include "os/library.h"

#include <dlfcn.h>
#include <string.h>

bool library_load(const char *file, const LibraryFunction *functions, Error *error) {
    void *library = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return error_set(error, "%s", dlerror());
    for (; functions->name; functions++) {
        void *symbol = dlsym(library, functions->name);
        if (!symbol)
            return error_set(error, "%s has no %s", file, functions->name);
        memcpy(functions->pointer, &symbol, sizeof symbol);
    }
    return true;
}
