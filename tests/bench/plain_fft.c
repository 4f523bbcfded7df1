// Times clFFT as tests/bench/fft.lua times Kiln: in place, from an idle device until it is idle.
//   plain_fft float|double WIDTH HEIGHT
#include "common.h"

#include <clFFT.h>
#include <string.h>

enum {
    WARM_UP = 3,
    ROUNDS = 15
};

int main(int count, char **words) {
    if (count != 4)
        return 2;
    int is_double = strcmp(words[1], "double") == 0;
    size_t shape[2] = {strtoul(words[2], NULL, 10), strtoul(words[3], NULL, 10)};
    size_t scalars = 2 * shape[0] * shape[1], size = scalars * (is_double ? 8 : 4);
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

    clfftSetupData library;
    clfftPlanHandle plan;
    CHECK(clfftInitSetupData(&library));
    CHECK(clfftSetup(&library));
    CHECK(clfftCreateDefaultPlan(&plan, setup.context, shape[1] > 1 ? CLFFT_2D : CLFFT_1D, shape));
    CHECK(clfftSetPlanPrecision(plan, is_double ? CLFFT_DOUBLE : CLFFT_SINGLE));
    CHECK(clfftBakePlan(plan, 1, &setup.queue, NULL, NULL));
    for (int round = -WARM_UP; round < ROUNDS; round++) {
        CHECK(clEnqueueCopyBuffer(setup.queue, source, points, 0, 0, size, 0, NULL, NULL));
        CHECK(clFinish(setup.queue));
        double start = now();
        CHECK(clfftEnqueueTransform(plan, CLFFT_FORWARD, 1, &setup.queue, 0, NULL, NULL, &points,
                                    NULL, NULL));
        CHECK(clFinish(setup.queue));
        if (round >= 0)
            printf("seconds %.9f\n", now() - start);
    }
    CHECK(clfftDestroyPlan(&plan));
    CHECK(clfftTeardown());
    return 0;
}
