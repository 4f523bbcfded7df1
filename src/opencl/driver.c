// Apart from opencl.c, as the layer needs it and does not link the loader.
#include "opencl/opencl.h"

#include <dlfcn.h>

void *opencl_open_driver(const void *object) {
    // By cl_khr_icd, an object starts with a pointer to its driver's table of functions.
    Dl_info driver;
    return dladdr(*(void *const *)object, &driver)
               ? dlopen(driver.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
               : NULL;
}
