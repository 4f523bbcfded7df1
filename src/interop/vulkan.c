#include "interop/vulkan.h"

#include "base/signals.h"

#define VK_NO_PROTOTYPES
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <vulkan/vulkan_core.h>

enum {
    MAX_GPUS = 64
};

static const VkExternalMemoryHandleTypeFlagBits OPAQUE_FD =
    VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;
static const VkBufferUsageFlags BUFFER_USAGE =
    VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_VERTEX_BUFFER_BIT |
    VK_BUFFER_USAGE_INDEX_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT |
    VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;

static const VkImageUsageFlags IMAGE_USAGE =
    VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT |
    VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;

// clang-format off
#define FUNCTIONS(each)                                                                            \
    each(vkDestroyInstance) each(vkEnumeratePhysicalDevices) each(vkGetPhysicalDeviceProperties2)  \
    each(vkGetPhysicalDeviceMemoryProperties) each(vkGetPhysicalDeviceExternalBufferProperties)    \
    each(vkGetPhysicalDeviceImageFormatProperties2) each(vkCreateDevice) each(vkDestroyDevice)     \
    each(vkCreateBuffer) each(vkDestroyBuffer) each(vkGetBufferMemoryRequirements)                 \
    each(vkCreateImage) each(vkDestroyImage) each(vkGetImageMemoryRequirements)                    \
    each(vkAllocateMemory) each(vkFreeMemory) each(vkGetMemoryFdKHR)
// clang-format on

struct Vulkan {
    VkInstance instance;
    VkPhysicalDevice gpu;
    VkDevice device;
#define DECLARE(name) PFN_##name name;
    FUNCTIONS(DECLARE)
};

static bool check(VkResult result, const char *call, Error *error) {
    if (result == VK_SUCCESS || result == VK_INCOMPLETE)
        return true;
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
        return error_set(error, "no Vulkan driver is installed");
    error_set(error, "%s failed with Vulkan's result %d", call, result);
    error->out_of_memory =
        result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY;
    return false;
}

#define VULKAN(error, vulkan, function, ...)                                                       \
    check((vulkan)->function(__VA_ARGS__), #function, error)

static bool open_instance(Vulkan *vulkan, Error *error) {
    // It stays loaded: drivers leave threads and exit handlers behind.
    void *library = dlopen("libvulkan.so.1", RTLD_LAZY);
    void *symbol = library ? dlsym(library, "vkGetInstanceProcAddr") : NULL;
    if (!symbol)
        return error_set(error, "libvulkan.so.1 is not installed");
    PFN_vkGetInstanceProcAddr find;
    memcpy(&find, &symbol, sizeof find);

    const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .pApplicationName = "Kiln",
                                           .apiVersion = VK_API_VERSION_1_1};
    const VkInstanceCreateInfo request = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                          .pApplicationInfo = &application};
    PFN_vkCreateInstance create = (PFN_vkCreateInstance)find(NULL, "vkCreateInstance");
    VkInstance instance;
    if (!check(create(&request, NULL, &instance), "vkCreateInstance", error))
        return false;
    vulkan->instance = instance;
    bool has_all = true;
#define LOAD(name)                                                                                 \
    vulkan->name = (PFN_##name)find(instance, #name);                                              \
    has_all = has_all && vulkan->name;
    FUNCTIONS(LOAD)
    return has_all || error_set(error, "Vulkan cannot export memory");
}

static bool find_gpu(Vulkan *vulkan, const GpuIdentity *identity, Error *error) {
    VkPhysicalDevice gpus[MAX_GPUS];
    uint32_t count = MAX_GPUS;
    if (!VULKAN(error, vulkan, vkEnumeratePhysicalDevices, vulkan->instance, &count, gpus))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        VkPhysicalDeviceIDProperties id = {.sType =
                                               VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
        VkPhysicalDeviceProperties2 properties = {
            .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &id};
        vulkan->vkGetPhysicalDeviceProperties2(gpus[i], &properties);
        // One GPU may have two drivers, and only OpenGL's own can pass it memory.
        if (memcmp(id.deviceUUID, identity->device, VK_UUID_SIZE) == 0 &&
            memcmp(id.driverUUID, identity->driver, VK_UUID_SIZE) == 0) {
            vulkan->gpu = gpus[i];
            return true;
        }
    }
    return error_set(error, "Vulkan has no driver for this GPU");
}

