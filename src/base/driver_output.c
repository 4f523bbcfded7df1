#include "base/driver_output.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int real_stderr = STDERR_FILENO;
static int capture = -1;
static int open_captures;

void driver_output_init(void) {
    int copy = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    FILE *stream = copy < 0 ? NULL : fdopen(copy, "w");
    if (!stream)
        return;
    setvbuf(stream, NULL, _IONBF, 0);
    stderr = stream;
    real_stderr = copy;
    capture = memfd_create("driver-output", MFD_CLOEXEC);
}

int driver_output_real_stderr(void) {
    return real_stderr;
}

void driver_output_begin(void) {
    pthread_mutex_lock(&lock);
    if (open_captures++ == 0 && capture >= 0)
        dup2(capture, STDERR_FILENO);
    pthread_mutex_unlock(&lock);
}

static char *take_text(void) {
    off_t size = lseek(capture, 0, SEEK_CUR);
    if (size <= 0)
        return NULL;
    char *text = calloc(1, (size_t)size + 1);
    if (text && pread(capture, text, (size_t)size, 0) < 0)
        text[0] = '\0';
    lseek(capture, 0, SEEK_SET);
    return text;
}

char *driver_output_end(void) {
    char *text = NULL;
    pthread_mutex_lock(&lock);
    open_captures--;
    if (capture >= 0) {
        if (open_captures == 0)
            dup2(real_stderr, STDERR_FILENO);
        text = take_text();
    }
    pthread_mutex_unlock(&lock);
    return text;
}
