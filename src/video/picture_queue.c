#include "video/picture_queue.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    CAPACITY = 4,
    MAX_HEADER_BYTES = 128,
    MAX_SIDE = 1 << 16,
    PIPE_BYTES = 1 << 20, // The most that Linux allows by default.
};

struct PictureQueue {
    int outlet, inlet;
    int stop; // An eventfd that ends the thread's wait for bytes.
    pthread_t thread;
    bool has_thread;
    pthread_mutex_t lock; // For what follows. The thread owns the pictures beyond the count.
    pthread_cond_t has_room;
    bool is_stopping;
    QueueStatus status;
    size_t front;
    QueuedPicture pictures[CAPACITY];
};

static bool read_bytes(const PictureQueue *queue, void *bytes, size_t size) {
    struct pollfd waits[] = {{queue->outlet, POLLIN, 0}, {queue->stop, POLLIN, 0}};
    for (size_t done = 0; done < size;) {
        ssize_t count = read(queue->outlet, (char *)bytes + done, size - done);
        if (count > 0)
            done += (size_t)count;
        else if (count == 0 || errno != EAGAIN || (poll(waits, 2, -1) > 0 && waits[1].revents))
            return false;
    }
    return true;
}

static size_t header_number(const char *header, const char *name) {
    const char *found = strstr(header, name);
    size_t number = found ? strtoul(found + strlen(name), NULL, 10) : 0;
    return number <= MAX_SIDE ? number : 0;
}

static bool read_picture(const PictureQueue *queue, QueuedPicture *picture, const char **failure) {
    char header[MAX_HEADER_BYTES + 1] = {0};
    for (size_t i = 0; i < MAX_HEADER_BYTES && !strstr(header, "ENDHDR\n"); i++)
        if (!read_bytes(queue, header + i, 1))
            return false;
    size_t width = header_number(header, "WIDTH"), height = header_number(header, "HEIGHT");
    if (width == 0 || height == 0 || header_number(header, "DEPTH") != 4) {
        *failure = "the decoder's output is not an RGBA picture";
        return false;
    }
    if (width != picture->width || height != picture->height) {
        free(picture->pixels);
        *picture = (QueuedPicture){width, height, malloc(4 * width * height)};
    }
    *failure = picture->pixels ? NULL : "there is not enough memory";
    return picture->pixels && read_bytes(queue, picture->pixels, 4 * width * height);
}

static void *fill(void *data) {
    PictureQueue *queue = data;
    QueueStatus *status = &queue->status;
    pthread_mutex_lock(&queue->lock);
    while (!queue->is_stopping && !status->has_ended) {
        if (status->count == CAPACITY) {
            pthread_cond_wait(&queue->has_room, &queue->lock);
            continue;
        }
        QueuedPicture *picture = &queue->pictures[(queue->front + status->count) % CAPACITY];
        const char *failure = NULL;
        pthread_mutex_unlock(&queue->lock);
        bool is_read = read_picture(queue, picture, &failure);
        pthread_mutex_lock(&queue->lock);
        *status = (QueueStatus){status->count + is_read, !is_read, failure};
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

PictureQueue *picture_queue_create(Error *error) {
    PictureQueue *queue = allocate(sizeof *queue, error);
    if (!queue)
        return NULL;
    pthread_mutex_init(&queue->lock, NULL);
    pthread_cond_init(&queue->has_room, NULL);
    int ends[2] = {-1, -1};
    queue->stop = eventfd(0, EFD_CLOEXEC);
    bool is_open =
        queue->stop >= 0 && pipe2(ends, O_CLOEXEC) == 0 && fcntl(ends[0], F_SETFL, O_NONBLOCK) == 0;
    queue->outlet = ends[0];
    queue->inlet = ends[1];
    int reason = is_open ? pthread_create(&queue->thread, NULL, fill, queue) : errno;
    queue->has_thread = is_open && reason == 0;
    if (queue->has_thread) {
        fcntl(queue->outlet, F_SETPIPE_SZ, PIPE_BYTES); // A smaller pipe is only slower.
        return queue;
    }
    picture_queue_destroy(queue);
    error_set(error, "%s", strerror(reason));
    return NULL;
}

static void close_once(int *descriptor) {
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

void picture_queue_destroy(PictureQueue *queue) {
    if (queue->has_thread) {
        pthread_mutex_lock(&queue->lock);
        queue->is_stopping = true;
        pthread_cond_signal(&queue->has_room);
        pthread_mutex_unlock(&queue->lock);
        eventfd_write(queue->stop, 1);
        pthread_join(queue->thread, NULL);
    }
    close_once(&queue->inlet);
    close_once(&queue->outlet);
    close_once(&queue->stop);
    for (size_t i = 0; i < CAPACITY; i++)
        free(queue->pictures[i].pixels);
    pthread_cond_destroy(&queue->has_room);
    pthread_mutex_destroy(&queue->lock);
    free(queue);
}

int picture_queue_inlet(const PictureQueue *queue) {
    return queue->inlet;
}

void picture_queue_close_inlet(PictureQueue *queue) {
    close_once(&queue->inlet);
}

QueueStatus picture_queue_status(PictureQueue *queue) {
    pthread_mutex_lock(&queue->lock);
    QueueStatus status = queue->status;
    pthread_mutex_unlock(&queue->lock);
    return status;
}

const QueuedPicture *picture_queue_front(const PictureQueue *queue) {
    return &queue->pictures[queue->front];
}

void picture_queue_pop(PictureQueue *queue) {
    pthread_mutex_lock(&queue->lock);
    queue->front = (queue->front + 1) % CAPACITY;
    queue->status.count--;
    pthread_cond_signal(&queue->has_room);
    pthread_mutex_unlock(&queue->lock);
}
