// Memory that holds the latest bytes of a stream. It takes only the pages that have been filled.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "util/pages.h"
#include "util/portable.h"

// The byte at a position of the stream lies at that position modulo the size.
typedef struct {
    uint8_t *bytes;
    size_t size;
} ring;

static inline bool ring_open(ring *self, size_t size) {
    self->bytes = size ? pages_allocate(size) : NULL;
    self->size = self->bytes ? size : 0;
    if (self->bytes)
        pages_prefer_huge(self->bytes, size);
    return self->size == size;
}

static inline void ring_close(ring *self) {
    pages_free(self->bytes, self->size);
    *self = (ring){0};
}

static inline void ring_put(const ring *self, uint64_t position, const uint8_t *bytes,
                            size_t size) {
    for (size_t done = size - MIN(size, self->size), step; done < size; done += step) {
        size_t at = (position + done) % self->size;
        step = MIN(size - done, self->size - at);
        memcpy(self->bytes + at, bytes + done, step);
    }
}

// `size` is at most the ring's.
static inline void ring_get(const ring *self, uint64_t position, uint8_t *bytes, size_t size) {
    size_t at = position % self->size, first = MIN(size, self->size - at);
    memcpy(bytes, self->bytes + at, first);
    memcpy(bytes + first, self->bytes, size - first);
}
