// The section FILTERED of man/gcz.5.
#include "test/reference/decoder.h"

enum {
    LONGEST_ROW = 1024,
};

typedef struct {
    size_t inner_codec, raw_planes, columns, prefix, rows;
    unsigned value_size;
    bool delta, planes;
} filter_header;

static filter_header take_header(ref_input *payload, size_t plain_size) {
    filter_header header;
    header.inner_codec = ref_take_number(payload, 1);
    header.value_size = ref_take_value_size(payload);
    header.delta = ref_take_bits(payload, 1);
    header.planes = ref_take_bits(payload, 1);
    require(ref_take_bits(payload, 6) == 0, "a filter's flag is unknown");
    header.raw_planes = ref_take_number(payload, 1);
    header.columns = ref_take_number(payload, 4);
    header.prefix = ref_take_number(payload, 4);
    require(ref_take_number(payload, 4) == 0, "a filter's padding is not 0");

    require(header.inner_codec >= 1 && header.inner_codec <= 4, "the inner codec is out of range");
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
            ref_append_number(block, values[column], header.value_size);
        }
    }
}

void ref_decode_filtered(ref_input *payload, ref_output *block) {
    static uint8_t filtered[LARGEST_BLOCK_SIZE];
    filter_header header = take_header(payload, block->limit);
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
