// Does something to a window from outside, and prints the seconds until one of its pixels changes.
//   stopwatch WINDOW X Y rename FROM TO
//   stopwatch WINDOW X Y point X Y
#include "common.h"

#include <X11/Xlib.h>
#include <X11/Xutil.h>
#include <string.h>
#include <unistd.h>

static int number(const char *word) {
    return (int)strtol(word, NULL, 10);
}

static unsigned long pixel(Display *display, Window window, int x, int y) {
    XImage *image = XGetImage(display, window, x, y, 1, 1, AllPlanes, ZPixmap);
    unsigned long value = XGetPixel(image, 0, 0);
    XDestroyImage(image);
    return value;
}

int main(int argc, char **argv) {
    Display *display = XOpenDisplay(NULL);
    if (argc != 7 || !display)
        return 2;
    Window window = (Window)number(argv[1]);
    int x = number(argv[2]), y = number(argv[3]);
    unsigned long before = pixel(display, window, x, y);
    double start = now();
    if (strcmp(argv[4], "rename") == 0)
        CHECK(rename(argv[5], argv[6]));
    else
        XWarpPointer(display, None, window, 0, 0, 0, 0, number(argv[5]), number(argv[6]));
    while (pixel(display, window, x, y) == before) {
        CHECK(now() - start > 30);
        usleep(1000);
    }
    printf("seconds %.9g\n", now() - start);
    return 0;
}
