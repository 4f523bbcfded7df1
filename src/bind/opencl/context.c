// Contexts and their queues.
#include "bind/opencl/opencl.h"
#include "opencl/inflight_launches.h"
#include "recovery/crash.h"

enum {
    MAX_IMAGE_FORMATS = 512
};

static void destroy_context(void *context) {
    context_release(context);
}

static void destroy_queue(void *queue) {
    queue_destroy(queue);
}

const Class CONTEXT_CLASS = {"context", destroy_context};
const Class QUEUE_CLASS = {"queue", destroy_queue};

ContextRequest context_request_read(lua_State *L) {
    luaL_checktype(L, 3, LUA_TTABLE);
#define QUIRK(name) .quirks.name = bind_boolean_field(L, 3, #name)
    return (ContextRequest){
        .platform = lua_touserdata(L, 1),
        .device = lua_touserdata(L, 2),
        QUIRK(miscompiles_barrier_loops),
        QUIRK(loads_kernels_as_libraries),
        QUIRK(frees_sub_buffers_unsafely),
        QUIRK(finish_ignores_flushed),
        QUIRK(understates_group_limit),
    };
#undef QUIRK
}

static int create(lua_State *L) {
    ContextRequest request = context_request_read(L);
    luaL_checktype(L, 4, LUA_TTABLE);
    request.property_count = lua_rawlen(L, 4) / 2;
    luaL_argcheck(L, request.property_count <= MAX_CONTEXT_PROPERTIES, 4, "too many properties");
    for (size_t i = 0; i < 2 * request.property_count; i++) {
        lua_rawgeti(L, 4, (lua_Integer)i + 1);
        request.properties[i] = (cl_context_properties)luaL_checkinteger(L, -1);
        lua_pop(L, 1);
    }
    Error error;
    Box *box = object_push(L, &CONTEXT_CLASS);
    box->pointer = context_create(&request, &error);
    crash_start_reporter();
    return object_result(L, box, &error);
}

static int device(lua_State *L) {
    const Context *context = object_check(L, 1, &CONTEXT_CLASS);
    lua_pushlightuserdata(L, context->device);
    return 1;
}

static int image_formats(lua_State *L) {
    const Context *context = object_check(L, 1, &CONTEXT_CLASS);
    cl_image_format formats[MAX_IMAGE_FORMATS];
    cl_uint count = 0;
    Error error;
    if (!OPENCL(&error, clGetSupportedImageFormats, context->handle, CL_MEM_READ_WRITE,
                (cl_mem_object_type)luaL_checkinteger(L, 2), MAX_IMAGE_FORMATS, formats, &count))
        bind_raise(L, &error);
    lua_newtable(L);
    for (cl_uint i = 0; i < count && i < MAX_IMAGE_FORMATS; i++) {
        size_t pair[2] = {formats[i].image_channel_order, formats[i].image_channel_data_type};
        bind_push_sizes(L, pair, 2);
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

static int create_queue(lua_State *L) {
    bool out_of_order = lua_toboolean(L, 2);
    Error error;
    Box *box = object_push(L, &QUEUE_CLASS);
    box->pointer = queue_create(object_check(L, 1, &CONTEXT_CLASS), out_of_order, &error);
    return object_result(L, box, &error);
}

static int open_device_queue(lua_State *L) {
    Error error;
    return bind_outcome(L, context_open_device_queue(object_check(L, 1, &CONTEXT_CLASS), &error),
                        &error);
}

// A context stands for its default queue.
static Queue *check_queue(lua_State *L, int index) {
    Queue *queue = object_test(L, index, &QUEUE_CLASS);
    return queue ? queue : &((Context *)object_check(L, index, &CONTEXT_CLASS))->default_queue;
}

static bool drain(lua_State *L, Queue *queue, Error *error) {
    if (!bind_can_idle(L))
        return opencl_check(queue_finish(queue), "clFinish", error);
    cl_event marker;
    if (!OPENCL(error, clEnqueueMarkerWithWaitList, queue->handle, 0, NULL, &marker))
        return false;
    cl_command_queue handle = queue->handle; // A finalizer may release the queue meanwhile.
    inflight_set_marker(queue, marker);
    bind_waits++;
    bool drained = event_await(L, marker, error);
    bind_waits--;
    if (drained)
        inflight_remove_queue(handle);
    OPENCL_CLEANUP(clReleaseEvent, marker);
    return drained;
}

static int finish(lua_State *L) {
    Queue *queue = check_queue(L, 1);
    Error error;
    if (!queue_order_with_others(queue, &error) || !drain(L, queue, &error))
        bind_raise(L, &error);
    host_block_free_abandoned(false);
    return 0;
}

static int flush(lua_State *L) {
    Error error;
    if (!OPENCL(&error, clFlush, check_queue(L, 1)->handle))
        bind_raise(L, &error);
    return 0;
}

static int barrier(lua_State *L) {
    Error error;
    Event *event = event_push(L);
    cl_command_queue queue = check_queue(L, 1)->handle;
    if (!OPENCL(&error, clEnqueueBarrierWithWaitList, queue, 0, NULL, &event->done) ||
        !OPENCL(&error, clFlush, queue))
        bind_raise(L, &error);
    return 1;
}

int open_context(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"create", create},
        {"device", device},
        {"image_formats", image_formats},
        {"finish", finish},
        {"create_queue", create_queue},
        {"open_device_queue", open_device_queue},
        {"barrier", barrier},
        {"flush", flush},
        {NULL, NULL},
    };
    object_define(L, &CONTEXT_CLASS);
    object_define(L, &QUEUE_CLASS);
    luaL_newlib(L, functions);
    return 1;
}
