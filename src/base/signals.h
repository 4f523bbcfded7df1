// Keeps signal handling Kiln's own, although OpenCL drivers install handlers as they load.
#pragma once

enum {
    EXIT_KERNEL_CRASHED = 3
};

// Call first, on the main thread: remembers how the process was started.
void signals_init(void);

// Call after any driver call that may have loaded LLVM. SIGFPE stays with PoCL, which needs it
// to survive a kernel's division by zero.
void signals_reclaim(void);

// Names the kernel that a crash report mentions. `name` must stay valid until it is forgotten.
void signals_note_launch(const char *name);
void signals_forget_launch(const char *name);
