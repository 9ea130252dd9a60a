// Reads from descriptors and memory.
#include "lib/io/source.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cuda/gpu.h"
#include "util/clock.h"
#include "util/descriptor.h"
#include "util/portable.h"

enum {
    SKIP_STEP = 64 << 10,
    SECTOR_SIZE = 512,
    BAD_SECTOR_FILL = 0xFF, // zeros could pass for padding, and hide the loss of whole frames
};

// Files in /proc claim to be empty, and many of them can only be read straight through.
static source source_from(int fd, uint64_t start, uint64_t size) {
    if (start < size)
        return (source){.fd = fd, .seekable = true, .start = start, .size = size - start};
    descriptor_widen_pipe(fd);
    return (source){.fd = fd};
}

source source_from_fd(int fd) {
    struct stat info;
    off_t start = lseek(fd, 0, SEEK_CUR);
    bool can_seek = start >= 0 && fstat(fd, &info) == 0;
    return source_from(fd, (uint64_t)start, can_seek ? descriptor_size(fd, &info) : 0);
}

source source_from_file(int fd, const struct stat *info) {
    return source_from(fd, 0, descriptor_size(fd, info));
}

source source_from_memory(const void *memory, size_t size) {
    return (source){.fd = -1, .memory = memory, .seekable = true, .size = size};
}

source source_from_gpu(int gpu_index, const void *memory, size_t size) {
    return (source){
        .fd = -1, .gpu_memory = memory, .gpu_index = gpu_index, .seekable = true, .size = size};
}

source source_from_feed(source_feed *feed) {
    return (source){.fd = -1, .feed = feed};
}

// Some file systems fail a whole read for one bad sector, so this reads only up to the sector's
// end.
static ssize_t read_or_fill_sector(const source *from, uint64_t position, uint8_t *buffer,
                                   size_t size) {
    size_t count = MIN(size, SECTOR_SIZE - (from->start + position) % SECTOR_SIZE);
    count = MIN(count, from->size - MIN(position, from->size));
    ssize_t got = pread(from->fd, buffer, count, (off_t)(from->start + position));
    if (got >= 0 || errno != EIO)
        return got;
    memset(buffer, BAD_SECTOR_FILL, count);
    return (ssize_t)count;
}

static failure read_memory(const source *from, uint64_t position, void *buffer, size_t size,
                           size_t *got) {
    size = MIN(size, from->size - MIN(position, from->size));
    if (size > 0 && from->gpu_memory)
        TRY(gpu_copy(from->gpu_index, buffer, from->gpu_memory + position, size));
    else if (size > 0)
        memcpy(buffer, from->memory + position, size);
    *got = size;
    return (failure){0};
}

static failure read_descriptor(const source *from, uint64_t position, uint8_t *buffer, size_t size,
                               size_t *got) {
    while (from->keeps_waiting && !source_await(from, clock_seconds() + WATCH_INTERVAL))
        if (!from->keeps_waiting(from->waiter))
            return (failure){.code = STATUS_CANCELLED};
    ssize_t count;
    do {
        count = from->seekable ? pread(from->fd, buffer, size, (off_t)(from->start + position))
                               : read(from->fd, buffer, size);
        if (count < 0 && errno == EIO && from->fills_bad_sectors)
            count = read_or_fill_sector(from, position, buffer, size);
    } while (count < 0 && descriptor_retry(from->fd, POLLIN));
    if (count < 0)
        return (failure){.code = STATUS_READ_FAILED, .error_number = errno};
    *got = (size_t)count;
    return (failure){0};
}

// Reads until there are `least` bytes or the source ends.
static failure read_between(const source *from, uint64_t position, void *buffer, size_t least,
                            size_t size, size_t *got) {
    *got = 0;
    if (from->memory || from->gpu_memory)
        return read_memory(from, position, buffer, size, got);
    for (size_t count = 1; count > 0 && *got < least; *got += count) {
        if (!from->seekable && from->before_read)
            from->before_read(from->listener);
        uint8_t *rest = (uint8_t *)buffer + *got;
        TRY(from->feed ? from->feed->read(from->feed, rest, size - *got, &count)
                       : read_descriptor(from, position + *got, rest, size - *got, &count));
    }
    return (failure){0};
}

failure source_read_at(const source *from, uint64_t position, void *buffer, size_t size,
                       size_t *got) {
    return read_between(from, position, buffer, size, size, got);
}

failure source_read_some(source *from, void *buffer, size_t size, size_t *got) {
    failure result = read_between(from, from->position, buffer, MIN(size, 1), size, got);
    from->position += *got;
    return result;
}

// If poll() fails, the source counts as ready, so that the next read reports the error.
bool source_await(const source *from, double deadline) {
    if (from->feed)
        return from->feed->await(from->feed);
    int ready = 1;
    for (bool waits = !from->seekable; waits; waits = ready < 0 && errno == EINTR) {
        double milliseconds = ceil(1000 * MAX(deadline - clock_seconds(), 0));
        ready = poll(&(struct pollfd){.fd = from->fd, .events = POLLIN}, 1,
                     (int)MIN(milliseconds, INT_MAX));
    }
    return ready != 0;
}

failure source_read(source *from, void *buffer, size_t size, size_t *got) {
    failure result = source_read_at(from, from->position, buffer, size, got);
    from->position += *got;
    return result;
}

failure source_skip(source *from, size_t size, size_t *got) {
    *got = MIN(size, source_remaining(from));
    from->position += *got;
    if (*got == size)
        return (failure){0};
    uint8_t *unwanted = malloc(SKIP_STEP);
    if (!unwanted)
        return NO_RESOURCES;
    failure result = {0};
    for (size_t count = 1; !result.code && count > 0 && *got < size; *got += count)
        result = source_read(from, unwanted, MIN(size - *got, SKIP_STEP), &count);
    free(unwanted);
    return result;
}

void source_release(const source *from) {
    if (from->seekable && from->fd >= 0 && from->position > 0)
        lseek(from->fd, (off_t)(from->start + from->position), SEEK_SET);
}
