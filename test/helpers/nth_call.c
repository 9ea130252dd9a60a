// Preloaded, spoils the calls of the kind $SPOILED_KIND, from number $SPOILED_FIRST on, in the way
// that $SPOILED_HOW names: once, always, kill, or stutter. It then creates the file $SPOILED_MARK.
#undef _FILE_OFFSET_BITS // it would rename open() and pwrite()

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LONGEST_STUTTER = 5000
};

static const char *spoiled_kind = "", *how = "", *mark;
static unsigned long first;
static atomic_ulong calls;

typedef int main_function(int argc, char **argv, char **environment);
static main_function *real_main;

static int arm_and_run(int argc, char **argv, char **environment) {
    mark = getenv("SPOILED_MARK");
    const char *kind = getenv("SPOILED_KIND"), *way = getenv("SPOILED_HOW");
    const char *number = getenv("SPOILED_FIRST");
    if (!mark || !kind || !way || !number)
        abort();
    first = strtoul(number, NULL, 10);
    how = way;
    spoiled_kind = kind;
    return real_main(argc, argv, environment);
}

// Calls before main() are left alone: CUDA's constructors crash if an allocation fails.
int start_main(main_function *body, int argc, char **argv, void *init, void *fini,
               void *loader_fini, void *stack_end) __asm__("__libc_start_main");

int start_main(main_function *body, int argc, char **argv, void *init, void *fini,
               void *loader_fini, void *stack_end) {
    real_main = body;
    __typeof__(&start_main) next = dlsym(RTLD_NEXT, "__libc_start_main");
    return next(arm_and_run, argc, argv, init, fini, loader_fini, stack_end);
}

static bool equals(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

// Counts the call, and sets errno if it is to fail.
static bool fails(const char *kind, int error_number) {
    if (!equals(kind, spoiled_kind))
        return false;
    unsigned long number = ++calls;
    if (number < first || (number > first && equals(how, "once")))
        return false;
    if (number == first)
        mknod(mark, S_IFREG | S_IRUSR, 0);
    if (equals(how, "kill"))
        raise(SIGKILL);
    bool stutters = equals(how, "stutter");
    if (stutters && number % 3 == 0)
        return false;
    errno = !stutters ? error_number : number % 3 == 1 ? EINTR : EAGAIN;
    return true;
}

static size_t allowed_size(const char *kind, size_t size) {
    if (size == 0 || !equals(kind, spoiled_kind) || !equals(how, "stutter"))
        return size;
    return 1 + calls * calls % (size < LONGEST_STUTTER ? size : LONGEST_STUTTER);
}

#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc uses reserved names
ssize_t read(int fd, void *bytes, size_t size) {
    return fails("read", EIO) ? -1 : NEXT(read)(fd, bytes, allowed_size("read", size));
}

ssize_t pread64(int fd, void *bytes, size_t size, off64_t offset) {
    return fails("read", EIO) ? -1 : NEXT(pread64)(fd, bytes, allowed_size("read", size), offset);
}

ssize_t write(int fd, const void *bytes, size_t size) {
    return fails("write", ENOSPC) ? -1 : NEXT(write)(fd, bytes, allowed_size("write", size));
}

ssize_t pwrite64(int fd, const void *bytes, size_t size, off64_t offset) {
    return fails("write", ENOSPC) ? -1
                                  : NEXT(pwrite64)(fd, bytes, allowed_size("write", size), offset);
}

int open64(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    mode_t mode = (flags & O_TMPFILE) == O_TMPFILE || (flags & O_CREAT) ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return fails("file", EMFILE) ? -1 : NEXT(open64)(path, flags, mode);
}

int ftruncate64(int fd, off64_t size) {
    return fails("file", EIO) ? -1 : NEXT(ftruncate64)(fd, size);
}

int fsync(int fd) {
    return fails("file", EIO) ? -1 : NEXT(fsync)(fd);
}

int close(int fd) {
    int result = NEXT(close)(fd);
    return fails("file", EIO) ? -1 : result;
}

int link(const char *from, const char *to) {
    return fails("file", ENOSPC) ? -1 : NEXT(link)(from, to);
}

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags) {
    return fails("file", ENOSPC) ? -1 : NEXT(linkat)(from_folder, from, to_folder, to, flags);
}

int rename(const char *from, const char *to) {
    return fails("file", EIO) ? -1 : NEXT(rename)(from, to);
}

int renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags) {
    return fails("file", EIO) ? -1 : NEXT(renameat2)(from_folder, from, to_folder, to, flags);
}

int unlink(const char *path) {
    return fails("unlink", EIO) ? -1 : NEXT(unlink)(path);
}

void *malloc(size_t size) {
    return fails("memory", ENOMEM) ? NULL : NEXT(malloc)(size);
}

void *calloc(size_t count, size_t size) {
    return fails("memory", ENOMEM) ? NULL : NEXT(calloc)(count, size);
}

void *realloc(void *memory, size_t size) {
    return fails("memory", ENOMEM) ? NULL : NEXT(realloc)(memory, size);
}

void *aligned_alloc(size_t alignment, size_t size) {
    return fails("memory", ENOMEM) ? NULL : NEXT(aligned_alloc)(alignment, size);
}

void *mmap64(void *address, size_t size, int protection, int flags, int fd, off64_t offset) {
    return fails("memory", ENOMEM) ? MAP_FAILED
                                   : NEXT(mmap64)(address, size, protection, flags, fd, offset);
}

void *mremap(void *memory, size_t old_size, size_t size, int flags, ...) {
    return fails("memory", ENOMEM) ? MAP_FAILED : NEXT(mremap)(memory, old_size, size, flags);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *),
                   void *argument) {
    return fails("thread", EAGAIN) ? EAGAIN
                                   : NEXT(pthread_create)(thread, attributes, body, argument);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