static bool open_device(Vulkan *vulkan, Error *error) {
    // A device must have a queue, although nothing is ever submitted.
    const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                           .queueCount = 1,
                                           .pQueuePriorities = &(const float){0}};
    const VkDeviceCreateInfo request = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &queue,
        .enabledExtensionCount = 1,
        .ppEnabledExtensionNames = &(const char *){VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME}};
    VkDevice device;
    if (!VULKAN(error, vulkan, vkCreateDevice, vulkan->gpu, &request, NULL, &device))
        return false;
    vulkan->device = device;
    return true;
}

Vulkan *vulkan_open(const GpuIdentity *identity, Error *error) {
    Vulkan *vulkan = allocate(sizeof *vulkan, error);
    if (!vulkan)
        return NULL;
    signals_shield_new_threads();
    bool is_open = open_instance(vulkan, error) && find_gpu(vulkan, identity, error) &&
                   open_device(vulkan, error);
    signals_reclaim();
    if (is_open)
        return vulkan;
    vulkan_close(vulkan);
    return NULL;
}

void vulkan_close(Vulkan *vulkan) {
    if (vulkan->device)
        vulkan->vkDestroyDevice(vulkan->device, NULL);
    if (vulkan->instance && vulkan->vkDestroyInstance)
        vulkan->vkDestroyInstance(vulkan->instance, NULL);
    free(vulkan);
}

static bool find_memory_type(Vulkan *vulkan, uint32_t allowed, uint32_t *index, Error *error) {
    VkPhysicalDeviceMemoryProperties memory;
    vulkan->vkGetPhysicalDeviceMemoryProperties(vulkan->gpu, &memory);
    for (*index = 0; *index < memory.memoryTypeCount; ++*index)
        if ((allowed >> *index & 1) &&
            (memory.memoryTypes[*index].propertyFlags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT))
            return true;
    return error_set(error, "Vulkan cannot export the GPU's own memory");
}

static bool open_descriptors(Vulkan *vulkan, VkDeviceMemory memory, ExportedMemory *exported,
                             Error *error) {
    const VkMemoryGetFdInfoKHR request = {.sType = VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR,
                                          .memory = memory,
                                          .handleType = OPAQUE_FD};
    if (!VULKAN(error, vulkan, vkGetMemoryFdKHR, vulkan->device, &request, &exported->for_opencl))
        return false;
    if (VULKAN(error, vulkan, vkGetMemoryFdKHR, vulkan->device, &request, &exported->for_opengl))
        return true;
    close(exported->for_opencl);
    return false;
}

// `owner` names the buffer or image that `needs` describes.
static bool export_memory(Vulkan *vulkan, const VkMemoryRequirements *needs,
                          VkExternalMemoryFeatureFlags features,
                          const VkMemoryDedicatedAllocateInfo *owner, ExportedMemory *exported,
                          Error *error) {
    *exported =
        (ExportedMemory){.size = needs->size,
                         .is_dedicated = features & VK_EXTERNAL_MEMORY_FEATURE_DEDICATED_ONLY_BIT};
    const VkExportMemoryAllocateInfo exportable = {
        .sType = VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO,
        .pNext = exported->is_dedicated ? owner : NULL,
        .handleTypes = OPAQUE_FD};
    VkMemoryAllocateInfo request = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                    .pNext = &exportable,
                                    .allocationSize = needs->size};
    VkDeviceMemory memory;
    if (!find_memory_type(vulkan, needs->memoryTypeBits, &request.memoryTypeIndex, error) ||
        !VULKAN(error, vulkan, vkAllocateMemory, vulkan->device, &request, NULL, &memory))
        return false;
    bool is_exported = open_descriptors(vulkan, memory, exported, error);
    vulkan->vkFreeMemory(vulkan->device, memory, NULL); // Each descriptor holds a reference.
    return is_exported;
}

static bool can_export(VkExternalMemoryFeatureFlags features, Error *error) {
    return features & VK_EXTERNAL_MEMORY_FEATURE_EXPORTABLE_BIT ||
           error_set(error, "Vulkan cannot export memory");
}

