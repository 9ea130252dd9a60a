// What reading and writing a descriptor have in common.
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdbool.h>

// After a failed read or write: whether to try again. An inherited descriptor may be non-blocking.
static inline bool descriptor_retry(int fd, short event) {
    if (errno == EAGAIN)
        return poll(&(struct pollfd){.fd = fd, .events = event}, 1, -1) >= 0 || errno == EINTR;
    return errno == EINTR;
}

// A pipe of the usual 64 KiB makes its two ends take turns. Other descriptors refuse, harmlessly.
static inline void descriptor_widen_pipe(int fd) {
    enum {
        PIPE_SIZE = 1 << 20
    };
    if (fcntl(fd, F_GETPIPE_SZ) < PIPE_SIZE)
        fcntl(fd, F_SETPIPE_SZ, PIPE_SIZE);
}
