// Tests the cores and the memory that this process may use.
#include "util/usable.h"

#include <sched.h>
#include <sys/resource.h>

#include "test/unit/harness.h"
#include "util/cpu.h"

TEST(usable_cores_follow_affinity) {
    cpu_set_t all, one;
    if (sched_getaffinity(0, sizeof all, &all) != 0)
        SKIP("the affinity mask cannot be read");
    CHECK(cpu_usable_cores() >= 1 && cpu_usable_cores() <= (unsigned)CPU_COUNT(&all));
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
    unsigned cores = cpu_usable_cores();
    CHECK(sched_setaffinity(0, sizeof all, &all) == 0);
    CHECK_EQUAL(cores, 1);
}

TEST(usable_memory_follows_the_limits_on_address_space_and_data) {
    size_t unlimited = usable_memory();
    CHECK(unlimited >= MIB(1));
    const unsigned resources[] = {RLIMIT_AS, RLIMIT_DATA};
    for (size_t i = 0; i < COUNT_OF(resources); i++) {
        struct rlimit before, now;
        CHECK(getrlimit(resources[i], &before) == 0);
        struct rlimit lowered = {unlimited / 2, before.rlim_max};
        CHECK(setrlimit(resources[i], &lowered) == 0);
        bool took_effect = getrlimit(resources[i], &now) == 0 && now.rlim_cur == lowered.rlim_cur;
        size_t limited = usable_memory();
        CHECK(setrlimit(resources[i], &before) == 0);
        if (!took_effect)
            SKIP("limits on memory are ignored here, as under an emulator");
        CHECK_EQUAL(limited, unlimited / 2);
    }
}
