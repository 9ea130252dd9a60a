// The large buffers of -b. They last for the whole call, since faulting and pinning are slow.
#pragma once

#include "cmd/modes/benchmark/figures.h"
#include "cmd/modes/benchmark/sample.h"

typedef struct {
    uint8_t *bytes;
    size_t capacity;
} large_buffer;

typedef struct {
    bool pinned; // whether the buffers are pinned, for this GPU:
    int gpu_index;
    large_buffer plain, packed, restored;
    size_t filled; // how much of `plain` holds the current file, repeated
} workspace;

// Makes `plain` begin with `size` bytes of the repeated file, and gives the other two buffers
// room for their archive and their copy. Set `filled` to 0 when the file changes.
failure workspace_fill(workspace *space, const sample *file, size_t size);

// Gives `packed` at least `size` bytes. Its contents are lost.
failure workspace_reserve_packed(workspace *space, size_t size);

// Call the first before decoding into `restored`, so that the second cannot see an older copy.
void workspace_spoil_restored(const workspace *space, size_t size);
bool workspace_is_restored(const workspace *space, size_t size);

void workspace_free(workspace *space);