bool vulkan_export_buffer(Vulkan *vulkan, size_t size, ExportedMemory *exported, Error *error) {
    const VkPhysicalDeviceExternalBufferInfo question = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_BUFFER_INFO,
        .usage = BUFFER_USAGE,
        .handleType = OPAQUE_FD};
    VkExternalBufferProperties answer = {.sType = VK_STRUCTURE_TYPE_EXTERNAL_BUFFER_PROPERTIES};
    vulkan->vkGetPhysicalDeviceExternalBufferProperties(vulkan->gpu, &question, &answer);
    VkExternalMemoryFeatureFlags features = answer.externalMemoryProperties.externalMemoryFeatures;

    const VkExternalMemoryBufferCreateInfo external = {
        .sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, .handleTypes = OPAQUE_FD};
    const VkBufferCreateInfo request = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                        .pNext = &external,
                                        .size = size,
                                        .usage = BUFFER_USAGE};
    VkMemoryDedicatedAllocateInfo owner = {.sType =
                                               VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO};
    if (!can_export(features, error) ||
        !VULKAN(error, vulkan, vkCreateBuffer, vulkan->device, &request, NULL, &owner.buffer))
        return false;
    VkMemoryRequirements needs;
    vulkan->vkGetBufferMemoryRequirements(vulkan->device, owner.buffer, &needs);
    bool is_exported = export_memory(vulkan, &needs, features, &owner, exported, error);
    vulkan->vkDestroyBuffer(vulkan->device, owner.buffer, NULL);
    return is_exported;
}

// 0 if there can be no such image.
static VkExternalMemoryFeatureFlags image_features(Vulkan *vulkan, const VkImageCreateInfo *image) {
    const VkPhysicalDeviceExternalImageFormatInfo handle = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_IMAGE_FORMAT_INFO,
        .handleType = OPAQUE_FD};
    const VkPhysicalDeviceImageFormatInfo2 question = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_IMAGE_FORMAT_INFO_2,
        .pNext = &handle,
        .format = image->format,
        .type = image->imageType,
        .tiling = image->tiling,
        .usage = image->usage};
    VkExternalImageFormatProperties external = {
        .sType = VK_STRUCTURE_TYPE_EXTERNAL_IMAGE_FORMAT_PROPERTIES};
    VkImageFormatProperties2 answer = {.sType = VK_STRUCTURE_TYPE_IMAGE_FORMAT_PROPERTIES_2,
                                       .pNext = &external};
    const VkExtent3D *limit = &answer.imageFormatProperties.maxExtent;
    bool is_possible = vulkan->vkGetPhysicalDeviceImageFormatProperties2(vulkan->gpu, &question,
                                                                         &answer) == VK_SUCCESS &&
                       image->extent.width <= limit->width && image->extent.height <= limit->height;
    return is_possible ? external.externalMemoryProperties.externalMemoryFeatures : 0;
}

bool vulkan_export_image(Vulkan *vulkan, size_t width, size_t height, ExportedMemory *exported,
                         Error *error) {
    const VkExternalMemoryImageCreateInfo external = {
        .sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO, .handleTypes = OPAQUE_FD};
    const VkImageCreateInfo request = {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                       .pNext = &external,
                                       .imageType = VK_IMAGE_TYPE_2D,
                                       .format = VK_FORMAT_R8G8B8A8_UNORM,
                                       .extent = {(uint32_t)width, (uint32_t)height, 1},
                                       .mipLevels = 1,
                                       .arrayLayers = 1,
                                       .samples = VK_SAMPLE_COUNT_1_BIT,
                                       .tiling = VK_IMAGE_TILING_OPTIMAL,
                                       .usage = IMAGE_USAGE};
    VkExternalMemoryFeatureFlags features = image_features(vulkan, &request);
    VkMemoryDedicatedAllocateInfo owner = {.sType =
                                               VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO};
    if (!can_export(features, error) ||
        !VULKAN(error, vulkan, vkCreateImage, vulkan->device, &request, NULL, &owner.image))
        return false;
    VkMemoryRequirements needs;
    vulkan->vkGetImageMemoryRequirements(vulkan->device, owner.image, &needs);
    bool is_exported = export_memory(vulkan, &needs, features, &owner, exported, error);
    vulkan->vkDestroyImage(vulkan->device, owner.image, NULL);
    return is_exported;
}
