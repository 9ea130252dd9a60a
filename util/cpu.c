// Asks the processor for its features, and the kernel for this process's share of the cores.
#include "util/cpu.h"

#include <limits.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/portable.h"

#if defined(__x86_64__)
#include <cpuid.h>

static bool has_all(unsigned features, unsigned wanted) {
    return (features & wanted) == wanted;
}

// The sets of registers that the kernel preserves.
static unsigned saved_registers(void) {
    unsigned low, high;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
}

// Each CPUID traps in a virtual machine, so this asks for no more leaves than it needs.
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
    // XSAVE is described in leaf 13, so leaf 7 exists.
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
    cpu_set_t allowed[8]; // one set ends at 1,024 processors, and the kernel's limit is 8,192
    if (sched_getaffinity(0, sizeof allowed, allowed) == 0)
        return (unsigned)CPU_COUNT_S(sizeof allowed, allowed);
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (unsigned)online : 1;
}

// Reads up to two numbers from a group's file, and leaves alone those that it does not find.
static void read_numbers(const char *mount, const char *group, const char *name, long long *first,
                         long long *second) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s%s/%s", mount, group, name) >= (int)sizeof path)
        return;
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    long long numbers[2];
    int count = fscanf(file, "%lld %lld", &numbers[0], &numbers[1]);
    fclose(file);
    if (count >= 1)
        *first = numbers[0];
    if (count >= 2 && second)
        *second = numbers[1];
}

static unsigned group_quota(const char *mount, const char *group, bool unified) {
    long long quota = 0, period = 0; // no limit reads as "max" or -1
    if (unified) {
        read_numbers(mount, group, "cpu.max", &quota, &period);
    } else {
        read_numbers(mount, group, "cpu.cfs_quota_us", &quota, NULL);
        read_numbers(mount, group, "cpu.cfs_period_us", &period, NULL);
    }
    if (quota <= 0 || period <= 0)
        return UINT_MAX;
    return (unsigned)MIN((quota - 1) / period + 1, UINT_MAX);
}

// A group is held to the quota of each ancestor. Going up also finds a container's own group,
// which is mounted as the root while its path may still be the host's.
static unsigned lowest_quota(const char *root, char *group, bool unified) {
    char mount[PATH_MAX];
    snprintf(mount, sizeof mount, "%s%s", root, unified ? "" : "/cpu");
    unsigned lowest = UINT_MAX;
    for (;;) {
        unsigned quota = group_quota(mount, group, unified);
        lowest = MIN(lowest, quota);
        char *last_slash = strrchr(group, '/');
        if (!last_slash || !group[1])
            return lowest;
        *last_slash = '\0';
    }
}

static bool lists_cpu(char *controllers) {
    while (controllers)
        if (strcmp(strsep(&controllers, ","), "cpu") == 0)
            return true;
    return false;
}

unsigned cpu_quota_cores(const char *memberships, const char *cgroup_root) {
    unsigned lowest = UINT_MAX;
    FILE *file = fopen(memberships, "re");
    if (!file)
        return lowest;
    char line[PATH_MAX]; // "number:controllers:group", with no controllers in version 2
    while (fgets(line, sizeof line, file)) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        char *group = strsep(&rest, "\n");
        if (!group)
            continue;
        bool unified = !*controllers;
        if (unified || lists_cpu(controllers)) {
            unsigned quota = lowest_quota(cgroup_root, group, unified);
            lowest = MIN(lowest, quota);
        }
    }
    fclose(file);
    return lowest;
}

unsigned cpu_usable_cores(void) {
    unsigned allowed = affinity_cores();
    unsigned quota = cpu_quota_cores("/proc/self/cgroup", "/sys/fs/cgroup");
    return MIN(allowed, quota);
}
