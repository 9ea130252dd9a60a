// Preloaded, gives the file system the faults that $FAULTS names.
// The sector at the offset $BAD_SECTOR cannot be read, the command $AT_SYNC runs at each fsync()
// of a folder, and the calls that tests ask about are noted in the file $CALL_LOG.
// The command $AT_FIRST_WRITE runs at each write to the start of a new file.
// The folder $MOCK_CGROUP stands in for the process's cgroup.
#undef _FILE_OFFSET_BITS // it would rename open() and pwrite()

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

enum {
    SECTOR_SIZE = 512
};

static bool has_fault(const char *name) {
    const char *faults = getenv("FAULTS");
    return faults && strstr(faults, name);
}

static int fail(int error_number) {
    errno = error_number;
    return -1;
}

static long note(const char *call, long result) {
    const char *path = getenv("CALL_LOG");
    FILE *log = path && result >= 0 ? fopen(path, "a") : NULL;
    if (log) {
        fprintf(log, "%s %ld\n", call, result);
        fclose(log);
    }
    return result;
}

static bool touches_bad_sector(off64_t offset, size_t size) {
    const char *text = getenv("BAD_SECTOR");
    off64_t bad = text ? strtoll(text, NULL, 10) : 0;
    return text && offset < bad + SECTOR_SIZE && bad < offset + (off64_t)size;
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

FILE *fopen64(const char *path, const char *mode) {
    const char *folder = getenv("MOCK_CGROUP");
    char mock[PATH_MAX];
    if (folder && strstr(path, "/cgroup")) {
        snprintf(mock, sizeof mock, "%s/%s", folder, basename(path));
        path = mock;
    }
    return ((__typeof__(&fopen64))dlsym(RTLD_NEXT, "fopen64"))(path, mode);
}

int renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags) {
    if (has_fault("no-rename-flags"))
        return fail(EINVAL);
    return (int)syscall(SYS_renameat2, from_folder, from, to_folder, to, flags);
}

// The kernel looks for the new name before it asks the file system.
int link(const char *from, const char *to) {
    struct stat entry;
    if (has_fault("no-links"))
        return fail(lstat(to, &entry) == 0 ? EEXIST : EPERM);
    return (int)syscall(SYS_linkat, AT_FDCWD, from, AT_FDCWD, to, 0);
}

ssize_t pwrite64(int fd, const void *bytes, size_t size, off64_t offset) {
    const char *command = offset == 0 ? getenv("AT_FIRST_WRITE") : NULL;
    if (command && system(command) != 0) // NOLINT(cert-env33-c): the test's own command
        abort();
    return has_fault("disk-full") ? fail(ENOSPC) : syscall(SYS_pwrite64, fd, bytes, size, offset);
}

ssize_t pread64(int fd, void *bytes, size_t size, off64_t offset) {
    if (touches_bad_sector(offset, size))
        return fail(EIO);
    if (has_fault("overwritten")) // it is empty for a moment, and then as long as before
        return futimens(fd, NULL);
    ssize_t got = note("read", syscall(SYS_pread64, fd, bytes, size, offset));
    if (has_fault("zeroed") && offset > 0 && got > 0) // as if just after the read of its start
        memset(bytes, 0, (size_t)got);
    return got;
}

int fsync(int fd) {
    struct stat info;
    bool is_folder = fstat(fd, &info) == 0 && S_ISDIR(info.st_mode);
    if (has_fault("sync-fails") || (is_folder && has_fault("folder-fails")))
        return fail(EIO);
    const char *command = is_folder ? getenv("AT_SYNC") : NULL;
    if (command && system(command) != 0) // NOLINT(cert-env33-c): the test's own command
        abort();
    return (int)note(is_folder ? "sync-folder" : "sync-file", syscall(SYS_fsync, fd));
}

int syncfs(int fd) {
    if (has_fault("sync-fails") || has_fault("syncfs-fails"))
        return fail(EIO);
    return (int)note("sync-all", syscall(SYS_syncfs, fd));
}

// The write of the one-byte file fails, and syncfs() does not say so.
int sync_file_range(int fd, off64_t offset, off64_t size, unsigned flags) {
    struct stat info;
    if (has_fault("one-write-lost") && fstat(fd, &info) == 0 && info.st_size == 1)
        return fail(EIO);
    return ((__typeof__(&sync_file_range))dlsym(RTLD_NEXT, "sync_file_range"))(fd, offset, size,
                                                                               flags);
}

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags) {
    return (int)note("link", syscall(SYS_linkat, from_folder, from, to_folder, to, flags));
}

int fsetxattr(int fd, const char *name, const void *value, size_t size, int flags) {
    if (has_fault("no-acls"))
        return fail(EOPNOTSUPP);
    return (int)syscall(SYS_fsetxattr, fd, name, value, size, flags);
}

int fchown(int fd, uid_t user, gid_t group) {
    return has_fault("no-chown") ? fail(EPERM) : (int)syscall(SYS_fchown, fd, user, group);
}

int unlink(const char *path) {
    return (int)note("unlink", unlinkat(AT_FDCWD, path, 0));
}

int close(int fd) {
    bool was_written = (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY;
    int result = (int)syscall(SYS_close, fd);
    return was_written && has_fault("close-fails") ? fail(EIO) : result;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
