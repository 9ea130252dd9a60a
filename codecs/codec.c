// The table of codecs.
#include "codecs/codec.h"

#include <libdeflate.h>
#include <string.h>

#include "codecs/bitpack/bitpack.h"
#include "codecs/deflate/deflate.h"
#include "codecs/filters/filters.h"
#include "codecs/lzans/lzans.h"
#include "codecs/lzss/lzss.h"
#include "codecs/numeric/numeric.h"
#include "codecs/snappy/snappy.h"
#include "codecs/zstd/blocks.h"
#include "util/crc32c.h"

static status stored_decode(const uint8_t *packed, size_t packed_size, uint8_t *plain,
                            size_t plain_size, void *scratch) {
    (void)scratch;
    if (packed_size != plain_size)
        return STATUS_BAD_PAYLOAD;
    memcpy(plain, packed, plain_size);
    return STATUS_OK;
}

// A codec that may stand inside a filter, and that both devices run.
#define INNER_CODEC(stored_number)                                                                 \
    .in_gcz = true, .number = (stored_number), .in_filter = true, .encode_limit = BLOCK_SIZE_MAX,  \
    .gpu_encodes = true, .gpu_decode_limit = BLOCK_SIZE_MAX

// clang-format off
const codec codecs[CODEC_COUNT] = {
    [CODEC_STORED] = {"stored", .in_gcz = true, .number = 0, .gpu_decode_limit = BLOCK_SIZE_MAX,
        .decode = stored_decode},
    [CODEC_SNAPPY] = {"snappy", INNER_CODEC(1), .selectable = true, .estimate = ESTIMATE_BY_SAMPLE,
        .encode = snappy_encode, .encode_scratch = snappy_encode_scratch, .decode = snappy_decode},
    [CODEC_LZSS] = {"lzss", INNER_CODEC(2), .selectable = true, .estimate = ESTIMATE_BY_LZSS,
        .has_levels = true, .same_bytes = true,
        .encode = lzss_encode, .encode_scratch = lzss_encode_scratch,
        .decode = lzss_decode, .decode_scratch = lzss_decode_scratch},
    [CODEC_FL] = {"fl", INNER_CODEC(3), .selectable = true, .estimate = ESTIMATE_BY_ENCODING,
        .same_bytes = true,
        .encode = bitpack_encode, .encode_scratch = bitpack_encode_scratch, .decode = fl_decode},
    [CODEC_PAFL] = {"pafl", INNER_CODEC(4), .selectable = true, .estimate = ESTIMATE_BY_ENCODING,
        .in_auto = true, .only_integers = true, .same_bytes = true,
        .encode = bitpack_encode, .encode_scratch = bitpack_encode_scratch, .decode = pafl_decode},
    [CODEC_NUMERIC] = {"numeric", INNER_CODEC(8), .selectable = true,
        .estimate = ESTIMATE_BY_ENCODING, .in_auto = true,
        .has_levels = true, .needs_description = true, .same_bytes = true,
        .encode = numeric_encode, .encode_scratch = numeric_encode_scratch,
        .decode = numeric_decode, .decode_scratch = numeric_decode_scratch},
    // choosing_encode() writes these blocks, on behalf of the codec inside.
    [CODEC_FILTERED] = {"filtered", .in_gcz = true, .number = 5, .gpu_decode_limit = BLOCK_SIZE_MAX,
        .decode = filtered_decode, .decode_scratch = filtered_decode_scratch},
    [CODEC_LZANS] = {"lzans", INNER_CODEC(6), .estimate = ESTIMATE_BY_LZSS,
        .has_levels = true, .same_bytes = true,
        .encode = lzans_encode, .encode_scratch = lzans_encode_scratch,
        .decode = lzans_decode, .decode_scratch = lzans_decode_scratch},
    [CODEC_FILTERED2] = {"filtered2", .in_gcz = true, .number = 7,
        .gpu_decode_limit = BLOCK_SIZE_MAX,
        .decode = filtered2_decode, .decode_scratch = filtered_decode_scratch},
    [CODEC_RAW_SNAPPY] = {"snappy-raw",
        .encode_limit = SNAPPY_PIECE, .gpu_encodes = true, .gpu_decode_limit = SNAPPY_PIECE,
        .encode = snappy_encode_raw, .encode_scratch = snappy_encode_scratch,
        .decode = snappy_decode_raw},
    [CODEC_DEFLATE] = {"deflate", .has_levels = true, .checksum = CHECKSUM_CRC32,
        .encode_limit = DEFLATE_PLAIN_LIMIT, .gpu_encodes = true,
        .encode = deflate_encode, .encode_scratch = deflate_encode_scratch,
        .decode = deflate_decode},
    [CODEC_DEFLATE_STREAM] = {"deflate-stream", .has_levels = true, .checksum = CHECKSUM_CRC32,
        .encode_limit = DEFLATE_SLOW_BLOCK_SIZE, .gpu_encodes = true,
        .encode = deflate_stream_encode, .encode_scratch = deflate_stream_encode_scratch,
        .decode_with_history = deflate_stream_decode,
        .decode_scratch = deflate_stream_decode_scratch},
    [CODEC_ZSTD] = {"zstd", .has_levels = true, .checksum = CHECKSUM_NONE,
        .encode_limit = ZSTD_PLAIN_LIMIT, .gpu_encodes = true, .same_bytes = true,
        .encode = zstd_encode, .encode_scratch = zstd_encode_scratch,
        .decode_with_history = zstd_decode_blocks, .decode_scratch = zstd_decode_blocks_scratch},
    [CODEC_ZSTD_FRAME] = {"zstd", .checksum = CHECKSUM_NONE, .decode_bounded = zstd_decode_frame},
};
// clang-format on

bool codec_with_number(unsigned number, codec_id *found) {
    FOR_EACH_CODEC (id) {
        if (codecs[id].in_gcz && codecs[id].number == number) {
            *found = id;
            return true;
        }
    }
    return false;
}

size_t codec_encode_scratch(codec_id id, size_t plain_size, const encode_params *params) {
    const codec *row = &codecs[id];
    return row->encode_scratch ? ROUND_UP(row->encode_scratch(plain_size, params), 64) : 0;
}

size_t codec_decode_scratch(codec_id id, size_t plain_size) {
    const codec *row = &codecs[id];
    return row->decode_scratch ? ROUND_UP(row->decode_scratch(plain_size), 64) : 0;
}

status codec_decode(codec_id id, const uint8_t *packed, size_t packed_size, uint8_t *plain,
                    size_t plain_size, size_t history_size, void *scratch) {
    const codec *row = &codecs[id];
    if (row->decode)
        return row->decode(packed, packed_size, plain, plain_size, scratch);
    return row->decode_with_history(packed, packed_size, plain, plain_size, history_size, scratch);
}

uint32_t block_checksum(codec_id id, const uint8_t *plain, size_t size) {
    if (codecs[id].checksum == CHECKSUM_NONE)
        return 0;
    return codecs[id].checksum == CHECKSUM_CRC32 ? libdeflate_crc32(0, plain, size)
                                                 : crc32c(0, plain, size);
}
