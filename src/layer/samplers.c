#include "layer/samplers.h"

#include "layer/registry.h"

#include <stdlib.h>
#include <string.h>

static _Atomic long count;

static void destroy_sampler(Tracked *tracked) {
    next.clReleaseSampler((cl_sampler)tracked->handle);
    free(tracked);
    count--;
}

static cl_sampler track(cl_sampler handle) {
    Tracked *tracked = handle ? malloc(sizeof *tracked) : NULL;
    if (tracked) {
        *tracked = (Tracked){.handle = handle, .destroy = destroy_sampler};
        next.clRetainSampler(handle);
        registry_add(tracked);
        count++;
    }
    return handle;
}

static cl_sampler create_sampler(cl_context context, cl_bool normalized,
                                 cl_addressing_mode addressing, cl_filter_mode filter,
                                 cl_int *status) {
    return track(next.clCreateSampler(context, normalized, addressing, filter, status));
}

static cl_sampler create_with_properties(cl_context context, const cl_sampler_properties *list,
                                         cl_int *status) {
    return track(next.clCreateSamplerWithProperties(context, list, status));
}

static cl_int retain_sampler(cl_sampler handle) {
    registry_retain(handle);
    return next.clRetainSampler(handle);
}

static cl_int release_sampler(cl_sampler handle) {
    registry_release(handle);
    return next.clReleaseSampler(handle);
}

void samplers_install(cl_icd_dispatch *dispatch) {
    dispatch->clCreateSampler = create_sampler;
    dispatch->clCreateSamplerWithProperties = create_with_properties;
    dispatch->clRetainSampler = retain_sampler;
    dispatch->clReleaseSampler = release_sampler;
}

const void *samplers_hold(const void *bytes, size_t size) {
    const void *handle;
    if (count == 0 || size != sizeof handle)
        return NULL;
    memcpy(&handle, bytes, size);
    return registry_retain_kind(handle, destroy_sampler) ? handle : NULL;
}
