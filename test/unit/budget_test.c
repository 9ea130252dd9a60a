// Tests how many threads the cap on host memory lets code at the slow levels.
#include "lib/pipeline/budget.h"

#include "test/unit/harness.h"

static allowance allowed_at(int level, size_t usable, size_t memory) {
    pipeline_config config = {
        .what = {.params = {.codec = CODEC_LZSS, .level = level}, .block_size = MIB(16)},
        .threads = 16,
        .memory = memory};
    budget limits = {&config, usable, .encode_scratch_size = MIB(250)};
    CHECK_EQUAL(budget_check(&limits, MIB(16), 0).code, STATUS_OK);
    return budget_share(&limits, MIB(16));
}

TEST(budget_lets_every_thread_code_at_the_slow_levels_where_memory_allows) {
    allowance roomy = allowed_at(LEVEL_MAX, GIB(64), 0);
    CHECK_EQUAL(roomy.coders, 16);
    CHECK_EQUAL(roomy.cpu_depth, 2 * 16 + IO_WORKERS);
    CHECK_EQUAL(allowed_at(LEVEL_MAX, GIB(4), 0).coders, 7);
    CHECK_EQUAL(allowed_at(LEVEL_MAX, MIB(400), 0).coders, 1);
    CHECK_EQUAL(allowed_at(LEVEL_MAX, GIB(64), MIB(512)).coders, 1);
    CHECK_EQUAL(allowed_at(LEVEL_FAST_MAX, GIB(64), 0).coders, 7);
}
