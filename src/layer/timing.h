// For `kiln capture --list`: each kernel's launches, ranges and times on the device's clock.
#pragma once

#include "layer/launch.h"

typedef struct Timing Timing;

void timing_install(cl_icd_dispatch *dispatch);

cl_int timing_launch(Timing *timing, const AppLaunch *launch);

// Takes the last times. Call before the drivers are unloaded.
void timing_stop(void);
