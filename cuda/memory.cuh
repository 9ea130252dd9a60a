// Reading, comparing and copying bytes at any alignment, which the hardware does not offer.
#pragma once

#include "cuda/warp.cuh"

// Tells the compiler that a pointer is to global memory. It cannot know that of one loaded from a
// struct, and would use slower, generic accesses.
template <typename T> DEVICE_INLINE T *in_global(T *pointer) {
    __builtin_assume(__isGlobal(pointer));
    return pointer;
}

// Reads 32-bit words from any byte of an aligned buffer. A read may also touch the word after.
struct Words {
    const uint32_t *aligned;
    uint32_t shift;

    DEVICE_INLINE Words(const uint8_t *buffer, uint32_t at)
        : aligned(reinterpret_cast<const uint32_t *>(buffer) + at / 4), shift(at * 8) {
    }

    DEVICE_INLINE uint32_t operator[](uint32_t index) const {
        return __funnelshift_r(aligned[index], aligned[index + 1], shift);
    }

    DEVICE_INLINE uint64_t first_eight() const {
        return uint64_t{(*this)[1]} << 32 | (*this)[0];
    }
};

// How many leading bytes two words share, given their xor: 0 to 4.
DEVICE_INLINE uint32_t equal_bytes(uint32_t difference) {
    return lowest_bit(difference) / 8;
}

// The length of the match at `at` with this offset, up to `end`. All lanes of the warp must call
// it.
DEVICE_INLINE uint32_t warp_match_length(const uint8_t *buffer, uint32_t at, uint32_t offset,
                                         uint32_t end) {
    for (uint32_t length = 0;; length += 4 * WARP) {
        uint32_t mine = at + length + 4 * lane_id();
        uint32_t equal = 0;
        if (mine < end)
            equal = equal_bytes(Words(buffer, mine)[0] ^ Words(buffer, mine - offset)[0]);
        uint32_t stopped = lanes_where(equal < 4);
        if (stopped) {
            uint32_t first = lowest_bit(stopped);
            return min(length + 4 * first + from_lane(equal, first), end - at);
        }
    }
}

// Copies with aligned 16-byte stores. `threads` threads, at least 16, must call it together.
DEVICE_INLINE void copy_bytes(uint8_t *to, const uint8_t *from, uint32_t size, uint32_t thread,
                              uint32_t threads) {
    uint32_t head = min(size, static_cast<uint32_t>(-reinterpret_cast<uintptr_t>(to) % 16));
    uint32_t vectors = (size - head) / 16;
    uint32_t tail = head + 16 * vectors;
    if (thread < head)
        to[thread] = from[thread];
    if (tail + thread < size)
        to[tail + thread] = from[tail + thread];
    uint32_t skew = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(from + head) % 4);
    for (uint32_t i = thread; i < vectors; i += threads) {
        Words words(from + head - skew + 16 * i, skew);
        reinterpret_cast<uint4 *>(to + head)[i] = {words[0], words[1], words[2], words[3]};
    }
}

// Each lane has a run of literals to copy. It copies a short one itself, and the warp shares each
// longer one.
DEVICE_INLINE void warp_copy_runs(uint8_t *out, uint32_t to, const uint8_t *in, uint32_t from,
                                  uint32_t run) {
    constexpr uint32_t SHORT_RUN = 12;
    if (run <= SHORT_RUN)
        for (uint32_t i = 0; i < run; i += 4) {
            uint32_t word = Words(in, from + i)[0];
#pragma unroll
            for (uint32_t j = 0; j < 4; j++)
                if (i + j < run)
                    out[to + i + j] = static_cast<uint8_t>(word >> 8 * j);
        }
    for (uint32_t rest = lanes_where(run > SHORT_RUN); rest; rest &= rest - 1) {
        uint32_t owner = lowest_bit(rest);
        uint8_t *target = out + from_lane(to, owner);
        const uint8_t *source = in + from_lane(from, owner);
        uint32_t size = from_lane(run, owner);
        if (size > WARP)
            copy_bytes(target, source, size, lane_id(), WARP);
        else if (lane_id() < size)
            target[lane_id()] = source[lane_id()];
    }
}

DEVICE_INLINE void prefetch(const void *address) {
    asm volatile("prefetch.global.L1 [%0];" ::"l"(address));
}
