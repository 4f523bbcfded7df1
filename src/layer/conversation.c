#include "layer/conversation.h"

#include "os/channel.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[PATH_MAX];

bool conversations_start(void) {
    const char *given = secure_getenv("KILN_CAPTURE");
    snprintf(folder, sizeof folder, "%s", given ? given : "");
    return given;
}

void conversation_open(Conversation *conversation, const char *topic) {
    *conversation = (Conversation){.connection = channel_connect(folder)};
    conversation->stream = open_memstream(&conversation->question, &conversation->question_size);
    conversation_put_text(conversation, topic);
}

void conversation_close(Conversation *conversation) {
    if (conversation->stream)
        fclose(conversation->stream);
    free(conversation->question);
    free(conversation->answer);
    if (conversation->connection >= 0)
        close(conversation->connection);
}

void conversation_put(Conversation *conversation, const void *bytes, size_t size) {
    uint64_t length = bytes ? size : 0;
    if (!conversation->stream)
        return;
    fwrite(&length, sizeof length, 1, conversation->stream);
    fwrite(bytes ? bytes : "", 1, length, conversation->stream);
    fputc(0, conversation->stream);
}

void conversation_put_text(Conversation *conversation, const char *text) {
    conversation_put(conversation, text, text ? strlen(text) : 0);
}

void conversation_put_number(Conversation *conversation, int64_t number) {
    conversation_put(conversation, &number, sizeof number);
}

bool conversation_ask(Conversation *conversation) {
    FILE *stream = conversation->stream;
    free(conversation->answer);
    conversation->answer = NULL;
    conversation->position = 0;
    if (!stream || fflush(stream) != 0 || ferror(stream))
        return false;
    if (channel_send(conversation->connection, conversation->question, conversation->question_size))
        conversation->answer =
            channel_receive(conversation->connection, &conversation->answer_size);
    rewind(stream);
    return conversation->answer;
}

const char *conversation_get(Conversation *conversation, size_t *size) {
    const char *field = "";
    uint64_t length = 0;
    if (conversation->answer && conversation->position < conversation->answer_size) {
        memcpy(&length, conversation->answer + conversation->position, sizeof length);
        field = conversation->answer + conversation->position + sizeof length;
        conversation->position += sizeof length + length + 1;
    }
    if (size)
        *size = length;
    return field;
}

int64_t conversation_get_number(Conversation *conversation) {
    size_t size;
    const char *field = conversation_get(conversation, &size);
    int64_t number = 0;
    if (size == sizeof number)
        memcpy(&number, field, size);
    return number;
}

typedef struct SharedFile {
    char name[32]; // First, as it is the key.
    void *bytes;
} SharedFile;

static int compare_names(const void *a, const void *b) {
    return strcmp(a, b);
}

static void *map_file(const char *name) {
    char path[PATH_MAX + sizeof(SharedFile)];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return NULL;
    struct stat info;
    void *bytes = fstat(file, &info) == 0 ? mmap(NULL, (size_t)info.st_size, PROT_READ | PROT_WRITE,
                                                 MAP_SHARED, file, 0)
                                          : MAP_FAILED;
    close(file);
    return bytes == MAP_FAILED ? NULL : bytes;
}

void *conversation_get_shared(Conversation *conversation) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static void *files;
    const char *name = conversation_get(conversation, NULL);
    if (!name[0])
        return NULL;
    pthread_mutex_lock(&lock);
    SharedFile **found = tfind(name, &files, compare_names);
    SharedFile *file = found ? *found : calloc(1, sizeof *file);
    if (file && !found) {
        snprintf(file->name, sizeof file->name, "%s", name);
        file->bytes = map_file(file->name);
        tsearch(file, &files, compare_names);
    }
    pthread_mutex_unlock(&lock);
    return file ? file->bytes : NULL;
}
