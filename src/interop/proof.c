#include "interop/proof.h"

#include "compute/transfer.h"

#include <stdlib.h>
#include <string.h>

static const Type PIXEL = {.kind = TYPE_NUMERIC, .size = 4, .count = 4, .scalar = SCALAR_UCHAR};

// Several of a GPU's tiles and no round number, so that drivers that lay pixels out differently
// show.
enum {
    WIDTH = 203,
    HEIGHT = 141
};

static bool round_trip(Surface *surface, uint32_t *written, uint32_t *seen, Error *error) {
    Memory *memory = surface->memory;
    Transfer write = {.kind = TRANSFER_WRITE,
                      .place = {.memory = memory},
                      .size = {surface->width, surface->height, 1},
                      .host = (unsigned char *)written,
                      .host_size = memory->size,
                      .blocking = true};
    if (!surface_acquire(surface, memory->size, error) ||
        !transfer_enqueue(&write, &(Submission){.queue = &memory->context->default_queue}, error) ||
        !surface_release(surface, error) || !context_finish(memory->context, error))
        return false;
    surface_publish(surface);
    return surface_read(surface, seen, error) && (memcmp(written, seen, memory->size) == 0 ||
                                                  error_set(error, "a test %s did not reach OpenGL",
                                                            surface->texture ? "pixel" : "vertex"));
}

static bool prove(Context *context, const SurfacePath *path, const MemoryLayout *layout,
                  Error *error) {
    static uint32_t serial; // Memory may be recycled with an earlier test's bytes in it.
    size_t count = layout->shape[0] * layout->shape[1];
    uint32_t *words = allocate(2 * count * sizeof *words, error);
    if (!words)
        return false;
    for (size_t i = 0; i < count; i++)
        words[i] = ++serial * 2654435761U;
    Surface *surface = surface_create(context, layout, path, error);
    bool is_proved = surface && round_trip(surface, words, words + count, error);
    if (surface)
        surface_destroy(surface);
    free(words);
    return is_proved;
}

bool prove_picture(Context *context, const SurfacePath *path, cl_mem_object_type kind,
                   Error *error) {
    const MemoryLayout layout = {.kind = kind,
                                 .type = &PIXEL,
                                 .dimensions = 2,
                                 .shape = {WIDTH, HEIGHT, 1},
                                 .format = {CL_RGBA, CL_UNORM_INT8}};
    return prove(context, path, &layout, error);
}

bool prove_vertices(Context *context, const SurfacePath *path, Error *error) {
    const MemoryLayout layout = {.kind = CL_MEM_OBJECT_BUFFER,
                                 .type = &PIXEL,
                                 .dimensions = 1,
                                 .shape = {(size_t)WIDTH * HEIGHT, 1, 1}};
    return prove(context, path, &layout, error);
}
