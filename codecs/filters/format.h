// The layout of a filtered block, for both devices. gcz(5) is the specification.
//
// A filter rearranges a table of numbers so that another codec, the inner one, compresses it
// better. It takes the plain bytes as some prefix bytes, then records, and then a tail. A record
// has one value for each column, and its size is the stride. There are as many records as fit,
// rounded down to a multiple of FILTER_RECORD_UNIT.
//
// The filtered bytes are each column in turn, and then the prefix and the tail.
// - With FILTER_DELTA, each value becomes the zigzag of its difference from the one before in its
//   column, or from 0. Differences wrap.
// - With FILTER_PLANES, values are split into byte planes. The first plane has the highest byte of
//   every value, column by column, and so on down to the lowest.
//
// The payload is a header, the inner codec's payload for the first filter_coded_size() of the
// filtered bytes, and a trailer: the rest of them, uncoded.
//
// That is all that CODEC_FILTERED can hold, since its released decoders take anything else for
// damage. CODEC_FILTERED2 may also have a later inner codec; FILTER_BIG_ENDIAN, which first
// reverses the bytes of each value; or the branch filter (branches.h) in place of a table, with the
// map as its trailer. Its header has a CRC, which tells damage from the values of a newer gcz.
#pragma once

#include "codecs/codec.h"
#include "codecs/filters/branches.h"
#include "util/crc32c.h"

enum {
    FILTER_HEADER_SIZE = 16, // keeps the inner payload aligned
    FILTER_MAX_STRIDE = 1024,
    FILTER_RECORD_UNIT = 4, // so that every column and plane starts on a word

    FILTER_DELTA = 1,
    FILTER_PLANES = 2,
    FILTER_BRANCHES = 4, // every other field but the inner codec is then 0
    FILTER_BIG_ENDIAN = 8,

    BRANCH_MAP_MAX = BLOCK_SIZE_MAX / (int)BRANCH_REGION,
    FILTERED_LAST_INNER = 4, // the highest number of a codec inside CODEC_FILTERED
};

// Unrolls a loop over a value's bytes, so that the loop around it can be vectorised. Given a count,
// clang would unroll too late for that, and nvcc needs no hint.
#if defined(__CUDACC__)
#define EACH_BYTE_UNROLLED
#elif defined(__clang__)
#define EACH_BYTE_UNROLLED _Pragma("unroll")
#else
#define EACH_BYTE_UNROLLED _Pragma("GCC unroll 8")
#endif

typedef struct {
    uint32_t prefix, value_size, columns;
    uint32_t flags;
    uint32_t raw_planes; // so many of the lowest planes stay uncoded
    codec_id inner;
} filter;

SHARED_INLINE filter branch_filter(codec_id inner) {
    filter how = {0, 0, 0, FILTER_BRANCHES, 0, inner};
    return how;
}

SHARED_INLINE bool filter_has_branches(const filter *how) {
    return how->flags & FILTER_BRANCHES;
}

SHARED_INLINE bool filter_is_none(const filter *how) {
    return how->columns == 0 && !filter_has_branches(how);
}

SHARED_INLINE uint32_t filter_stride(const filter *how) {
    return how->columns * how->value_size;
}

SHARED_INLINE uint32_t filter_record_count(const filter *how, uint32_t plain_size) {
    return (plain_size - how->prefix) / filter_stride(how) / FILTER_RECORD_UNIT *
           FILTER_RECORD_UNIT;
}

SHARED_INLINE uint32_t filter_plane_size(const filter *how, uint32_t plain_size) {
    return filter_record_count(how, plain_size) * how->columns;
}

// These three also hold for no filter, whose payload is just that of the codec.
SHARED_INLINE uint32_t filter_header_size(const filter *how) {
    return filter_is_none(how) ? 0 : FILTER_HEADER_SIZE;
}

SHARED_INLINE uint32_t filter_coded_size(const filter *how, uint32_t plain_size) {
    if (how->columns == 0)
        return plain_size;
    return filter_plane_size(how, plain_size) * (how->value_size - how->raw_planes);
}

SHARED_INLINE uint32_t filter_trailer_size(const filter *how, uint32_t plain_size) {
    return filter_has_branches(how) ? branch_map_size(plain_size)
                                    : plain_size - filter_coded_size(how, plain_size);
}

// Each codec's number, or -1 if it may not stand inside a filter. Kernels are given this excerpt of
// the table of codecs, because the table itself is in the host's memory.
typedef struct {
    int16_t of[CODEC_COUNT];
} inner_numbers;

