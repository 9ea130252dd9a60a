// Grows one mapping, which the kernel does without copying.
#include "lib/pipeline/hold.h"

#include <sys/mman.h>

#include "util/clock.h"
#include "util/pages.h"

// Each step doubles the size, until a longer step would waste too much of --memory.
#define FIRST_STEP KIB(64)
#define LONGEST_STEP MIB(8)

failure hold_grow(queue *slots, holding *held, size_t room) {
    TRY(queue_set_aside(slots, room));
    if (room <= held->room)
        return (failure){0};
    void *moved =
        held->bytes ? mremap(held->bytes, held->room, room, MREMAP_MAYMOVE) : pages_allocate(room);
    if (!moved || moved == MAP_FAILED)
        return NO_RESOURCES;
    held->bytes = moved;
    held->room = room;
    if (room >= LONGEST_STEP)
        pages_prefer_huge(moved, room);
    return (failure){0};
}

failure hold_read(queue *slots, holding *held, lookahead *input, uint64_t most) {
    double start = clock_seconds();
    failure result = {0};
    for (bool ended = false; !result.code && !ended && held->size < most;) {
        size_t step = MIN(MAX(held->size, FIRST_STEP), LONGEST_STEP), got = 0;
        step = MIN(step, most - held->size);
        result = hold_grow(slots, held, held->size + step);
        if (!result.code)
            result = lookahead_take(input, held->bytes + held->size, step, &got);
        held->size += got;
        ended = got < step;
    }
    queue_add_time(slots, SLOT_TO_READ, start);
    return result;
}

void hold_release(queue *slots, holding *held) {
    pages_free(held->bytes, held->room);
    *held = (holding){0};
    queue_set_aside(slots, 0);
}
