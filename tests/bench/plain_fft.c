// Times VkFFT as signals.lua times Kiln: in place, from an idle device until it is idle.
//   plain_fft float|double WIDTH HEIGHT
#include "common.h"

#include <string.h>

#define VKFFT_BACKEND 3 // OpenCL.
#include <vkFFT.h>

enum {
    ROUNDS = 15
};

int main(int count, char **words) {
    if (count != 4)
        return 2;
    int is_double = strcmp(words[1], "double") == 0;
    uint64_t width = strtoul(words[2], NULL, 10), height = strtoul(words[3], NULL, 10);
    uint64_t scalars = 2 * width * height, size = scalars * (is_double ? 8 : 4);
    void *noise = malloc(size);
    if (!noise)
        return 1;
    for (size_t i = 0; i < scalars; i++) {
        double value = (double)(i * i * 2654435761u % 65536) / 65536;
        if (is_double)
            ((double *)noise)[i] = value;
        else
            ((float *)noise)[i] = (float)value;
    }
    Setup setup = set_up(0, 0);
    cl_mem source = make_buffer(&setup, CL_MEM_COPY_HOST_PTR, size, noise);
    cl_mem points = make_buffer(&setup, 0, size, NULL);
    free(noise);

    VkFFTConfiguration configuration = {
        .FFTdim = height > 1 ? 2 : 1,
        .size = {width, height, 1},
        .doublePrecision = is_double,
        .makeForwardPlanOnly = 1,
        .platform = &setup.platform,
        .device = &setup.device,
        .context = &setup.context,
        .buffer = &points,
        .bufferSize = &size,
    };
    VkFFTLaunchParams parameters = {.commandQueue = &setup.queue};
    VkFFTApplication plan = {0};
    for (int round = 0; round <= ROUNDS; round++) {
        CHECK(clEnqueueCopyBuffer(setup.queue, source, points, 0, 0, size, 0, NULL, NULL));
        CHECK(clFinish(setup.queue));
        double start = now();
        if (round == 0)
            CHECK((cl_int)initializeVkFFT(&plan, configuration));
        CHECK((cl_int)VkFFTAppend(&plan, -1, &parameters));
        CHECK(clFinish(setup.queue));
        printf("%s %.9f\n", round == 0 ? "first" : "seconds", now() - start);
    }
    deleteVkFFT(&plan);
    return 0;
}
