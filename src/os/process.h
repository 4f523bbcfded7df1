// A child process. It is started without a shell and by default never outlives Kiln.
#pragma once

#include "os/error.h"

#include <sys/types.h>

typedef struct ProcessRequest {
    char *const *arguments; // Ends with NULL. The first is searched for on PATH.
    char *const *environment;
    bool takes_input;   // Otherwise it reads /dev/null.
    bool outlives;      // It goes on if Kiln crashes or is killed.
    bool is_background; // It gets a lower priority than Kiln.
    // It shares Kiln's input and process group, gets the signals that would end Kiln, and is never
    // killed. Only one process may.
    bool is_foreground;
    const char *output; // A file to append to, or NULL for Kiln's own stream.
    const char *errors;
    bool pipes_output, pipes_errors; // To `process_read`, in place of those.
} ProcessRequest;

typedef struct Process {
    pid_t id;
    int input; // -1 once closed.
    int pipe;  // -1 if nothing is piped.
    bool is_foreground, has_ended;
    int status; // As from waitpid.
} Process;

Process *process_start(const ProcessRequest *request, Error *error);

// Kills it if it is still running in the background.
void process_destroy(Process *process);

bool process_write(Process *process, const void *bytes, size_t size, Error *error);
void process_close_input(Process *process);

// Takes what the child has piped so far, without waiting. Returns how many bytes that is.
size_t process_read(Process *process, void *bytes, size_t size);

void process_signal(const Process *process, int number);

// Whether it has ended. Does not wait.
bool process_poll(Process *process);
