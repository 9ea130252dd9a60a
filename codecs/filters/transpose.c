// Gathers records into columns and planes, and scatters them back, a cached tile at a time.
#include "codecs/filters/transpose.h"

#include "util/cpu.h"

enum {
    RUN = 64, // values; compilers vectorise a loop at -O2 only if they know its length
    TILE_SIZE = 8 << 10,
};

// The steps take `size`, that of a value, as a constant.

ALWAYS_INLINE uint64_t load_value(const uint8_t *from, size_t size) {
    return size == 1 ? *from : size == 2 ? load16(from) : size == 4 ? load32(from) : load64(from);
}

ALWAYS_INLINE void store_value(uint8_t *to, uint64_t value, size_t size) {
    memcpy(to, &value, size);
}

ALWAYS_INLINE uint64_t zigzag(uint64_t difference, size_t size) {
    return difference << 1 ^ (0 - (difference >> (8 * size - 1) & 1));
}

ALWAYS_INLINE uint64_t unzigzag(uint64_t code) {
    return code >> 1 ^ (0 - (code & 1));
}

ALWAYS_INLINE void gather(const filter *how, const uint8_t *records, size_t count,
                          uint8_t *filtered, size_t size) {
    size_t stride = filter_stride(how), plane_size = count * how->columns;
    for (size_t column = 0; column < how->columns; column++) {
        uint64_t before = 0;
        for (size_t i = 0; i < count; i++) {
            uint64_t value = load_value(records + i * stride + column * size, size);
            uint64_t code = how->flags & FILTER_DELTA ? zigzag(value - before, size) : value;
            before = value;
            size_t at = column * count + i;
            if (how->flags & FILTER_PLANES)
                for (size_t byte = 0; byte < size; byte++)
                    filtered[(size - 1 - byte) * plane_size + at] = (uint8_t)(code >> 8 * byte);
            else
                store_value(filtered + at * size, code, size);
        }
    }
}

ALWAYS_INLINE void scatter(const filter *how, const uint8_t *const *planes, size_t count,
                           uint8_t *records, size_t size) {
    size_t stride = filter_stride(how);
    for (size_t column = 0; column < how->columns; column++) {
        uint64_t value = 0;
        for (size_t i = 0; i < count; i++) {
            size_t at = column * count + i;
            uint64_t code = 0;
            if (how->flags & FILTER_PLANES)
                for (size_t byte = 0; byte < size; byte++)
                    code = code << 8 | planes[byte][at];
            else
                code = load_value(planes[0] + at * size, size);
            value = how->flags & FILTER_DELTA ? value + unzigzag(code) : code;
            store_value(records + i * stride + column * size, value, size);
        }
    }
}

void filter_gather(const filter *how, const uint8_t *plain, uint32_t plain_size,
                   uint8_t *filtered) {
    size_t count = filter_record_count(how, plain_size), body = count * filter_stride(how);
    gather(how, plain + how->lead, count, filtered, how->value_size);
    memcpy(filtered + body, plain, how->lead);
    memcpy(filtered + body + how->lead, plain + how->lead + body, plain_size - how->lead - body);
}

void filter_scatter(const filter *how, const uint8_t *coded, const uint8_t *raw, uint8_t *plain,
                    uint32_t plain_size) {
    size_t count = filter_record_count(how, plain_size), body = count * filter_stride(how);
    size_t plane_size = count * how->columns, coded_planes = how->value_size - how->raw_planes;
    const uint8_t *planes[8] = {0};
    for (size_t i = 0; i < how->value_size; i++)
        planes[i] =
            i < coded_planes ? coded + i * plane_size : raw + (i - coded_planes) * plane_size;
    scatter(how, planes, count, plain + how->lead, how->value_size);
    const uint8_t *ends = raw + how->raw_planes * plane_size;
    memcpy(plain, ends, how->lead);
    memcpy(plain + how->lead + body, ends + how->lead, plain_size - how->lead - body);
}
