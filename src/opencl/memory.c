#include "opencl/memory.h"

#include "guard/guard.h"
#include "os/clock.h"

#include <stdlib.h>

static size_t total_bytes;

uint64_t next_serial(void) {
    static uint64_t serial;
    return ++serial;
}

size_t memory_total_bytes(void) {
    return total_bytes;
}

static Memory *describe(Context *context, const MemoryLayout *layout, Error *error) {
    size_t size = layout->type->size;
    for (int axis = 0; axis < 3; axis++)
        if (__builtin_mul_overflow(size, layout->shape[axis], &size)) {
            error_set(error, "the size in bytes does not fit in 64 bits");
            return NULL;
        }
    Memory *memory = allocate(sizeof *memory, error);
    if (memory)
        *memory = (Memory){.references = 1,
                           .context = context_retain(context),
                           .root = memory,
                           .size = size,
                           .layout = *layout,
                           .serial = next_serial()};
    return memory;
}

static Memory *describe_root(Context *context, const MemoryLayout *layout, Error *error) {
    Memory *memory = describe(context, layout, error);
    if (memory)
        total_bytes += memory->size;
    return memory;
}

// NULL if there is no room.
static void *add_svm_pointer(Context *context, size_t size) {
    void **pointers = realloc(context->svm_pointers, (context->svm_count + 1) * sizeof *pointers);
    if (!pointers)
        return NULL;
    context->svm_pointers = pointers;
    void *svm = clSVMAlloc(context->handle, CL_MEM_READ_WRITE, size, 0);
    if (svm) {
        context->svm_pointers[context->svm_count++] = svm;
        context->svm_generation++;
    }
    return svm;
}

static bool allocate_svm(Memory *memory, size_t size, Error *error) {
    // A kernel's list of pointers must hold no freed one, and cannot be made empty. So the first
    // entry is one that lasts as long as the context.
    Context *context = memory->context;
    if (context->svm_count > 0 || add_svm_pointer(context, sizeof(cl_ulong)))
        memory->svm = add_svm_pointer(context, size);
    return memory->svm || opencl_fail(CL_MEM_OBJECT_ALLOCATION_FAILURE, "clSVMAlloc", error);
}

static void free_svm(Memory *memory) {
    Context *context = memory->context;
    // Unlike a buffer, SVM is not kept alive by the commands that use it.
    Error ignored;
    context_finish(context, &ignored);
    clSVMFree(context->handle, memory->svm);
    for (size_t i = 0; i < context->svm_count; i++)
        if (context->svm_pointers[i] == memory->svm)
            context->svm_pointers[i] = context->svm_pointers[--context->svm_count];
    context->svm_generation++;
}

static bool create_buffer(Memory *memory, Placement placement, void *host, Error *error) {
    // OpenCL has no empty buffers.
    size_t size = memory->size ? memory->size : memory->layout.type->size;
    Context *context = memory->context;
    bool is_plain = placement == PLACE_ON_DEVICE && !host;
    SpareBuffer spare;
    if (is_plain && spare_buffers_take(&context->spares, size, &spare)) {
        memory->handle = spare.handle;
        memory->capacity = spare.size;
        // The default queue then waits for the last user's, and every other queue for that.
        return queue_admit(&context->default_queue, error);
    }
    // Drivers allocate at the first use, when it is too late to make room and try again.
    if (total_bytes > context->limits.global_bytes / 2)
        spare_buffers_free(&context->spares);
    cl_mem_flags flags = CL_MEM_READ_WRITE;
    if (placement == PLACE_PINNED)
        flags |= CL_MEM_ALLOC_HOST_PTR;
    if (placement == PLACE_SVM) {
        // A buffer over an SVM pointer shares its bytes, so transfers need no second form.
        if (!allocate_svm(memory, size, error))
            return false;
        host = memory->svm;
    }
    if (host)
        flags |= CL_MEM_USE_HOST_PTR;
    cl_int status;
    memory->handle = clCreateBuffer(context->handle, flags, size, host, &status);
    memory->capacity = is_plain && memory->handle ? size : 0;
    return opencl_check(status, "clCreateBuffer", error);
}

static bool create_image(Memory *memory, Error *error) {
    const MemoryLayout *layout = &memory->layout;
    cl_image_desc description = {.image_type = layout->kind, .image_width = layout->shape[0]};
    if (layout->kind == CL_MEM_OBJECT_IMAGE1D_ARRAY)
        description.image_array_size = layout->shape[1];
    else if (layout->dimensions > 1)
        description.image_height = layout->shape[1];
    if (layout->kind == CL_MEM_OBJECT_IMAGE2D_ARRAY)
        description.image_array_size = layout->shape[2];
    else if (layout->dimensions > 2)
        description.image_depth = layout->shape[2];
    cl_int status;
    if (layout->kind == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
        memory->backing =
            clCreateBuffer(memory->context->handle, CL_MEM_READ_WRITE, memory->size, NULL, &status);
        if (!opencl_check(status, "clCreateBuffer", error))
            return false;
        description.buffer = memory->backing;
    }
    memory->handle = clCreateImage(memory->context->handle, CL_MEM_READ_WRITE, &layout->format,
                                   &description, NULL, &status);
    size_t pixel_size = 0;
    if (!opencl_check(status, "clCreateImage", error) ||
        !OPENCL(error, clGetImageInfo, memory->handle, CL_IMAGE_ELEMENT_SIZE, sizeof pixel_size,
                &pixel_size, NULL))
        return false;
    // Transfers would otherwise overrun the host's side.
    return pixel_size == layout->type->size ||
           error_set(error, "the driver stores a pixel of this format in %zu bytes, not %zu",
                     pixel_size, layout->type->size);
}

