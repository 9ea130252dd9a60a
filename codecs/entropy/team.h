// Lets the same source code run on a team of threads, on either device. On the GPU the team is a
// thread block, and on the CPU it is the calling thread alone.
//
// Between two calls of team_wait(), what one thread writes no other may touch, except through the
// atomic steps below. Their order does not change the result, so both devices get the same one.
#pragma once

#include <stdbool.h>

#include "util/bytes.h"

// CUDA's atomic steps take this type for 64 bits.
typedef unsigned long long team_total;

#ifdef __CUDA_ARCH__
#define TEAM_RANK threadIdx.x
#define TEAM_SIZE blockDim.x
#define team_wait() __syncthreads()
#define team_add(sum, value) atomicAdd(sum, value)
#define team_max(most, value) atomicMax(most, value)
#else
#define TEAM_RANK 0U
#define TEAM_SIZE 1U
#define team_wait() ((void)0)
#define team_add(sum, value) (*(sum) += (value))
#define team_max(most, value) (*(most) = MAX(*(most), value))
#endif

// Shares out the indexes below `count` among the team's threads.
#define TEAM_FOR(index, count)                                                                     \
    for (uint32_t index = TEAM_RANK; (index) < (count); (index) += TEAM_SIZE)

SHARED_INLINE bool team_leads(void) {
    return TEAM_RANK == 0;
}
