// Tests the cap on tiers.
#include "util/cpu.h"

#include "test/unit/harness.h"

TEST(cpu_tier_can_be_capped_but_not_raised) {
    cpu_tier best = cpu_best_tier();
    for (cpu_tier limit = CPU_PORTABLE; limit <= CPU_AVX512; limit++) {
        cpu_limit_tier(limit);
        CHECK_EQUAL(cpu_best_tier(), MIN(best, limit));
    }
}
