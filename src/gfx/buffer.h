// OpenGL's buffers. Each call leaves the buffer that it makes or writes bound to
// GL_COPY_WRITE_BUFFER, which no draw uses.
#pragma once

#include "gfx/gl.h"

// It has no storage yet.
static inline GLuint gl_buffer_create(void) {
    GLuint buffer;
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_COPY_WRITE_BUFFER, buffer);
    return buffer;
}

static inline void gl_buffer_copy(GLuint from, GLuint to, size_t offset, size_t size) {
    glBindBuffer(GL_COPY_READ_BUFFER, from);
    glBindBuffer(GL_COPY_WRITE_BUFFER, to);
    glCopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, (GLintptr)offset,
                        (GLintptr)offset, (GLsizeiptr)size);
}

// The first `size` bytes as a draw would see them. NVIDIA answers a direct read of imported memory
// from the copy that it kept at the first one, so the GPU makes a fresh copy here.
static inline void gl_buffer_read(GLuint buffer, size_t size, void *bytes) {
    GLuint scratch = gl_buffer_create();
    glBufferData(GL_COPY_WRITE_BUFFER, (GLsizeiptr)size, NULL, GL_STREAM_READ);
    gl_buffer_copy(buffer, scratch, 0, size);
    glGetBufferSubData(GL_COPY_WRITE_BUFFER, 0, (GLsizeiptr)size, bytes);
    glDeleteBuffers(1, &scratch);
}
