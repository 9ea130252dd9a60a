// What a word is, for both devices.
//
// A token is the bytes between ASCII white space, and its word is its first unbroken series of
// letters. With --fold, the letters are a to z in either case. Without it, every byte of a token is
// a letter, so the word is the whole token.
#pragma once

#include "util/bytes.h"

enum {
    KEYWORD_SIZE_MAX = 255
};

#define EVERY_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

SHARED_INLINE bool is_white_space(uint8_t byte) {
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

SHARED_INLINE bool is_letter(uint8_t byte, bool fold) {
    return fold ? (uint8_t)((byte | 0x20) - 'a') < 26 : !is_white_space(byte);
}

// The bits to set in eight letters so that, with --fold, their case no longer matters.
SHARED_INLINE uint64_t case_bits(bool fold) {
    return fold ? EVERY_BYTE(0x20) : 0;
}

// Sets the top bit of each byte that lies in an ASCII range. The other bits mean nothing.
SHARED_INLINE uint64_t bytes_between(uint64_t bytes, uint8_t lowest, uint8_t highest) {
    uint64_t ascii = bytes & EVERY_BYTE(0x7F);
    return (ascii + EVERY_BYTE(0x80U - lowest)) & ~(ascii + EVERY_BYTE(0x7FU - highest)) & ~bytes;
}

SHARED_INLINE uint32_t gather_top_bits(uint64_t bytes) {
    return (uint32_t)((bytes & EVERY_BYTE(0x80)) * UINT64_C(0x0002040810204081) >> 56);
}

// These two give a bit for each of eight bytes.
SHARED_INLINE uint32_t white_space_bits(uint64_t bytes) {
    return gather_top_bits(bytes_between(bytes, '\t', '\r') | bytes_between(bytes, ' ', ' '));
}

SHARED_INLINE uint32_t folded_letter_bits(uint64_t bytes) {
    return gather_top_bits(bytes_between(bytes | case_bits(true), 'a', 'z'));
}

// Moves each bit of `from` up past the consecutive bits of `skipped` that it stands on, by the
// carry of an addition. This leads from a token's start, past any punctuation, to its word.
SHARED_INLINE uint64_t skip_runs(uint64_t from, uint64_t skipped) {
    return (from + skipped) & ~skipped;
}
