#include "interop/external.h"

#include "gfx/buffer.h"
#include "gfx/texture.h"
#include "interop/proof.h"
#include "interop/vulkan.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Mesa refuses memory that ends where the buffer does.
static const size_t SLACK_BYTES = 256;

typedef cl_int Handover(cl_command_queue, cl_uint, const cl_mem *, cl_uint, const cl_event *,
                        cl_event *);

// There is one OpenGL context, and so one GPU that can take this path.
static struct {
    int users;
    Vulkan *vulkan;
    __typeof__(&clCreateBufferWithProperties) create_buffer;
    __typeof__(&clCreateImageWithProperties) create_image;
    Handover *acquire, *release;
    bool has_barrier;
} bridge;

typedef struct Import {
    GLuint memory;
    GLuint packed; // The buffer that a picture is unpacked from, unless it is an image.
} Import;

static bool give_storage(Surface *surface, const MemoryLayout *layout, Error *error) {
    Import *import = surface->path_state;
    if (layout->kind != CL_MEM_OBJECT_BUFFER) {
        glBindTexture(GL_TEXTURE_2D, surface->texture);
        glTexStorageMem2DEXT(GL_TEXTURE_2D, 1, GL_RGBA8, (GLsizei)surface->width,
                             (GLsizei)surface->height, import->memory, 0);
        return gl_check("glTexStorageMem2DEXT", error);
    }
    *(surface->texture ? &import->packed : &surface->buffer) = gl_buffer_create();
    glBufferStorageMemEXT(GL_COPY_WRITE_BUFFER, (GLsizeiptr)surface_capacity(layout),
                          import->memory, 0);
    return gl_check("glBufferStorageMemEXT", error);
}

// An import that succeeds owns its descriptor. One that fails leaves it to be closed.
static bool import_to_opengl(Import *import, const ExportedMemory *exported, Error *error) {
    glCreateMemoryObjectsEXT(1, &import->memory);
    glMemoryObjectParameterivEXT(import->memory, GL_DEDICATED_MEMORY_OBJECT_EXT,
                                 &(GLint){exported->is_dedicated});
    bool is_ready = gl_check("making a memory object", error);
    if (is_ready)
        glImportMemoryFdEXT(import->memory, exported->size, GL_HANDLE_TYPE_OPAQUE_FD_EXT,
                            exported->for_opengl);
    if (is_ready && gl_check("glImportMemoryFdEXT", error))
        return true;
    close(exported->for_opengl);
    return false;
}

static Memory *import_to_opencl(Context *context, const MemoryLayout *layout,
                                const ExportedMemory *exported, Error *error) {
    const cl_mem_properties properties[] = {CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR,
                                            (cl_mem_properties)exported->for_opencl, 0};
    const cl_image_desc image = {.image_type = layout->kind,
                                 .image_width = layout->shape[0],
                                 .image_height = layout->shape[1]};
    bool is_buffer = layout->kind == CL_MEM_OBJECT_BUFFER;
    cl_int status;
    cl_mem handle = is_buffer ? bridge.create_buffer(context->handle, properties, CL_MEM_READ_WRITE,
                                                     exported->size, NULL, &status)
                              : bridge.create_image(context->handle, properties, CL_MEM_READ_WRITE,
                                                    &layout->format, &image, NULL, &status);
    if (opencl_check(status,
                     is_buffer ? "clCreateBufferWithProperties" : "clCreateImageWithProperties",
                     error))
        return memory_adopt(context, layout, handle, error);
    close(exported->for_opencl);
    return NULL;
}

static bool export_for(const MemoryLayout *layout, ExportedMemory *exported, Error *error) {
    if (!bridge.vulkan)
        return error_set(error, "Vulkan is not open");
    return layout->kind == CL_MEM_OBJECT_BUFFER
               ? vulkan_export_buffer(bridge.vulkan, surface_capacity(layout) + SLACK_BYTES,
                                      exported, error)
               : vulkan_export_image(bridge.vulkan, layout->shape[0], layout->shape[1], exported,
                                     error);
}

static bool attach(Surface *surface, Context *context, const MemoryLayout *layout, Error *error) {
    Import *import = surface->path_state = allocate(sizeof *import, error);
    ExportedMemory exported = {0};
    if (!import || !export_for(layout, &exported, error))
        return false;
    if (!import_to_opengl(import, &exported, error) || !give_storage(surface, layout, error)) {
        close(exported.for_opencl);
        return false;
    }
    glFinish();
    surface->is_aliased = !import->packed;
    surface->memory = import_to_opencl(context, layout, &exported, error);
    return surface->memory;
}

