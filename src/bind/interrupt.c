// Ctrl-C as a Lua error. A hook is set only once the key is pressed, so code runs at full speed.
#include "base/signals.h"
#include "bind/bind.h"

#include <string.h>

static lua_State *volatile running;

// Raises at every instruction of the user's until the request is taken, so no pcall can swallow
// it. Kiln's own Lua runs on, and so is never left half way through a change.
static void stop(lua_State *L, lua_Debug *frame) {
    static const char OWN_SOURCE[] = "=[kiln]";
    if (!signals_is_interrupted()) {
        lua_sethook(L, NULL, 0, 0);
        if (!signals_is_interrupted()) // Or one came just now, and its hook was removed.
            return;
        lua_sethook(L, stop, LUA_MASKCOUNT, 1);
    }
    lua_getinfo(L, "Sl", frame);
    if (strncmp(frame->source, OWN_SOURCE, strlen(OWN_SOURCE)) != 0) {
        lua_pushfstring(L, "%s:%d: interrupted", frame->short_src, frame->currentline);
        lua_error(L);
    }
}

// Lua allows this one call in a signal handler.
static void set_hook(void) {
    lua_sethook(running, stop, LUA_MASKCOUNT, 1);
}

static void switch_to(lua_State *thread) {
    running = thread;
    if (thread && signals_is_interrupted())
        set_hook();
}

static int catch_interrupts(lua_State *L) {
    bool is_wanted = lua_toboolean(L, 1);
    lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
    running = lua_tothread(L, -1);
    signals_catch_interrupt(is_wanted ? set_hook : NULL);
    return 0;
}

static int take(lua_State *L) {
    lua_pushboolean(L, signals_take_interrupt());
    return 1;
}

// Each coroutine has a hook of its own, so the handler must know which one is running.
static int call_into(lua_State *L) {
    luaL_checktype(L, 2, LUA_TFUNCTION);
    lua_State *outer = running;
    switch_to(lua_isthread(L, 1) ? lua_tothread(L, 1) : outer);
    int status = lua_pcall(L, lua_gettop(L) - 2, LUA_MULTRET, 0);
    switch_to(outer);
    return status == LUA_OK ? lua_gettop(L) - 1 : lua_error(L);
}

int open_interrupt(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"catch", catch_interrupts},
        {"take", take},
        {"call_into", call_into},
        {NULL, NULL},
    };
    luaL_newlib(L, functions);
    return 1;
}
