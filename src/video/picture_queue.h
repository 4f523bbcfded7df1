// Reads RGBA pictures in the PAM format from a pipe, on a thread that stays a few pictures ahead.
#pragma once

#include "os/error.h"

typedef struct PictureQueue PictureQueue;

typedef struct QueuedPicture {
    size_t width, height;
    unsigned char *pixels;
} QueuedPicture;

typedef struct QueueStatus {
    size_t count;
    bool has_ended;      // No more will be added.
    const char *failure; // Why, unless the writer closed the pipe.
} QueueStatus;

PictureQueue *picture_queue_create(Error *error);
void picture_queue_destroy(PictureQueue *queue);

// The pipe's writing end. Close it once the writer has its own, or the queue never ends.
int picture_queue_inlet(const PictureQueue *queue);
void picture_queue_close_inlet(PictureQueue *queue);

QueueStatus picture_queue_status(PictureQueue *queue);

// These two need a count above 0. The oldest picture is valid until it is popped.
const QueuedPicture *picture_queue_front(const PictureQueue *queue);
void picture_queue_pop(PictureQueue *queue);
