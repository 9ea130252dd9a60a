// The table of codecs.
#include "codecs/codec.h"

#include <string.h>

#include "codecs/bitpack/bitpack.h"
#include "codecs/deflate/deflate.h"
#include "codecs/filters/filters.h"
#include "codecs/lzss/lzss.h"
#include "codecs/snappy/snappy.h"

static status stored_decode(const uint8_t *packed, size_t packed_size, uint8_t *plain,
                            size_t plain_size, void *scratch) {
    (void)scratch;
    if (packed_size != plain_size)
        return STATUS_BAD_PAYLOAD;
    memcpy(plain, packed, plain_size);
    return STATUS_OK;
}

static size_t raw_snappy_encode(const uint8_t *plain, size_t plain_size, uint8_t *packed,
                                const encode_params *params, void *scratch) {
    (void)params;
    return snappy_encode_raw(plain, plain_size, packed, scratch);
}

static status raw_snappy_decode(const uint8_t *packed, size_t packed_size, uint8_t *plain,
                                size_t plain_size, void *scratch) {
    (void)scratch;
    return snappy_decode_raw(packed, packed_size, plain, plain_size);
}

const codec codecs[CODEC_TABLE_SIZE] = {
    [CODEC_STORED] = {.name = "stored", .decode = stored_decode},
    [CODEC_SNAPPY] = {"snappy", snappy_encode, snappy_decode, snappy_encode_scratch, 0},
    [CODEC_LZSS] = {"lzss", lzss_encode, lzss_decode, lzss_encode_scratch, LZSS_DECODE_SCRATCH},
    [CODEC_FL] = {"fl", bitpack_encode, fl_decode, bitpack_encode_scratch, 0},
    [CODEC_PAFL] = {"pafl", bitpack_encode, pafl_decode, bitpack_encode_scratch, 0},
    [CODEC_FILTERED] = {"filtered", NULL, filtered_decode, NULL, FILTERED_DECODE_SCRATCH},
    [CODEC_RAW_SNAPPY] = {"snappy-raw", raw_snappy_encode, raw_snappy_decode, snappy_encode_scratch,
                          0},
    [CODEC_DEFLATE] = {"deflate", deflate_encode, deflate_decode, deflate_encode_scratch,
                       DEFLATE_DECODE_SCRATCH},
};
