// What reading and writing a descriptor have in common.
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <poll.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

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

// The size of a file or a disk, and 0 for anything else. `info` is from fstat().
static inline uint64_t descriptor_size(int fd, const struct stat *info) {
    uint64_t size = 0;
    if (S_ISREG(info->st_mode))
        return (uint64_t)info->st_size;
    return S_ISBLK(info->st_mode) && ioctl(fd, BLKGETSIZE64, &size) == 0 ? size : 0;
}

// What a user could do about a write that failed with this errno; or NULL.
static inline const char *descriptor_write_remedy(int error_number) {
    if (error_number == ENOSPC || error_number == EDQUOT)
        return "free some space or write elsewhere";
    return error_number == EFBIG ? "raise ulimit -f or write elsewhere" : NULL;
}
