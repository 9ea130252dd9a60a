// A source is where a job's bytes come from: a descriptor of any kind, memory, or a feed. One that
// is not seekable is called a pipe, though it may also be a socket, a terminal or a file in /proc.
#pragma once

#include <stddef.h>
#include <sys/stat.h>

#include "util/status.h"

// A pipe that is made of functions. It stalls only where its owner asks for a flush.
typedef struct source_feed source_feed;
struct source_feed {
    // Waits for at least one byte. `*got` is 0 only at the end.
    failure (*read)(source_feed *self, uint8_t *buffer, size_t size, size_t *got);
    // Waits for bytes or the end, and returns true; or for a flush, and returns false.
    bool (*await)(source_feed *self);
};

// A caller who watches the work is consulted this often, in seconds.
#define WATCH_INTERVAL 0.05

typedef struct {
    int fd;
    const uint8_t *memory;
    source_feed *feed;
    const uint8_t *gpu_memory;
    int gpu_index;
    bool seekable;          // any thread may read any part
    bool fills_bad_sectors; // a sector that the disk cannot read gives filler, not an error
    uint64_t start;         // the descriptor's offset when it was handed over
    uint64_t size;          // of a seekable source, from `start`; the file may change it later
    uint64_t position;      // bytes consumed
    // If set, this is called before each read of a pipe. Such a read may wait for a long time, so
    // this is the moment to pass on what has arrived.
    void (*before_read)(void *listener);
    void *listener;
    // If set, this is asked from time to time while a pipe is silent. False cancels the read.
    bool (*keeps_waiting)(void *waiter);
    void *waiter;
} source;

source source_from_fd(int fd);
// The same, for a descriptor that was just opened, and described by fstat().
source source_from_file(int fd, const struct stat *info);
source source_from_memory(const void *memory, size_t size);
source source_from_gpu(int gpu_index, const void *memory, size_t size);
source source_from_feed(source_feed *feed);

// Reads the next bytes. `*got` falls short of `size` only at the end.
failure source_read(source *from, void *buffer, size_t size, size_t *got);

// Reads what a pipe has at hand, and waits only if that is nothing. `*got` is 0 only at the end.
failure source_read_some(source *from, void *buffer, size_t size, size_t *got);

// Waits until there are bytes to read or the source has ended, and returns true. Returns false
// if clock_seconds() reaches `deadline` first.
bool source_await(const source *from, double deadline);

// As source_read(), for any part of a seekable source, from any thread.
failure source_read_at(const source *from, uint64_t position, void *buffer, size_t size,
                       size_t *got);

// Passes over bytes, without reading them where it can.
failure source_skip(source *from, size_t size, size_t *got);

// Leaves the descriptor's offset after the last byte consumed, for whoever shares it.
void source_release(const source *from);

// The bytes that are known to lie ahead.
static inline uint64_t source_remaining(const source *from) {
    return from->size > from->position ? from->size - from->position : 0;
}
