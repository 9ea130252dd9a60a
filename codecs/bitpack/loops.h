// The loops over one vector that the CPU's encoder and decoder are built from. Each tier, or set
// of instructions (util/cpu.h), has its own table of them.
#pragma once

#include "codecs/bitpack/format.h"
#include "codecs/codec.h"
#include "util/cpu.h"

// Room for a vector of any size of value.
typedef struct {
    _Alignas(64) uint8_t bytes[BITPACK_VECTOR * sizeof(uint64_t)];
} bitpack_numbers;

// Residuals are split into 32-bit halves, so that one packing loop serves every size of value.
// `high` is used only if bitpack_is_wide().
typedef struct {
    _Alignas(64) uint32_t low[BITPACK_VECTOR];
    uint32_t high[BITPACK_VECTOR];
} bitpack_residuals;

ALWAYS_INLINE bool bitpack_is_wide(bitpack_shape shape) {
    return shape.width + shape.outlier_width > 32;
}

// The bit length of each residual. One byte each makes it quick to count those above a width.
typedef struct {
    _Alignas(64) uint8_t of[BITPACK_VECTOR];
} bitpack_lengths;

// A view of a vector's numbers: each less `offset`, or with `zigzag` the zigzag of each.
typedef struct {
    const uint8_t *numbers;
    uint32_t size;
    bool zigzag;
    uint64_t offset;
} bitpack_series;

typedef struct {
    int64_t lowest, highest;
} bitpack_range;

// A vector's descriptor, unpacked, with what it needs from the block's header.
typedef struct {
    bitpack_shape shape;
    uint32_t size;
    uint64_t origin, base, step;
} bitpack_descriptor;

// Only `measure` and `split` take a series of zigzags.
typedef struct {
    // Writes each number less the one before. The first has none before it, and copies the second.
    void (*differentiate)(const bitpack_series *series, bitpack_numbers *differences,
                          bitpack_range *of_series, bitpack_range *of_differences);
    // Writes (number >> shift) * inverse. Returns false if the shift drops a set bit.
    bool (*divide)(const bitpack_series *series, uint32_t shift, uint64_t inverse,
                   bitpack_numbers *quotients, bitpack_range *of_series);
    int64_t (*lowest)(const bitpack_series *series);
    void (*measure)(const bitpack_series *series, bitpack_lengths *lengths);
    uint32_t (*longest)(const bitpack_lengths *lengths);
    uint32_t (*count_longer)(const bitpack_lengths *lengths, uint32_t width);
    // Sets a bit in `map` for each length above `width`.
    void (*map_longer)(const bitpack_lengths *lengths, uint32_t width, uint8_t *map);

    void (*split)(const bitpack_series *series, bitpack_residuals *residuals);
    // These two work on either `low` or `high` of the residuals, with a width of up to 32.
    void (*pack)(const uint32_t *halves, uint32_t width, uint8_t *words);
    void (*unpack)(const uint8_t *words, uint32_t width, uint32_t *halves);
    // A faster bitpack_patch() for shapes that suit it. Some tiers have none.
    bool (*patch)(const uint8_t *outliers, bitpack_shape shape, uint32_t count, uint32_t *low);
    void (*restore)(const bitpack_residuals *residuals, const bitpack_descriptor *fields,
                    uint8_t *values);
} bitpack_loops;

// The SIMD loop needs the upper bits of a register's outliers to fit in one unaligned load.
ALWAYS_INLINE bool bitpack_suits_patch_loop(bitpack_shape shape) {
    return !bitpack_is_wide(shape) && shape.outlier_width < 32;
}

extern const bitpack_loops bitpack_loops_portable, bitpack_loops_avx2, bitpack_loops_avx512;

static inline const bitpack_loops *bitpack_best_loops(void) {
#ifdef __x86_64__
    if (cpu_best_tier() >= CPU_AVX512)
        return &bitpack_loops_avx512;
    if (cpu_best_tier() >= CPU_AVX2)
        return &bitpack_loops_avx2;
#endif
    return &bitpack_loops_portable;
}

// Sign-extends the low `size` bytes.
ALWAYS_INLINE int64_t bitpack_signed(uint64_t number, uint32_t size) {
    return (int64_t)(number << (64 - 8 * size)) >> (64 - 8 * size);
}

// Reads 8 bytes, whatever the size.
ALWAYS_INLINE int64_t bitpack_number_at(const uint8_t *numbers, size_t index, uint32_t size) {
    return bitpack_signed(load64(numbers + index * size), size);
}

// Writes a vector's outliers, which `map` marks. It may overwrite 8 bytes after them.
void bitpack_put_outliers(const bitpack_residuals *residuals, bitpack_shape shape,
                          const uint8_t *map, uint8_t *outliers);

// Adds the outliers' upper bits to the residuals of a vector of `count` values. Returns false if
// the positions are invalid. The shape must be valid, and have outliers.
bool bitpack_patch(const uint8_t *outliers, bitpack_shape shape, uint32_t count,
                   bitpack_residuals *residuals);

ALWAYS_INLINE bool bitpack_map_is_valid(const uint8_t *map, uint32_t outlier_count,
                                        uint32_t count) {
    uint32_t found = 0, end = 0;
    for (uint32_t first = 0; first < BITPACK_VECTOR; first += 64) {
        uint64_t flags = load64(map + first / 8);
        found += (uint32_t)__builtin_popcountll(flags);
        end = flags ? first + 64 - (uint32_t)__builtin_clzll(flags) : end;
    }
    return found == outlier_count && end <= count;
}
