// Fonts at one pixel size, whose glyphs FreeType draws into a texture when first needed.
// A character that a font lacks comes from the nearest of the system's fonts that has it.
#pragma once

#include "gfx/gl.h"
#include "os/text.h"

#include <stdint.h>

enum {
    ATLAS_SIZE = 1024
};

// All fonts share one atlas, so that text and shapes go in one draw call.
typedef struct Atlas {
    GLuint texture;
    int x, y, row_height;
    unsigned generation; // Changes when a full atlas is cleared.
} Atlas;

typedef struct Glyph {
    uint32_t codepoint;
    unsigned generation; // Of the atlas that holds it.
    int advance;
    int left, top, width, height; // Of its bitmap, from the pen on the baseline.
    int x, y;                     // In the atlas.
} Glyph;

typedef struct Font Font;

void atlas_init(Atlas *atlas);
void atlas_clear(Atlas *atlas);

// `pattern` is fontconfig's: "monospace", "sans-serif:bold".
Font *font_open(const char *pattern, int pixels, Error *error);
void font_close(Font *font);

int font_ascent(const Font *font);
int font_height(const Font *font);

// Only the advance is valid until the glyph is placed. The pointer lasts until the next call.
Glyph *font_glyph(Font *font, uint32_t codepoint);

// Puts the glyph's bitmap in the atlas unless it is there; false if there is no room.
bool font_place(Font *font, Glyph *glyph, Atlas *atlas);
