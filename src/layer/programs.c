#include "layer/programs.h"

#include "layer/conversation.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void destroy_program(Tracked *tracked) {
    Program *program = (Program *)tracked;
    for (Plan *plan; (plan = program->plans); free(plan)) {
        program->plans = plan->following;
        replacement_release(&plan->replacement);
    }
    pthread_mutex_destroy(&program->lock);
    free(program);
}

Program *program_of(cl_program handle) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    Program *program = registry_find(handle);
    if (!program && (program = calloc(1, sizeof *program))) {
        program->tracked = (Tracked){.handle = handle, .destroy = destroy_program};
        pthread_mutex_init(&program->lock, NULL);
        registry_add(&program->tracked);
    }
    pthread_mutex_unlock(&lock);
    return program;
}

static int64_t id_of(cl_program handle) {
    const Program *program = registry_find(handle);
    return program ? program->id : 0;
}

static void put_property(Conversation *conversation, cl_program handle, cl_program_info property) {
    size_t size = 0;
    char *bytes = next.clGetProgramInfo(handle, property, 0, NULL, &size) == CL_SUCCESS && size > 0
                      ? malloc(size)
                      : NULL;
    bool is_read =
        bytes && next.clGetProgramInfo(handle, property, size, bytes, NULL) == CL_SUCCESS;
    conversation_put(conversation, is_read ? bytes : NULL, size);
    free(bytes);
}

// Kiln reads the program's headers now, as the application may remove them after the build.
static void announce_build(cl_program handle, const char *options, cl_uint header_count,
                           const cl_program *headers, const char **header_names) {
    cl_uint references;
    Program *program = QUERY(clGetProgramInfo, handle, CL_PROGRAM_REFERENCE_COUNT, &references)
                           ? program_of(handle)
                           : NULL;
    if (!program)
        return;
    Conversation conversation;
    conversation_open(&conversation, "build");
    conversation_put_number(&conversation, program->id);
    conversation_put_number(&conversation, program->is_specialized);
    put_property(&conversation, handle, CL_PROGRAM_SOURCE);
    put_property(&conversation, handle, CL_PROGRAM_IL);
    conversation_put_text(&conversation, options);
    char *folder = getcwd(NULL, 0);
    conversation_put_text(&conversation, folder);
    free(folder);
    for (cl_uint i = 0; headers && header_names && i < header_count; i++) {
        conversation_put_text(&conversation, header_names[i]);
        put_property(&conversation, headers[i], CL_PROGRAM_SOURCE);
    }
    conversation_ask(&conversation);
    program->id = conversation_get_number(&conversation);
    conversation_close(&conversation);
}

typedef void CL_CALLBACK BuildCallback(cl_program program, void *data);

static cl_int build_program(cl_program handle, cl_uint device_count, const cl_device_id *devices,
                            const char *options, BuildCallback *callback, void *data) {
    announce_build(handle, options, 0, NULL, NULL);
    return next.clBuildProgram(handle, device_count, devices, options, callback, data);
}

static cl_int compile_program(cl_program handle, cl_uint device_count, const cl_device_id *devices,
                              const char *options, cl_uint header_count, const cl_program *headers,
                              const char **header_names, BuildCallback *callback, void *data) {
    announce_build(handle, options, header_count, headers, header_names);
    return next.clCompileProgram(handle, device_count, devices, options, header_count, headers,
                                 header_names, callback, data);
}

static cl_program adopt(cl_program handle, int64_t id) {
    Program *program = handle ? program_of(handle) : NULL;
    if (program)
        program->id = id;
    return handle;
}

static cl_program link_program(cl_context context, cl_uint device_count,
                               const cl_device_id *devices, const char *options,
                               cl_uint input_count, const cl_program *inputs,
                               BuildCallback *callback, void *data, cl_int *status) {
    Conversation conversation;
    conversation_open(&conversation, "link");
    conversation_put_text(&conversation, options);
    for (cl_uint i = 0; inputs && i < input_count; i++)
        conversation_put_number(&conversation, id_of(inputs[i]));
    conversation_ask(&conversation);
    int64_t id = conversation_get_number(&conversation);
    conversation_close(&conversation);
    return adopt(next.clLinkProgram(context, device_count, devices, options, input_count, inputs,
                                    callback, data, status),
                 id);
}

