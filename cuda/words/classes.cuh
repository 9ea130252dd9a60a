// Classifies each of a vector of 16 bytes as white space, a letter or something else.
#pragma once

#include "codecs/words/table.h"
#include "cuda/memory.cuh"

constexpr uint32_t TEXT_VECTOR = sizeof(uint4);
constexpr uint32_t WHOLE_VECTOR = (1U << TEXT_VECTOR) - 1;

// A bit for each byte.
struct Classes {
    uint32_t spaces, letters;

    DEVICE_INLINE uint32_t others() const {
        return WHOLE_VECTOR & ~(spaces | letters);
    }
};

DEVICE_INLINE word_key as_halves(uint4 bytes) {
    return {uint64_t{bytes.y} << 32 | bytes.x, uint64_t{bytes.w} << 32 | bytes.z};
}

DEVICE_INLINE Classes classify(uint4 bytes, bool fold) {
    word_key halves = as_halves(bytes);
    uint32_t spaces = white_space_bits(halves.low) | white_space_bits(halves.high) << 8;
    if (!fold)
        return {spaces, WHOLE_VECTOR & ~spaces};
    return {spaces, folded_letter_bits(halves.low) | folded_letter_bits(halves.high) << 8};
}

// `at` is a multiple of TEXT_VECTOR. A vector that starts at `end` or later reads as zeros.
DEVICE_INLINE uint4 load_text(const uint8_t *text, uint32_t at, uint32_t end) {
    return at < end ? *reinterpret_cast<const uint4 *>(text + at) : uint4{};
}

// The bits, of the vector at `at`, for the bytes that come before `end`.
DEVICE_INLINE uint32_t bytes_before(uint32_t end, uint32_t at) {
    return at < end ? shift_left(1, end - at) - 1 : 0;
}
