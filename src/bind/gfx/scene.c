// 3D drawing: shaders, the draw call, bounds and voxels.
#include "bind/gfx/gfx.h"
#include "gfx/shader.h"
#include "gfx/target.h"
#include "gfx/vertices.h"
#include "interop/surface.h"

enum {
    MAX_UNIFORM_NUMBERS = 4096
};

static void destroy_shader(void *shader) {
    shader_destroy(shader);
}

static void destroy_voxels(void *voxels) {
    voxels_destroy(voxels);
}

static const Class SHADER_CLASS = {"shader", destroy_shader};
static const Class VOXELS_CLASS = {"voxels", destroy_voxels};

static int create_shader(lua_State *L) {
    const char *vertex = luaL_checkstring(L, 1), *fragment = luaL_checkstring(L, 2);
    ShaderLog log;
    Box *box = object_push(L, &SHADER_CLASS);
    box->pointer = shader_create(vertex, fragment, &log);
    if (box->pointer)
        return 1;
    lua_pushnil(L);
    lua_pushstring(L, log.text);
    lua_pushstring(L, log.stage);
    return 3;
}

static bool is_settable(const Uniform *uniform) {
    return uniform->numbers > 0 && uniform->numbers <= MAX_UNIFORM_NUMBERS;
}

static int list_uniforms(lua_State *L) {
    const Shader *shader = object_check(L, 1, &SHADER_CLASS); // Scripts cannot reach it.
    lua_newtable(L);
    for (const Uniform *at = shader->uniforms; at < shader->uniforms + shader->uniform_count;
         at++) {
        lua_newtable(L);
        bind_set_integer(L, "numbers", is_settable(at) ? at->numbers : 0);
        bind_set_boolean(L, "is_array", at->is_array);
        lua_pushlstring(L, &at->scalar, 1);
        lua_setfield(L, -2, "scalar");
        lua_setfield(L, -2, at->name);
    }
    return 1;
}

// Of the value on top of the stack: a number, or a sequence of them.
static double number_at(lua_State *L, int index) {
    if (!lua_istable(L, -1))
        return lua_tonumber(L, -1);
    lua_rawgeti(L, -1, index + 1);
    double number = lua_tonumber(L, -1);
    lua_pop(L, 1);
    return number;
}

static int set_uniforms(lua_State *L) {
    const Shader *shader = object_check(L, 1, &SHADER_CLASS);
    luaL_checktype(L, 2, LUA_TTABLE);
    for (const Uniform *at = shader->uniforms; at < shader->uniforms + shader->uniform_count;
         at++) {
        if (lua_getfield(L, 2, at->name) != LUA_TNIL && is_settable(at)) {
            union {
                float real;
                uint32_t whole;
            } values[MAX_UNIFORM_NUMBERS];
            for (int i = 0; i < at->numbers; i++)
                if (at->scalar == 'f')
                    values[i].real = (float)number_at(L, i);
                else
                    values[i].whole = (uint32_t)(int64_t)number_at(L, i);
            shader_set(shader, at, values);
        }
        lua_pop(L, 1);
    }
    return 0;
}

static void read_attributes(lua_State *L, Draw *draw) {
    for (int i = 0; i < ATTRIBUTE_COUNT; i++) {
        if (lua_getfield(L, 2, ATTRIBUTE_NAMES[i]) == LUA_TTABLE) {
            draw->attributes[i].lanes = (int)bind_integer_field(L, lua_gettop(L), "lanes");
            draw->attributes[i].offset = (size_t)bind_integer_field(L, lua_gettop(L), "offset");
            for (int lane = 0; lane < 4; lane++)
                draw->attributes[i].constant[lane] = (float)number_at(L, lane);
        }
        lua_pop(L, 1);
    }
}

static float float_field(lua_State *L, const char *name) {
    lua_getfield(L, 2, name);
    float number = (float)lua_tonumber(L, -1);
    lua_pop(L, 1);
    return number;
}

static Draw read_draw(lua_State *L) {
    static const char *const PRIMITIVES[] = {"triangles", "lines", "points", NULL};
    static const GLenum MODES[] = {GL_TRIANGLES, GL_LINES, GL_POINTS};
    static const char *const BLENDS[] = {"none", "alpha", "over", "add", NULL};
    static const char *const EDGES[] = {"clamp", "wrap", "mirror", "zero", NULL};
    Draw draw = {.primitive = MODES[bind_choice_field(L, 2, "primitive", "triangles", PRIMITIVES)],
                 .blend = (Blend)bind_choice_field(L, 2, "blend", "none", BLENDS),
                 .edge = (Edge)bind_choice_field(L, 2, "edge", "clamp", EDGES),
                 .has_mipmaps = bind_boolean_field(L, 2, "has_mipmaps"),
                 .count = (GLsizei)bind_integer_field(L, 2, "count"),
                 .index_offset = (size_t)bind_integer_field(L, 2, "index_offset"),
                 .tests_depth = bind_boolean_field(L, 2, "tests_depth"),
                 .writes_depth = bind_boolean_field(L, 2, "writes_depth"),
                 .writes_alpha = bind_boolean_field(L, 2, "writes_alpha"),
                 .is_wireframe = bind_boolean_field(L, 2, "is_wireframe"),
                 .line_width = float_field(L, "line_width"),
                 .point_size = float_field(L, "point_size")};
    draw.is_indexed = draw.index_offset > 0; // The positions come first.
    read_attributes(L, &draw);
    return draw;
}

