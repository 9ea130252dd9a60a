// The sections FILTERED and FILTERED2 of man/gcz.5.
#include "test/reference/decoder.h"

enum {
    HEADER_SIZE = 16,
    LONGEST_ROW = 1024,

    BRANCHES = 4,
    BIG_ENDIAN_VALUES = 8,
    REGION = 65536,
    TILE = 2048,
};

typedef struct {
    size_t inner_codec, raw_planes, columns, prefix, rows;
    unsigned value_size;
    bool delta, planes, is_big_endian;
} filter_header;

static filter_header take_fields(ref_input *payload, size_t plain_size) {
    filter_header header;
    header.inner_codec = ref_take_number(payload, 1);
    header.value_size = ref_take_value_size(payload);
    header.delta = ref_take_bits(payload, 1);
    header.planes = ref_take_bits(payload, 1);
    uint64_t later_flags = 4 * ref_take_bits(payload, 6);
    header.is_big_endian = later_flags == BIG_ENDIAN_VALUES;
    require(later_flags == 0 || header.is_big_endian, "a filter's flag is unknown");
    header.raw_planes = ref_take_number(payload, 1);
    header.columns = ref_take_number(payload, 4);
    header.prefix = ref_take_number(payload, 4);

    require(header.planes ? header.raw_planes < header.value_size : header.raw_planes == 0,
            "too many planes are raw");
    require(header.columns >= 1 && header.columns <= LONGEST_ROW / header.value_size,
            "the number of columns is out of range");
    require(header.prefix < plain_size, "the prefix is too long");
    header.rows = (plain_size - header.prefix) / (header.columns * header.value_size) / 4 * 4;
    require(header.rows > 0, "a filter has no rows");
    return header;
}

static uint64_t gather_number(const uint8_t *filtered, filter_header header, size_t row,
                              size_t column) {
    uint64_t number = 0;
    for (size_t byte = 0; byte < header.value_size; byte++) {
        size_t plane = header.value_size - 1 - byte;
        size_t at = header.planes ? (plane * header.columns + column) * header.rows + row
                                  : (column * header.rows + row) * header.value_size + byte;
        number |= (uint64_t)filtered[at] << (8 * byte);
    }
    return number;
}

static void append_rows(ref_output *block, const uint8_t *filtered, filter_header header) {
    uint64_t values[LONGEST_ROW] = {0};
    for (size_t row = 0; row < header.rows; row++) {
        for (size_t column = 0; column < header.columns; column++) {
            uint64_t number = gather_number(filtered, header, row, column);
            values[column] = header.delta ? values[column] + ref_undo_zigzag(number) : number;
            ref_append_value(block, values[column], header.value_size, header.is_big_endian);
        }
    }
}

static void decode_table(filter_header header, ref_input *payload, ref_output *block) {
    static uint8_t filtered[LARGEST_BLOCK_SIZE];
    size_t value_count = header.rows * header.columns;
    size_t coded_size = value_count * (header.value_size - header.raw_planes);
    size_t raw_size = block->limit - coded_size;
    require(payload->left > raw_size, "the inner payload is missing");
    ref_decode_payload(header.inner_codec, ref_take_bytes(payload, payload->left - raw_size, ""),
                       (ref_output){filtered, 0, coded_size});
    ref_append_bytes(&(ref_output){filtered, coded_size, block->limit}, payload, raw_size);

    size_t rows_size = value_count * header.value_size;
    ref_input prefix_and_tail = {filtered + rows_size, block->limit - rows_size, "", 0};
    ref_append_bytes(block, &prefix_and_tail, header.prefix);
    append_rows(block, filtered, header);
    ref_append_bytes(block, &prefix_and_tail, prefix_and_tail.left);
}

void ref_decode_filtered(ref_input *payload, ref_output *block) {
    filter_header header = take_fields(payload, block->limit);
    require(ref_take_number(payload, 4) == 0, "a filter's padding is not 0");
    require(!header.is_big_endian, "a filter's flag is unknown");
    require(header.inner_codec >= 1 && header.inner_codec <= 4, "the inner codec is out of range");
    decode_table(header, payload, block);
}

