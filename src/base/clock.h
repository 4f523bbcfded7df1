#pragma once

// Seconds on a clock that never jumps; only differences mean anything.
double clock_seconds(void);

void clock_sleep(double seconds);
