#include "gfx/painter.h"

#include <math.h>
#include <stdlib.h>

// A shape is a rounded box, with (u, v) measured from its centre. A glyph has no extent, and its
// (u, v) is a texel of the atlas.
typedef struct Vertex {
    float x, y, u, v;
    float half_width, half_height, radius;
    uint32_t color;
} Vertex;

enum {
    MAX_VERTICES = 6 * 4096
};

struct Painter {
    GLuint shape_program, picture_program, vertex_array, vertex_buffer;
    GLuint mask_program, mask_texture; // Made when first needed.
    GLuint samplers[2]; // Nearest, then linear. A texture shared with OpenCL must not be changed.
    Atlas atlas;
    int width, height;
    Rect clip;
    int vertex_count;
    Vertex vertices[MAX_VERTICES];
};

static const char VERTEX_SHADER[] =
    "#version 330 core\n"
    "layout(location = 0) in vec4 place;\n"
    "layout(location = 1) in vec3 box_in;\n"
    "layout(location = 2) in uint packed_color;\n"
    "uniform vec2 viewport;\n"
    "out vec2 at; flat out vec3 box; out vec4 color;\n"
    "void main() {\n"
    "    at = place.zw;\n"
    "    box = box_in;\n"
    "    color = vec4((uvec4(packed_color) >> uvec4(24, 16, 8, 0)) & 255u) / 255.0;\n"
    "    gl_Position = vec4((place.xy / viewport * 2.0 - 1.0) * vec2(1, -1), 0, 1);\n"
    "}\n";

static const char SHAPE_SHADER[] =
    "#version 330 core\n"
    "uniform sampler2D atlas;\n"
    "in vec2 at; flat in vec3 box; in vec4 color; out vec4 result;\n"
    "void main() {\n"
    "    vec2 corner = abs(at) - box.xy + box.z;\n"
    "    float outside = length(max(corner, 0.0)) + min(max(corner.x, corner.y), 0.0) - box.z;\n"
    "    float coverage = box.x > 0.0 ? clamp(0.5 - outside, 0.0, 1.0)\n"
    "                                 : pow(texelFetch(atlas, ivec2(at), 0).r, 0.8);\n"
    "    result = vec4(color.rgb, color.a * coverage);\n"
    "}\n";

static const char PICTURE_SHADER[] = "#version 330 core\n"
                                     "uniform sampler2D picture;\n"
                                     "in vec2 at; out vec4 result;\n"
                                     "void main() { result = texture(picture, at); }\n";

static const char MASK_SHADER[] =
    "#version 330 core\n"
    "uniform sampler2D mask;\n"
    "in vec2 at; in vec4 color; out vec4 result;\n"
    "void main() { result = vec4(color.rgb, color.a * texture(mask, at).r); }\n";

static void describe_vertices(Painter *painter) {
    glGenVertexArrays(1, &painter->vertex_array);
    glGenBuffers(1, &painter->vertex_buffer);
    glBindVertexArray(painter->vertex_array);
    glBindBuffer(GL_ARRAY_BUFFER, painter->vertex_buffer);
    // NOLINTBEGIN(performance-no-int-to-ptr): OpenGL takes offsets as pointers.
    glVertexAttribPointer(0, 4, GL_FLOAT, GL_FALSE, sizeof(Vertex), NULL);
    glVertexAttribPointer(1, 3, GL_FLOAT, GL_FALSE, sizeof(Vertex),
                          (void *)offsetof(Vertex, half_width));
    glVertexAttribIPointer(2, 1, GL_UNSIGNED_INT, sizeof(Vertex), (void *)offsetof(Vertex, color));
    // NOLINTEND(performance-no-int-to-ptr)
    for (GLuint attribute = 0; attribute < 3; attribute++)
        glEnableVertexAttribArray(attribute);
}

