// Writes and reads one vector's outliers, a field at a time.
#include "codecs/bitpack/loops.h"
#include "codecs/entropy/bit_writer.h"

// For each 4-bit mask: the positions of its set bits, in 16 bits each, and their number.
static const uint64_t set_places[16] = {
    0,   0,       0x1,     0x10000,     0x2,     0x20000,     0x20001,     0x200010000,
    0x3, 0x30000, 0x30001, 0x300010000, 0x30002, 0x300020000, 0x300020001, 0x3000200010000,
};
static const uint8_t set_counts[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};

// list_dense_map() writes four positions at once, and so needs spare room.
typedef uint16_t position_list[BITPACK_VECTOR + 4];

ALWAYS_INLINE void list_sparse_map(const uint8_t *map, uint16_t *positions) {
    for (size_t first = 0; first < BITPACK_VECTOR; first += 64)
        for (uint64_t flags = load64(map + first / 8); flags; flags &= flags - 1)
            *positions++ = (uint16_t)(first + (size_t)__builtin_ctzll(flags));
}

// This has no branch to mispredict, which pays when many bits are set.
ALWAYS_INLINE void list_dense_map(const uint8_t *map, uint16_t *positions) {
    uint64_t firsts = 0;
    for (size_t at = 0; at < BITPACK_VECTOR / 8; at += 4) {
        uint32_t flags = load32(map + at);
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; i++, flags >>= 4, firsts += 0x0004000400040004U) {
            store64(positions, firsts + set_places[flags % 16]);
            positions += set_counts[flags % 16];
        }
    }
}

static void list_map(const uint8_t *map, uint32_t outlier_count, uint16_t *positions) {
    if (outlier_count < BITPACK_VECTOR / 32)
        list_sparse_map(map, positions);
    else
        list_dense_map(map, positions);
}

ALWAYS_INLINE void put_positions(bit_writer *writer, const uint16_t *positions, size_t count) {
    size_t i = 0;
    for (; i + 4 <= count; i += 4) {
        uint64_t fields = 0;
#pragma GCC unroll 4
        for (size_t part = 0; part < 4; part++)
            fields |= (uint64_t)positions[i + part] << part * BITPACK_POSITION_BITS;
        bits_put(writer, fields, (size_t)4 * BITPACK_POSITION_BITS);
    }
    for (; i < count; i++)
        bits_put(writer, positions[i], BITPACK_POSITION_BITS);
}

ALWAYS_INLINE void put_narrow_upper_bits(bit_writer *writer, const uint32_t *low,
                                         bitpack_shape shape, const uint16_t *positions) {
    size_t i = 0;
    for (; 2 * shape.outlier_width <= 56 && i + 2 <= shape.outlier_count; i += 2) {
        uint64_t first = low[positions[i]] >> shape.width;
        uint64_t second = low[positions[i + 1]] >> shape.width;
        bits_put(writer, first | second << shape.outlier_width, 2 * (size_t)shape.outlier_width);
    }
    for (; i < shape.outlier_count; i++)
        bits_put(writer, low[positions[i]] >> shape.width, shape.outlier_width);
}

ALWAYS_INLINE void put_wide_upper_bits(bit_writer *writer, const bitpack_residuals *residuals,
                                       bitpack_shape shape, const uint16_t *positions) {
    uint32_t first_width = MIN(shape.outlier_width, 32);
    for (size_t i = 0; i < shape.outlier_count; i++) {
        size_t at = positions[i];
        uint64_t upper = ((uint64_t)residuals->high[at] << 32 | residuals->low[at]) >> shape.width;
        bits_put(writer, (uint32_t)upper, first_width);
        bits_put(writer, upper >> 32, shape.outlier_width - first_width);
    }
}

void bitpack_put_outliers(const bitpack_residuals *residuals, bitpack_shape shape,
                          const uint8_t *map, uint8_t *outliers) {
    position_list positions;
    list_map(map, shape.outlier_count, positions);
    bit_writer writer = bits_start(outliers);
    if (shape.outlier_count <= BITPACK_MAX_LISTED) {
        put_positions(&writer, positions, shape.outlier_count);
    } else {
        memcpy(outliers, map, BITPACK_VECTOR / 8);
        writer.next += BITPACK_VECTOR / 8;
    }
    if (bitpack_is_wide(shape))
        put_wide_upper_bits(&writer, residuals, shape, positions);
    else
        put_narrow_upper_bits(&writer, residuals->low, shape, positions);
}

// `width` is at most 32.
ALWAYS_INLINE uint64_t field_at(const uint8_t *bytes, size_t at, uint32_t width) {
    return load64(bytes + at / 8) >> at % 8 & (((uint64_t)1 << width) - 1);
}

static bool read_positions(const uint8_t *outliers, uint32_t outlier_count, uint32_t count,
                           uint16_t *positions) {
    if (outlier_count > BITPACK_MAX_LISTED) {
        list_map(outliers, outlier_count, positions);
        return bitpack_map_is_valid(outliers, outlier_count, count);
    }
    uint32_t least = 0;
    for (size_t i = 0; i < outlier_count; i++) {
        positions[i] =
            (uint16_t)field_at(outliers, i * BITPACK_POSITION_BITS, BITPACK_POSITION_BITS);
        if (positions[i] < least)
            return false;
        least = positions[i] + 1U;
    }
    return least <= count;
}

bool bitpack_patch(const uint8_t *outliers, bitpack_shape shape, uint32_t count,
                   bitpack_residuals *residuals) {
    position_list positions;
    if (!read_positions(outliers, shape.outlier_count, count, positions))
        return false;
    size_t at = bitpack_position_bits(shape.outlier_count);
    for (size_t i = 0; i < shape.outlier_count; i++, at += shape.outlier_width) {
        uint64_t upper = field_at(outliers, at, MIN(shape.outlier_width, 32));
        if (shape.outlier_width > 32)
            upper |= field_at(outliers, at + 32, shape.outlier_width - 32) << 32;
        upper <<= shape.width;
        residuals->low[positions[i]] |= (uint32_t)upper;
        if (bitpack_is_wide(shape))
            residuals->high[positions[i]] |= (uint32_t)(upper >> 32);
    }
    return true;
}
