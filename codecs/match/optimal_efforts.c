// How hard the optimal parse works at each step.
#include "codecs/match/optimal.h"

#define WHOLE SEGMENT_SIZE
#define NEIGHBOURS                                                                                 \
    { 1, 2, 4, 8, 16, 32 }

// -9 finds matches of any length. If the short prefix sizes lay further apart than they do, -10
// would miss those between them, and lose to it on random digits.
optimal_effort optimal_effort_of(int step) {
    // clang-format off
    static const optimal_effort efforts[OPTIMAL_LAST_STEP - SEARCH_STEPS] = {
        // Prefix sizes, depth, neighbours, patience, skip price, trials, extents.
        {{4, 7, 12, 24, 128},                  1, {2, 8, 32}, 16,  512,  0, {1024, WHOLE}},
        {{4, 7, 12, 24, 128},                  1, NEIGHBOURS, 48,  0,    0, {1024, WHOLE}},
        {{3, 4, 7, 12, 24, 128},               1, NEIGHBOURS, 48,  -256, 0, {1024, WHOLE}},
        {{3, 4, 7, 12, 24, 128},               1, NEIGHBOURS, 48,  -256, 0, {1024, 2048, WHOLE}},
        {{3, 4, 7, 12, 24, 128},               2, NEIGHBOURS, 48,  -256, 0, {1024, 2048, WHOLE}},
        {{3, 4, 5, 7, 12, 24, 128},            2, NEIGHBOURS, 48,  -256, 0, {1024, 2048, WHOLE}},
        {{3, 4, 5, 7, 12, 24, 48, 128},        2, NEIGHBOURS, 48,  -256, 0, {1024, 2048, WHOLE}},
        {{3, 4, 5, 7, 12, 24, 48, 128},        2, NEIGHBOURS, 48,  -512, 0, {2048, 4096, WHOLE}},
        {{3, 4, 5, 7, 12, 24, 48, 128},        3, NEIGHBOURS, 48,  -512, 0, {2048, 4096, WHOLE}},
        {{3, 4, 5, 7, 12, 24, 48, 128},        3, NEIGHBOURS, 96,  -512, 0, {2048, 4096, WHOLE}},
        {{3, 4, 5, 6, 7, 8, 12, 20, 48, 160},  4, NEIGHBOURS, 200, -512, 0, {2048, 4096, WHOLE, WHOLE}},
    };
    // clang-format on
    return efforts[step - SEARCH_STEPS - 1];
}

optimal_effort regular_effort(void) {
    return (optimal_effort){{4, 7, 12, 24, 128}, 1, NEIGHBOURS, 48, -256, 3, {WHOLE}};
}
