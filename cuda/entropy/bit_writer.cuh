// A string of bits that a whole warp writes.
#pragma once

#include "cuda/warp.cuh"
#include "util/portable.h"

// Joins the lanes' bit fields in the stage, a buffer in shared memory, and passes on whole words.
// Call clear(0) first.
template <uint32_t words_per_lane> struct StagedBitWriter {
    static constexpr uint32_t STAGE_WORDS = words_per_lane * WARP + 3;

    uint32_t *stage, *out;
    WarpCursor bits = {0};

    DEVICE_INLINE void clear(uint32_t carried) {
        for (uint32_t i = lane_id(); i < STAGE_WORDS; i += WARP)
            stage[i] = i ? 0 : carried;
        __syncwarp();
    }

    // Each lane adds a field of up to 64 bits, in the order of the lanes.
    DEVICE_INLINE void put(uint64_t value, uint32_t count) {
        uint32_t base = bits.position / 32;
        deposit(value, bits.take(count), base);
        pass_on(base);
    }

    // The same, with two fields from each lane.
    DEVICE_INLINE void put(uint32_t first, uint32_t first_count, uint64_t second,
                           uint32_t second_count) {
        static_assert(words_per_lane == 3, "the stage has room for both");
        uint32_t base = bits.position / 32, at = bits.take(first_count + second_count);
        deposit(first, at, base);
        deposit(second, at + first_count, base);
        pass_on(base);
    }

    // The stage starts at word `base` of the output.
    DEVICE_INLINE void deposit(uint64_t value, uint32_t at, uint32_t base) {
        uint32_t *word = stage + at / 32 - base;
        uint32_t low = static_cast<uint32_t>(value), high = static_cast<uint32_t>(value >> 32);
        uint32_t words[] = {low << at % 32, __funnelshift_l(low, high, at),
                            __funnelshift_l(high, 0, at)};
#pragma unroll
        for (uint32_t i = 0; i < 3; i++)
            if (words[i])
                atomicOr(word + i, words[i]);
    }

    DEVICE_INLINE void pass_on(uint32_t base) {
        __syncwarp();
        // The last, unfinished word goes out too, and again once it has more bits.
        uint32_t last = bits.position / 32 - base;
        for (uint32_t i = lane_id(); i <= last; i += WARP)
            out[base + i] = stage[i];
        uint32_t carried = stage[last];
        __syncwarp();
        clear(carried);
    }

    DEVICE_INLINE void pad_to_byte() {
        bool fills_word = ROUND_UP(bits.position, 8) / 32 > bits.position / 32;
        bits.position = ROUND_UP(bits.position, 8);
        if (fills_word)
            clear(0);
    }
};

using WarpBitWriter = StagedBitWriter<2>;
using WideBitWriter = StagedBitWriter<3>;
