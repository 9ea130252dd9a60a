// What the library's tests share. They use only gcz.h, with the mock in place of a GPU.
#pragma once

#include "lib/gcz.h"
#include "test/unit/samples.h"

typedef struct {
    uint8_t *bytes;
    size_t size;
} buffer;

// Each way to write a format, as options. A list of options is names and values in turn, up to
// NULL.
extern const char *const *const all_forms[];
#define OPTIONS(...) ((const char *const[]){__VA_ARGS__, NULL})

// More than one batch, at the smallest block size.
#define SEVERAL_BATCHES (MIB(4) + 12345)

// The first two forms get several batches. All forms would take too long under TSan.
static inline size_t large_size_for(const char *const *const *form) {
    return form < all_forms + 2 ? SEVERAL_BATCHES : KIB(300);
}

#define CHECK_OK(context, call)                                                                    \
    ((call) == GCZ_OK ? (void)0 : FAIL("%s: %s", #call, gcz_error(context)))
void check_error_has(const gcz_context *context, const char *words);

// A context at level 1, with three threads and small blocks, and then these options.
gcz_context *context_with(const char *const *options);

// Text, or text with long runs of zeros if it is large. It lasts until the test ends.
buffer plain_sample(size_t size);
buffer compressed(gcz_context *context, buffer plain);
void check_restores(gcz_context *context, buffer packed, buffer plain);

gcz_job memory_job(gcz_action action, buffer from, buffer to);
buffer room_for(size_t size);

// The linker routes the library's allocations and new threads through these counters.
// The one with this number from now on fails, counted from 1; with 0 none does.
void fail_allocation(long number);
bool allocation_has_failed(void);
long threads_started(void);
