// Decides whether a build has code that a card can run.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Architectures are numbered as in __CUDA_ARCH__, where 860 is compute capability 8.6.
typedef struct {
    const int *native; // the architectures that have machine code
    size_t native_count;
    int ptx;          // the architecture of the PTX, which the driver compiles for other cards
    int cuda_version; // of the toolkit, as in CUDART_VERSION
} built_code;

// Machine code runs on its own architecture and on later ones of the same major version. PTX runs
// on any later one, but a driver compiles it only if it is as new as the toolkit that wrote it.
static inline bool code_runs_on(built_code built, int card, int driver_version) {
    for (size_t i = 0; i < built.native_count; i++)
        if (built.native[i] / 100 == card / 100 && built.native[i] <= card)
            return true;
    return built.ptx <= card && built.cuda_version <= driver_version;
}
