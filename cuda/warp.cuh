// Steps that the 32 lanes of a warp take together.
#pragma once

#include <cstdint>

#define DEVICE_INLINE __device__ __forceinline__

constexpr uint32_t WARP = 32;
constexpr uint32_t ALL_LANES = 0xFFFFFFFF;

DEVICE_INLINE uint32_t lane_id() {
    return threadIdx.x % WARP;
}

template <typename T> DEVICE_INLINE T from_lane(T value, uint32_t lane) {
    return __shfl_sync(ALL_LANES, value, static_cast<int>(lane));
}

// The shuffle proves to the compiler that all lanes have the same value, so branches on it are
// cheap.
DEVICE_INLINE uint32_t warp_in_block() {
    return from_lane(threadIdx.x / WARP, 0);
}

DEVICE_INLINE uint32_t warp_in_grid() {
    return blockIdx.x * (blockDim.x / WARP) + warp_in_block();
}

DEVICE_INLINE uint32_t lanes_where(bool condition) {
    return __ballot_sync(ALL_LANES, condition);
}

DEVICE_INLINE bool any_lane(bool condition) {
    return __any_sync(ALL_LANES, condition);
}

DEVICE_INLINE uint32_t lanes_below() {
    return (1U << lane_id()) - 1;
}

DEVICE_INLINE uint32_t count_bits(uint32_t mask) {
    return static_cast<uint32_t>(__popc(mask));
}

DEVICE_INLINE uint32_t leading_zeros(uint32_t mask) {
    return static_cast<uint32_t>(__clz(static_cast<int>(mask)));
}

// Returns 32 for an empty mask.
DEVICE_INLINE uint32_t lowest_bit(uint32_t mask) {
    return leading_zeros(__brev(mask));
}

DEVICE_INLINE uint32_t highest_bit(uint32_t mask) {
    return 31 - leading_zeros(mask);
}

// Unlike the operators, these give 0 for a shift by 32 or more.
DEVICE_INLINE uint32_t shift_left(uint32_t value, uint32_t count) {
    return __funnelshift_lc(0, value, count);
}

DEVICE_INLINE uint32_t shift_right(uint32_t value, uint32_t count) {
    return __funnelshift_rc(value, 0, count);
}

// An inclusive prefix sum within each group of `lanes` lanes, which is a power of two.
template <typename T> DEVICE_INLINE T running_sum_within(T value, uint32_t lanes) {
#pragma unroll
    for (uint32_t distance = 1; distance < WARP; distance *= 2) {
        T below = __shfl_up_sync(ALL_LANES, value, distance);
        if ((lane_id() & (lanes - 1)) >= distance)
            value += below;
    }
    return value;
}

template <typename T> DEVICE_INLINE T warp_running_sum(T value) {
    return running_sum_within(value, WARP);
}

template <typename T, typename Combine> DEVICE_INLINE T warp_fold(T value, Combine combine) {
#pragma unroll
    for (int distance = 1; distance < static_cast<int>(WARP); distance *= 2)
        value = combine(value, __shfl_xor_sync(ALL_LANES, value, distance));
    return value;
}

#if __CUDA_ARCH__ >= 800
#define DEFINE_WARP_REDUCTION(name, instruction, combined)                                         \
    DEVICE_INLINE uint32_t name(uint32_t value) {                                                  \
        return instruction(ALL_LANES, value);                                                      \
    }
#else
#define DEFINE_WARP_REDUCTION(name, instruction, combined)                                         \
    DEVICE_INLINE uint32_t name(uint32_t value) {                                                  \
        return warp_fold(value, [](uint32_t a, uint32_t b) { return combined; });                  \
    }
#endif

DEFINE_WARP_REDUCTION(warp_or, __reduce_or_sync, a | b)
DEFINE_WARP_REDUCTION(warp_xor, __reduce_xor_sync, a ^ b)
DEFINE_WARP_REDUCTION(warp_sum, __reduce_add_sync, a + b)
DEFINE_WARP_REDUCTION(warp_max, __reduce_max_sync, max(a, b))

// Allocates consecutive ranges to the lanes, in their order. Each call goes on where the last
// ended.
struct WarpCursor {
    uint32_t position;

    DEVICE_INLINE uint32_t take(uint32_t size) {
        uint32_t end = position + warp_running_sum(size);
        position = from_lane(end, WARP - 1);
        return end - size;
    }

    DEVICE_INLINE uint32_t take_one_if(bool wanted) {
        uint32_t takers = lanes_where(wanted);
        uint32_t mine = position + count_bits(takers & lanes_below());
        position += count_bits(takers);
        return mine;
    }
};
