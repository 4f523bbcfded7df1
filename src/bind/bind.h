// What every binding file shares: raising errors, waiting, and the parts of `kiln.native`.
// lua/meta/ documents each function as Lua sees it.
#pragma once

#include "os/error.h"
#include "os/task.h"

#include <lauxlib.h>
#include <lua.h>

// C detects a mistake and Lua formats the message: this calls the `fault` hook with `code` and the
// top `count` values of the stack. The hook raises.
_Noreturn void bind_fault(lua_State *L, const char *code, int count);
_Noreturn void bind_raise(lua_State *L, const Error *error);

// For failures that Lua may get past: returns nil, the message and whether memory ran out.
int bind_failure(lua_State *L, const Error *error);
// Returns true, or the failure.
int bind_outcome(lua_State *L, bool succeeded, const Error *error);

// Whether waiting now would call an `idle` hook.
bool bind_can_idle(lua_State *L);

// Waits for `task`, calling the `idle` hook every few milliseconds if there is one. Never raises.
// The hook may run finalizers, so fetch objects' pointers again afterwards.
void bind_await(lua_State *L, Task *task);

// Many short waits must not starve the hook either. The window notes each time it takes input.
void bind_idle_if_due(lua_State *L);
void bind_note_idle(void);
bool bind_is_idle_due(void); // For any thread.

// Above 0 while the script is waiting or the window is drawing, which is not the script's time.
extern _Atomic int bind_waits;

// Returns what the watchdog must call so that a busy script can be interrupted.
void (*bind_watch_script(lua_State *L, double timeout))(double elapsed);

// Call often while the script waits for another program. Runs the `idle` hook when it is due, and
// fails with EINTR if the script is to stop.
bool bind_script_may_wait(void);

// Whether a chunk of that name is not Kiln's own.
bool bind_is_user_source(const char *source);

// The coroutine that is launching a kernel, whose line a crash report will name.
extern lua_State *bind_launcher;

// Like bind_await for a blocking function, which gets a thread only if there is a hook to call.
void bind_block(lua_State *L, TaskFunction *function, void *data);

// Whether the `observer` hook is set: the one test that launches and transfers pay for it.
extern bool bind_is_observed;
extern bool bind_is_previewed; // The hook also wants each launch before it is enqueued.
void bind_push_observer(lua_State *L);

// The hook that is called before a kernel's first launch, and whether it is set.
extern bool bind_wants_first_launches;
void bind_push_first_launch(lua_State *L);

// The hook that replaces a launch with `group = "auto"`.
void bind_push_auto_group(lua_State *L);

size_t bind_check_size(lua_State *L, int index);

// Fields of the table at `table`, which Kiln's own Lua made. Absent means 0, false or NULL.
// A string stays valid while the table holds it.
lua_Integer bind_integer_field(lua_State *L, int table, const char *name);
bool bind_boolean_field(lua_State *L, int table, const char *name);
const char *bind_string_field(lua_State *L, int table, const char *name);

// These two must be there, unless there is a `fallback`. The second gives an index into `choices`.
size_t bind_size_field(lua_State *L, int table, const char *name);
int bind_choice_field(lua_State *L, int table, const char *name, const char *fallback,
                      const char *const choices[]);
// Reads up to three sizes from the sequence in field `name`; returns how many there were.
unsigned bind_sizes_field(lua_State *L, int table, const char *name, size_t sizes[3]);
void bind_push_sizes(lua_State *L, const size_t *sizes, unsigned count);

// Each sets a field of the table on top of the stack. A NULL string leaves it nil.
void bind_set_integer(lua_State *L, const char *name, lua_Integer value);
void bind_set_number(lua_State *L, const char *name, double value);
void bind_set_boolean(lua_State *L, const char *name, bool value);
void bind_set_string(lua_State *L, const char *name, const char *value);

// Each pushes the table that becomes `kiln.native.<name>`.
int open_channel(lua_State *L);
int open_context(lua_State *L);
int open_csv(lua_State *L);
int open_device(lua_State *L);
int open_difference(lua_State *L);
int open_event(lua_State *L);
int open_file(lua_State *L);
int open_font(lua_State *L);
int open_frontend(lua_State *L);
int open_guard(lua_State *L);
int open_hooks(lua_State *L);
int open_host(lua_State *L);
int open_interrupt(lua_State *L);
int open_json(lua_State *L);
int open_kernel(lua_State *L);
int open_line_editor(lua_State *L);
int open_lock(lua_State *L);
int open_memory(lua_State *L);
int open_mesh(lua_State *L);
int open_object(lua_State *L);
int open_painter(lua_State *L);
int open_picture(lua_State *L);
int open_picture_queue(lua_State *L);
int open_pipe(lua_State *L);
int open_process(lua_State *L);
int open_program(lua_State *L);
int open_proxy(lua_State *L);
int open_recovery(lua_State *L);
int open_repack(lua_State *L);
int open_sampler(lua_State *L);
int open_scene(lua_State *L);
int open_serializer(lua_State *L);
int open_surface(lua_State *L);
int open_system(lua_State *L);
int open_target(lua_State *L);
int open_terminal(lua_State *L);
int open_text(lua_State *L);
int open_transfer(lua_State *L);
int open_type(lua_State *L);
int open_warps(lua_State *L);
int open_window(lua_State *L);
int open_zip(lua_State *L);