static cl_program create_with_binary(cl_context context, cl_uint device_count,
                                     const cl_device_id *devices, const size_t *sizes,
                                     const unsigned char **binaries, cl_int *statuses,
                                     cl_int *status) {
    Conversation conversation;
    conversation_open(&conversation, "load_binary");
    bool is_given = device_count > 0 && sizes && binaries;
    conversation_put(&conversation, is_given ? binaries[0] : NULL, is_given ? sizes[0] : 0);
    conversation_ask(&conversation);
    int64_t id = conversation_get_number(&conversation);
    bool is_rejected = conversation_get_number(&conversation);
    conversation_close(&conversation);
    if (!is_rejected)
        return adopt(next.clCreateProgramWithBinary(context, device_count, devices, sizes, binaries,
                                                    statuses, status),
                     id);
    for (cl_uint i = 0; statuses && i < device_count; i++)
        statuses[i] = CL_INVALID_BINARY;
    if (status)
        *status = CL_INVALID_BINARY;
    return NULL;
}

static void announce_binaries(cl_program handle, const unsigned char *const *binaries) {
    cl_uint count = 0;
    size_t *sizes = QUERY(clGetProgramInfo, handle, CL_PROGRAM_NUM_DEVICES, &count) && count > 0
                        ? calloc(count, sizeof *sizes)
                        : NULL;
    if (sizes && next.clGetProgramInfo(handle, CL_PROGRAM_BINARY_SIZES, count * sizeof *sizes,
                                       sizes, NULL) == CL_SUCCESS) {
        Conversation conversation;
        conversation_open(&conversation, "save_binaries");
        conversation_put_number(&conversation, id_of(handle));
        for (cl_uint i = 0; i < count; i++)
            conversation_put(&conversation, binaries[i], sizes[i]);
        conversation_ask(&conversation);
        conversation_close(&conversation);
    }
    free(sizes);
}

static cl_int get_program_info(cl_program handle, cl_program_info property, size_t size,
                               void *value, size_t *needed) {
    cl_int status = next.clGetProgramInfo(handle, property, size, value, needed);
    if (status == CL_SUCCESS && property == CL_PROGRAM_BINARIES && value)
        announce_binaries(handle, value);
    return status;
}

static cl_int specialize(cl_program handle, cl_uint constant, size_t size, const void *value) {
    cl_int status = next.clSetProgramSpecializationConstant(handle, constant, size, value);
    Program *program = status == CL_SUCCESS ? program_of(handle) : NULL;
    if (program)
        program->is_specialized = true;
    return status;
}

static cl_int retain_program(cl_program handle) {
    cl_int status = next.clRetainProgram(handle);
    if (status == CL_SUCCESS && program_of(handle))
        registry_retain(handle);
    return status;
}

static cl_int release_program(cl_program handle) {
    registry_release(handle); // First, since another thread may get the handle once it is free.
    return next.clReleaseProgram(handle);
}

void programs_install(cl_icd_dispatch *dispatch) {
    dispatch->clBuildProgram = build_program;
    dispatch->clCompileProgram = compile_program;
    dispatch->clLinkProgram = link_program;
    dispatch->clCreateProgramWithBinary = create_with_binary;
    dispatch->clGetProgramInfo = get_program_info;
    dispatch->clSetProgramSpecializationConstant = specialize;
    dispatch->clRetainProgram = retain_program;
    dispatch->clReleaseProgram = release_program;
}

static Plan *ask_for_plan(int64_t program_id, const char *name) {
    size_t name_size = strlen(name) + 1;
    Plan *plan = calloc(1, sizeof *plan + name_size);
    if (!plan)
        return NULL;
    memcpy(plan->name, name, name_size);
    Conversation conversation;
    conversation_open(&conversation, "kernel");
    conversation_put_number(&conversation, program_id);
    conversation_put_text(&conversation, name);
    conversation_ask(&conversation);
    plan->program_id = program_id;
    plan->id = conversation_get_number(&conversation);
    plan->counter = conversation_get_shared(&conversation);
    plan->first = conversation_get_number(&conversation);
    plan->last = conversation_get_number(&conversation);
    plan->timing = conversation_get_shared(&conversation);
    plan->wanted_version = conversation_get_shared(&conversation);
    plan->is_idle = !plan->counter;
    conversation_close(&conversation);
    return plan;
}

Plan *program_plan(Program *program, const char *name) {
    pthread_mutex_lock(&program->lock);
    Plan *plan = program->plans;
    while (plan && (plan->program_id != program->id || strcmp(plan->name, name) != 0))
        plan = plan->following;
    if (!plan && (plan = ask_for_plan(program->id, name))) {
        plan->following = program->plans;
        program->plans = plan;
    }
    pthread_mutex_unlock(&program->lock);
    return plan;
}
