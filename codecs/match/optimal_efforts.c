// How hard the optimal parse works at each level. Each takes about a quarter longer than the last.
#include "codecs/match/optimal.h"

#define WHOLE SEGMENT_SIZE

optimal_effort optimal_effort_of(int step) {
    // clang-format off
    static const optimal_effort efforts[LEVEL_MAX - SEARCH_STEPS] = {
        {{4, 8, 24, 128},               1, {1, 4, 16},           16, 128,        {1024, WHOLE}},
        {{4, 8, 24, 128},               1, {1, 2, 4, 8, 16, 32}, 48, 128,        {1024, WHOLE}},
        {{4, 8, 24, 128},               1, {1, 2, 4, 8, 16, 32}, 48, -256,       {1024, WHOLE}},
        {{3, 5, 8, 24, 128},            1, {1, 2, 4, 8, 16, 32}, 48, -256,       {1024, 2048, WHOLE}},
        {{3, 5, 8, 24, 128},            2, {1, 2, 4, 8, 16, 32}, 48, -256,       {1024, 2048, WHOLE}},
        {{3, 4, 6, 12, 32, 128},        2, {1, 2, 4, 8, 16, 32}, 48, -256,       {1024, 2048, WHOLE}},
        {{3, 4, 6, 8, 16, 32, 128},     2, {1, 2, 4, 8, 16, 32}, 48, -256,       {2048, 4096, WHOLE}},
        {{3, 4, 6, 8, 16, 32, 128},     2, {1, 2, 4, 8, 16, 32}, 48, NEVER_SKIP, {2048, 4096, WHOLE}},
        {{3, 4, 6, 8, 12, 24, 64, 255}, 2, {1, 2, 4, 8, 16, 32}, 48, NEVER_SKIP, {2048, 4096, WHOLE}},
        {{3, 4, 6, 8, 12, 24, 64, 255}, 2, {1, 2, 4, 8, 16, 32}, 48, NEVER_SKIP, {2048, 4096, WHOLE, WHOLE}},
    };
    // clang-format on
    return efforts[step - SEARCH_STEPS - 1];
}
