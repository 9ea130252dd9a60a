// Asks the processor for its features, and the kernel for this process's share of the cores.
#include "util/cpu.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

#include "util/cgroup.h"
#include "util/portable.h"

#if defined(__x86_64__)
#define HAS __builtin_cpu_supports // it also checks that the kernel saves the registers

// Older compilers cannot ask for LZCNT, but every processor with BMI2 has it.
static cpu_tier detect_tier(void) {
    if (!HAS("sse4.2"))
        return CPU_PORTABLE;
    if (!(HAS("avx2") && HAS("bmi") && HAS("bmi2") && HAS("popcnt") && HAS("pclmul")))
        return CPU_CRC;
    bool has_avx512 = HAS("avx512f") && HAS("avx512bw") && HAS("avx512dq") && HAS("avx512vl") &&
                      HAS("avx512vbmi") && HAS("avx512vbmi2") && HAS("vpclmulqdq");
    return has_avx512 ? CPU_AVX512 : CPU_AVX2;
}
#elif defined(__aarch64__)
#include <sys/auxv.h>

static cpu_tier detect_tier(void) {
    return getauxval(AT_HWCAP) & HWCAP_CRC32 ? CPU_CRC : CPU_PORTABLE;
}
#else
static cpu_tier detect_tier(void) {
    return CPU_PORTABLE;
}
#endif

static atomic_int tier_limit = CPU_AVX512;

cpu_tier cpu_best_tier(void) {
    int tier = (int)detect_tier(), limit = atomic_load_explicit(&tier_limit, memory_order_relaxed);
    return (cpu_tier)MIN(tier, limit);
}

void cpu_limit_tier(cpu_tier highest) {
    atomic_store_explicit(&tier_limit, (int)highest, memory_order_relaxed);
}

static unsigned affinity_cores(void) {
    cpu_set_t allowed[8]; // one set holds 1,024 processors, and Linux supports 8,192
    if (sched_getaffinity(0, sizeof allowed, allowed) == 0)
        return (unsigned)CPU_COUNT_S(sizeof allowed, allowed);
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (unsigned)online : 1;
}

unsigned cpu_usable_cores(void) {
    unsigned allowed = affinity_cores();
    uint64_t quota = cgroup_cores(CGROUP_OWN_FILES);
    return (unsigned)MIN(allowed, quota);
}
