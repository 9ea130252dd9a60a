// Anonymous mappings.
#include "util/pages.h"

#include <sys/mman.h>

void *pages_allocate(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

void pages_free(void *memory, size_t size) {
    if (memory)
        munmap(memory, size);
}

void pages_prefer_huge(void *memory, size_t size) {
    madvise(memory, size, MADV_HUGEPAGE);
}
