// Launches a kernel of a plan's replacement in place of the application's.
#pragma once

#include "layer/kernels.h"
#include "layer/launch.h"

// If that cannot be done, it tells Kiln why and launches the application's own.
cl_int stand_in_launch(AppKernel *kernel, const AppLaunch *launch);
