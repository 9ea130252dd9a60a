// Asks the processor for its features, and the kernel for this process's share of the cores.
#include "util/cpu.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/cgroup.h"
#include "util/portable.h"

#if defined(__x86_64__)
#include <cpuid.h>

static bool has_all(unsigned features, unsigned wanted) {
    return (features & wanted) == wanted;
}

// Returns a mask of the register sets that the kernel saves when it switches threads.
static unsigned saved_registers(void) {
    unsigned low, high;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
}

// In a virtual machine each CPUID is a slow trap, so this reads as few leaves as it can.
static cpu_tier detect_tier(void) {
    enum {
        SAVES_YMM = 0x06,
        SAVES_ZMM = 0xE6
    };
    unsigned unused, basic, extended, leaf7_b, leaf7_c;
    __cpuid(1, unused, unused, basic, unused);
    if (!has_all(basic, bit_SSE4_2))
        return CPU_PORTABLE;
    if (!has_all(basic, bit_OSXSAVE | bit_AVX | bit_PCLMUL | bit_POPCNT) ||
        !has_all(saved_registers(), SAVES_YMM))
        return CPU_CRC;
    // A processor with XSAVE has leaf 13, which describes it, and so it has leaf 7 too.
    __cpuid_count(7, 0, unused, leaf7_b, leaf7_c, unused);
    __cpuid(0x80000001, unused, unused, extended, unused);
    if (!has_all(leaf7_b, bit_AVX2 | bit_BMI | bit_BMI2) || !has_all(extended, bit_LZCNT))
        return CPU_CRC;
    if (!has_all(leaf7_b, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | (unsigned)bit_AVX512VL) ||
        !has_all(leaf7_c, bit_AVX512VBMI | bit_AVX512VBMI2 | bit_VPCLMULQDQ) ||
        !has_all(saved_registers(), SAVES_ZMM))
        return CPU_AVX2;
    return CPU_AVX512;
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

enum {
    TIER_UNKNOWN = -1,
};

// Threads that race to detect the tier all store the same value.
static atomic_int detected_tier = TIER_UNKNOWN;
static atomic_int tier_limit = CPU_AVX512;

cpu_tier cpu_best_tier(void) {
    int tier = atomic_load_explicit(&detected_tier, memory_order_relaxed);
    if (UNLIKELY(tier == TIER_UNKNOWN)) {
        tier = (int)detect_tier();
        atomic_store_explicit(&detected_tier, tier, memory_order_relaxed);
    }
    int limit = atomic_load_explicit(&tier_limit, memory_order_relaxed);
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