static inline inner_numbers filter_inner_numbers(void) {
    inner_numbers numbers;
    FOR_EACH_CODEC (id) {
        numbers.of[id] = (int16_t)(codecs[id].in_filter ? codecs[id].number : -1);
    }
    return numbers;
}

// The older codec is used wherever it can be, so that more versions of gcz read the block.
SHARED_INLINE codec_id filter_codec(const filter *how, uint8_t inner_number) {
    bool has_later_flag = how->flags > (FILTER_DELTA | FILTER_PLANES);
    return has_later_flag || inner_number > FILTERED_LAST_INNER ? CODEC_FILTERED2 : CODEC_FILTERED;
}

// The header's last field. The CRC is computed bit by bit, since kernels need it too.
SHARED_INLINE uint32_t filter_header_check(codec_id outer, const uint8_t *header) {
    if (outer == CODEC_FILTERED)
        return 0;
    uint32_t crc = UINT32_MAX;
    for (uint32_t at = 0; at < FILTER_HEADER_SIZE - 4; at += 4) {
        crc ^= load32(header + at);
        for (uint32_t bit = 0; bit < 32; bit++)
            crc = crc >> 1 ^ (crc & 1 ? CRC32C_POLYNOMIAL : 0);
    }
    return ~crc;
}

SHARED_INLINE void filter_write_header(uint8_t *header, const filter *how, uint8_t inner_number) {
    header[0] = inner_number;
    header[1] = (uint8_t)how->value_size;
    header[2] = (uint8_t)how->flags;
    header[3] = (uint8_t)how->raw_planes;
    store32(header + 4, how->columns);
    store32(header + 8, how->prefix);
    store32(header + 12, filter_header_check(filter_codec(how, inner_number), header));
}

// Whether this version knows the inner codec, and what the flags stand for.
SHARED_INLINE bool filter_is_known(const filter *how) {
    if (how->flags == FILTER_BRANCHES)
        return how->inner != CODEC_COUNT &&
               (how->value_size | how->raw_planes | how->columns | how->prefix) == 0;
    return how->inner != CODEC_COUNT &&
           (how->flags & ~(uint32_t)FILTER_BIG_ENDIAN) <= (FILTER_DELTA | FILTER_PLANES);
}

SHARED_INLINE bool filter_table_is_valid(const filter *how, uint32_t plain_size) {
    return is_value_size(how->value_size) &&
           how->raw_planes < (how->flags & FILTER_PLANES ? how->value_size : 1) &&
           how->columns - 1 < FILTER_MAX_STRIDE / how->value_size && how->prefix < plain_size &&
           filter_record_count(how, plain_size) > 0;
}

// Checks the header of a block whose codec is `outer`, and its map if it has one. On success
// `*inner_size` is the size of the inner payload, at least 1.
SHARED_INLINE status filter_read_header(codec_id outer, const uint8_t *payload,
                                        uint32_t packed_size, uint32_t plain_size,
                                        const inner_numbers *numbers, filter *how,
                                        uint32_t *inner_size) {
    if (packed_size < FILTER_HEADER_SIZE ||
        load32(payload + 12) != filter_header_check(outer, payload))
        return STATUS_BAD_PAYLOAD;
    how->value_size = payload[1];
    how->flags = payload[2];
    how->raw_planes = payload[3];
    how->columns = load32(payload + 4);
    how->prefix = load32(payload + 8);
    how->inner = CODEC_COUNT;
    FOR_EACH_CODEC (id) {
        if (numbers->of[id] == payload[0])
            how->inner = id;
    }
    if (!filter_is_known(how))
        return outer == CODEC_FILTERED ? STATUS_BAD_PAYLOAD : STATUS_NEWER;
    if (outer == CODEC_FILTERED && filter_codec(how, payload[0]) != outer)
        return STATUS_BAD_PAYLOAD;
    if (!filter_has_branches(how) && !filter_table_is_valid(how, plain_size))
        return STATUS_BAD_PAYLOAD;
    uint32_t trailer_size = filter_trailer_size(how, plain_size);
    if (trailer_size >= packed_size - FILTER_HEADER_SIZE)
        return STATUS_BAD_PAYLOAD;
    *inner_size = packed_size - FILTER_HEADER_SIZE - trailer_size;
    bool is_valid = !filter_has_branches(how) ||
                    branch_map_is_valid(payload + packed_size - trailer_size, trailer_size);
    return is_valid ? STATUS_OK : STATUS_BAD_PAYLOAD;
}
