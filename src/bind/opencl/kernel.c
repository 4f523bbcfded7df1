// Kernels: what the driver says of them, and what Lua concludes about their parameters.
#include "bind/opencl/opencl.h"

static void destroy_kernel(void *kernel) {
    kernel_release(kernel);
}

const Class KERNEL_CLASS = {"kernel", destroy_kernel};
const Class LOCAL_ARRAY_CLASS = {"local array", NULL};

typedef struct Argument {
    const Kernel *kernel;
    cl_uint index;
} Argument;

static cl_int ask_kernel(void *kernel, cl_uint name, size_t size, void *value, size_t *needed) {
    return clGetKernelInfo(((Kernel *)kernel)->handle, name, size, value, needed);
}

static cl_int ask_group(void *subject, cl_uint name, size_t size, void *value, size_t *needed) {
    const Kernel *kernel = subject;
    return clGetKernelWorkGroupInfo(kernel->handle, kernel->context->device, name, size, value,
                                    needed);
}

static cl_int ask_argument(void *subject, cl_uint name, size_t size, void *value, size_t *needed) {
    const Argument *argument = subject;
    return clGetKernelArgInfo(argument->kernel->handle, argument->index, name, size, value, needed);
}

static int info(lua_State *L) {
    return info_push(L, ask_kernel, "clGetKernelInfo", object_check(L, 1, &KERNEL_CLASS),
                     (cl_uint)luaL_checkinteger(L, 2));
}

static int group_info(lua_State *L) {
    return info_push(L, ask_group, "clGetKernelWorkGroupInfo", object_check(L, 1, &KERNEL_CLASS),
                     (cl_uint)luaL_checkinteger(L, 2));
}

static int argument_info(lua_State *L) {
    Argument argument = {object_check(L, 1, &KERNEL_CLASS), (cl_uint)luaL_checkinteger(L, 2) - 1};
    return info_push(L, ask_argument, "clGetKernelArgInfo", &argument,
                     (cl_uint)luaL_checkinteger(L, 3));
}

static Parameter read_parameter(lua_State *L, int table) {
    static const char *const KINDS[] = {"value", "global",  "constant",    "local",
                                        "image", "sampler", "unsupported", NULL};
    Parameter parameter = {
        .kind = (ParameterKind)bind_choice_field(L, table, "kind", NULL, KINDS),
        .name = bind_string_field(L, table, "name"),
        .type_name = bind_string_field(L, table, "type_name"),
        .type = object_field(L, table, "type", &TYPE_CLASS),
        .read_only = bind_boolean_field(L, table, "read_only"),
        .image_kind = (cl_mem_object_type)bind_integer_field(L, table, "image_kind"),
        .pixel_classes = (unsigned)bind_integer_field(L, table, "pixel_classes"),
        .size_index = (cl_uint)bind_integer_field(L, table, "size_index"),
    };
    lua_getfield(L, table, "name");
    parameter.name_identity = lua_topointer(L, -1);
    lua_pop(L, 1);
    if (!parameter.name || (parameter.kind == PARAMETER_VALUE && !parameter.type))
        luaL_error(L, "a parameter lacks its name or type");
    return parameter;
}

static int declare(lua_State *L) {
    Kernel *kernel = object_check(L, 1, &KERNEL_CLASS);
    luaL_checktype(L, 2, LUA_TTABLE);
    kernel->is_one_dimensional = bind_boolean_field(L, 2, "is_one_dimensional");
    kernel->allows_non_uniform = bind_boolean_field(L, 2, "allows_non_uniform");
    Error error;
    lua_getfield(L, 2, "parameters");
    lua_replace(L, 2);
    luaL_checktype(L, 2, LUA_TTABLE);
    cl_uint count = (cl_uint)lua_rawlen(L, 2);
    if (count < kernel->parameter_count && !kernel_hide_from(kernel, count, &error))
        bind_raise(L, &error);
    lua_settop(L, 2);
    lua_pushvalue(L, 2);
    lua_setiuservalue(L, 1, OBJECT_ANCHOR);
    for (cl_uint i = 0; i < kernel->parameter_count; i++) {
        luaL_argcheck(L, lua_rawgeti(L, 2, i + 1) == LUA_TTABLE, 2, "too few parameters");
        Parameter parameter = read_parameter(L, 3);
        if (!kernel_declare(kernel, i, &parameter, &error))
            bind_raise(L, &error);
        lua_pop(L, 1);
    }
    return 0;
}

