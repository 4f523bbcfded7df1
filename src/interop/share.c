#include "interop/share.h"

#include "compute/transfer.h"
#include "gfx/texture.h"
#include "gfx/window.h"
#include "interop/surface.h"

#include <string.h>

static bool prove(Context *context, Error *error) {
    static const Type PIXEL = {.kind = TYPE_NUMERIC, .size = 4, .count = 4, .scalar = SCALAR_UCHAR};
    static const MemoryLayout LAYOUT = {.kind = CL_MEM_OBJECT_IMAGE2D,
                                        .type = &PIXEL,
                                        .dimensions = 2,
                                        .shape = {2, 2, 1},
                                        .format = {CL_RGBA, CL_UNORM_INT8}};
    // All different, so that swapped channels or rows show.
    unsigned char written[16] = {1,   2,   3,   255, 50,  60,  70,  255,
                                 110, 120, 130, 255, 200, 210, 220, 255};
    unsigned char seen[sizeof written] = {0};

    Surface *surface = surface_create(context, &LAYOUT, error);
    if (!surface)
        return false;
    Transfer write = {.kind = TRANSFER_WRITE,
                      .place = {.memory = surface->pixels},
                      .size = {2, 2, 1},
                      .host = written,
                      .host_size = sizeof written,
                      .blocking = true};
    bool completed =
        surface_acquire(surface, error) &&
        transfer_enqueue(&write, &(Submission){.queue = &context->default_queue}, error) &&
        surface_release(surface, error) && context_finish(context, error) &&
        texture_download(surface->texture, seen, error);
    surface_destroy(surface);
    if (completed && memcmp(written, seen, sizeof written) != 0)
        return error_set(error, "a test pixel did not reach OpenGL");
    return completed;
}

Context *share_context_create(cl_platform_id platform, cl_device_id device, Error *error) {
    WindowGlHandles gl;
    if (!window_gl_handles(&gl, error))
        return NULL;
    ContextRequest request = {
        .platform = platform,
        .device = device,
        .properties = {CL_GL_CONTEXT_KHR, (cl_context_properties)gl.context,
                       gl.is_egl ? CL_EGL_DISPLAY_KHR : CL_GLX_DISPLAY_KHR,
                       (cl_context_properties)gl.display},
        .property_count = 2,
    };
    Context *context = context_create(&request, error);
    if (!context || prove(context, error))
        return context;
    context_release(context);
    return NULL;
}
