#include "gfx/window.h"

#include "gfx/desktop.h"
#include "gfx/gl.h"
#include "os/clock.h"

#include <GLFW/glfw3.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>

static const char APP_ID[] = "kiln"; // The name of share/kiln.desktop.

// Seconds after which a compositor that wants no frame is taken to hide the window.
static const double FRAME_TIMEOUT = 0.05, FIRST_FRAME_TIMEOUT = 1;

struct Window {
    GLFWwindow *handle;
    InputQueue input;
    GLFWcursor *cursors[CURSOR_COUNT];
    WindowCursor cursor;
    int refresh_rate;
    bool is_fullscreen;      // As asked for; GLFW is told between draws.
    bool awaits_maximizing;  // It was maximized before it went fullscreen.
    int x, y, width, height; // Of the plain window: neither fullscreen nor maximized.
    int fullscreen_width, fullscreen_height;
    double frame_requested; // When the compositor was last asked to call for a frame.
};

static Window *fail(Window *window, const char *doing, const char *remedy, Error *error) {
    const char *reason = NULL;
    glfwGetError(&reason);
    error_set(error, "cannot %s (%s); %s", doing, reason ? reason : "no reason given", remedy);
    window_close(window);
    return NULL;
}

static void give_hints(const WindowRequest *request) {
    glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
    glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 3);
    glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
    glfwWindowHint(GLFW_DEPTH_BITS, 0);
    glfwWindowHint(GLFW_STENCIL_BITS, 0);
    glfwWindowHint(GLFW_SCALE_TO_MONITOR, request->scale_to_monitor);
    glfwWindowHint(GLFW_AUTO_ICONIFY, GLFW_FALSE); // The editor is on the other monitor.
    glfwWindowHintString(GLFW_X11_CLASS_NAME, "Kiln");
    if (request->use_egl)
        glfwWindowHint(GLFW_CONTEXT_CREATION_API, GLFW_EGL_CONTEXT_API);
}

// The user may be typing in an editor, so the window takes the focus only if it had it.
static GLFWwindow *create_in_place(const char *title, const WindowPlacement *placement) {
    glfwWindowHint(GLFW_VISIBLE, GLFW_FALSE);
    glfwWindowHint(GLFW_SCALE_TO_MONITOR, GLFW_FALSE);
    glfwWindowHint(GLFW_FOCUS_ON_SHOW, placement->has_focus);
    GLFWwindow *handle = glfwCreateWindow(placement->width, placement->height, title, NULL, NULL);
    if (!handle)
        return NULL;
    if (placement->is_maximized && !placement->is_fullscreen)
        glfwMaximizeWindow(handle);
    if (desktop_is_wayland()) { // The compositor chooses the place and the focus.
        glfwSetWindowAttrib(handle, GLFW_FOCUS_ON_SHOW, GLFW_FALSE);
        glfwShowWindow(handle);
        return handle;
    }
    desktop_choose(handle, placement->desktop);
    if (!placement->has_focus)
        desktop_decline_focus(handle);
    if (placement->is_fullscreen)
        desktop_start_fullscreen(handle);
    glfwSetWindowPos(handle, placement->x, placement->y);
    if (!desktop_show(handle))
        glfwShowWindow(handle);
    else if (placement->has_focus)
        glfwFocusWindow(handle);
    if (!placement->is_maximized && !placement->is_fullscreen) // Some window managers move it.
        glfwSetWindowPos(handle, placement->x, placement->y);
    return handle;
}

static GLFWmonitor *monitor_under(const Window *window) {
    int count = 0, x = window->x + window->width / 2, y = window->y + window->height / 2;
    GLFWmonitor **monitors = glfwGetMonitors(&count);
    for (int i = 0; i < count; i++) {
        int left, top, width, height;
        glfwGetMonitorWorkarea(monitors[i], &left, &top, &width, &height);
        if (x >= left && x < left + width && y >= top && y < top + height)
            return monitors[i];
    }
    return glfwGetPrimaryMonitor();
}

static bool is_maximized(const Window *window) {
    return glfwGetWindowAttrib(window->handle, GLFW_MAXIMIZED);
}

static bool has_monitor(const Window *window) {
    return glfwGetWindowMonitor(window->handle);
}

