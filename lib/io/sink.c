// Writes to descriptors and memory.
#include "lib/io/sink.h"

#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "cuda/gpu.h"
#include "util/bytes.h"
#include "util/descriptor.h"

// Headers older than glibc 2.35 lack it. Kernels older than 5.14 refuse it, which does no harm.
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

// Shorter holes would fragment the file for little gain.
#define HOLE_SIZE KIB(32)
#define MAPPED_SIZE_MIN MIB(1)
// The kernel clears new pages. A step this small is still in the cache when gcz fills it.
#define MAPPED_STEP KIB(128)

enum {
    // File systems lock a file for each write, and further threads would spin.
    FILE_WRITERS = 2,
    MAPPED_WRITERS = 8,
};

// Skipping bytes leaves zeros only past the end of a regular file, and O_APPEND ignores the skip.
static bool can_leave_holes(int fd) {
    struct stat file;
    return fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && !(fcntl(fd, F_GETFL) & O_APPEND) &&
           lseek(fd, 0, SEEK_CUR) >= file.st_size;
}

sink sink_from_stream(int fd, bool sparse) {
    return (sink){.fd = fd, .sparse = sparse};
}

sink sink_from_new_file(int fd, bool sparse) {
    struct statfs system;
    bool mappable = fstatfs(fd, &system) == 0 && system.f_type == TMPFS_MAGIC;
    return (sink){.fd = fd,
                  .positioned = true,
                  .sparse = sparse,
                  .mappable = mappable,
                  .writers_wanted = mappable ? MAPPED_WRITERS : FILE_WRITERS};
}

sink sink_from_memory(void *memory, size_t capacity) {
    return (sink){.fd = -1,
                  .memory = memory,
                  .capacity = capacity,
                  .positioned = true,
                  .writers_wanted = UINT_MAX};
}

sink sink_from_gpu(int gpu_index, void *memory, size_t capacity) {
    sink to = sink_from_memory(memory, capacity);
    to.is_on_gpu = true;
    to.gpu_index = gpu_index;
    return to;
}

sink sink_from_consumer(sink_consumer consume, void *state) {
    return (sink){.fd = -1, .memory = state, .consume = consume};
}

static failure write_failure(int error_number) {
    return (failure){.code = STATUS_WRITE_FAILED, .error_number = error_number};
}

// Several threads can fill a file on tmpfs at once through mappings, which take no lock on it. The
// pages are allocated before they are touched, so a full file system raises no SIGBUS. Returns the
// number of bytes written. If that is too few, a plain write of the rest reports the error.
static size_t write_mapped(int fd, uint64_t position, const uint8_t *bytes, size_t size) {
    // Unlike ftruncate(), this cannot shorten what another thread has made longer.
    if (pwrite(fd, bytes + size - 1, 1, (off_t)(position + size - 1)) != 1)
        return 0;
    size_t skipped = position % MAPPED_STEP, end = skipped + size, at = skipped;
    uint8_t *window = mmap(NULL, end, PROT_WRITE, MAP_SHARED, fd, (off_t)(position - skipped));
    if (window == MAP_FAILED)
        return 0;
    for (size_t step = 0; step < end; step += MAPPED_STEP) {
        size_t stop = MIN(step + MAPPED_STEP, end), page = at - at % (size_t)getpagesize();
        if (madvise(window + page, stop - page, MADV_POPULATE_WRITE) != 0)
            break;
        memcpy(window + at, bytes + (at - skipped), stop - at);
        at = stop;
    }
    munmap(window, end);
    return at - skipped;
}

static failure write_all(const sink *to, uint64_t position, const uint8_t *bytes, size_t size) {
    bool maps = to->mappable && size >= MAPPED_SIZE_MIN;
    for (size_t done = maps ? write_mapped(to->fd, position, bytes, size) : 0; done < size;) {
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

// A positioned sink need do nothing. A stream is lengthened at once, so that its size and offset
// are right however gcz ends. Where that fails, writing the zeros either works or gives the real
// cause.
static failure leave_hole(const sink *to, const uint8_t *zeros, size_t size) {
    if (to->positioned)
        return (failure){0};
    off_t offset = lseek(to->fd, 0, SEEK_CUR);
    if (offset < 0 || ftruncate(to->fd, offset + (off_t)size) != 0)
        return write_all(to, 0, zeros, size);
    return lseek(to->fd, (off_t)size, SEEK_CUR) < 0 ? write_failure(errno) : (failure){0};
}

static failure write_around_zeros(const sink *to, uint64_t position, const uint8_t *bytes,
                                  size_t size) {
    size_t done = 0;
    for (size_t at = ROUND_UP(position, HOLE_SIZE) - position; at < size; at += HOLE_SIZE) {
        size_t hole = at;
        while (at + HOLE_SIZE <= size && all_zero(bytes + at, HOLE_SIZE))
            at += HOLE_SIZE;
        if (at == hole)
            continue;
        TRY(write_all(to, position + done, bytes + done, hole - done));
        TRY(leave_hole(to, bytes + hole, at - hole));
        done = at;
    }
    return write_all(to, position + done, bytes + done, size - done);
}

failure sink_write(const sink *to, uint64_t position, const uint8_t *bytes, size_t size) {
    if (to->sparse && size >= HOLE_SIZE && (to->positioned || can_leave_holes(to->fd)))
        return write_around_zeros(to, position, bytes, size);
    if (!to->memory)
        return write_all(to, position, bytes, size);
    if (to->consume)
        to->consume(to, bytes, size);
    else if (position + size > to->capacity)
        return (failure){.code = STATUS_OUTPUT_FULL, .stated = to->capacity};
    else if (to->is_on_gpu)
        return gpu_copy(to->gpu_index, (uint8_t *)to->memory + position, bytes, size);
    else
        memcpy((uint8_t *)to->memory + position, bytes, size);
    return (failure){0};
}

failure sink_finish(const sink *to) {
    bool may_end_in_hole =
        to->sparse && to->positioned && to->position > 0 && to->position % HOLE_SIZE == 0;
    if (may_end_in_hole && ftruncate(to->fd, (off_t)to->position) != 0)
        return write_failure(errno);
    return (failure){0};
}

// A shell opens a file only for writing, so it is opened again. With O_APPEND, others may write
// between gcz's bytes.
bool sink_read_back(const sink *to, source *opened) {
    if (to->fd < 0) {
        bool is_memory = !to->consume && !to->is_on_gpu && to->position <= to->capacity;
        if (is_memory)
            *opened = source_from_memory((uint8_t *)to->memory + to->position,
                                         to->capacity - to->position);
        return is_memory;
    }
    struct stat file;
    int flags = fcntl(to->fd, F_GETFL);
    off_t start = to->positioned ? (off_t)to->position : lseek(to->fd, 0, SEEK_CUR);
    if (fstat(to->fd, &file) != 0 || !S_ISREG(file.st_mode) || flags & O_APPEND || start < 0)
        return false;
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", to->fd);
    int fd = (flags & O_ACCMODE) == O_RDWR ? fcntl(to->fd, F_DUPFD_CLOEXEC, 0)
                                           : open(path, O_RDONLY | O_CLOEXEC);
    *opened = (source){.fd = fd, .seekable = true, .start = (uint64_t)start};
    return fd >= 0;
}
