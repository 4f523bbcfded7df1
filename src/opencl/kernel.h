// A kernel, its parameters, and what is bound to them. Binding what is already bound is free.
#pragma once

#include "opencl/memory.h"

typedef enum ParameterKind {
    PARAMETER_VALUE,
    PARAMETER_GLOBAL,
    PARAMETER_CONSTANT,
    PARAMETER_LOCAL,
    PARAMETER_IMAGE,
    PARAMETER_SAMPLER,
    PARAMETER_UNSUPPORTED,
} ParameterKind;

typedef struct Parameter {
    // Declared by the owner, who also keeps the names and `type` alive.
    const char *name, *type_name;
    const void *name_identity; // For the owner to recognise the name by.
    ParameterKind kind;
    const Type *type; // Of the value or what is pointed to; NULL for void.
    bool read_only;
    cl_mem_object_type image_kind;
    unsigned pixel_classes; // Those the kernel is known to use; 0 if unknown.
    cl_uint size_index;     // In a checked kernel, of the hidden parameter for its size; or 0.

    uint64_t bound;       // Identifies what the driver holds; 0 for nothing.
    unsigned char *value; // The bytes the driver holds, followed by room to stage the next.
    Memory *memory;       // Valid only between binding and the launch.
    size_t local_bytes;
    cl_ulong bound_size; // What the hidden parameter holds, plus 1; 0 for nothing.
    bool held_svm;
} Parameter;

typedef struct Sampler {
    Context *context;
    cl_sampler handle;
    uint64_t serial;
    unsigned properties; // See sampler_bits.h.
} Sampler;

enum {
    MAX_REPEATED = 8,
    MAX_NUMBERS = 8, // See kernels/checks/numbers.h.
};

typedef struct RepeatedLaunch {
    uint64_t hash, items;
    bool is_approved;
} RepeatedLaunch;

// See repeats.h.
typedef struct Repeats {
    uint64_t due_items;  // How many work-items run with checks first; 0 if all do.
    uint64_t parameters; // A bit for each value that decides what is accessed.
    bool needs_group;
    unsigned added;
    RepeatedLaunch launches[MAX_REPEATED], *last;
} Repeats;

// The front end gives a kernel further parameters, which are not among `parameters`: the size of
// each pointer's memory, a log for faults, and a word that identifies the launch there.
typedef struct KernelChecks {
    cl_uint log_index; // The launch's word follows it.
    bool has_log;
    Memory *log;
    unsigned id;          // In the log. If not 0, the kernel stands in for a plain one,
    struct Kernel *plain; // which is built when it is first needed.
    bool needs_guards;    // Some of its pointers cannot be checked.
    cl_ulong launch;      // The word that the driver holds.
    bool has_numbers;     // In a temporary build, the log follows a parameter with these:
    cl_ulong numbers[MAX_NUMBERS];
    Repeats repeats;
} KernelChecks;

typedef struct Kernel {
    int references;
    Context *context;
    cl_kernel handle;
    cl_program program; // Retained, or Intel's runtime would make no further kernel of it.
    char *name;
    uint64_t serial;
    size_t max_group;         // Work-items in one group.
    size_t required_group[3]; // Zeros without reqd_work_group_size.
    cl_ulong own_local_bytes; // Declared inside the kernel.
    uint64_t svm_generation;
    KernelChecks checks;
    bool is_one_dimensional; // Known never to ask for a work-item's y or z.
    bool allows_non_uniform; // Its groups need not divide the range.
    bool needs_binding;      // A binding has undone the others: clear this and bind them all again.
    bool is_announced;       // To the `first_launch` hook, since a script was last given it.
    cl_uint parameter_count;
    Parameter parameters[];
} Kernel;

// Parameters start as PARAMETER_UNSUPPORTED.
Kernel *kernel_create(Context *context, cl_kernel handle, Error *error);
// Another kernel of the same code, as if from `kernel_create`.
Kernel *kernel_duplicate(const Kernel *kernel, Error *error);
Kernel *kernel_retain(Kernel *kernel);
void kernel_release(Kernel *kernel);

// Hides the parameters from `count` on: those of the checks, or else the int that
// lua/kiln/compiler/padding.lua adds. Call before any parameter is declared.
bool kernel_hide_from(Kernel *kernel, cl_uint count, Error *error);

bool kernel_declare(Kernel *kernel, cl_uint index, const Parameter *declaration, Error *error);

// Write a value here, then call kernel_bind_staged.
static inline unsigned char *parameter_staging(Parameter *parameter) {
    return parameter->value + parameter->type->size;
}

bool kernel_bind_staged(Kernel *kernel, cl_uint index, Error *error);
bool kernel_bind_memory(Kernel *kernel, cl_uint index, Memory *memory_or_null, Error *error);
bool kernel_bind_local(Kernel *kernel, cl_uint index, size_t bytes, Error *error);
bool kernel_bind_sampler(Kernel *kernel, cl_uint index, const Sampler *sampler, Error *error);

// For a kernel with checks. The log stays bound, and is retained.
bool kernel_bind_log(Kernel *kernel, Memory *log_or_null, Error *error);
bool kernel_bind_launch(Kernel *kernel, cl_ulong launch, Error *error);
// Passes `checks.numbers`, if it has them.
bool kernel_bind_numbers(Kernel *kernel, Error *error);

Sampler *sampler_create(Context *context, bool normalized, cl_addressing_mode addressing,
                        cl_filter_mode filter, Error *error);
void sampler_destroy(Sampler *sampler);
