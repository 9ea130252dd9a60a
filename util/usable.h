// This process's share of the machine's memory.
#pragma once

#include <stddef.h>

#include "util/portable.h"

// What gcz takes beside its buffers: code, libraries, the heap and a few stacks.
#define USABLE_OVERHEAD MIB(32)

// The least of the machine's memory, the cgroup's limit, ulimit -v and ulimit -d. It is the whole
// allowance: code, stacks and the group's other processes have to fit into it too.
size_t usable_memory(void);

// ulimit -v and -d also count what a thread only reserves: by default 8 MiB of stack and 64 MiB of
// heap. Under either limit, this shrinks both for the threads that start later.
void usable_shrink_threads(void);
