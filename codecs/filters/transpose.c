// Gathers records into columns and planes, and scatters them back.
//
// The work goes by tiles: as many records as stay in the cache. Each column of a tile passes
// through a buffer. Between the records and the buffer, values move one by one. Between the buffer
// and the filtered bytes they move in groups of a fixed size, which the compiler vectorises.
#include "codecs/filters/filters.h"

#include <stddef.h>

#include "util/bits.h"

enum {
    GROUP = 64, // values; at -O2 a loop is vectorised only if its length is known
    TILE_SIZE = 2 << 10,
    TILE_MIN_GROUPS = 4, // with many columns, shorter visits to each would defeat the prefetcher
    LARGEST_VALUE = 8,
};

typedef struct {
    size_t records, columns, stride;
    size_t tile_records; // a multiple of GROUP
    bool delta, planes, is_big_endian;
} layout;

// One column of a tile. The value before the first lies just before `values`.
typedef struct {
    _Alignas(64) uint8_t earlier[64];
    uint8_t values[TILE_SIZE];
} column_buffer;

_Static_assert(TILE_SIZE >= TILE_MIN_GROUPS * GROUP * LARGEST_VALUE, "the buffer holds any column");

static layout lay_out(const filter *how, uint32_t plain_size) {
    size_t stride = filter_stride(how);
    return (layout){
        .records = filter_record_count(how, plain_size),
        .columns = how->columns,
        .stride = stride,
        .tile_records = MAX(TILE_SIZE / stride / GROUP, TILE_MIN_GROUPS) * GROUP,
        .delta = how->flags & FILTER_DELTA,
        .planes = how->flags & FILTER_PLANES,
        .is_big_endian = how->flags & FILTER_BIG_ENDIAN,
    };
}

// Each function below takes the size of a value as a constant, `size`.

ALWAYS_INLINE void swap_values(uint8_t *values, size_t count, size_t size) {
    for (uint8_t *at = values; at < values + count * size; at += size)
        store_unaligned(at, swap_bytes(load_unaligned(at, size), size), size);
}

// The arithmetic is as narrow as the values, so that a SIMD register holds as many as possible.
#define DEFINE_ZIGZAG(bits)                                                                        \
    ALWAYS_INLINE uint##bits##_t zigzag##bits(uint64_t value, uint64_t before) {                   \
        uint##bits##_t change = (uint##bits##_t)((uint##bits##_t)value - (uint##bits##_t)before);  \
        return (uint##bits##_t)((change + change) ^ ((int##bits##_t)change < 0 ? ~0ULL : 0));      \
    }                                                                                              \
    ALWAYS_INLINE uint##bits##_t unzigzag##bits(uint64_t code) {                                   \
        uint##bits##_t narrow = (uint##bits##_t)code, sign = (uint##bits##_t)(0 - (narrow & 1));   \
        return (uint##bits##_t)(narrow >> 1 ^ sign);                                               \
    }

DEFINE_ZIGZAG(8)
DEFINE_ZIGZAG(16)
DEFINE_ZIGZAG(32)
DEFINE_ZIGZAG(64)

