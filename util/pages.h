// Maps large buffers straight from the kernel. They cost memory only where they are touched.
#pragma once

#include <stddef.h>
#include <sys/mman.h>

// Returns zeroed memory, or NULL with errno set.
static inline void *pages_allocate(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

static inline void pages_free(void *memory, size_t size) {
    if (memory)
        munmap(memory, size);
}

// Use this for a buffer that will be filled. Huge pages are quicker to fault in and to pin, and
// random access to them misses the TLB less.
static inline void pages_prefer_huge(void *memory, size_t size) {
    madvise(memory, size, MADV_HUGEPAGE);
}

// Use this for a large buffer of which little will be touched. Some systems give huge pages
// unasked.
static inline void pages_avoid_huge(void *memory, size_t size) {
    madvise(memory, size, MADV_NOHUGEPAGE);
}
