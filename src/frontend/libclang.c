#include "frontend/libclang.h"

#include "frontend/job.h"
#include "os/library.h"

Libclang clang;

void libclang_load(const char *path) {
    if (clang.index)
        return;
#define FUNCTION(name) {"clang_" #name, &clang.name},
    Error error;
    if (!library_load(path, (LibraryFunction[]){LIBCLANG_FUNCTIONS(FUNCTION){0}}, &error))
        job_fail(0, "%s; install libclang 14 or later", error.message);
    clang.index = clang.createIndex(0, 0);
}

const char *libclang_string(CXString string) {
    const char *text = clang.getCString(string);
    const char *copy = text && text[0] ? job_format("%s", text) : "";
    clang.disposeString(string);
    return copy;
}
