#include "base/signals.h"

#include "base/driver_output.h"

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const int CRASHES[] = {SIGSEGV, SIGBUS, SIGILL, SIGABRT, SIGTRAP};
static const int REQUESTS[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGUSR2};

static struct sigaction inherited[NSIG];
static pthread_t main_thread;
static const char *volatile last_launch;
static char forgotten_name[128];

static void say(const char *text) {
    if (write(driver_output_real_stderr(), text, strlen(text)) < 0)
        return;
}

static void report_crash(int number) {
    // Kernels and compilers run on other threads; an overrun shows here as an abort in free().
    bool on_main_thread = pthread_equal(pthread_self(), main_thread);
    if (on_main_thread && !(number == SIGABRT && last_launch)) {
        sigaction(number, &inherited[number], NULL);
        raise(number);
        return;
    }
    say(last_launch ? "kiln: a kernel crashed (" : "kiln: the OpenCL driver crashed (");
    say(number == SIGSEGV || number == SIGBUS ? "invalid memory access)" : "aborted)");
    if (last_launch) {
        say("; the last one launched was ");
        say(last_launch);
        say("(). Look for an index outside its buffer");
    }
    say("\n");
    _exit(EXIT_KERNEL_CRASHED);
}

void signals_init(void) {
    main_thread = pthread_self();
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &inherited[number]);
}

void signals_reclaim(void) {
    struct sigaction crash = {.sa_handler = report_crash, .sa_flags = SA_ONSTACK};
    for (size_t i = 0; i < sizeof CRASHES / sizeof *CRASHES; i++)
        sigaction(CRASHES[i], &crash, NULL);
    for (size_t i = 0; i < sizeof REQUESTS / sizeof *REQUESTS; i++)
        sigaction(REQUESTS[i], &inherited[REQUESTS[i]], NULL);
}

void signals_note_launch(const char *name) {
    last_launch = name;
}

void signals_forget_launch(const char *name) {
    if (last_launch != name)
        return;
    // The launch may still be running.
    snprintf(forgotten_name, sizeof forgotten_name, "%s", name);
    last_launch = forgotten_name;
}
