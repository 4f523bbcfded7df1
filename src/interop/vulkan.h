// Vulkan, found at run time, for the one thing that OpenCL and OpenGL lack: memory that can be
// exported to both.
#pragma once

#include "gfx/identity.h"

typedef struct Vulkan Vulkan;

// Memory on the GPU, with a file descriptor for each importer. The caller owns them, and the memory
// lasts for as long as a descriptor or an importer does.
typedef struct ExportedMemory {
    int for_opencl, for_opengl;
    size_t size; // At least what was asked for.
    bool is_dedicated;
} ExportedMemory;

// Opens the device that has this identity.
Vulkan *vulkan_open(const GpuIdentity *identity, Error *error);
void vulkan_close(Vulkan *vulkan);

bool vulkan_export_buffer(Vulkan *vulkan, size_t size, ExportedMemory *exported, Error *error);

// For an RGBA8 image in the GPU's own tiling.
bool vulkan_export_image(Vulkan *vulkan, size_t width, size_t height, ExportedMemory *exported,
                         Error *error);