// Arguments: the shader, the call, a surface with vertices, a picture, and a target with depth.
static int draw(lua_State *L) {
    luaL_checktype(L, 2, LUA_TTABLE);
    lua_settop(L, 5);
    Draw call = read_draw(L);
    const Shader *shader = object_check(L, 1, &SHADER_CLASS);
    Surface *vertices = lua_isnil(L, 3) ? NULL : object_check(L, 3, &SURFACE_CLASS);
    Surface *picture = object_test(L, 4, &SURFACE_CLASS);
    const Voxels *voxels = object_test(L, 4, &VOXELS_CLASS);
    const Target *drawn = object_test(L, 4, &TARGET_CLASS);
    const Target *behind = object_test(L, 5, &TARGET_CLASS);
    Error error;
    if ((vertices && !surface_begin_draw(vertices, &error)) ||
        (picture && !surface_begin_draw(picture, &error)))
        return bind_failure(L, &error);
    call.buffer = vertices ? vertices->buffer : 0;
    call.textures[0].kind = voxels ? GL_TEXTURE_3D : GL_TEXTURE_2D;
    if (voxels || picture || drawn)
        call.textures[0].name = voxels  ? voxels->texture
                                : drawn ? drawn->texture
                                        : picture->texture;
    call.textures[1].kind = GL_TEXTURE_2D;
    call.textures[1].name = behind ? behind->depth : 0;
    shader_draw(shader, &call);
    if (vertices)
        surface_note_draw(vertices);
    if (picture)
        surface_note_draw(picture);
    return bind_outcome(L, gl_check("drawing", &error), &error);
}

static int clear(lua_State *L) {
    glClearColor((float)luaL_checknumber(L, 1), (float)luaL_checknumber(L, 2),
                 (float)luaL_checknumber(L, 3), (float)luaL_checknumber(L, 4));
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    return 0;
}

static int measure(lua_State *L) {
    size_t count = bind_check_size(L, 2);
    Surface *surface = object_check(L, 1, &SURFACE_CLASS);
    Bounds bounds;
    Error error;
    if (!surface_begin_draw(surface, &error) ||
        !vertices_measure(surface->buffer, count, &bounds, &error))
        return bind_failure(L, &error);
    surface_note_draw(surface);
    lua_pushnumber(L, bounds.radius);
    for (int i = 0; i < 6; i++)
        lua_pushnumber(L, i < 3 ? bounds.least[i] : bounds.greatest[i - 3]);
    return 7;
}

static void read_numbers(lua_State *L, int table, const char *name, double *numbers, int count) {
    lua_getfield(L, table, name);
    for (int i = 0; i < count; i++)
        numbers[i] = number_at(L, i);
    lua_pop(L, 1);
}

static int pick(lua_State *L) {
    size_t count = bind_check_size(L, 2);
    Pick wanted = {0};
    read_numbers(L, 3, "view", wanted.view, 16);
    read_numbers(L, 3, "scale", wanted.scale, 2);
    read_numbers(L, 3, "pointer", wanted.pointer, 2);
    Surface *surface = object_check(L, 1, &SURFACE_CLASS);
    Error error;
    if (!surface_begin_draw(surface, &error) ||
        !vertices_pick(surface->buffer, count, &wanted, &error))
        return bind_failure(L, &error);
    surface_note_draw(surface);
    lua_pushinteger(L, (lua_Integer)wanted.vertex);
    lua_pushnumber(L, wanted.score);
    return 2;
}

static int create_voxels(lua_State *L) {
    size_t size[3] = {bind_check_size(L, 1), bind_check_size(L, 2), bind_check_size(L, 3)};
    Error error;
    Box *box = object_push(L, &VOXELS_CLASS);
    box->pointer = voxels_create(size, &error);
    return object_result(L, box, &error);
}

static int fill_voxels(lua_State *L) {
    Voxels *voxels = object_check(L, 1, &VOXELS_CLASS);
    Surface *surface = object_check(L, 2, &SURFACE_CLASS);
    Error error;
    if (!surface_begin_draw(surface, &error) || !voxels_fill(voxels, surface->buffer, &error))
        return bind_failure(L, &error);
    surface_note_draw(surface);
    lua_pushboolean(L, true);
    return 1;
}

int open_scene(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"create_shader", create_shader},
        {"list_uniforms", list_uniforms},
        {"set_uniforms", set_uniforms},
        {"draw", draw},
        {"clear", clear},
        {"measure", measure},
        {"pick", pick},
        {"create_voxels", create_voxels},
        {"fill_voxels", fill_voxels},
        {NULL, NULL},
    };
    object_define(L, &SHADER_CLASS);
    object_define(L, &VOXELS_CLASS);
    luaL_newlib(L, functions);
    return 1;
}