// NULL also where guards cannot be had.
static Memory *create_guarded(Context *context, const MemoryLayout *layout, Placement placement) {
    Error ignored;
    Memory *root = describe(context, layout, &ignored), *buffer = NULL;
    if (!root)
        return NULL;
    GuardZone plan = {0};
    root->size = guard_zone_plan(&plan, context, root->size, placement, root->serial);
    total_bytes += root->size;
    void *host = plan.pages ? guard_pages_bytes(plan.pages) : NULL;
    if (root->size && guard_log_open(context, &ignored) &&
        create_buffer(root, placement, host, &ignored)) {
        if (guard_zone_attach(&plan, root, &ignored))
            buffer = memory_view(root, plan.buffer.offset, layout, &ignored);
    } else if (plan.pages) {
        guard_pages_destroy(plan.pages);
    }
    memory_release(root);
    return buffer;
}

Memory *memory_create(Context *context, const MemoryLayout *layout, Placement placement,
                      Error *error) {
    // No kernel is ever given pinned memory.
    if (guard_mode != GUARD_OFF && layout->kind == CL_MEM_OBJECT_BUFFER &&
        placement != PLACE_PINNED) {
        Memory *guarded = create_guarded(context, layout, placement);
        if (guarded)
            return guarded;
    }
    Memory *memory = describe_root(context, layout, error);
    if (!memory)
        return NULL;
    if (memory_is_image(memory) ? create_image(memory, error)
                                : create_buffer(memory, placement, NULL, error))
        return memory;
    memory_release(memory);
    return NULL;
}

Memory *memory_adopt(Context *context, const MemoryLayout *layout, cl_mem handle, Error *error) {
    Memory *memory = describe_root(context, layout, error);
    if (memory)
        memory->handle = handle;
    else
        OPENCL_CLEANUP(clReleaseMemObject, handle);
    return memory;
}

static bool attach_view(Memory *view, Error *error) {
    Memory *root = view->root;
    bool is_aligned = view->offset % view->context->limits.alignment == 0;
    // An empty view may point anywhere, unless guards are to tell its index.
    bool is_anywhere = view->size == 0 && !(root->zone && is_aligned && view->offset < root->size);
    if (view->size == root->size || is_anywhere) {
        if (!OPENCL(error, clRetainMemObject, root->handle))
            return false;
        view->handle = root->handle;
    } else if (!root->svm && is_aligned) {
        cl_buffer_region region = {view->offset, view->size ? view->size : 1};
        cl_int status;
        view->handle = clCreateSubBuffer(root->handle, CL_MEM_READ_WRITE,
                                         CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
        return opencl_check(status, "clCreateSubBuffer", error);
    }
    return true;
}

Memory *memory_view(Memory *buffer, size_t offset, const MemoryLayout *layout, Error *error) {
    Memory *view = describe(buffer->context, layout, error);
    if (!view)
        return NULL;
    view->root = memory_retain(buffer->root);
    view->offset = buffer->offset + offset;
    if (offset > buffer->size || view->size > buffer->size - offset)
        error_set(error, "the view does not fit in its buffer");
    else if (attach_view(view, error))
        return view;
    memory_release(view);
    return NULL;
}

Memory *memory_retain(Memory *memory) {
    memory->references++;
    return memory;
}

static bool is_in_use(cl_mem handle) {
    cl_uint references = 1;
    clGetMemObjectInfo(handle, CL_MEM_REFERENCE_COUNT, sizeof references, &references, NULL);
    return references > 1;
}

// So that this thread frees the sub-buffer. A driver's thread would do it while a new command on
// the parent goes through its sub-buffers.
static void wait_until_unused(const Memory *view) {
    Error ignored;
    if (is_in_use(view->handle))
        context_finish(view->context, &ignored);
    // A command gives up its references just after it has finished.
    for (int tries = 0; tries < 10000 && is_in_use(view->handle); tries++)
        clock_sleep(20e-6);
}

void memory_release(Memory *memory) {
    if (--memory->references > 0)
        return;
    if (memory->zone)
        guard_release(memory->zone);
    if (memory->context->quirks.frees_sub_buffers_unsafely && memory->handle &&
        memory->handle != memory->root->handle) {
        if (memory->root->references > 1)
            wait_until_unused(memory);
        else if (is_in_use(memory->handle))
            memory->root->capacity = 0; // So the parent gets no new command.
    }
    if (memory->capacity)
        spare_buffers_add(&memory->context->spares,
                          (SpareBuffer){memory->handle, memory->capacity});
    else if (memory->handle)
        OPENCL_CLEANUP(clReleaseMemObject, memory->handle);
    if (memory->backing)
        OPENCL_CLEANUP(clReleaseMemObject, memory->backing);
    if (memory->svm)
        free_svm(memory);
    if (memory->root == memory)
        total_bytes -= memory->size;
    else
        memory_release(memory->root);
    context_release(memory->context);
    free(memory);
}

PixelClass memory_pixel_class(const Memory *image) {
    switch (image->layout.format.image_channel_data_type) {
    case CL_SIGNED_INT8:
    case CL_SIGNED_INT16:
    case CL_SIGNED_INT32:
        return PIXEL_SIGNED;
    case CL_UNSIGNED_INT8:
    case CL_UNSIGNED_INT16:
    case CL_UNSIGNED_INT32:
        return PIXEL_UNSIGNED;
    default:
        return PIXEL_FLOAT;
    }
}
