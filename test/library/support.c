// Helpers for the library's tests, and the wrappers that make allocations fail.
#include "test/library/support.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

const char *const *const all_forms[] = {
    OPTIONS("format", "gcz"),
    OPTIONS("format", "zstd"),
    OPTIONS("format", "zstd", "seekable", "yes"),
    OPTIONS("format", "gzip", "block-size", NULL),
    OPTIONS("format", "gzip", "seekable", "no", "block-size", NULL),
    OPTIONS("format", "sz", "block-size", NULL),
    OPTIONS("format", "snappy-java", "block-size", NULL),
    OPTIONS("format", "snappy-hadoop", "block-size", NULL),
    OPTIONS("format", "snappy-raw", "block-size", NULL),
    NULL,
};

void check_error_has(const gcz_context *context, const char *words) {
    if (!strstr(gcz_error(context), words))
        FAIL("the error is '%s', without '%s'", gcz_error(context), words);
}

static void set_all(gcz_context *context, const char *const *options) {
    for (; options && *options; options += 2)
        CHECK_OK(context, gcz_set(context, options[0], options[1]));
}

gcz_context *context_with(const char *const *options) {
    gcz_context *context = gcz_create();
    CHECK(context);
    set_all(context, OPTIONS("level", "1", "threads", "3", "block-size", "64K"));
    set_all(context, options);
    return context;
}

buffer room_for(size_t size) {
    return (buffer){test_alloc(size), size};
}

// Zeros are quick to code, even under a sanitizer.
buffer plain_sample(size_t size) {
    buffer plain = room_for(size);
    prng random = {size};
    for (size_t at = 0; at < size; at += MIB(1))
        sample_fill(SAMPLE_TEXT, &random, plain.bytes + at, MIN(size - at, KIB(80)));
    return plain;
}

buffer compressed(gcz_context *context, buffer plain) {
    buffer packed = room_for(gcz_compress_bound(context, plain.size));
    CHECK_OK(context, gcz_compress(context, plain.bytes, plain.size, packed.bytes, packed.size,
                                   &packed.size));
    return packed;
}

void check_restores(gcz_context *context, buffer packed, buffer plain) {
    buffer restored = room_for(plain.size);
    CHECK_OK(context, gcz_decompress(context, packed.bytes, packed.size, restored.bytes,
                                     restored.size, &restored.size));
    CHECK_EQUAL(restored.size, plain.size);
    CHECK_BYTES(restored.bytes, plain.bytes, plain.size);
}

gcz_job memory_job(gcz_action action, buffer from, buffer to) {
    return (gcz_job){.action = action,
                     .from = {.kind = GCZ_MEMORY, .bytes = from.bytes, .size = from.size},
                     .to = {.kind = GCZ_MEMORY, .bytes = to.bytes, .size = to.size}};
}

static atomic_long countdown, thread_count;
static atomic_bool has_failed;

void fail_allocation(long number) {
    countdown = number;
    if (number > 0)
        has_failed = false;
}

bool allocation_has_failed(void) {
    return has_failed;
}

long threads_started(void) {
    return thread_count;
}

static bool fails_now(void) {
    if (countdown <= 0 || --countdown != 0)
        return false;
    errno = ENOMEM;
    has_failed = true;
    return true;
}

// The linker's --wrap fixes these names.
#define WRAP(type, name, parameters, arguments, failed)                                            \
    type real_##name parameters __asm__("__real_" #name);                                          \
    type wrap_##name parameters __asm__("__wrap_" #name);                                          \
    type wrap_##name parameters {                                                                  \
        return fails_now() ? (failed) : (arguments);                                               \
    }

// NOLINTBEGIN(bugprone-macro-parentheses)
WRAP(void *, malloc, (size_t size), real_malloc(size), NULL)
WRAP(void *, calloc, (size_t count, size_t size), real_calloc(count, size), NULL)
WRAP(void *, realloc, (void *old, size_t size), real_realloc(old, size), NULL)
WRAP(char *, strdup, (const char *text), real_strdup(text), NULL)
WRAP(void *, mmap64, (void *at, size_t size, int access, int flags, int fd, off_t offset),
     real_mmap64(at, size, access, flags, fd, offset), MAP_FAILED)
WRAP(int, pthread_create,
     (pthread_t * thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument),
     ((void)thread_count++, real_pthread_create(thread, attributes, run, argument)), EAGAIN)
// NOLINTEND(bugprone-macro-parentheses)
