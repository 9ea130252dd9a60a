// Tells a block of noise, which is not worth a search.
#include "codecs/lzss/encode.h"

#define EACH_BYTE(value) (0x0101010101010101U * (value))

static bool is_flat(const uint8_t *plain, uint32_t plain_size) {
    uint32_t counts[256] = {0};
    for (uint32_t at = 0; at + LZSS_SAMPLE_STRIDE <= plain_size; at += LZSS_SAMPLE_STRIDE)
        for (uint32_t i = 0; i < LZSS_SAMPLE_RUN; i++)
            counts[plain[at + i]]++;
    uint64_t squares = 0;
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        squares += (uint64_t)counts[i] * counts[i];
    return lzss_sample_is_flat(plain_size, squares);
}

// The top bit of each of eight bytes that equals the next.
static uint64_t doubled_bytes(const uint8_t *bytes) {
    uint64_t change = load64(bytes) ^ load64(bytes + 1);
    return ~(((change & EACH_BYTE(0x7F)) + EACH_BYTE(0x7F)) | change) & EACH_BYTE(0x80);
}

static bool has_unique_anchors(const uint8_t *plain, uint32_t plain_size, uint8_t *seen) {
    memset(seen, 0, LZSS_NOISE_SCRATCH);
    uint32_t end = lzss_search_end(plain_size), anchors = 0, repeats = 0;
    for (uint32_t word = 0; word < end; word += 8)
        for (uint64_t found = doubled_bytes(plain + word); found; found &= found - 1) {
            uint32_t at = word + (uint32_t)__builtin_ctzll(found) / 8;
            if (at >= end)
                break;
            uint32_t slot = lzss_anchor_slot(load64(plain + at));
            anchors++;
            repeats += seen[slot / 8] >> slot % 8 & 1;
            seen[slot / 8] |= (uint8_t)(1 << slot % 8);
        }
    return lzss_anchors_are_unique(plain_size, anchors, repeats);
}

bool lzss_is_noise(const uint8_t *plain, uint32_t plain_size, void *scratch) {
    return plain_size >= LZSS_NOISE_MIN_SIZE && is_flat(plain, plain_size) &&
           has_unique_anchors(plain, plain_size, scratch);
}
