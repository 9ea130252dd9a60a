// The fields of a frame's header, in the order of RFC 8878.
#include "lib/formats/zstd/zstd.h"

bool zstd_starts_skippable(const uint8_t *bytes, size_t size) {
    return size == 0 || ((bytes[0] & 0xF0) == 0x50 &&
                         memcmp(bytes + 1, "\x2A\x4D\x18", MIN(size, ZSTD_MAGIC_SIZE) - 1) == 0);
}

// Reads a little-endian number of up to eight bytes, and moves past it.
static uint64_t take_number(const uint8_t **at, size_t width) {
    uint64_t number = 0;
    memcpy(&number, *at, width);
    *at += width;
    return number;
}

// The byte has an exponent, and below it a number of eighths to add.
static uint64_t window_size_of(uint64_t byte) {
    uint64_t base = UINT64_C(1) << (SMALLEST_WINDOW_LOG + (byte >> WINDOW_LOG_SHIFT));
    return base + base / 8 * (byte & 7);
}

static status read_frame_header(const uint8_t *bytes, size_t size, zstd_header *header) {
    if (size < FIXED_HEADER_SIZE)
        return STATUS_TRUNCATED;
    unsigned descriptor = bytes[ZSTD_MAGIC_SIZE], size_code = descriptor >> SIZE_WIDTH_SHIFT;
    if (descriptor & RESERVED_FLAG)
        return STATUS_BAD_HEADER;
    bool has_window = !(descriptor & SINGLE_SEGMENT);
    size_t dictionary_width = (1U << (descriptor & DICTIONARY_WIDTH_MASK)) / 2;
    size_t size_width = size_code == 0 && has_window ? 0 : 1U << size_code;
    header->size = FIXED_HEADER_SIZE + (size_t)has_window + dictionary_width + size_width;
    if (size < header->size)
        return STATUS_TRUNCATED;

    const uint8_t *at = bytes + FIXED_HEADER_SIZE;
    uint64_t window_byte = take_number(&at, has_window);
    header->dictionary = (uint32_t)take_number(&at, dictionary_width);
    header->content_size =
        take_number(&at, size_width) + (size_width == 2 ? TWO_BYTE_SIZE_BIAS : 0);
    header->window_size = has_window ? window_size_of(window_byte) : header->content_size;
    header->has_content_size = size_width > 0;
    header->has_checksum = descriptor & HAS_CHECKSUM;
    return STATUS_OK;
}

status zstd_read_header(const uint8_t *bytes, size_t size, zstd_header *header) {
    *header = (zstd_header){0};
    if (memcmp(bytes, ZSTD_FRAME_MAGIC, MIN(size, ZSTD_MAGIC_SIZE)) == 0)
        return read_frame_header(bytes, size, header);
    if (!zstd_starts_skippable(bytes, size))
        return STATUS_TRAILING_GARBAGE;
    if (size < SKIPPABLE_HEADER_SIZE)
        return STATUS_TRUNCATED;
    *header = (zstd_header){.size = SKIPPABLE_HEADER_SIZE,
                            .is_skippable = true,
                            .skipped_size = load32(bytes + ZSTD_MAGIC_SIZE)};
    return STATUS_OK;
}
