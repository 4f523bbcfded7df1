// The pictures that a video's decoder has made.
#include "video/picture_queue.h"
#include "bind/opencl/opencl.h"

#include <string.h>

static void destroy_queue(void *queue) {
    picture_queue_destroy(queue);
}

static const Class PICTURES_CLASS = {"picture queue", destroy_queue};

static int create(lua_State *L) {
    Error error;
    Box *box = object_push(L, &PICTURES_CLASS);
    box->pointer = picture_queue_create(&error);
    return object_result(L, box, &error);
}

static int inlet(lua_State *L) {
    lua_pushfstring(L, "/proc/self/fd/%d",
                    picture_queue_inlet(object_check(L, 1, &PICTURES_CLASS)));
    return 1;
}

static int close_inlet(lua_State *L) {
    picture_queue_close_inlet(object_check(L, 1, &PICTURES_CLASS));
    return 0;
}

static int status(lua_State *L) {
    QueueStatus now = picture_queue_status(object_check(L, 1, &PICTURES_CLASS));
    lua_pushinteger(L, (lua_Integer)now.count);
    lua_pushboolean(L, now.has_ended);
    lua_pushstring(L, now.failure);
    return 3;
}

static PictureQueue *check_not_empty(lua_State *L) {
    PictureQueue *queue = object_check(L, 1, &PICTURES_CLASS);
    luaL_argcheck(L, picture_queue_status(queue).count > 0, 1, "empty");
    return queue;
}

static int front_size(lua_State *L) {
    const QueuedPicture *picture = picture_queue_front(check_not_empty(L));
    lua_pushinteger(L, (lua_Integer)picture->width);
    lua_pushinteger(L, (lua_Integer)picture->height);
    return 2;
}

static int pop(lua_State *L) {
    PictureQueue *queue = check_not_empty(L);
    const QueuedPicture *picture = picture_queue_front(queue);
    size_t size = 4 * picture->width * picture->height;
    if (lua_toboolean(L, 2))
        memcpy(host_check_span(L, 2, 0, size), picture->pixels, size);
    picture_queue_pop(queue);
    return 0;
}

int open_picture_queue(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"create", create}, {"inlet", inlet},           {"close_inlet", close_inlet},
        {"status", status}, {"front_size", front_size}, {"pop", pop},
        {NULL, NULL},
    };
    object_define(L, &PICTURES_CLASS);
    luaL_newlib(L, functions);
    return 1;
}
