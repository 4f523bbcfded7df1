// Whole messages over a Unix socket in a private folder. Each function sets errno if it fails.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Both return a descriptor, or -1.
int channel_listen(const char *folder);
int channel_connect(const char *folder);

bool channel_send(int connection, const void *bytes, size_t size);

// Waits for the next message, which the caller frees. NULL once the other side has closed.
char *channel_receive(int connection, size_t *size);