static void note_plain_geometry(Window *window) {
    int width, height;
    glfwGetWindowSize(window->handle, &width, &height);
    // A window manager takes a while to shrink a window that has left fullscreen.
    bool is_full = window->is_fullscreen || has_monitor(window) ||
                   (width == window->fullscreen_width && height == window->fullscreen_height);
    if (window->width > 0 && (is_full || is_maximized(window)))
        return;
    window->width = width;
    window->height = height;
    if (!desktop_is_wayland())
        glfwGetWindowPos(window->handle, &window->x, &window->y);
}

static void enter_fullscreen(Window *window) {
    GLFWmonitor *monitor = monitor_under(window);
    const GLFWvidmode *mode = monitor ? glfwGetVideoMode(monitor) : NULL;
    window->is_fullscreen = mode;
    if (!mode)
        return;
    window->fullscreen_width = mode->width;
    window->fullscreen_height = mode->height;
    window->awaits_maximizing |= is_maximized(window);
    // On Wayland, going straight back from fullscreen to maximized gets the borders' size wrong in
    // GLFW and in libdecor, and for that a compositor may disconnect Kiln.
    if (desktop_is_wayland())
        glfwRestoreWindow(window->handle);
    glfwSetWindowMonitor(window->handle, monitor, 0, 0, mode->width, mode->height, GLFW_DONT_CARE);
}

// On X11, GLFW would wait for a window that is out of sight.
static void apply_fullscreen(Window *window) {
    if (window->is_fullscreen == has_monitor(window) ||
        !glfwGetWindowAttrib(window->handle, GLFW_VISIBLE))
        return;
    if (window->is_fullscreen)
        enter_fullscreen(window);
    else
        glfwSetWindowMonitor(window->handle, NULL, window->x, window->y, window->width,
                             window->height, GLFW_DONT_CARE);
    desktop_sync(); // The next swap must have the size that the compositor expects.
}

static void poll_events(double seconds) {
    if (seconds > 0)
        glfwWaitEventsTimeout(seconds);
    else
        glfwPollEvents();
}

