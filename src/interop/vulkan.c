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
static const VkBufferUsageFlags USAGE =
    VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_VERTEX_BUFFER_BIT |
    VK_BUFFER_USAGE_INDEX_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT |
    VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;

#define FUNCTIONS(each)                                                                            \
    each(vkDestroyInstance) each(vkEnumeratePhysicalDevices) each(vkGetPhysicalDeviceProperties2)  \
        each(vkGetPhysicalDeviceMemoryProperties)                                                  \
            each(vkGetPhysicalDeviceExternalBufferProperties) each(vkCreateDevice)                 \
                each(vkDestroyDevice) each(vkCreateBuffer) each(vkDestroyBuffer)                   \
                    each(vkGetBufferMemoryRequirements) each(vkAllocateMemory) each(vkFreeMemory)  \
                        each(vkGetMemoryFdKHR)

struct Vulkan {
    VkInstance instance;
    VkPhysicalDevice gpu;
    VkDevice device;
    bool needs_dedicated;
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

#define VULKAN(error, vulkan, function, ...) check((vulkan)->function(__VA_ARGS__), #function, error)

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
        VkPhysicalDeviceIDProperties id = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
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
    const VkPhysicalDeviceExternalBufferInfo question = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_BUFFER_INFO,
        .usage = USAGE,
        .handleType = OPAQUE_FD};
    VkExternalBufferProperties answer = {.sType = VK_STRUCTURE_TYPE_EXTERNAL_BUFFER_PROPERTIES};
    vulkan->vkGetPhysicalDeviceExternalBufferProperties(vulkan->gpu, &question, &answer);
    VkExternalMemoryFeatureFlags features = answer.externalMemoryProperties.externalMemoryFeatures;
    if (!(features & VK_EXTERNAL_MEMORY_FEATURE_EXPORTABLE_BIT))
        return error_set(error, "Vulkan cannot export memory");
    vulkan->needs_dedicated = features & VK_EXTERNAL_MEMORY_FEATURE_DEDICATED_ONLY_BIT;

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

static bool export_for(Vulkan *vulkan, VkBuffer buffer, ExportedMemory *exported, Error *error) {
    VkMemoryRequirements needs;
    vulkan->vkGetBufferMemoryRequirements(vulkan->device, buffer, &needs);
    const VkMemoryDedicatedAllocateInfo dedicated = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO, .buffer = buffer};
    const VkExportMemoryAllocateInfo exportable = {
        .sType = VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO,
        .pNext = vulkan->needs_dedicated ? &dedicated : NULL,
        .handleTypes = OPAQUE_FD};
    VkMemoryAllocateInfo request = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                    .pNext = &exportable,
                                    .allocationSize = needs.size};
    VkDeviceMemory memory;
    if (!find_memory_type(vulkan, needs.memoryTypeBits, &request.memoryTypeIndex, error) ||
        !VULKAN(error, vulkan, vkAllocateMemory, vulkan->device, &request, NULL, &memory))
        return false;
    *exported = (ExportedMemory){.size = needs.size, .is_dedicated = vulkan->needs_dedicated};
    bool is_exported = open_descriptors(vulkan, memory, exported, error);
    vulkan->vkFreeMemory(vulkan->device, memory, NULL); // Each descriptor holds a reference.
    return is_exported;
}

bool vulkan_export(Vulkan *vulkan, size_t size, ExportedMemory *exported, Error *error) {
    const VkExternalMemoryBufferCreateInfo external = {
        .sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, .handleTypes = OPAQUE_FD};
    const VkBufferCreateInfo request = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                        .pNext = &external,
                                        .size = size,
                                        .usage = USAGE};
    VkBuffer buffer; // Only to learn what memory it would need.
    if (!VULKAN(error, vulkan, vkCreateBuffer, vulkan->device, &request, NULL, &buffer))
        return false;
    bool is_exported = export_for(vulkan, buffer, exported, error);
    vulkan->vkDestroyBuffer(vulkan->device, buffer, NULL);
    return is_exported;
}
