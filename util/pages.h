// Large buffers straight from the kernel. They cost memory only where they are touched.
#pragma once

#include <stddef.h>

// Returns zeroed memory, or NULL with errno set.
void *pages_allocate(size_t size);
void pages_free(void *memory, size_t size);

// For a buffer that will be filled: huge pages are quicker to fault in, to pin and to search.
void pages_prefer_huge(void *memory, size_t size);