#define FOR_SIZE(size, step, ...)                                                                  \
    ((size) == 1   ? step##8(__VA_ARGS__)                                                          \
     : (size) == 2 ? step##16(__VA_ARGS__)                                                         \
     : (size) == 4 ? step##32(__VA_ARGS__)                                                         \
                   : step##64(__VA_ARGS__))

// Copies up to a group of items. A whole group has a constant size, and so needs no call.
ALWAYS_INLINE void copy_group(uint8_t *to, const uint8_t *from, size_t count, size_t size) {
    if (LIKELY(count >= GROUP))
        memcpy(to, from, GROUP * size);
    else
        memcpy(to, from, count * size);
}

ALWAYS_INLINE void copy_strided(uint8_t *to, size_t to_stride, const uint8_t *from,
                                size_t from_stride, size_t count, size_t size) {
    if (to_stride == from_stride) {
        memcpy(to, from, count * size);
        return;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * to_stride, from + i * from_stride, size);
}

ALWAYS_INLINE void take_differences(uint8_t *restrict codes, const uint8_t *restrict values,
                                    size_t size) {
    for (size_t i = 0; i < GROUP; i++) {
        const uint8_t *at = values + i * size;
        uint64_t value = load_unaligned(at, size), before = load_unaligned(at - size, size);
        store_unaligned(codes + i * size, FOR_SIZE(size, zigzag, value, before), size);
    }
}

// Splits a group into planes of GROUP bytes each, the highest first.
ALWAYS_INLINE void split_group(uint8_t *restrict planes, const uint8_t *restrict codes,
                               size_t size) {
    for (size_t i = 0; i < GROUP; i++)
        EACH_BYTE_UNROLLED
    for (size_t byte = 0; byte < size; byte++)
        planes[(size - 1 - byte) * GROUP + i] = codes[i * size + byte];
}

// Writes up to a group of the `count` values, starting at value `at` of the filtered bytes.
ALWAYS_INLINE void put_group(layout shape, uint8_t *filtered, size_t at, const uint8_t *codes,
                             size_t count, size_t size) {
    _Alignas(64) uint8_t differences[GROUP * LARGEST_VALUE], planes[GROUP * LARGEST_VALUE];
    if (shape.delta) {
        take_differences(differences, codes, size);
        codes = differences;
    }
    if (!shape.planes) {
        copy_group(filtered + at * size, codes, count, size);
        return;
    }
    split_group(planes, codes, size);
    for (size_t plane = 0; plane < size; plane++)
        copy_group(filtered + plane * shape.records * shape.columns + at, planes + plane * GROUP,
                   count, 1);
}

ALWAYS_INLINE void gather(layout shape, const uint8_t *records, uint8_t *filtered, size_t size) {
    column_buffer buffer = {0};
    uint8_t *values = (uint8_t *)&buffer + offsetof(column_buffer, values);
    for (size_t first = 0; first < shape.records; first += shape.tile_records) {
        size_t count = MIN(shape.tile_records, shape.records - first);
        for (size_t column = 0; column < shape.columns; column++) {
            const uint8_t *from = records + first * shape.stride + column * size;
            store_unaligned(values - size, first ? load_unaligned(from - shape.stride, size) : 0,
                            size);
            copy_strided(values, size, from, shape.stride, count, size);
            if (shape.is_big_endian)
                swap_values(values - size, count + 1, size);
            for (size_t done = 0; done < count; done += GROUP)
                put_group(shape, filtered, column * shape.records + first + done,
                          values + done * size, count - done, size);
        }
    }
}

ALWAYS_INLINE void join_group(uint8_t *restrict codes, const uint8_t *restrict planes,
                              size_t size) {
    for (size_t i = 0; i < GROUP; i++)
        EACH_BYTE_UNROLLED
    for (size_t byte = 0; byte < size; byte++)
        codes[i * size + byte] = planes[(size - 1 - byte) * GROUP + i];
}

ALWAYS_INLINE void undo_zigzag(uint8_t *codes, size_t size) {
    for (size_t i = 0; i < GROUP; i++)
        store_unaligned(codes + i * size,
                        FOR_SIZE(size, unzigzag, load_unaligned(codes + i * size, size)), size);
}

// Reads up to a group of values, or of their differences. `staging` has room for a group's planes.
ALWAYS_INLINE void take_group(layout shape, const uint8_t *const *planes, size_t at,
                              uint8_t *staging, uint8_t *codes, size_t count, size_t size) {
    if (shape.planes) {
        for (size_t plane = 0; plane < size; plane++)
            copy_group(staging + plane * GROUP, planes[plane] + at, count, 1);
        join_group(codes, staging, size);
    } else {
        copy_group(codes, planes[0] + at * size, count, size);
    }
    if (shape.delta)
        undo_zigzag(codes, size);
}

ALWAYS_INLINE void add_up(uint8_t *to, size_t stride, uint64_t value, const uint8_t *differences,
                          size_t count, size_t size) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        value += load_unaligned(differences + i * size, size);
        store_unaligned(to + i * stride, value, size);
    }
}

ALWAYS_INLINE void scatter(layout shape, const uint8_t *const *planes, uint8_t *records,
                           size_t size) {
    _Alignas(64) uint8_t codes[TILE_SIZE] = {0}, staging[GROUP * LARGEST_VALUE] = {0};
    for (size_t first = 0; first < shape.records; first += shape.tile_records) {
        size_t count = MIN(shape.tile_records, shape.records - first);
        for (size_t column = 0; column < shape.columns; column++) {
            for (size_t done = 0; done < count; done += GROUP)
                take_group(shape, planes, column * shape.records + first + done, staging,
                           codes + done * size, count - done, size);
            uint8_t *to = records + first * shape.stride + column * size;
            if (shape.delta)
                add_up(to, shape.stride, first ? load_unaligned(to - shape.stride, size) : 0, codes,
                       count, size);
            else
                copy_strided(to, shape.stride, codes, size, count, size);
        }
    }
    if (shape.is_big_endian)
        swap_values(records, shape.records * shape.columns, size);
}

void filter_gather(const filter *how, const uint8_t *plain, uint32_t plain_size,
                   uint8_t *filtered) {
    layout shape = lay_out(how, plain_size);
    WITH_CONSTANT_SIZE(how->value_size, gather, shape, plain + how->prefix, filtered);
    size_t body = shape.records * shape.stride, tail_at = how->prefix + body;
    memcpy(filtered + body, plain, how->prefix);
    memcpy(filtered + tail_at, plain + tail_at, plain_size - tail_at);
}

void filter_scatter(const filter *how, const uint8_t *coded, const uint8_t *raw, uint8_t *plain,
                    uint32_t plain_size) {
    layout shape = lay_out(how, plain_size);
    size_t plane_size = shape.records * shape.columns;
    size_t first_raw = how->value_size - how->raw_planes;
    const uint8_t *planes[LARGEST_VALUE];
    for (size_t i = 0; i < LARGEST_VALUE; i++) {
        size_t plane = MIN(i, how->value_size - 1);
        planes[i] =
            plane < first_raw ? coded + plane * plane_size : raw + (plane - first_raw) * plane_size;
    }
    WITH_CONSTANT_SIZE(how->value_size, scatter, shape, planes, plain + how->prefix);

    const uint8_t *prefix = raw + how->raw_planes * plane_size;
    size_t tail_at = how->prefix + shape.records * shape.stride;
    memcpy(plain, prefix, how->prefix);
    memcpy(plain + tail_at, prefix + how->prefix, plain_size - tail_at);
}
