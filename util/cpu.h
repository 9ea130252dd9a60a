// Finds out which instructions and how many cores this process can use.
#pragma once

// A tier is a set of instructions that gcz has code for. Each includes those before it.
typedef enum {
    CPU_PORTABLE,
    CPU_CRC,    // a CRC-32C instruction
    CPU_AVX2,   // with BMI1, BMI2, LZCNT and PCLMUL
    CPU_AVX512, // F, BW, DQ, VL, VBMI, VBMI2 and VPCLMULQDQ
} cpu_tier;

#define TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt,pclmul")))
#define TARGET_AVX512                                                                              \
    __attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt,pclmul,avx512f,avx512bw,avx512dq,avx512vl,"  \
                          "avx512vbmi,avx512vbmi2,vpclmulqdq")))

cpu_tier cpu_best_tier(void);

// Caps cpu_best_tier(), so that tests can run every path on one machine.
void cpu_limit_tier(cpu_tier highest);

// Returns how many cores the affinity mask and the cgroup's quota allow, which is at least 1.
unsigned cpu_usable_cores(void);
