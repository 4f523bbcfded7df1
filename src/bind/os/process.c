// Child processes.
#include "os/process.h"
#include "bind/object.h"

#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    REQUEST = 1
};

static void destroy_process(void *process) {
    process_destroy(process);
}

static const Class PROCESS_CLASS = {"process", destroy_process};

// The list stays on the stack, and the request keeps its strings alive.
static char *const *read_strings(lua_State *L, const char *name) {
    lua_getfield(L, REQUEST, name);
    luaL_checktype(L, -1, LUA_TTABLE);
    size_t count = lua_rawlen(L, -1);
    char **strings = lua_newuserdatauv(L, (count + 1) * sizeof *strings, 0);
    for (size_t i = 0; i < count; i++) {
        luaL_argcheck(L, lua_rawgeti(L, -2, (lua_Integer)i + 1) == LUA_TSTRING, REQUEST, name);
        strings[i] = (char *)lua_tostring(L, -1);
        lua_pop(L, 1);
    }
    strings[count] = NULL;
    return strings;
}

static int start(lua_State *L) {
    ProcessRequest request = {
        .arguments = read_strings(L, "arguments"),
        .environment = read_strings(L, "environment"),
        .takes_input = bind_boolean_field(L, REQUEST, "takes_input"),
        .outlives = bind_boolean_field(L, REQUEST, "outlives"),
        .is_background = bind_boolean_field(L, REQUEST, "is_background"),
        .is_foreground = bind_boolean_field(L, REQUEST, "is_foreground"),
        .output = bind_string_field(L, REQUEST, "output"),
        .errors = bind_string_field(L, REQUEST, "errors"),
        .pipes_output = bind_boolean_field(L, REQUEST, "pipes_output"),
        .pipes_errors = bind_boolean_field(L, REQUEST, "pipes_errors"),
    };
    luaL_argcheck(L, request.arguments[0], REQUEST, "no program");
    Error error;
    Box *box = object_push(L, &PROCESS_CLASS);
    box->pointer = process_start(&request, &error);
    return object_result(L, box, &error);
}

typedef struct Write {
    Process process; // A copy, as the idle hook may end the real one.
    const char *bytes;
    size_t size;
    bool succeeded;
    Error error;
} Write;

static void write_all(void *data) {
    Write *job = data;
    job->succeeded = process_write(&job->process, job->bytes, job->size, &job->error);
}

static int write_input(lua_State *L) {
    Write job = {0};
    job.bytes = luaL_checklstring(L, 2, &job.size);
    job.process = *(Process *)object_check(L, 1, &PROCESS_CLASS);
    bind_block(L, write_all, &job);
    return bind_outcome(L, job.succeeded, &job.error);
}

static int read_pipe(lua_State *L) {
    char bytes[1 << 16];
    size_t count = process_read(object_check(L, 1, &PROCESS_CLASS), bytes, sizeof bytes);
    lua_pushlstring(L, bytes, count);
    return count > 0;
}

static int await(lua_State *L) {
    size_t count = lua_rawlen(L, 1);
    int milliseconds = (int)(luaL_checknumber(L, 2) * 1000);
    struct pollfd *pipes = lua_newuserdatauv(L, count * sizeof *pipes, 0);
    for (size_t i = 0; i < count; i++, lua_pop(L, 1)) {
        lua_rawgeti(L, 1, (lua_Integer)i + 1);
        pipes[i] =
            (struct pollfd){((Process *)object_check(L, -1, &PROCESS_CLASS))->pipe, POLLIN, 0};
    }
    poll(pipes, count, milliseconds);
    int events = 0;
    for (size_t i = 0; i < count; i++)
        events |= pipes[i].revents;
    lua_pushboolean(L, events & POLLIN);
    return 1;
}

static int close_input(lua_State *L) {
    process_close_input(object_check(L, 1, &PROCESS_CLASS));
    return 0;
}

static int send_signal(lua_State *L) {
    static const char *const NAMES[] = {"kill", "stop", "continue", NULL};
    static const int NUMBERS[] = {SIGKILL, SIGSTOP, SIGCONT};
    int number = NUMBERS[luaL_checkoption(L, 2, NULL, NAMES)];
    process_signal(object_check(L, 1, &PROCESS_CLASS), number);
    return 0;
}

static int poll_status(lua_State *L) {
    Process *process = object_check(L, 1, &PROCESS_CLASS);
    if (!process_poll(process))
        return 0;
    int status = process->status;
    lua_pushinteger(L, WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
    if (WIFSIGNALED(status))
        lua_pushinteger(L, WTERMSIG(status));
    return WIFSIGNALED(status) ? 2 : 1;
}

static int environment(lua_State *L) {
    lua_newtable(L);
    for (int i = 0; environ[i]; i++) {
        lua_pushstring(L, environ[i]);
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

int open_process(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"start", start},      {"write", write_input},       {"read", read_pipe},
        {"await", await},      {"close_input", close_input}, {"signal", send_signal},
        {"poll", poll_status}, {"environment", environment}, {NULL, NULL},
    };
    object_define(L, &PROCESS_CLASS);
    luaL_newlib(L, functions);
    return 1;
}
