// Preloaded, gives the file system the faults that $FAULTS names.
#undef _FILE_OFFSET_BITS // it would rename open() and pwrite()

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool has_fault(const char *name) {
    const char *faults = getenv("FAULTS");
    return faults && strstr(faults, name);
}

static int fail(int error_number) {
    errno = error_number;
    return -1;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc uses reserved names
int open64(const char *path, int flags, ...) {
    bool unnamed = (flags & O_TMPFILE) == O_TMPFILE;
    va_list rest;
    va_start(rest, flags);
    mode_t mode = unnamed || (flags & O_CREAT) ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    if (unnamed && has_fault("no-tmpfile"))
        return fail(EOPNOTSUPP);
    return openat(AT_FDCWD, path, flags, mode);
}

int renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags) {
    if (has_fault("no-rename-flags"))
        return fail(EINVAL);
    return (int)syscall(SYS_renameat2, from_folder, from, to_folder, to, flags);
}

ssize_t pwrite64(int fd, const void *bytes, size_t size, off64_t offset) {
    return has_fault("disk-full") ? fail(ENOSPC) : syscall(SYS_pwrite64, fd, bytes, size, offset);
}

int fsync(int fd) {
    return has_fault("sync-fails") ? fail(EIO) : (int)syscall(SYS_fsync, fd);
}

int close(int fd) {
    bool was_written = (fcntl(fd, F_GETFL) & O_ACCMODE) == O_WRONLY;
    int result = (int)syscall(SYS_close, fd);
    return was_written && has_fault("close-fails") ? fail(EIO) : result;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
