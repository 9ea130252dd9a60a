// Memory outside the slots, for data that is needed all at once. It counts against --memory.
#pragma once

#include "lib/io/lookahead.h"
#include "lib/pipeline/queue.h"

// It starts as zeros. Only the submitting thread holds any, and only while it has a slot.
typedef struct {
    uint8_t *bytes;
    size_t size; // filled
    size_t room;
} holding;

// Makes room for `room` bytes in all, which may move them.
failure hold_grow(queue *slots, holding *held, size_t room);

// Reads until `most` bytes are held or the input ends. Memory is taken only as they arrive.
failure hold_read(queue *slots, holding *held, lookahead *input, uint64_t most);

void hold_release(queue *slots, holding *held);
