// How many threads may code, and how many slots there may be, within the cap on host memory.
#pragma once

#include "lib/pipeline/config.h"

typedef struct {
    const pipeline_config *config;
    size_t usable;              // as usable_memory() gives it
    size_t encode_scratch_size; // of each thread that encodes or verifies
} budget;

typedef struct {
    unsigned coders; // threads that may code at once
    size_t slots;    // the most that memory allows
    // The slots that keep the CPU busy, and those that keep a GPU busy. Neither exceeds `slots`.
    size_t cpu_depth, gpu_depth;
} allowance;

enum {
    IO_WORKERS = 2, // threads beyond those that may code, so that I/O overlaps with coding
    SLOTS_MAX = 2 * THREADS_MAX + 8,
};

budget budget_of(const pipeline_config *config);

// The scratch of each thread. For decoding it grows with the slots.
size_t budget_scratch_size(const budget *self, size_t capacity);

// Fails unless there is room for one slot of `capacity` plain bytes, one thread's scratch, and
// `extra` bytes.
failure budget_check(const budget *self, size_t capacity, size_t extra);

// History for far repeats may go beyond the default cap, as far as the machine allows. This checks
// that `size` bytes of it fit, and gives the part of them that counts against the cap.
failure budget_check_history(const budget *self, size_t capacity, size_t size, size_t *counted);

// Whether the task should get `saves_memory`, because it does not fit otherwise.
bool budget_must_save(const budget *self);

// How many blocks may be under way between two steps that share the history of far repeats. Each
// adds a block's size to that history.
size_t budget_lead(const budget *self, size_t capacity);

// The threads that may read a reference at once. Each has a buffer, so they shrink with the lead.
unsigned budget_readers(const pipeline_config *config, size_t lead);

// Shares out the memory among slots of `capacity` plain bytes, which have passed budget_check().
allowance budget_share(const budget *self, size_t capacity);
