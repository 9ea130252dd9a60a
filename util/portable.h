// Macros that let one header serve both the C and the CUDA compiler.
#pragma once

#ifdef __CUDACC__
#define SHARED_INLINE static __host__ __device__ __forceinline__
#define BEGIN_C_API extern "C" {
#define END_C_API }
#else
#define SHARED_INLINE static inline __attribute__((always_inline))
#define BEGIN_C_API
#define END_C_API
#endif

// For a short loop over an array that should stay in registers.
#if defined(__CUDA_ARCH__)
#define UNROLLED _Pragma("unroll")
#elif defined(__CUDACC__)
#define UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 8")
#endif

// For the steps of a hot loop. Once inlined, they are compiled for the instruction set of the
// caller.
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define DIVIDE_UP(value, unit) (((value) + (unit)-1) / (unit))
#define ROUND_UP(value, unit) (DIVIDE_UP(value, unit) * (unit))

#define KIB(count) ((size_t)(count) << 10)
#define MIB(count) ((size_t)(count) << 20)
#define GIB(count) ((size_t)(count) << 30)
