// A thread that has overflowed its stack can run a signal handler only on another. Recursion and
// huge private arrays do that to the drivers' threads, so Kiln stands in for pthread_create, and
// every new thread gets a second stack.
#pragma once

// Call first, on the main thread.
void signal_stacks_init(void);
