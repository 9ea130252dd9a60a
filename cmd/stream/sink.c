// Writes to descriptors and memory.
#include "cmd/stream/sink.h"

#include <unistd.h>

#include "cmd/stream/descriptor.h"
#include "util/bytes.h"

// Shorter holes would fragment the file for little gain.
#define HOLE_SIZE KIB(32)

sink sink_from_stream(int fd) {
    descriptor_widen_pipe(fd);
    return (sink){.fd = fd};
}

sink sink_from_new_file(int fd, bool sparse) {
    return (sink){.fd = fd, .positioned = true, .sparse = sparse};
}

sink sink_from_memory(void *memory, size_t capacity) {
    return (sink){.fd = -1, .memory = memory, .capacity = capacity, .positioned = true};
}

sink sink_from_consumer(sink_consumer consume, void *state) {
    return (sink){.fd = -1, .memory = state, .consume = consume};
}

static failure write_failure(int error_number) {
    return (failure){.code = STATUS_WRITE_FAILED, .error_number = error_number};
}

static failure write_all(const sink *to, uint64_t position, const uint8_t *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = to->positioned
                            ? pwrite(to->fd, bytes + done, size - done, (off_t)(position + done))
                            : write(to->fd, bytes + done, size - done);
        if (count > 0)
            done += (size_t)count;
        else if (count == 0)
            return write_failure(ENOSPC);
        else if (!descriptor_retry(to->fd, POLLOUT))
            return write_failure(errno);
    }
    return (failure){0};
}

static failure write_around_zeros(const sink *to, uint64_t position, const uint8_t *bytes,
                                  size_t size) {
    size_t unwritten = 0;
    for (size_t at = ROUND_UP(position, HOLE_SIZE) - position; at + HOLE_SIZE <= size;
         at += HOLE_SIZE) {
        if (!all_zero(bytes + at, HOLE_SIZE))
            continue;
        failure result = write_all(to, position + unwritten, bytes + unwritten, at - unwritten);
        if (result.code)
            return result;
        unwritten = at + HOLE_SIZE;
    }
    return write_all(to, position + unwritten, bytes + unwritten, size - unwritten);
}

failure sink_write(const sink *to, uint64_t position, const uint8_t *bytes, size_t size) {
    if (to->sparse)
        return write_around_zeros(to, position, bytes, size);
    if (!to->memory)
        return write_all(to, position, bytes, size);
    if (to->consume)
        to->consume(to, bytes, size);
    else if (position + size <= to->capacity)
        memcpy((uint8_t *)to->memory + position, bytes, size);
    else
        return write_failure(ENOSPC);
    return (failure){0};
}

failure sink_finish(const sink *to) {
    bool may_end_in_hole = to->sparse && to->position > 0 && to->position % HOLE_SIZE == 0;
    if (may_end_in_hole && ftruncate(to->fd, (off_t)to->position) != 0)
        return write_failure(errno);
    return (failure){0};
}
