#include "os/process.h"

#include "os/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

// A third of a competing thread's share, so that it still finishes on a busy machine.
enum {
    BACKGROUND_NICENESS = 5
};

static bool redirect(int stream, const char *path, int flags) {
    int file = path ? open(path, flags | O_CLOEXEC, 0666) : stream;
    return file >= 0 && dup2(file, stream) >= 0;
}

// A group of its own, so that Ctrl-C reaches Kiln alone and Kiln decides the child's end.
static bool detach(const ProcessRequest *request, pid_t parent, int input) {
    return setpgid(0, 0) == 0 && prctl(PR_SET_PDEATHSIG, request->outlives ? 0 : SIGKILL) == 0 &&
           getppid() == parent &&
           (input >= 0 ? dup2(input, STDIN_FILENO) >= 0
                       : redirect(STDIN_FILENO, "/dev/null", O_RDONLY));
}

static volatile sig_atomic_t foreground_id;

static bool is_terminals_job(void) {
    int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool is_job = terminal >= 0 && tcgetpgrp(terminal) == getpgrp();
    if (terminal >= 0)
        close(terminal);
    return is_job;
}

// A terminal sends its keys' signals to the whole group, and the child must not get them twice.
static bool forward_signal(int number) {
    bool is_typed = (number == SIGINT || number == SIGQUIT) && is_terminals_job();
    if (foreground_id > 0 && !is_typed && number != SIGPIPE)
        kill(foreground_id, number);
    return foreground_id > 0;
}

// Other threads may have held locks at the fork, so this makes only system calls.
static _Noreturn void exec_child(const ProcessRequest *request, pid_t parent, int input, int pipe,
                                 int report) {
    static const int APPEND = O_WRONLY | O_CREAT | O_APPEND;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (request->is_background)
        setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + BACKGROUND_NICENESS);
    if ((request->is_foreground || detach(request, parent, input)) &&
        redirect(STDOUT_FILENO, request->output, APPEND) &&
        redirect(STDERR_FILENO, request->errors, APPEND) &&
        (!request->pipes_output || dup2(pipe, STDOUT_FILENO) >= 0) &&
        (!request->pipes_errors || dup2(pipe, STDERR_FILENO) >= 0))
        execvpe(request->arguments[0], request->arguments, request->environment);
    int reason = errno;
    _exit(write(report, &reason, sizeof reason) < 0 ? 126 : 127);
}

// Returns 0, or why the program could not be run.
static int fork_and_run(Process *process, const ProcessRequest *request, int input, int pipe) {
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0)
        return errno;
    pid_t parent = getpid();
    process->id = fork();
    if (process->id == 0)
        exec_child(request, parent, input, pipe, report[1]);
    int reason = process->id < 0 ? errno : 0;
    close(report[1]);
    while (read(report[0], &reason, sizeof reason) < 0 && errno == EINTR)
        continue;
    close(report[0]);
    return reason;
}

Process *process_start(const ProcessRequest *request, Error *error) {
    Process *process = allocate(sizeof *process, error);
    if (!process)
        return NULL;
    // Unlike a pipe, a socket can be written to without risking SIGPIPE.
    int ends[2] = {-1, -1}, piped[2] = {-1, -1};
    bool is_ready =
        !request->takes_input || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
    if (is_ready && (request->pipes_output || request->pipes_errors))
        is_ready = pipe2(piped, O_CLOEXEC) == 0 && fcntl(piped[0], F_SETFL, O_NONBLOCK) == 0;
    int reason = is_ready ? fork_and_run(process, request, ends[1], piped[1]) : errno;
    process->input = ends[0];
    process->pipe = piped[0];
    if (ends[1] >= 0)
        close(ends[1]);
    if (piped[1] >= 0)
        close(piped[1]);
    process->is_foreground = request->is_foreground && reason == 0;
    if (process->is_foreground) {
        foreground_id = process->id;
        signals_intercept_termination(forward_signal);
    }
    if (reason == 0)
        return process;
    process_destroy(process);
    error_set(error, "%s", strerror(reason));
    return NULL;
}

void process_destroy(Process *process) {
    process_close_input(process);
    if (process->id > 0 && !process->has_ended && !process->is_foreground) {
        process_signal(process, SIGKILL);
        while (waitpid(process->id, NULL, 0) < 0 && errno == EINTR)
            continue;
    }
    if (process->pipe >= 0)
        close(process->pipe);
    free(process);
}

bool process_write(Process *process, const void *bytes, size_t size, Error *error) {
    for (size_t done = 0; done < size;) {
        ssize_t sent = send(process->input, (const char *)bytes + done, size - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return error_set(error, "%s", strerror(errno));
        done += sent > 0 ? (size_t)sent : 0;
    }
    return true;
}

void process_close_input(Process *process) {
    if (process->input >= 0)
        close(process->input);
    process->input = -1;
}

size_t process_read(Process *process, void *bytes, size_t size) {
    ssize_t count =
        read(process->pipe, bytes, size); // It never blocks, so no signal interrupts it.
    return count > 0 ? (size_t)count : 0;
}

void process_signal(const Process *process, int number) {
    if (!process->has_ended)
        kill(-process->id, number);
}

bool process_poll(Process *process) {
    if (!process->has_ended)
        process->has_ended = waitpid(process->id, &process->status, WNOHANG) != 0;
    if (process->has_ended && process->is_foreground)
        foreground_id = 0;
    return process->has_ended;
}
