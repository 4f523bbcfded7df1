// The listening side of src/os/channel.h.
#include "os/channel.h"
#include "bind/object.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

static void close_socket(void *descriptor) {
    close(*(int *)descriptor);
}

static const Class SOCKET_CLASS = {"socket", close_socket};
static const Class MESSAGE_CLASS = {"message", free};

static int check_socket(lua_State *L) {
    return *(int *)object_check(L, 1, &SOCKET_CLASS);
}

static int keep_socket(lua_State *L, Box *box, int descriptor) {
    if (descriptor < 0)
        return luaL_fileresult(L, false, NULL);
    *(int *)(box + 1) = descriptor;
    box->pointer = box + 1;
    return 1;
}

static int listen_in(lua_State *L) {
    const char *folder = luaL_checkstring(L, 1);
    Box *box = object_push_sized(L, &SOCKET_CLASS, sizeof(int));
    return keep_socket(L, box, channel_listen(folder));
}

static int wait_for_input(lua_State *L) {
    struct pollfd watched = {.fd = check_socket(L), .events = POLLIN};
    lua_pushboolean(L, poll(&watched, 1, (int)(1000 * luaL_checknumber(L, 2))) > 0);
    return 1;
}

static int accept_next(lua_State *L) {
    Box *box = object_push_sized(L, &SOCKET_CLASS, sizeof(int));
    return keep_socket(L, box, accept4(check_socket(L), NULL, NULL, SOCK_CLOEXEC));
}

static int send_message(lua_State *L) {
    size_t size;
    const char *bytes = luaL_checklstring(L, 2, &size);
    lua_pushboolean(L, channel_send(check_socket(L), bytes, size));
    return 1;
}

static int receive_message(lua_State *L) {
    size_t size;
    Box *message = object_push(L, &MESSAGE_CLASS);
    lua_toclose(L, -1);
    message->pointer = channel_receive(check_socket(L), &size);
    if (!message->pointer)
        return 0;
    lua_pushlstring(L, message->pointer, size);
    return 1;
}

int open_channel(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"listen", listen_in},  {"wait", wait_for_input},     {"accept", accept_next},
        {"send", send_message}, {"receive", receive_message}, {NULL, NULL},
    };
    object_define(L, &SOCKET_CLASS);
    object_define(L, &MESSAGE_CLASS);
    luaL_newlib(L, functions);
    return 1;
}
