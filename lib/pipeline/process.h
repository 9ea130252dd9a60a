// What fork() and exit() mean for the pipelines of a process.
#pragma once

#include "util/status.h"

// From now on, process_generation() is higher in a child than in its parent. Returns false if there
// is no memory for that.
bool process_follow_forks(void);
unsigned process_generation(void);

// A GPU worker calls CUDA only between these two. exit() can hang or crash beside a thread that is
// inside CUDA, so it waits for those, and lets none enter. Nor may a child whose parent has
// entered.
failure process_enter_cuda(void);
void process_leave_cuda(void);

// Call this just after CUDA has started. Handlers of exit() run in reverse order, and gcz's must
// come before those that CUDA has added.
void process_precede_cuda(void);
