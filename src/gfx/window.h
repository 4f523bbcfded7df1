// The one window, with its OpenGL context current on the main thread.
#pragma once

#include "gfx/input.h"

// In the desktop's coordinates. Position and size are those of the plain window.
typedef struct WindowPlacement {
    int x, y, width, height;
    int desktop; // As gfx/desktop.h counts them.
    bool is_maximized, is_fullscreen, has_focus;
} WindowPlacement;

typedef struct WindowRequest {
    const char *title;
    int width, height;
    bool scale_to_monitor;     // The size is in the UI's units, not in pixels.
    bool use_egl;              // On X11, where the default is GLX.
    WindowPlacement placement; // In place of the size, unless its width is 0.
} WindowRequest;

typedef struct WindowMetrics {
    int width, height; // In pixels.
    float scale;       // Pixels for each of the UI's units.
    int refresh_rate;
    bool is_visible, is_fullscreen;
    bool is_lost; // The compositor has gone.
} WindowMetrics;

typedef enum WindowCursor {
    CURSOR_ARROW,
    CURSOR_TEXT,
    CURSOR_HAND,
    CURSOR_SIDEWAYS,
    CURSOR_UPRIGHT,
    CURSOR_COUNT,
} WindowCursor;

typedef struct Window Window;

Window *window_open(const WindowRequest *request, Error *error);
void window_close(Window *window);

// Gathers events, sleeping at most `seconds` for the first. Other calls add events too, so the
// caller clears the queue once it has read it.
InputQueue *window_wait(Window *window, double seconds);

// Call before the window_wait that leads to a new frame. Where the swap does not wait for the
// monitor's refresh, this does, unless the window is hidden.
void window_pace(Window *window);

WindowMetrics window_metrics(Window *window);
WindowPlacement window_placement(Window *window);
void window_swap(Window *window);
void window_set_title(Window *window, const char *title);
void window_set_min_size(Window *window, int width, int height); // In pixels.
void window_set_cursor(Window *window, WindowCursor cursor);
void window_set_fullscreen(Window *window, bool is_fullscreen); // At the next window_wait.

// NULL if the clipboard holds no text.
const char *window_clipboard(Window *window);
void window_set_clipboard(Window *window, const char *text);