static void detach(Surface *surface) {
    Import *import = surface->path_state;
    if (import && import->memory) {
        glDeleteBuffers(1, &import->packed);
        glDeleteMemoryObjectsEXT(1, &import->memory);
    }
    free(import);
}

static bool hand_over(Surface *surface, Handover *function, const char *name, Error *error) {
    Memory *memory = surface->memory;
    return opencl_check(
        function(memory->context->default_queue.handle, 1, &memory->handle, 0, NULL, NULL), name,
        error);
}

// The host orders the two sides, as it waits for each frame anyway: a fence before the acquire, and
// a finished queue before the draw. So no semaphores are needed.
static bool acquire(Surface *surface, Error *error) {
    return hand_over(surface, bridge.acquire, "clEnqueueAcquireExternalMemObjectsKHR", error);
}

static bool release(Surface *surface, Error *error) {
    return hand_over(surface, bridge.release, "clEnqueueReleaseExternalMemObjectsKHR", error);
}

static bool deliver(Surface *surface, Error *error) {
    if (bridge.has_barrier) // OpenGL saw no write, so its caches may hold the last frame.
        glMemoryBarrier(GL_ALL_BARRIER_BITS);
    const Import *import = surface->path_state;
    if (!import->packed)
        return true;
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, import->packed);
    bool is_unpacked =
        texture_upload(surface->texture, surface->width, surface->height, NULL, error);
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, 0);
    surface_fence(surface);
    return is_unpacked;
}

const SurfacePath EXTERNAL_PATH = {
    .attach = attach, .detach = detach, .acquire = acquire, .release = release, .deliver = deliver};

static bool find_functions(cl_device_id device, Error *error) {
    cl_platform_id platform;
    if (!OPENCL(error, clGetDeviceInfo, device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id),
                &platform, NULL))
        return false;
    // By name, because loaders from before OpenCL 3.0 lack them.
    void *buffer = dlsym(RTLD_DEFAULT, "clCreateBufferWithProperties");
    void *image = dlsym(RTLD_DEFAULT, "clCreateImageWithProperties");
    void *take =
        clGetExtensionFunctionAddressForPlatform(platform, "clEnqueueAcquireExternalMemObjectsKHR");
    void *give =
        clGetExtensionFunctionAddressForPlatform(platform, "clEnqueueReleaseExternalMemObjectsKHR");
    if (!buffer || !image || !take || !give)
        return error_set(error, "the OpenCL loader or driver lacks the calls for external memory");
    memcpy(&bridge.create_buffer, &buffer, sizeof buffer);
    memcpy(&bridge.create_image, &image, sizeof image);
    memcpy(&bridge.acquire, &take, sizeof take);
    memcpy(&bridge.release, &give, sizeof give);
    return true;
}

static bool identify(cl_device_id device, GpuIdentity *identity, Error *error) {
    if (!epoxy_has_gl_extension("GL_EXT_memory_object_fd") || !gl_identify(identity))
        return error_set(error, "OpenGL has no GL_EXT_memory_object_fd");
    unsigned char uuid[CL_UUID_SIZE_KHR];
    if (!OPENCL(error, clGetDeviceInfo, device, CL_DEVICE_UUID_KHR, sizeof uuid, uuid, NULL))
        return false;
    return memcmp(uuid, identity->device, sizeof uuid) == 0 ||
           error_set(error, "OpenGL runs on another device");
}

static bool prove(Context *context, bool *takes_images, Error *error) {
    if (!prove_vertices(context, &EXTERNAL_PATH, error))
        return false;
    *takes_images = prove_picture(context, &EXTERNAL_PATH, CL_MEM_OBJECT_IMAGE2D, error);
    return *takes_images || prove_picture(context, &EXTERNAL_PATH, CL_MEM_OBJECT_BUFFER, error);
}

bool external_open(Context *context, bool *takes_images, Error *error) {
    GpuIdentity identity;
    if (!identify(context->device, &identity, error) || !find_functions(context->device, error))
        return false;
    bridge.has_barrier =
        epoxy_gl_version() >= 42 || epoxy_has_gl_extension("GL_ARB_shader_image_load_store");
    if (bridge.users++ == 0)
        bridge.vulkan = vulkan_open(&identity, error);
    if (bridge.vulkan && prove(context, takes_images, error))
        return true;
    external_close();
    return false;
}

void external_close(void) {
    if (--bridge.users > 0 || !bridge.vulkan)
        return;
    vulkan_close(bridge.vulkan);
    bridge.vulkan = NULL;
}
