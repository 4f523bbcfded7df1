// Batched 2D drawing in pixels, from the top left. Colours are 0xRRGGBBAA.
#pragma once

#include "gfx/font.h"

typedef struct Rect {
    float x, y, width, height;
} Rect;

typedef struct Painter Painter;

Painter *painter_create(Error *error);
void painter_destroy(Painter *painter);

void painter_begin(Painter *painter, int width, int height, uint32_t background);
void painter_flush(Painter *painter);

// Applies to what is drawn from here on.
void painter_clip(Painter *painter, Rect area);

// The colour runs from `left` to `right`.
void painter_rect(Painter *painter, Rect area, float radius, uint32_t left, uint32_t right);

// For short strokes: one that leaves the clip is not drawn at all.
void painter_line(Painter *painter, float x0, float y0, float x1, float y1, float thickness,
                  uint32_t color);

// `y` is the top of the line. Returns where the text ends.
float painter_text(Painter *painter, Font *font, const char *text, size_t length, float x, float y,
                   uint32_t color);

// The same, turned a quarter to the left about (x, y). A glyph that leaves the clip is not drawn.
void painter_text_up(Painter *painter, Font *font, const char *text, size_t length, float x,
                     float y, uint32_t color);

// Paints `color` through a picture of opacities, one byte each, stretched over `area`.
void painter_mask(Painter *painter, const void *opacities, int columns, int rows, Rect area,
                  uint32_t color);

// Opaque. `area` may reach far outside the clip.
void painter_picture(Painter *painter, GLuint texture, Rect area, bool smooth);

// The same for a texture that was drawn into, whose bottom row comes first.
void painter_target(Painter *painter, GLuint texture, Rect area, bool smooth);
