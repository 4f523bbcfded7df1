// RGBA textures with 8 bits a channel, top row first.
#pragma once

#include "gfx/gl.h"

// The content starts undefined. 0 on failure.
GLuint texture_create(size_t width, size_t height, Error *error);
void texture_destroy(GLuint texture);

bool texture_upload(GLuint texture, size_t width, size_t height, const void *pixels, Error *error);
bool texture_download(GLuint texture, void *pixels, Error *error);
