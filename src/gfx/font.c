#include "gfx/font.h"

#include <fontconfig/fontconfig.h>
#include <ft2build.h>
#include <stdlib.h>
#include FT_FREETYPE_H

enum {
    CODEPOINTS = 0x110000,
    PAGE_GLYPHS = 256
};

static const FT_Int32 LOAD_FLAGS = FT_LOAD_TARGET_LIGHT | FT_LOAD_NO_BITMAP;

struct Font {
    FT_Library library;
    FT_Face face;
    int pixels;
    FcPattern *pattern;
    FcFontSet *fallbacks;    // The system's fonts, nearest first. Listed when a glyph is missing.
    FT_Face *fallback_faces; // Each is opened when it is first needed.
    Glyph *pages[CODEPOINTS / PAGE_GLYPHS];
    Glyph spare; // Used if a page cannot be allocated.
};

void atlas_init(Atlas *atlas) {
    *atlas = (Atlas){.generation = 1};
    atlas->texture = gl_texture_create();
    glTexImage2D(GL_TEXTURE_2D, 0, GL_R8, ATLAS_SIZE, ATLAS_SIZE, 0, GL_RED, GL_UNSIGNED_BYTE,
                 NULL);
}

void atlas_clear(Atlas *atlas) {
    *atlas = (Atlas){.texture = atlas->texture, .generation = atlas->generation + 1};
}

static FT_Face open_face(const Font *font, const FcPattern *match) {
    FcChar8 *path = NULL;
    int index = 0;
    FT_Face face = NULL;
    FcPatternGetInteger(match, FC_INDEX, 0, &index);
    if (FcPatternGetString(match, FC_FILE, 0, &path) != FcResultMatch ||
        FT_New_Face(font->library, (const char *)path, index, &face) != 0)
        return NULL;
    if (FT_Set_Pixel_Sizes(face, 0, (FT_UInt)font->pixels) == 0)
        return face;
    FT_Done_Face(face);
    return NULL;
}

static bool open_match(Font *font, const char *name) {
    font->pattern = FcNameParse((const FcChar8 *)name);
    if (!font->pattern)
        return false;
    FcPatternAddBool(font->pattern, FC_SCALABLE, FcTrue);
    FcConfigSubstitute(NULL, font->pattern, FcMatchPattern);
    FcDefaultSubstitute(font->pattern);
    FcResult result;
    FcPattern *match = FcFontMatch(NULL, font->pattern, &result);
    if (!match)
        return false;
    font->face = open_face(font, match);
    FcPatternDestroy(match);
    return font->face != NULL;
}

Font *font_open(const char *pattern, int pixels, Error *error) {
    Font *font = allocate(sizeof *font, error);
    if (!font)
        return NULL;
    font->pixels = pixels;
    if (FT_Init_FreeType(&font->library) == 0 && open_match(font, pattern))
        return font;
    font_close(font);
    error_set(error, "no font was found; install fonts-dejavu-core");
    return NULL;
}

void font_close(Font *font) {
    if (font->library)
        FT_Done_FreeType(font->library);
    if (font->pattern)
        FcPatternDestroy(font->pattern);
    if (font->fallbacks)
        FcFontSetDestroy(font->fallbacks);
    for (int i = 0; i < CODEPOINTS / PAGE_GLYPHS; i++)
        free(font->pages[i]);
    free(font->fallback_faces);
    free(font);
}

// The atlas holds only opacities, so bitmap and colour fonts are of no use.
static bool can_draw(const FcPattern *candidate, uint32_t codepoint) {
    FcCharSet *characters = NULL;
    FcBool has_outlines = FcFalse, has_color = FcFalse;
    FcPatternGetBool(candidate, FC_OUTLINE, 0, &has_outlines);
    FcPatternGetBool(candidate, FC_COLOR, 0, &has_color);
    return has_outlines && !has_color &&
           FcPatternGetCharSet(candidate, FC_CHARSET, 0, &characters) == FcResultMatch &&
           FcCharSetHasChar(characters, codepoint);
}

