// The loops over one vector that the CPU's encoder and decoder are built of, for each tier.
#pragma once

#include "codecs/bitpack/format.h"
#include "util/cpu.h"

// Room for a vector of any size of value.
typedef struct {
    _Alignas(64) uint8_t bytes[BITPACK_VECTOR * sizeof(uint64_t)];
} bitpack_numbers;

// Residuals in halves, so that words and outliers are alike for every size of value. `high` has a
// meaning only if bitpack_is_wide().
typedef struct {
    _Alignas(64) uint32_t low[BITPACK_VECTOR];
    uint32_t high[BITPACK_VECTOR];
} bitpack_residuals;

ALWAYS_INLINE bool bitpack_is_wide(bitpack_shape shape) {
    return shape.width + shape.outlier_width > 32;
}

// The bit length of each residual. In bytes, they are quick to count for one width after another.
typedef struct {
    _Alignas(64) uint8_t of[BITPACK_VECTOR];
} bitpack_lengths;

// A vector's numbers, each less `offset`, or else their zigzags.
typedef struct {
    const uint8_t *numbers;
    uint32_t size;
    bool zigzag;
    uint64_t offset;
} bitpack_series;

typedef struct {
    int64_t lowest, highest;
} bitpack_range;

// What turns residuals into values.
typedef struct {
    bitpack_shape shape;
    uint32_t size;
    uint64_t origin, base, step;
} bitpack_recipe;

// Only `measure` and `split` take a series of zigzags.
typedef struct {
    // Writes each number less the one before, with the second of those in the first place too.
    void (*survey)(const bitpack_series *series, bitpack_numbers *differences,
                   bitpack_range *of_series, bitpack_range *of_differences);
    // Writes (number >> shift) * inverse, and fails if that drops a bit.
    bool (*divide)(const bitpack_series *series, uint32_t shift, uint64_t inverse,
                   bitpack_numbers *quotients, bitpack_range *of_series);
    int64_t (*lowest)(const bitpack_series *series);
    void (*measure)(const bitpack_series *series, bitpack_lengths *lengths);
    uint32_t (*longest)(const bitpack_lengths *lengths);
    uint32_t (*count_longer)(const bitpack_lengths *lengths, uint32_t width);
    void (*map_longer)(const bitpack_lengths *lengths, uint32_t width, uint8_t *map);

    void (*split)(const bitpack_series *series, bitpack_residuals *residuals);
    // These two take one half of the residuals, and a width up to 32.
    void (*pack)(const uint32_t *halves, uint32_t width, uint8_t *words);
    void (*unpack)(const uint8_t *words, uint32_t width, uint32_t *halves);
    // bitpack_patch() for a shape that bitpack_suits_patch_kernel(). NULL in some tiers.
    bool (*patch)(const uint8_t *outliers, bitpack_shape shape, uint32_t count, uint32_t *low);
    void (*restore)(const bitpack_residuals *residuals, const bitpack_recipe *recipe,
                    uint8_t *values);
} bitpack_kernels;

// A register's worth of upper bits must fit in a register, from any bit of a byte.
ALWAYS_INLINE bool bitpack_suits_patch_kernel(bitpack_shape shape) {
    return !bitpack_is_wide(shape) && shape.outlier_width < 32;
}

extern const bitpack_kernels bitpack_kernels_portable, bitpack_kernels_avx2, bitpack_kernels_avx512;

static inline const bitpack_kernels *bitpack_best_kernels(void) {
#ifdef __x86_64__
    if (cpu_best_tier() >= CPU_AVX512)
        return &bitpack_kernels_avx512;
    if (cpu_best_tier() >= CPU_AVX2)
        return &bitpack_kernels_avx2;
#endif
    return &bitpack_kernels_portable;
}

// Wraps a number to `size` bytes.
ALWAYS_INLINE int64_t bitpack_signed(uint64_t number, uint32_t size) {
    return (int64_t)(number << (64 - 8 * size)) >> (64 - 8 * size);
}

// Reads 8 bytes, whatever the size.
ALWAYS_INLINE int64_t bitpack_number_at(const uint8_t *numbers, size_t index, uint32_t size) {
    return bitpack_signed(load64(numbers + index * size), size);
}
