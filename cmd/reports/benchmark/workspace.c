// Maps, fills and compares gigabytes, on all cores.
#include "cmd/reports/benchmark/measure.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "lib/private.h"
#include "util/cpu.h"
#include "util/pages.h"

#define SLICE_SIZE MIB(8)

enum {
    SMALLEST_PAGE = 4096,
    HELPERS_MAX = 15, // more threads would not add memory bandwidth
};

// One operation over a buffer, cut into slices that threads claim.
typedef struct sweep sweep;
typedef bool slice_step(const sweep *work, size_t at, size_t size);
struct sweep {
    slice_step *apply;
    uint8_t *target;
    const uint8_t *source;
    size_t size, source_size;
    atomic_size_t next;
    atomic_bool failed;
};

static void *claim_slices(void *argument) {
    sweep *work = argument;
    for (size_t at; (at = atomic_fetch_add(&work->next, SLICE_SIZE)) < work->size;)
        if (!work->apply(work, at, MIN(SLICE_SIZE, work->size - at)))
            work->failed = true;
    return NULL;
}

// The caller works too, so a thread that cannot be started only costs time.
static bool run_sweep(slice_step *apply, uint8_t *target, size_t size, const uint8_t *source,
                      size_t source_size) {
    sweep *work = &(sweep){apply, target, source, size, .source_size = source_size};
    pthread_t helpers[HELPERS_MAX];
    size_t spare_cores = cpu_usable_cores() - 1, started = 0;
    size_t wanted = MIN(MIN(spare_cores, HELPERS_MAX), work->size / SLICE_SIZE);
    while (started < wanted && pthread_create(&helpers[started], NULL, claim_slices, work) == 0)
        started++;
    claim_slices(work);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
    return !work->failed;
}

static bool fault_in(const sweep *work, size_t at, size_t size) {
    for (size_t page = 0; page < size; page += SMALLEST_PAGE)
        work->target[at + page] = 0;
    return true;
}

static bool repeat_source(const sweep *work, size_t at, size_t size) {
    for (size_t end = at + size; at < end;) {
        size_t phase = at % work->source_size;
        size_t part = MIN(work->source_size - phase, end - at);
        memcpy(work->target + at, work->source + phase, part);
        at += part;
    }
    return true;
}

static bool differ_from_source(const sweep *work, size_t at, size_t size) {
    memset(work->target + at, ~work->source[at], size);
    return true;
}

static bool equals_source(const sweep *work, size_t at, size_t size) {
    return memcmp(work->target + at, work->source + at, size) == 0;
}

static void release(const workspace *space, large_buffer *memory) {
    if (!memory->bytes)
        return;
    if (space->pinned)
        gpu_unpin(space->gpu_index, memory->bytes);
    pages_free(memory->bytes, memory->capacity);
    *memory = (large_buffer){0};
}

static bool reserve(const workspace *space, large_buffer *memory, size_t size) {
    if (size <= memory->capacity)
        return true;
    release(space, memory);
    size = ROUND_UP(size, MIB(2));
    void *bytes = pages_allocate(size);
    if (!bytes)
        return false;
    *memory = (large_buffer){bytes, size};
    pages_prefer_huge(bytes, size);
    run_sweep(fault_in, bytes, size, NULL, 0);
    if (space->pinned)
        gpu_pin(space->gpu_index, bytes, size);
    return true;
}

// Up to TILED_SIZE the buffers grow by doubling, so that a list of files seldom remaps them.
static size_t generous_size(size_t size) {
    size_t doubled = MIB(1);
    while (doubled < MIN(size, TILED_SIZE))
        doubled *= 2;
    return MAX(doubled, size);
}

failure workspace_fill(workspace *space, const sample *file, size_t size) {
    if (size <= space->filled)
        return (failure){0};
    space->filled = 0;
    size_t room = generous_size(size) + BATCH_SLACK;
    size_t packed_room = room + room / 16; // for headers, and for the slack of every batch
    if (!reserve(space, &space->plain, room) || !reserve(space, &space->restored, room) ||
        !reserve(space, &space->packed, packed_room))
        return NO_RESOURCES;
    run_sweep(repeat_source, space->plain.bytes, size, file->bytes, file->size);
    space->filled = size;
    return (failure){0};
}

failure workspace_reserve_packed(workspace *space, size_t size) {
    return reserve(space, &space->packed, size) ? (failure){0} : NO_RESOURCES;
}

void workspace_spoil_restored(const workspace *space, size_t size) {
    run_sweep(differ_from_source, space->restored.bytes, size, space->plain.bytes, size);
}

bool workspace_is_restored(const workspace *space, size_t size) {
    return run_sweep(equals_source, space->restored.bytes, size, space->plain.bytes, size);
}

void workspace_free(workspace *space) {
    release(space, &space->plain);
    release(space, &space->packed);
    release(space, &space->restored);
}
