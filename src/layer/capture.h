// A chosen launch. The application's thread waits here, and does as Kiln says: describe an
// argument, save its memory, run the kernel.
#pragma once

#include "layer/kernels.h"
#include "layer/launch.h"

extern _Atomic bool capture_is_running;

// Holds back another thread's launch, which could change the memory that is being saved.
void capture_wait(void);

// Enqueues the launch exactly once, whatever else fails.
cl_int capture_launch(const AppKernel *kernel, const AppLaunch *launch);
