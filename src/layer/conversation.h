// Questions to `kiln capture`, which makes every decision. Each conversation has a connection of
// its own, so threads and child processes share nothing. A message is a list of byte strings; see
// lua/kiln/features/capture/conversation.lua. Once Kiln has gone, every answer is empty.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct Conversation {
    int connection;
    FILE *stream; // Into `question`.
    char *question, *answer;
    size_t question_size, answer_size, position;
} Conversation;

// Finds Kiln by the environment. False if it did not start this process.
bool conversations_start(void);

void conversation_open(Conversation *conversation, const char *topic);
void conversation_close(Conversation *conversation);

void conversation_put(Conversation *conversation, const void *bytes, size_t size);
void conversation_put_text(Conversation *conversation, const char *text);
void conversation_put_number(Conversation *conversation, int64_t number);

// Sends what was put, and waits for the answer.
bool conversation_ask(Conversation *conversation);

// The answer's next field, with a zero byte after it. It lasts until the next question.
const char *conversation_get(Conversation *conversation, size_t *size_or_null);
int64_t conversation_get_number(Conversation *conversation);

// Maps the file that the next field names, which Kiln and other processes see too. NULL if it names
// none. A file is mapped once, and stays so.
void *conversation_get_shared(Conversation *conversation);