static void make_samplers(Painter *painter) {
    glGenSamplers(2, painter->samplers);
    for (int smooth = 0; smooth < 2; smooth++) {
        GLuint sampler = painter->samplers[smooth];
        glSamplerParameteri(sampler, GL_TEXTURE_MIN_FILTER, smooth ? GL_LINEAR : GL_NEAREST);
        glSamplerParameteri(sampler, GL_TEXTURE_MAG_FILTER, smooth ? GL_LINEAR : GL_NEAREST);
        glSamplerParameteri(sampler, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
        glSamplerParameteri(sampler, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
    }
}

Painter *painter_create(Error *error) {
    Painter *painter = allocate(sizeof *painter, error);
    if (!painter)
        return NULL;
    describe_vertices(painter);
    make_samplers(painter);
    atlas_init(&painter->atlas);
    painter->shape_program = gl_link_program(VERTEX_SHADER, SHAPE_SHADER, error);
    painter->picture_program = gl_link_program(VERTEX_SHADER, PICTURE_SHADER, error);
    if (painter->shape_program && painter->picture_program && gl_check("preparing to draw", error))
        return painter;
    painter_destroy(painter);
    return NULL;
}

void painter_destroy(Painter *painter) {
    glDeleteProgram(painter->shape_program);
    glDeleteProgram(painter->picture_program);
    glDeleteProgram(painter->mask_program);
    glDeleteTextures(1, &painter->mask_texture);
    glDeleteVertexArrays(1, &painter->vertex_array);
    glDeleteBuffers(1, &painter->vertex_buffer);
    glDeleteSamplers(2, painter->samplers);
    glDeleteTextures(1, &painter->atlas.texture);
    free(painter);
}

static float channel(uint32_t color, int shift) {
    return (float)(color >> shift & 255) / 255;
}

void painter_begin(Painter *painter, int width, int height, uint32_t background) {
    painter->width = width;
    painter->height = height;
    painter->vertex_count = 0;
    glViewport(0, 0, width, height);
    glClearColor(channel(background, 24), channel(background, 16), channel(background, 8), 1);
    glClear(GL_COLOR_BUFFER_BIT);
    painter_clip(painter, (Rect){0, 0, (float)width, (float)height});
}

static void draw(Painter *painter, GLuint program, GLuint texture, bool smooth) {
    glUseProgram(program);
    glUniform2f(glGetUniformLocation(program, "viewport"), (float)painter->width,
                (float)painter->height);
    glBindTexture(GL_TEXTURE_2D, texture);
    glBindSampler(0, painter->samplers[smooth]);
    glBindVertexArray(painter->vertex_array);
    glBindBuffer(GL_ARRAY_BUFFER, painter->vertex_buffer);
    glBufferData(GL_ARRAY_BUFFER, (GLsizeiptr)sizeof(Vertex) * painter->vertex_count,
                 painter->vertices, GL_STREAM_DRAW);
    glDrawArrays(GL_TRIANGLES, 0, painter->vertex_count);
    painter->vertex_count = 0;
}

static void enable_blending(void) {
    glEnable(GL_BLEND);
    // The window's own alpha stays 1, or a compositor would show the desktop through text.
    glBlendFuncSeparate(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA, GL_ZERO, GL_ONE);
}

void painter_flush(Painter *painter) {
    if (painter->vertex_count == 0)
        return;
    enable_blending();
    draw(painter, painter->shape_program, painter->atlas.texture, false);
}

// Shapes are cut to the clip as they are added, so the whole UI is one draw call.
void painter_clip(Painter *painter, Rect area) {
    painter->clip = area;
}

// Corners: top left, top right, bottom left, bottom right.
static void add_quad(Painter *painter, const Vertex corners[4]) {
    static const int ORDER[6] = {0, 1, 2, 2, 1, 3};
    if (painter->vertex_count + 6 > MAX_VERTICES)
        painter_flush(painter);
    for (int i = 0; i < 6; i++)
        painter->vertices[painter->vertex_count++] = corners[ORDER[i]];
}

// Fills `area`, with (u, v) running over `uv`; `style` gives the rest of each vertex.
static void add_box(Painter *painter, Rect area, Rect uv, Vertex style, uint32_t right_color) {
    const Rect clip = painter->clip;
    float xs[2] = {fmaxf(area.x, clip.x), fminf(area.x + area.width, clip.x + clip.width)};
    float ys[2] = {fmaxf(area.y, clip.y), fminf(area.y + area.height, clip.y + clip.height)};
    if (!(xs[0] < xs[1] && ys[0] < ys[1]))
        return;
    Vertex corners[4] = {style, style, style, style};
    for (int i = 0; i < 4; i++) {
        corners[i].x = xs[i & 1];
        corners[i].y = ys[i >> 1];
        corners[i].u = uv.x + (corners[i].x - area.x) * (uv.width / area.width);
        corners[i].v = uv.y + (corners[i].y - area.y) * (uv.height / area.height);
    }
    corners[1].color = corners[3].color = right_color;
    add_quad(painter, corners);
}

void painter_rect(Painter *painter, Rect area, float radius, uint32_t left, uint32_t right) {
    Vertex style = {.half_width = area.width / 2, .half_height = area.height / 2, .color = left};
    style.radius = fminf(radius, fminf(style.half_width, style.half_height));
    Rect uv = {-style.half_width, -style.half_height, area.width, area.height};
    add_box(painter, area, uv, style, right);
}

void painter_line(Painter *painter, float x0, float y0, float x1, float y1, float thickness,
                  uint32_t color) {
    const Rect clip = painter->clip;
    if (fminf(x0, x1) < clip.x || fmaxf(x0, x1) > clip.x + clip.width || fminf(y0, y1) < clip.y ||
        fmaxf(y0, y1) > clip.y + clip.height)
        return;
    float length = hypotf(x1 - x0, y1 - y0), radius = thickness / 2;
    float along_x = length > 0 ? (x1 - x0) / length : 1,
          along_y = length > 0 ? (y1 - y0) / length : 0;
    Vertex corners[4];
    for (int i = 0; i < 4; i++) {
        // One more pixel all round leaves room for the soft edge.
        float u = (i & 1 ? 1.0F : -1.0F) * (length / 2 + radius + 1);
        float v = (i & 2 ? 1.0F : -1.0F) * (radius + 1);
        corners[i] = (Vertex){.x = (x0 + x1) / 2 + u * along_x - v * along_y,
                              .y = (y0 + y1) / 2 + u * along_y + v * along_x,
                              .u = u,
                              .v = v,
                              .half_width = length / 2 + radius,
                              .half_height = radius,
                              .radius = radius,
                              .color = color};
    }
    add_quad(painter, corners);
}

static bool place_glyph(Painter *painter, Font *font, Glyph *glyph) {
    if (font_place(font, glyph, &painter->atlas))
        return true;
    painter_flush(painter);
    atlas_clear(&painter->atlas);
    return font_place(font, glyph, &painter->atlas);
}

float painter_text(Painter *painter, Font *font, const char *text, size_t length, float x, float y,
                   uint32_t color) {
    const Rect clip = painter->clip;
    float line_height = (float)font_height(font), baseline = y + (float)font_ascent(font);
    bool is_in_view = y < clip.y + clip.height && y + line_height > clip.y;
    for (const char *end = text + length; text < end;) {
        Glyph *glyph = font_glyph(font, utf8_next(&text, end));
        float pen = x;
        x += (float)glyph->advance;
        if (!is_in_view || pen > clip.x + clip.width || x + line_height < clip.x)
            continue;
        if (!place_glyph(painter, font, glyph))
            continue;
        Rect uv = {(float)glyph->x, (float)glyph->y, (float)glyph->width, (float)glyph->height};
        Rect area = {pen + (float)glyph->left, baseline - (float)glyph->top, uv.width, uv.height};
        add_box(painter, area, uv, (Vertex){.color = color}, color);
    }
    return x;
}

void painter_text_up(Painter *painter, Font *font, const char *text, size_t length, float x,
                     float y, uint32_t color) {
    const Rect clip = painter->clip;
    for (const char *end = text + length; text < end;) {
        Glyph *glyph = font_glyph(font, utf8_next(&text, end));
        float pen = y;
        y -= (float)glyph->advance;
        if (!place_glyph(painter, font, glyph))
            continue;
        float left = x + (float)(font_ascent(font) - glyph->top), bottom = pen - (float)glyph->left;
        float width = (float)glyph->height, height = (float)glyph->width;
        if (left < clip.x || left + width > clip.x + clip.width || bottom - height < clip.y ||
            bottom > clip.y + clip.height)
            continue;
        Vertex corners[4];
        for (int i = 0; i < 4; i++) {
            float along = i & 1 ? height : 0, down = i & 2 ? width : 0;
            corners[i] = (Vertex){.x = left + down,
                                  .y = bottom - along,
                                  .u = (float)glyph->x + along,
                                  .v = (float)glyph->y + down,
                                  .color = color};
        }
        add_quad(painter, corners);
    }
}

void painter_mask(Painter *painter, const void *opacities, int columns, int rows, Rect area,
                  uint32_t color) {
    painter_flush(painter);
    if (!painter->mask_texture) {
        Error unused; // The context has already linked two such programs.
        painter->mask_program = gl_link_program(VERTEX_SHADER, MASK_SHADER, &unused);
        glGenTextures(1, &painter->mask_texture);
    }
    glBindTexture(GL_TEXTURE_2D, painter->mask_texture);
    glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_R8, columns, rows, 0, GL_RED, GL_UNSIGNED_BYTE, opacities);
    add_box(painter, area, (Rect){0, 0, 1, 1}, (Vertex){.color = color}, color);
    enable_blending();
    draw(painter, painter->mask_program, painter->mask_texture, true);
}

static void draw_texture(Painter *painter, GLuint texture, Rect area, Rect uv, bool smooth) {
    painter_flush(painter);
    add_box(painter, area, uv, (Vertex){0}, 0);
    glDisable(GL_BLEND);
    draw(painter, painter->picture_program, texture, smooth);
}

void painter_picture(Painter *painter, GLuint texture, Rect area, bool smooth) {
    draw_texture(painter, texture, area, (Rect){0, 0, 1, 1}, smooth);
}

void painter_target(Painter *painter, GLuint texture, Rect area, bool smooth) {
    draw_texture(painter, texture, area, (Rect){0, 1, 1, -1}, smooth);
}
