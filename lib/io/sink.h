// Where a job's bytes go: a descriptor of any kind, memory, or a function.
#pragma once

#include <stddef.h>

#include "lib/io/source.h"

typedef struct sink sink;
typedef void (*sink_consumer)(const sink *to, const uint8_t *bytes, size_t size);

struct sink {
    int fd;
    void *memory; // or the consumer's state
    sink_consumer consume;
    bool is_on_gpu; // the memory is
    int gpu_index;
    size_t capacity;                  // of memory
    bool positioned;                  // parts may be written in any order, from any thread
    bool sparse;                      // runs of zeros become holes
    bool mappable;                    // the file is on tmpfs
    unsigned writers, writers_wanted; // threads that write now, and the most that are of use
    uint64_t position;                // where the next part goes
};

// For a descriptor that other processes may share. It is written in order, from its current offset.
// With `sparse`, it gets holes if that cannot leave old bytes in their place.
sink sink_from_stream(int fd, bool sparse);
// For a regular file that nothing else uses, and that ends at `position`.
sink sink_from_new_file(int fd, bool sparse);
sink sink_from_memory(void *memory, size_t capacity);
sink sink_from_gpu(int gpu_index, void *memory, size_t capacity);
// The consumer gets the bytes in order, on any thread.
sink sink_from_consumer(sink_consumer consume, void *state);

// Unless the sink is positioned, calls come one at a time and in order.
failure sink_write(const sink *to, uint64_t position, const uint8_t *bytes, size_t size);

// Call this after the last write. If a new file ends in a hole, it sets the length.
failure sink_finish(const sink *to);

// Opens, for reading, the bytes that the sink gets from now on. Returns false if it is neither
// memory nor a regular file. No write may be under way. The caller closes the descriptor, if any.
bool sink_read_back(const sink *to, source *opened);
