#include "gfx/texture.h"

GLuint texture_create(size_t width, size_t height, Error *error) {
    GLint limit = 0;
    glGetIntegerv(GL_MAX_TEXTURE_SIZE, &limit);
    if (width > (size_t)limit || height > (size_t)limit) {
        error_set(error, "the picture is %zu x %zu, but this display shows at most %d x %d", width,
                  height, limit, limit);
        return 0;
    }
    GLuint texture = gl_texture_create();
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, (GLsizei)width, (GLsizei)height, 0, GL_RGBA,
                 GL_UNSIGNED_BYTE, NULL);
    if (gl_check("making a texture", error))
        return texture;
    texture_destroy(texture);
    return 0;
}

void texture_destroy(GLuint texture) {
    glDeleteTextures(1, &texture);
}

bool texture_upload(GLuint texture, size_t width, size_t height, const void *pixels, Error *error) {
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, (GLsizei)width, (GLsizei)height, GL_RGBA,
                    GL_UNSIGNED_BYTE, pixels);
    return gl_check("uploading a picture", error);
}

bool texture_download(GLuint texture, void *pixels, Error *error) {
    glBindTexture(GL_TEXTURE_2D, texture);
    glGetTexImage(GL_TEXTURE_2D, 0, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    return gl_check("reading a texture", error);
}
