// This process's share of the machine.
#pragma once

#include <stddef.h>

// The cores that affinity and the cgroup's quota allow; at least 1.
unsigned usable_cores(void);

// The least of the machine's memory, the cgroup's limit, ulimit -v and ulimit -d. It is the whole
// allowance: code, stacks and the group's other processes have to fit into it too.
size_t usable_memory(void);
