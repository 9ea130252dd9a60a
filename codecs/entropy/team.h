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

// A file whose teams all have one size may set it first, which lets the compiler unroll their
// loops.
#ifndef TEAM_THREADS
#define TEAM_THREADS blockDim.x
#endif

#ifdef __CUDA_ARCH__
#define TEAM_RANK threadIdx.x
#define TEAM_SIZE TEAM_THREADS
#define team_wait() __syncthreads()
#define team_add(sum, value) atomicAdd(sum, value)
#define team_max(most, value) atomicMax(most, value)
#define team_take(count) atomicAdd(count, 1U)
#define team_claim(cell, value) atomicCAS(cell, 0U, value)
#else
#define TEAM_RANK 0U
#define TEAM_SIZE 1U
#define team_wait() ((void)0)
#define team_add(sum, value) (*(sum) += (value))
#define team_max(most, value) (*(most) = MAX(*(most), value))
// Adds one, and gives the count before. Which thread gets which count is left to chance.
#define team_take(count) ((*(count))++)
// Puts the value in the cell if that holds 0, and gives what it held.
#define team_claim(cell, value) (*(cell) ? *(cell) : (*(cell) = (value), 0U))
#endif

// Shares out the indexes below `count` among the team's threads.
#define TEAM_FOR(index, count)                                                                     \
    for (uint32_t index = TEAM_RANK; (index) < (count); (index) += TEAM_SIZE)

SHARED_INLINE bool team_leads(void) {
    return TEAM_RANK == 0;
}

// Gives each thread the sum of all threads' values, or else the largest. It waits before and after.
SHARED_INLINE uint64_t team_combine(uint64_t value, bool adds) {
#ifdef __CUDA_ARCH__
    __shared__ uint64_t of_warp[32];
    for (int distance = 1; distance < 32; distance *= 2) {
        uint64_t other = __shfl_xor_sync(UINT32_MAX, value, distance);
        value = adds ? value + other : MAX(value, other);
    }
    if (TEAM_RANK % 32 == 0)
        of_warp[TEAM_RANK / 32] = value;
    team_wait();
    value = 0;
    for (uint32_t warp = 0; warp < TEAM_SIZE / 32; warp++)
        value = adds ? value + of_warp[warp] : MAX(value, of_warp[warp]);
    team_wait();
#else
    (void)adds;
#endif
    return value;
}

SHARED_INLINE uint64_t team_sum(uint64_t value) {
    return team_combine(value, true);
}

SHARED_INLINE uint64_t team_largest(uint64_t value) {
    return team_combine(value, false);
}
