// The application's queues, and waiting for one without a deadlock.
#pragma once

#include "layer/conversation.h"
#include "layer/next.h"

// With `is_timed`, every queue gets profiling, which stays hidden from the application.
void queues_install(cl_icd_dispatch *dispatch, bool is_timed);

// Waits until a command with that wait list could start. It gives up if that may take a user event,
// which this very thread may be going to complete.
bool queue_wait(cl_command_queue queue, cl_uint wait_count, const cl_event *waits, Error *error);

// The names of its platform and its device.
void queue_put_device(cl_command_queue queue, Conversation *conversation);
