#include "gfx/identity.h"

bool gl_identify(GpuIdentity *identity) {
    if (!epoxy_has_gl_extension("GL_EXT_memory_object"))
        return false;
    *identity = (GpuIdentity){0};
    glGetUnsignedBytei_vEXT(GL_DEVICE_UUID_EXT, 0, identity->device);
    glGetUnsignedBytevEXT(GL_DRIVER_UUID_EXT, identity->driver);
    Error ignored;
    return gl_check("asking for the device", &ignored);
}
