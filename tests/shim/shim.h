// A library that tests preload into Kiln, to watch and disturb it from outside. Each part is
// switched on by an environment variable.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <CL/cl_gl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The function that this library's own of that name stands in front of.
#define REAL(name) (__extension__(__typeof__(&(name))) dlsym(RTLD_NEXT, #name))

// A function of the current OpenGL context, be it GLX's or EGL's.
void *shim_gl_function(const char *name);
#define GL(result, name, ...) (__extension__(result(*)(__VA_ARGS__)) shim_gl_function(#name))

// Writes the counts to the file that SHIM_COUNTS names.
void shim_write_counts(void);

// Counts a memory object made by a call that counts.c does not wrap.
void shim_count_memory(void);