// If no font has the character, the font's own face draws its box.
static FT_Face face_for(Font *font, uint32_t codepoint) {
    if (FT_Get_Char_Index(font->face, codepoint) != 0)
        return font->face;
    if (!font->fallbacks) {
        FcResult result;
        // Not trimmed, as a colour font would then hide an outline font with the same characters.
        font->fallbacks = FcFontSort(NULL, font->pattern, FcFalse, NULL, &result);
        if (font->fallbacks)
            font->fallback_faces = calloc((size_t)font->fallbacks->nfont + 1, sizeof(FT_Face));
    }
    int count = font->fallbacks && font->fallback_faces ? font->fallbacks->nfont : 0;
    for (int i = 0; i < count; i++) {
        if (!can_draw(font->fallbacks->fonts[i], codepoint))
            continue;
        if (!font->fallback_faces[i])
            font->fallback_faces[i] = open_face(font, font->fallbacks->fonts[i]);
        if (font->fallback_faces[i])
            return font->fallback_faces[i];
    }
    return font->face;
}

static int whole_pixels(FT_Pos sixty_fourths) {
    return (int)((sixty_fourths + 32) / 64);
}

int font_ascent(const Font *font) {
    return whole_pixels(font->face->size->metrics.ascender);
}

int font_height(const Font *font) {
    return font_ascent(font) + whole_pixels(-font->face->size->metrics.descender);
}

static int advance_of(FT_Face face, uint32_t codepoint) {
    bool loaded = FT_Load_Char(face, codepoint, LOAD_FLAGS) == 0;
    return loaded ? whole_pixels(face->glyph->advance.x) : 0;
}

Glyph *font_glyph(Font *font, uint32_t codepoint) {
    if (codepoint < ' ' || codepoint >= CODEPOINTS)
        codepoint = ' ';
    Glyph **page = &font->pages[codepoint / PAGE_GLYPHS];
    if (!*page)
        *page = calloc(PAGE_GLYPHS, sizeof **page);
    Glyph *glyph = *page ? &(*page)[codepoint % PAGE_GLYPHS] : &font->spare;
    if (glyph->codepoint != codepoint) {
        // Whole cells, as in a terminal, whichever face has the character.
        int cells = FT_IS_FIXED_WIDTH(font->face) ? text_character_width(codepoint) : 0;
        *glyph = (Glyph){.codepoint = codepoint,
                         .advance = cells > 0 ? cells * advance_of(font->face, ' ')
                                              : advance_of(face_for(font, codepoint), codepoint)};
    }
    return glyph;
}

bool font_place(Font *font, Glyph *glyph, Atlas *atlas) {
    if (glyph->generation == atlas->generation)
        return true;
    FT_Face face = face_for(font, glyph->codepoint);
    bool rendered =
        FT_Load_Char(face, glyph->codepoint, LOAD_FLAGS | (FT_Int32)FT_LOAD_RENDER) == 0;
    const FT_Bitmap *bitmap = &face->glyph->bitmap;
    glyph->width = rendered ? (int)bitmap->width : 0;
    glyph->height = rendered ? (int)bitmap->rows : 0;
    if (atlas->x + glyph->width > ATLAS_SIZE) {
        atlas->y += atlas->row_height;
        atlas->x = atlas->row_height = 0;
    }
    if (glyph->width > ATLAS_SIZE || atlas->y + glyph->height > ATLAS_SIZE)
        return false;
    glyph->x = atlas->x;
    glyph->y = atlas->y;
    int spare_width = glyph->advance - whole_pixels(face->glyph->advance.x);
    glyph->left = face->glyph->bitmap_left + spare_width / 2;
    glyph->top = face->glyph->bitmap_top;
    glyph->generation = atlas->generation;
    atlas->x += glyph->width;
    if (glyph->height > atlas->row_height)
        atlas->row_height = glyph->height;
    if (glyph->width > 0) {
        glBindTexture(GL_TEXTURE_2D, atlas->texture);
        glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
        glTexSubImage2D(GL_TEXTURE_2D, 0, glyph->x, glyph->y, glyph->width, glyph->height, GL_RED,
                        GL_UNSIGNED_BYTE, bitmap->buffer);
    }
    return true;
}
