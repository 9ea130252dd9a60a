// Tests the rule for which cards a build can use.
#include "cuda/architectures.h"

#include "test/unit/harness.h"
#include "util/portable.h"

enum {
    CUDA_12_4 = 12040,
    CUDA_12_8 = 12080,
};

TEST(architectures_between_those_built_have_no_code) {
    static const int native[] = {750, 860, 900};
    built_code built = {native, COUNT_OF(native), 900, CUDA_12_8};
    static const int served[] = {750, 860, 890, 900, 1000, 1210}, unserved[] = {610, 700, 800};
    for (size_t i = 0; i < COUNT_OF(served); i++)
        CHECK(code_runs_on(built, served[i], CUDA_12_8));
    for (size_t i = 0; i < COUNT_OF(unserved); i++)
        CHECK(!code_runs_on(built, unserved[i], CUDA_12_8));
}

TEST(architectures_without_machine_code_need_older_ptx_and_a_new_driver) {
    static const int native[] = {900, 1000, 1200};
    built_code built = {native, COUNT_OF(native), 900, CUDA_12_8};
    CHECK(code_runs_on(built, 1100, CUDA_12_8));
    CHECK(!code_runs_on(built, 1100, CUDA_12_4));
    CHECK(code_runs_on(built, 1030, CUDA_12_4));
    built.ptx = 1200;
    CHECK(!code_runs_on(built, 1100, CUDA_12_8));
}
