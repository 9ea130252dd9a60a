// Frames, records and the table of codecs, as the DESCRIPTION of man/gcz.5 gives them.
#include "test/reference/decoder.h"

enum {
    FRAME_HEADER_SIZE = 24,
    RECORD_HEADER_SIZE = 28,
    SMALLEST_BLOCK_SIZE = 65536,

    LARGEST_IN_VERSION_1 = 16777216,
    KIND_BLOCK = 1,
    KIND_END = 2,
    KIND_SKIPPABLE = 3,
    KIND_LINKED = 4,

    STORED = 0,
    LARGEST_CONTENT_KIND = 2,
};

static void (*const decoders[])(ref_input *payload, ref_output *block) = {
    [STORED] = ref_decode_stored, [1] = ref_decode_snappy,    [2] = ref_decode_lzss,
    [3] = ref_decode_fl,          [4] = ref_decode_pafl,      [5] = ref_decode_filtered,
    [6] = ref_decode_lzans,       [7] = ref_decode_filtered2, [8] = ref_decode_numeric,
};

static const reference_verdict valid = {REFERENCE_VALID, "valid"};

uint32_t ref_crc(uint32_t crc, const uint8_t *bytes, size_t size) {
    crc = ~crc;
    for (size_t i = 0; i < size; i++) {
        crc ^= bytes[i];
        for (unsigned bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0x82F63B78 : 0);
    }
    return ~crc;
}

static void require_known_codec(uint64_t codec) {
    require_known(codec < sizeof decoders / sizeof decoders[0] && decoders[codec],
                  "a reserved codec");
}

void ref_decode_payload(uint64_t codec, ref_input payload, ref_output block) {
    require_known_codec(codec);
    payload.if_short = "the payload is cut off";
    decoders[codec](&payload, &block);
    require(block.size == block.limit, "too few plain bytes");
    require(payload.left == 0, "the payload has bytes left over");
}

ref_input ref_take_header(ref_input *from, size_t size) {
    ref_input fields = ref_take_bytes(from, size - 4, "");
    require(ref_take_number(from, 4) == ref_crc(0, fields.next, fields.left),
            "a header's CRC is wrong");
    return fields;
}

typedef struct {
    uint64_t block_size, plain_offset;
    uint32_t crc_of_checks;
    ref_history history;
} frame;

static frame take_frame_header(ref_input *archive) {
    ref_input fields = ref_take_header(archive, FRAME_HEADER_SIZE);
    require(ref_take_number(&fields, 4) == 0x5A434789, "the magic is wrong");
    uint64_t version = ref_take_number(&fields, 1);
    require_known(version == 1 || version == 2, "a reserved version");
    require_known(ref_take_number(&fields, 3) == 0, "a reserved flag");
    uint64_t block_size = ref_take_number(&fields, 4);
    require(version == 1 ? block_size >= SMALLEST_BLOCK_SIZE && block_size <= LARGEST_IN_VERSION_1
                         : block_size > LARGEST_IN_VERSION_1 && block_size <= LARGEST_BLOCK_SIZE,
            "the block size is out of range");
    return (frame){.block_size = block_size};
}

static ref_record take_record_header(ref_input *archive) {
    ref_input fields = ref_take_header(archive, RECORD_HEADER_SIZE);
    require(ref_take_number(&fields, 2) == 0xB7C9, "a record's mark is wrong");
    ref_record header;
    header.kind = ref_take_number(&fields, 1);
    header.codec = ref_take_number(&fields, 1);
    header.plain_offset = ref_take_number(&fields, 8);
    header.plain_size = ref_take_number(&fields, 4);
    header.packed_size = ref_take_number(&fields, 4);
    header.check = ref_take_number(&fields, 4);
    require_known(header.kind >= KIND_BLOCK && header.kind <= KIND_LINKED, "a reserved kind");
    return header;
}

void ref_require_block_sizes(uint64_t codec, uint64_t plain_size, uint64_t packed_size) {
    require_known_codec(codec);
    require(packed_size >= 1 &&
                (codec == STORED ? packed_size == plain_size : packed_size < plain_size),
            "a block's packed size is out of range");
}

static const uint8_t *decode_unlinked(ref_input *archive, ref_record header) {
    static uint8_t plain[LARGEST_BLOCK_SIZE];
    ref_require_block_sizes(header.codec, header.plain_size, header.packed_size);
    ref_decode_payload(header.codec, ref_take_bytes(archive, header.packed_size, ""),
                       (ref_output){plain, 0, header.plain_size});
    return plain;
}

static void decode_block(frame *within, ref_record header, ref_input *archive, FILE *content) {
    bool is_linked = header.kind == KIND_LINKED;
    if (is_linked)
        require_known(header.codec == 0, "a reserved codec");
    else
        require_known_codec(header.codec);
    require(header.plain_size >= 1 && header.plain_size <= within->block_size,
            "a block's plain size is out of range");
    require(within->history.size == (is_linked ? within->plain_offset : 0),
            "only some of a frame's blocks are linked");
    const uint8_t *plain = is_linked ? ref_decode_linked(archive, &header, &within->history)
                                     : decode_unlinked(archive, header);
    require(header.check == ref_crc(0, plain, header.plain_size), "a block's check is wrong");
    fwrite(plain, 1, header.plain_size, content);

    within->plain_offset += header.plain_size;
    for (unsigned i = 0; i < 4; i++)
        within->crc_of_checks =
            ref_crc(within->crc_of_checks, &(uint8_t){(uint8_t)(header.check >> (8 * i))}, 1);
}

static void decode_frame(ref_input *archive, FILE *content) {
    frame current = take_frame_header(archive);
    ref_record header;
    do {
        header = take_record_header(archive);
        require(header.plain_offset == current.plain_offset, "a plain offset is wrong");
        if (header.kind == KIND_BLOCK || header.kind == KIND_LINKED) {
            decode_block(&current, header, archive, content);
        } else {
            ref_take_bytes(archive, header.packed_size, "");
            require(header.plain_size == 0, "a record that is no block has a plain size");
        }
    } while (header.kind != KIND_END);
    require(header.codec <= LARGEST_CONTENT_KIND, "an end record's content kind is out of range");
    require(header.packed_size == 0, "an end record has a payload");
    require(header.check == current.crc_of_checks, "an end record's check is wrong");
}

reference_verdict reference_decode_archive(const uint8_t *archive, size_t size, FILE *content) {
    if (setjmp(ref_escape))
        return ref_rejection;
    ref_input rest = {archive, size, "the archive is cut off", 0};
    do {
        decode_frame(&rest, content);
        while (rest.left > 0 && *rest.next == 0)
            ref_take_bytes(&rest, 1, "");
    } while (rest.left > 0);
    return valid;
}

reference_verdict reference_decode_payload(unsigned codec, const uint8_t *payload, size_t size,
                                           uint8_t *plain, size_t plain_size) {
    if (setjmp(ref_escape))
        return ref_rejection;
    ref_decode_payload(codec, (ref_input){payload, size, "", 0},
                       (ref_output){plain, 0, plain_size});
    return valid;
}
