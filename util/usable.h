// This process's share of the machine's memory.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "util/portable.h"

// What gcz takes beside its buffers: code, libraries, the heap and a few stacks.
#define USABLE_OVERHEAD MIB(32)

// The least of the machine's memory, the cgroup's limit, ulimit -v and ulimit -d. It is the whole
// allowance: code, stacks and the group's other processes have to fit into it too.
size_t usable_memory(void);

// Whether ulimit -v or ulimit -d is set.
bool usable_addresses_are_limited(void);