static uint64_t number_at(const uint8_t *bytes, size_t at) {
    return ref_take_number(&(ref_input){bytes + at, 4, "", 0}, 4);
}

static void put_number(ref_output *block, size_t at, uint64_t number) {
    ref_append_number(&(ref_output){block->bytes, at, block->limit}, number, 4);
}

// Returns 0 if no opcode starts there.
static size_t x86_opcode_size(const uint8_t *bytes, size_t left) {
    if (bytes[0] == 0xE8)
        return 1;
    bool is_first = bytes[0] == 0x89 || bytes[0] == 0x8B || bytes[0] == 0x8D || bytes[0] == 0x8F;
    return is_first && left > 1 && (bytes[1] & 0xC7) == 0x05 ? 2 : 0;
}

static void convert_x86(ref_output *block, size_t at, size_t end) {
    while (at < end) {
        size_t opcode_size = x86_opcode_size(block->bytes + at, end - at);
        if (opcode_size == 0 || at + opcode_size + 4 > end) {
            at++;
            continue;
        }
        uint64_t number = number_at(block->bytes, at + opcode_size);
        at += opcode_size + 4;
        if (number >> 24 == 0x00 || number >> 24 == 0xFF) {
            number = (number - at) % (1 << 25);
            put_number(block, at - 4, number >> 24 ? number | 0xFE000000 : number);
        }
    }
}

static void convert_aarch64(ref_output *block, size_t at, size_t end) {
    for (; at + 4 <= end; at += 4) {
        uint64_t number = number_at(block->bytes, at);
        if ((number & 0xFC000000) == 0x94000000) {
            put_number(block, at, 0x94000000 + (number - at / 4) % (1 << 26));
        } else if ((number & 0x9F000000) == 0x90000000) {
            uint64_t field = (number >> 29) % 4 + (number >> 5) % (1 << 19) * 4;
            field = (field - at / 4096) % (1 << 21);
            put_number(block, at, (number & 0x9F00001F) + (field % 4 << 29) + (field / 4 << 5));
        }
    }
}

static void decode_branches(uint64_t inner_codec, ref_input *payload, ref_output *block) {
    size_t regions = (block->limit + REGION - 1) / REGION;
    require(payload->left > regions, "the inner payload is missing");
    ref_input inner = ref_take_bytes(payload, payload->left - regions, "");
    const uint8_t *map = ref_take_bytes(payload, regions, "").next;
    for (size_t region = 0; region < regions; region++)
        require(map[region] <= 5, "a byte of the map is out of range");
    ref_decode_payload(inner_codec, inner, *block);
    block->size = block->limit;
    for (size_t start = 0; start < block->size; start += TILE) {
        size_t end = start + TILE < block->size ? start + TILE : block->size;
        unsigned kind = map[start / REGION];
        if (kind == 1)
            convert_x86(block, start, end);
        else if (kind >= 2)
            convert_aarch64(block, start + kind - 2, end);
    }
}

void ref_decode_filtered2(ref_input *payload, ref_output *block) {
    ref_input fields = ref_take_header(payload, HEADER_SIZE);
    unsigned inner_codec = fields.next[0], flags = fields.next[2];
    require_known((inner_codec >= 1 && inner_codec <= 4) || inner_codec == 6 || inner_codec == 8,
                  "a reserved inner codec");
    require_known(flags == BRANCHES || (flags & ~3U) == 0 || (flags & ~3U) == BIG_ENDIAN_VALUES,
                  "reserved flags of a filter");
    if (flags != BRANCHES) {
        decode_table(take_fields(&fields, block->limit), payload, block);
        return;
    }
    for (size_t at = 1; at < fields.left; at++)
        require_known(at == 2 || fields.next[at] == 0, "a reserved field of the branch filter");
    decode_branches(inner_codec, payload, block);
}
