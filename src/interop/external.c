#include "interop/external.h"

#include "interop/vulkan.h"

#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

// Mesa refuses memory that ends where the buffer does.
static const size_t SLACK_BYTES = 256;

typedef cl_int Handover(cl_command_queue, cl_uint, const cl_mem *, cl_uint, const cl_event *,
                        cl_event *);

// There is one OpenGL context, and so one GPU that can take this path.
static struct {
    Vulkan *vulkan;
    __typeof__(&clCreateBufferWithProperties) create_buffer;
    Handover *acquire, *release;
    bool has_barrier;
} bridge;

// An import that succeeds owns its descriptor. One that fails leaves it to be closed.
static bool import_to_opengl(Surface *surface, const ExportedMemory *exported, size_t size,
                             Error *error) {
    GLuint memory;
    glCreateMemoryObjectsEXT(1, &memory);
    glMemoryObjectParameterivEXT(memory, GL_DEDICATED_MEMORY_OBJECT_EXT,
                                 &(GLint){exported->is_dedicated});
    glImportMemoryFdEXT(memory, exported->size, GL_HANDLE_TYPE_OPAQUE_FD_EXT, exported->for_opengl);
    bool is_imported = gl_check("glImportMemoryFdEXT", error);
    if (is_imported) {
        surface_add_buffer(surface);
        glBufferStorageMemEXT(GL_COPY_WRITE_BUFFER, (GLsizeiptr)size, memory, 0);
        is_imported = gl_check("glBufferStorageMemEXT", error);
    } else {
        close(exported->for_opengl);
    }
    surface->path_state = (void *)(uintptr_t)memory; // NOLINT(performance-no-int-to-ptr)
    return is_imported;
}

static cl_mem import_to_opencl(Context *context, const ExportedMemory *exported, Error *error) {
    const cl_mem_properties properties[] = {CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR,
                                            (cl_mem_properties)exported->for_opencl, 0};
    cl_int status;
    cl_mem handle = bridge.create_buffer(context->handle, properties, CL_MEM_READ_WRITE,
                                         exported->size, NULL, &status);
    if (opencl_check(status, "clCreateBufferWithProperties", error))
        return handle;
    close(exported->for_opencl);
    return NULL;
}

static bool attach(Surface *surface, Context *context, const MemoryLayout *layout, Error *error) {
    if (!bridge.vulkan)
        return error_set(error, "Vulkan is not open");
    ExportedMemory exported;
    if (!vulkan_export(bridge.vulkan, surface_capacity(layout) + SLACK_BYTES, &exported, error))
        return false;
    if (!import_to_opengl(surface, &exported, surface_capacity(layout), error)) {
        close(exported.for_opencl);
        return false;
    }
    glFinish();
    surface->is_aliased = true;
    cl_mem handle = import_to_opencl(context, &exported, error);
    surface->memory = handle ? memory_adopt(context, layout, handle, error) : NULL;
    return surface->memory;
}

static void detach(Surface *surface) {
    GLuint memory = (GLuint)(uintptr_t)surface->path_state;
    if (memory)
        glDeleteMemoryObjectsEXT(1, &memory);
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
    return !surface->texture || surface_unpack(surface, error);
}

const SurfacePath EXTERNAL_PATH = {
    .attach = attach, .detach = detach, .acquire = acquire, .release = release, .deliver = deliver};

static bool find_functions(cl_device_id device, Error *error) {
    cl_platform_id platform;
    if (!OPENCL(error, clGetDeviceInfo, device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id),
                &platform, NULL))
        return false;
    // By name, because loaders from before OpenCL 3.0 lack it.
    void *create = dlsym(RTLD_DEFAULT, "clCreateBufferWithProperties");
    void *take =
        clGetExtensionFunctionAddressForPlatform(platform, "clEnqueueAcquireExternalMemObjectsKHR");
    void *give =
        clGetExtensionFunctionAddressForPlatform(platform, "clEnqueueReleaseExternalMemObjectsKHR");
    if (!create || !take || !give)
        return error_set(error, "the OpenCL loader or driver lacks the calls for external memory");
    memcpy(&bridge.create_buffer, &create, sizeof create);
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

bool external_open(Context *context, Error *error) {
    external_close();
    GpuIdentity identity;
    if (!identify(context->device, &identity, error) || !find_functions(context->device, error))
        return false;
    bridge.has_barrier =
        epoxy_gl_version() >= 42 || epoxy_has_gl_extension("GL_ARB_shader_image_load_store");
    bridge.vulkan = vulkan_open(&identity, error);
    if (bridge.vulkan && surface_prove(context, &EXTERNAL_PATH, CL_MEM_OBJECT_BUFFER, error))
        return true;
    external_close();
    return false;
}

void external_close(void) {
    if (bridge.vulkan)
        vulkan_close(bridge.vulkan);
    bridge.vulkan = NULL;
}
