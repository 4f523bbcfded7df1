#include "formats/package.h"

bool package_load(const char *file, const LibraryFunction *functions, bool *is_loaded,
                  const char *package, Error *error) {
    Error reason;
    *is_loaded = *is_loaded || library_load(file, functions, &reason);
    return *is_loaded || error_set(error, "%s; install %s", reason.message, package);
}
