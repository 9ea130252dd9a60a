// The census on the CPU.
#include "codecs/choose/census.h"

#include "util/cpu.h"

enum {
    WAYS = 4, // sets of counters, so that no increment in a run of one byte waits for the last
};

typedef struct {
    uint64_t state;
    uint32_t shift, rarity;
    uint32_t *table;
    census total;
} counter;

ALWAYS_INLINE void count_substring(counter *self, uint8_t last_byte) {
    self->state = census_roll(self->state, last_byte, self->shift);
    uint64_t hash = census_hash(self->state);
    if (UNLIKELY(census_is_anchor(hash, self->rarity))) {
        uint32_t bit = census_bit(hash);
        self->total.anchors++;
        self->total.bits_set += ~self->table[bit / 32] >> bit % 32 & 1;
        self->table[bit / 32] |= 1U << bit % 32;
    }
}

ALWAYS_INLINE void count_tile(counter *self, const uint8_t *bytes, uint32_t size) {
    uint16_t counts[WAYS][256] = {0};
    size_t at = 0;
    for (; at + WAYS <= size; at += WAYS) {
        UNROLLED for (size_t way = 0; way < WAYS; way++) {
            uint8_t byte = bytes[at + way];
            counts[way][byte]++;
            count_substring(self, byte);
        }
    }
    for (; at < size; at++) {
        counts[0][bytes[at]]++;
        count_substring(self, bytes[at]);
    }
    uint32_t price = 0;
    for (size_t i = 0; i < 256; i++)
        price +=
            census_price((uint32_t)counts[0][i] + counts[1][i] + counts[2][i] + counts[3][i], size);
    self->total.entropy_size += price / (8 * PRICE_BIT);
}

ALWAYS_INLINE census count_block(counter self, const uint8_t *bytes, uint32_t size) {
    for (uint32_t at = 0; at < size; at += CENSUS_TILE)
        count_tile(&self, bytes + at, MIN(size - at, (uint32_t)CENSUS_TILE));
    return self.total;
}

#ifdef __x86_64__
TARGET_AVX2 static census count_block_bmi2(counter start, const uint8_t *bytes, uint32_t size) {
    return count_block(start, bytes, size);
}
#endif

census take_census(const uint8_t *bytes, uint32_t size, uint32_t shift, void *scratch) {
    counter start = {.shift = shift,
                     .rarity = census_rarity(size),
                     .table = memset(scratch, 0, CENSUS_TABLE_WORDS * sizeof(uint32_t))};
#ifdef __x86_64__
    if (cpu_best_tier() >= CPU_AVX2)
        return count_block_bmi2(start, bytes, size);
#endif
    return count_block(start, bytes, size);
}
