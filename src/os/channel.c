#include "os/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static const uint64_t MAX_MESSAGE_BYTES = 1 << 30;

static bool attach(int connection, const struct sockaddr_un *address, bool is_listener) {
    const struct sockaddr *general = (const struct sockaddr *)address;
    if (is_listener)
        return bind(connection, general, sizeof *address) == 0 &&
               listen(connection, SOMAXCONN) == 0;
    return TEMP_FAILURE_RETRY(connect(connection, general, sizeof *address)) == 0;
}

static int open_socket(const char *folder, bool is_listener) {
    int place = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (place < 0)
        return -1;
    // An address holds only 108 bytes, so it names the folder by its descriptor.
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/socket", place);
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connection >= 0 && !attach(connection, &address, is_listener)) {
        close(connection);
        connection = -1;
    }
    close(place);
    return connection;
}

int channel_listen(const char *folder) {
    return open_socket(folder, true);
}

int channel_connect(const char *folder) {
    return open_socket(folder, false);
}

static bool send_all(int connection, const char *bytes, size_t size) {
    for (ssize_t count; size > 0; bytes += count, size -= (size_t)count)
        if ((count = TEMP_FAILURE_RETRY(send(connection, bytes, size, MSG_NOSIGNAL))) < 0)
            return false;
    return true;
}

static bool receive_all(int connection, char *bytes, size_t size) {
    for (ssize_t count; size > 0; bytes += count, size -= (size_t)count)
        if ((count = TEMP_FAILURE_RETRY(recv(connection, bytes, size, 0))) <= 0)
            return false;
    return true;
}

bool channel_send(int connection, const void *bytes, size_t size) {
    uint64_t length = size;
    return send_all(connection, (const char *)&length, sizeof length) &&
           send_all(connection, bytes, size);
}

char *channel_receive(int connection, size_t *size) {
    uint64_t length;
    if (!receive_all(connection, (char *)&length, sizeof length) || length > MAX_MESSAGE_BYTES)
        return NULL;
    *size = length;
    char *bytes = malloc(*size + 1);
    if (bytes && receive_all(connection, bytes, *size))
        return bytes;
    free(bytes);
    return NULL;
}