// Points the handle in argument 2, or a new one, at the kernel in argument 1.
static int share(lua_State *L) {
    lua_settop(L, 2);
    if (lua_isnil(L, 2))
        object_push(L, &KERNEL_CLASS);
    Box *box = object_box(L, -1);
    luaL_argexpected(L, box && box->class == &KERNEL_CLASS, 2, "kernel");
    // A reload may reach a program that is being collected. This has its finalizer run again.
    lua_getmetatable(L, -1);
    lua_setmetatable(L, -2);
    Kernel *previous = box->pointer;
    box->pointer = kernel_retain(object_check(L, 1, &KERNEL_CLASS));
    ((Kernel *)box->pointer)->is_announced = false;
    if (previous)
        kernel_release(previous);
    lua_getiuservalue(L, 1, OBJECT_ANCHOR);
    lua_setiuservalue(L, -2, OBJECT_ANCHOR);
    return 1;
}

static int duplicate(lua_State *L) {
    Error error;
    Box *box = object_push(L, &KERNEL_CLASS);
    box->pointer = kernel_duplicate(object_check(L, 1, &KERNEL_CLASS), &error);
    return object_result(L, box, &error);
}

static int bind_numbers(lua_State *L) {
    Kernel *kernel = object_check(L, 1, &KERNEL_CLASS);
    luaL_argcheck(L, kernel->checks.has_log, 1, "it has no checks");
    luaL_checktype(L, 2, LUA_TTABLE);
    lua_settop(L, 2);
    for (int i = 0; i < MAX_NUMBERS && lua_rawgeti(L, 2, i + 1) == LUA_TTABLE; i++, lua_pop(L, 1))
        kernel->checks.numbers[i] = (cl_ulong)bind_integer_field(L, 3, "bits");
    kernel->checks.has_numbers = true;
    Error error;
    if (!kernel_bind_numbers(kernel, &error))
        bind_raise(L, &error);
    return 0;
}

static int bind_log(lua_State *L) {
    Kernel *kernel = object_check(L, 1, &KERNEL_CLASS);
    Memory *log = lua_isnoneornil(L, 2) ? NULL : object_check(L, 2, &BUFFER_CLASS);
    Error error;
    luaL_argcheck(L, kernel->checks.has_log, 1, "it has no checks");
    if (!kernel_bind_log(kernel, log, &error))
        bind_raise(L, &error);
    return 0;
}

static int set_checks(lua_State *L) {
    KernelChecks *checks = &((Kernel *)object_check(L, 1, &KERNEL_CLASS))->checks;
    luaL_argcheck(L, checks->has_log, 1, "it has no checks");
    luaL_checktype(L, 2, LUA_TTABLE);
    checks->id = (unsigned)bind_integer_field(L, 2, "id");
    checks->needs_guards = bind_boolean_field(L, 2, "needs_guards");
    checks->repeats = (Repeats){.due_items = (uint64_t)bind_integer_field(L, 2, "due_items"),
                                .parameters = (uint64_t)bind_integer_field(L, 2, "parameters"),
                                .needs_group = bind_boolean_field(L, 2, "needs_group")};
    return 0;
}

static int set_plain(lua_State *L) {
    Kernel *kernel = object_check(L, 1, &KERNEL_CLASS);
    if (!kernel->checks.plain)
        kernel->checks.plain = kernel_retain(object_check(L, 2, &KERNEL_CLASS));
    return 0;
}

static int local_array(lua_State *L) {
    size_t count = bind_check_size(L, 1);
    Box *box = object_push_sized(L, &LOCAL_ARRAY_CLASS, sizeof count);
    box->pointer = box + 1;
    *(size_t *)box->pointer = count;
    return 1;
}

int open_kernel(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"info", info},
        {"group_info", group_info},
        {"argument_info", argument_info},
        {"declare", declare},
        {"share", share},
        {"duplicate", duplicate},
        {"bind_log", bind_log},
        {"bind_numbers", bind_numbers},
        {"set_checks", set_checks},
        {"set_plain", set_plain},
        {"local_array", local_array},
        {"launch", launch},
        {NULL, NULL},
    };
    object_define(L, &KERNEL_CLASS);
    object_define(L, &LOCAL_ARRAY_CLASS);
    luaL_newlib(L, functions);
    lua_pushlightuserdata(L, NULL);
    lua_setfield(L, -2, "null");
    return 1;
}