// GLFW writes the clipboard to another program's pipe here, and that program may have closed it.
static void poll_events_without_sigpipe(double seconds) {
    sigset_t sigpipe, before;
    sigemptyset(&sigpipe);
    sigaddset(&sigpipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &sigpipe, &before);
    poll_events(seconds);
    sigtimedwait(&sigpipe, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

// A compositor may leave it to the window to go back to its plain size, which GLFW does not.
static void poll_wayland_events(Window *window, double seconds) {
    int old_width, old_height, width, height;
    bool was_maximized = is_maximized(window);
    glfwGetWindowSize(window->handle, &old_width, &old_height);
    note_plain_geometry(window);
    poll_events_without_sigpipe(seconds);
    glfwGetWindowSize(window->handle, &width, &height);
    if (was_maximized && !is_maximized(window) && !window->is_fullscreen && width == old_width &&
        height == old_height)
        glfwSetWindowSize(window->handle, window->width, window->height);
}

static void gather(Window *window, double seconds) {
    if (desktop_is_wayland())
        poll_wayland_events(window, seconds);
    else
        poll_events(seconds);
}

static void wait_for_frame(Window *window, double timeout) {
    double deadline = window->frame_requested + timeout;
    while (desktop_is_frame_pending() && clock_seconds() < deadline && !desktop_is_lost())
        gather(window, deadline - clock_seconds());
}

// A Wayland window learns its scale only once it shows something, and a sketch must not start at
// the wrong size. Sizes there are in the UI's units.
static void settle_on_wayland(Window *window, const WindowRequest *request) {
    desktop_sync();
    apply_fullscreen(window);
    glClearColor(0, 0, 0, 1);
    glClear(GL_COLOR_BUFFER_BIT);
    window_swap(window);
    wait_for_frame(window, FIRST_FRAME_TIMEOUT);

    int width, height;
    float scale = window_metrics(window).scale;
    glfwGetWindowSize(window->handle, &width, &height);
    bool is_as_requested = width == request->width && height == request->height; // Or it is tiled.
    if (!request->scale_to_monitor && request->placement.width == 0 && is_as_requested)
        glfwSetWindowSize(window->handle, (int)ceilf((float)width / scale),
                          (int)ceilf((float)height / scale));
}

Window *window_open(const WindowRequest *request, Error *error) {
    Window *window = allocate(sizeof *window, error);
    if (!window)
        return NULL;
    if (!desktop_connect(APP_ID))
        return fail(window, "reach a display", "without one, use kiln run --out picture.png",
                    error);
    give_hints(request);
    const WindowPlacement *placement = &request->placement;
    window->handle = placement->width > 0 ? create_in_place(request->title, placement)
                                          : glfwCreateWindow(request->width, request->height,
                                                             request->title, NULL, NULL);
    if (!window->handle)
        return fail(window, "open a window with OpenGL 3.3",
                    "install your GPU's driver, or libgl1-mesa-dri", error);
    glfwMakeContextCurrent(window->handle);
    // On Wayland a swap that waits would do so for as long as the window is hidden.
    glfwSwapInterval(desktop_is_wayland() ? 0 : 1);
    input_attach(&window->input, window->handle);

    GLFWmonitor *monitor = glfwGetPrimaryMonitor();
    const GLFWvidmode *mode = monitor ? glfwGetVideoMode(monitor) : NULL;
    window->refresh_rate = mode ? mode->refreshRate : 0;
    window->x = placement->x;
    window->y = placement->y;
    window->width = placement->width;
    window->height = placement->height;
    window->is_fullscreen = placement->is_fullscreen;
    window->awaits_maximizing = placement->is_maximized && placement->is_fullscreen;
    if (desktop_is_wayland())
        settle_on_wayland(window, request);
    return window;
}

void window_close(Window *window) {
    desktop_disconnect();
    input_clear(&window->input);
    free(window);
}

InputQueue *window_wait(Window *window, double seconds) {
    apply_fullscreen(window);
    gather(window, window->input.count > 0 ? 0 : seconds);
    input_to_pixels(&window->input, window->handle);
    return &window->input;
}

void window_pace(Window *window) {
    wait_for_frame(window, FRAME_TIMEOUT);
}

WindowMetrics window_metrics(Window *window) {
    WindowMetrics metrics = {.refresh_rate = window->refresh_rate, .scale = 1};
    glfwGetFramebufferSize(window->handle, &metrics.width, &metrics.height);
    glfwGetWindowContentScale(window->handle, &metrics.scale, NULL);
    metrics.is_lost = desktop_is_lost();
    metrics.is_visible = !glfwGetWindowAttrib(window->handle, GLFW_ICONIFIED);
    metrics.is_fullscreen = window->is_fullscreen;
    return metrics;
}

WindowPlacement window_placement(Window *window) {
    note_plain_geometry(window);
    return (WindowPlacement){window->x,
                             window->y,
                             window->width,
                             window->height,
                             desktop_of(window->handle),
                             is_maximized(window) || window->awaits_maximizing,
                             window->is_fullscreen,
                             glfwGetWindowAttrib(window->handle, GLFW_FOCUSED)};
}

void window_swap(Window *window) {
    if (!desktop_is_frame_pending())
        window->frame_requested = clock_seconds();
    desktop_request_frame(window->handle);
    glfwSwapBuffers(window->handle);
    if (window->awaits_maximizing && !window->is_fullscreen && !has_monitor(window)) {
        window->awaits_maximizing = false;
        glfwMaximizeWindow(window->handle);
    }
}

void window_set_title(Window *window, const char *title) {
    glfwSetWindowTitle(window->handle, title);
}

void window_set_min_size(Window *window, int width, int height) {
    int units = 0, pixels = 0;
    glfwGetWindowSize(window->handle, &units, NULL);
    glfwGetFramebufferSize(window->handle, &pixels, NULL);
    double ratio = pixels > 0 ? (double)units / pixels : 1;
    glfwSetWindowSizeLimits(window->handle, (int)(width * ratio), (int)(height * ratio),
                            GLFW_DONT_CARE, GLFW_DONT_CARE);
}

void window_set_cursor(Window *window, WindowCursor cursor) {
    static const int SHAPES[CURSOR_COUNT] = {GLFW_ARROW_CURSOR, GLFW_IBEAM_CURSOR, GLFW_HAND_CURSOR,
                                             GLFW_HRESIZE_CURSOR, GLFW_VRESIZE_CURSOR};
    if (cursor == window->cursor)
        return;
    if (!window->cursors[cursor])
        window->cursors[cursor] = glfwCreateStandardCursor(SHAPES[cursor]);
    glfwSetCursor(window->handle, window->cursors[cursor]);
    window->cursor = cursor;
}

void window_set_fullscreen(Window *window, bool is_fullscreen) {
    note_plain_geometry(window);
    window->is_fullscreen = is_fullscreen;
}

const char *window_clipboard(Window *window) {
    return glfwGetClipboardString(window->handle);
}

void window_set_clipboard(Window *window, const char *text) {
    glfwSetClipboardString(window->handle, text);
}
