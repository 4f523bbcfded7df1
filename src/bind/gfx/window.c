// The window and its events.
#include "gfx/window.h"
#include "bind/object.h"

static void destroy_window(void *window) {
    window_close(window);
}

static const Class WINDOW_CLASS = {"window", destroy_window};

static Window *check_window(lua_State *L) {
    return object_check(L, 1, &WINDOW_CLASS);
}

static WindowPlacement read_placement(lua_State *L, int table) {
    return (WindowPlacement){.x = (int)bind_integer_field(L, table, "x"),
                             .y = (int)bind_integer_field(L, table, "y"),
                             .width = (int)bind_integer_field(L, table, "width"),
                             .height = (int)bind_integer_field(L, table, "height"),
                             .desktop = (int)bind_integer_field(L, table, "desktop"),
                             .is_maximized = bind_boolean_field(L, table, "is_maximized"),
                             .is_fullscreen = bind_boolean_field(L, table, "is_fullscreen"),
                             .has_focus = bind_boolean_field(L, table, "has_focus")};
}

static int open_new(lua_State *L) {
    WindowRequest request = {.title = bind_string_field(L, 1, "title"),
                             .width = (int)bind_integer_field(L, 1, "width"),
                             .height = (int)bind_integer_field(L, 1, "height"),
                             .scale_to_monitor = bind_boolean_field(L, 1, "scale_to_monitor"),
                             .use_egl = bind_boolean_field(L, 1, "use_egl")};
    luaL_argcheck(L, request.title, 1, "no title");
    if (lua_getfield(L, 1, "placement") == LUA_TTABLE)
        request.placement = read_placement(L, lua_gettop(L));
    Error error;
    Box *box = object_push(L, &WINDOW_CLASS);
    box->pointer = window_open(&request, &error);
    return object_result(L, box, &error);
}

static void push_event(lua_State *L, const InputEvent *event) {
    static const char *const KINDS[] = {
        [INPUT_MOVE] = "move",     [INPUT_LEAVE] = "leave",   [INPUT_BUTTON] = "button",
        [INPUT_SCROLL] = "scroll", [INPUT_KEY] = "key",       [INPUT_TEXT] = "text",
        [INPUT_DROP] = "drop",     [INPUT_REDRAW] = "redraw", [INPUT_CLOSE] = "close",
    };
    lua_newtable(L);
    bind_set_string(L, "kind", KINDS[event->kind]);
    if (event->kind == INPUT_MOVE || event->kind == INPUT_SCROLL) {
        bind_set_number(L, "x", event->x);
        bind_set_number(L, "y", event->y);
    } else if (event->kind == INPUT_KEY || event->kind == INPUT_BUTTON) {
        bind_set_string(L, "name", event->name);
        bind_set_boolean(L, "is_down", event->is_down);
        bind_set_boolean(L, "is_repeat", event->is_repeat);
        bind_set_boolean(L, "shift", event->shift);
        bind_set_boolean(L, "ctrl", event->control);
        bind_set_boolean(L, "alt", event->alt);
    } else if (event->kind == INPUT_TEXT) {
        lua_pushfstring(L, "%U", (long)event->codepoint);
        lua_setfield(L, -2, "text");
    } else if (event->kind == INPUT_DROP) {
        bind_set_string(L, "path", event->path ? event->path : "");
    }
}

static int wait_for_events(lua_State *L) {
    InputQueue *queue = window_wait(check_window(L), luaL_checknumber(L, 2));
    bind_note_idle();
    lua_createtable(L, queue->count, 0);
    for (int i = 0; i < queue->count; i++) {
        push_event(L, &queue->events[i]);
        lua_rawseti(L, -2, i + 1);
    }
    input_clear(queue);
    return 1;
}

static int pace(lua_State *L) {
    window_pace(check_window(L));
    return 0;
}

static int metrics(lua_State *L) {
    WindowMetrics now = window_metrics(check_window(L));
    lua_newtable(L);
    bind_set_integer(L, "width", now.width);
    bind_set_integer(L, "height", now.height);
    bind_set_number(L, "scale", now.scale);
    bind_set_integer(L, "refresh_rate", now.refresh_rate);
    bind_set_boolean(L, "is_visible", now.is_visible);
    bind_set_boolean(L, "is_fullscreen", now.is_fullscreen);
    bind_set_boolean(L, "is_lost", now.is_lost);
    return 1;
}

static int placement(lua_State *L) {
    WindowPlacement now = window_placement(check_window(L));
    lua_newtable(L);
    bind_set_integer(L, "x", now.x);
    bind_set_integer(L, "y", now.y);
    bind_set_integer(L, "width", now.width);
    bind_set_integer(L, "height", now.height);
    bind_set_integer(L, "desktop", now.desktop);
    bind_set_boolean(L, "is_maximized", now.is_maximized);
    bind_set_boolean(L, "is_fullscreen", now.is_fullscreen);
    bind_set_boolean(L, "has_focus", now.has_focus);
    return 1;
}

static int swap(lua_State *L) {
    window_swap(check_window(L));
    return 0;
}

static int set_title(lua_State *L) {
    window_set_title(check_window(L), luaL_checkstring(L, 2));
    return 0;
}

static int set_min_size(lua_State *L) {
    window_set_min_size(check_window(L), (int)luaL_checkinteger(L, 2),
                        (int)luaL_checkinteger(L, 3));
    return 0;
}

static int set_cursor(lua_State *L) {
    static const char *const NAMES[] = {"arrow", "text", "hand", "sideways", "upright", NULL};
    window_set_cursor(check_window(L), (WindowCursor)luaL_checkoption(L, 2, "arrow", NAMES));
    return 0;
}

static int set_fullscreen(lua_State *L) {
    window_set_fullscreen(check_window(L), lua_toboolean(L, 2));
    return 0;
}

static int clipboard(lua_State *L) {
    lua_pushstring(L, window_clipboard(check_window(L)));
    return 1;
}

static int set_clipboard(lua_State *L) {
    window_set_clipboard(check_window(L), luaL_checkstring(L, 2));
    return 0;
}

int open_window(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"open", open_new},
        {"wait", wait_for_events},
        {"pace", pace},
        {"metrics", metrics},
        {"placement", placement},
        {"swap", swap},
        {"set_title", set_title},
        {"set_min_size", set_min_size},
        {"set_cursor", set_cursor},
        {"set_fullscreen", set_fullscreen},
        {"clipboard", clipboard},
        {"set_clipboard", set_clipboard},
        {NULL, NULL},
    };
    object_define(L, &WINDOW_CLASS);
    luaL_newlib(L, functions);
    return 1;
}
