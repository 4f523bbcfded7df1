// What the paths do with OpenGL's buffers. Each leaves the buffer that it makes or writes bound to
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
