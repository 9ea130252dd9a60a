// The section SNAPPY of man/gcz.5.
#include "test/reference/decoder.h"

enum {
    PIECE_SIZE = 65536,
};

static uint64_t take_plain_size(ref_input *stream) {
    uint64_t size = 0;
    for (unsigned i = 0; i < 5; i++) {
        uint64_t byte = ref_take_number(stream, 1);
        size |= (byte & 127) << (7 * i);
        if (byte < 128)
            return size;
    }
    ref_reject(REFERENCE_CORRUPT, "a piece's plain size takes more than five bytes");
}

static void decode_element(ref_input *stream, ref_output *piece) {
    unsigned tag = (unsigned)ref_take_number(stream, 1), n = tag / 4;
    switch (tag % 4) {
    case 0:
        ref_append_bytes(piece, stream, (n < 60 ? n : ref_take_number(stream, n - 59)) + 1);
        break;
    case 1:
        ref_append_copy(piece, ref_take_number(stream, 1) + 256 * (uint64_t)(n / 8), 4 + n % 8);
        break;
    case 2:
        ref_append_copy(piece, ref_take_number(stream, 2), n + 1);
        break;
    default:
        ref_append_copy(piece, ref_take_number(stream, 4), n + 1);
    }
}

static void decode_stream(ref_input stream, ref_output piece) {
    require(take_plain_size(&stream) == piece.limit, "a piece states the wrong plain size");
    while (stream.left > 0)
        decode_element(&stream, &piece);
    require(piece.size == piece.limit, "too few plain bytes");
}

bool reference_decode_snappy_stream(const uint8_t *stream, size_t size, uint8_t *plain,
                                    size_t plain_size) {
    if (setjmp(ref_escape))
        return false;
    decode_stream((ref_input){stream, size, "", 0}, (ref_output){plain, 0, plain_size});
    return true;
}

void ref_decode_snappy(ref_input *payload, ref_output *block) {
    size_t piece_count = (block->limit + PIECE_SIZE - 1) / PIECE_SIZE;
    ref_input sizes = ref_take_bytes(payload, 4 * piece_count, "");
    for (size_t i = 0; i < piece_count; i++) {
        ref_input stream =
            ref_take_bytes(payload, ref_take_number(&sizes, 4), "a piece is cut off");
        ref_output piece = {block->bytes + block->size, 0, block->limit - block->size};
        if (piece.limit > PIECE_SIZE)
            piece.limit = PIECE_SIZE;
        decode_stream(stream, piece);
        block->size += piece.limit;
    }
}
