// Loading the library for a format, when the first such file is met.
#pragma once

#include "os/library.h"

// Sets `is_loaded`, and does nothing once it is set. The error names the package to install.
bool package_load(const char *file, const LibraryFunction *functions, bool *is_loaded,
                  const char *package, Error *error);
