// The table of codecs.
#include "codecs/codec.h"

#include <string.h>

#include "codecs/bitpack/bitpack.h"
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

const codec codecs[CODEC_TABLE_SIZE] = {
    [CODEC_STORED] = {.name = "stored", .decode = stored_decode},
    [CODEC_SNAPPY] = {"snappy", snappy_encode, snappy_decode, snappy_encode_scratch, 0},
    [CODEC_LZSS] = {"lzss", lzss_encode, lzss_decode, lzss_encode_scratch, LZSS_DECODE_SCRATCH},
    [CODEC_FL] = {"fl", bitpack_encode, fl_decode, bitpack_encode_scratch, 0},
    [CODEC_PAFL] = {"pafl", bitpack_encode, pafl_decode, bitpack_encode_scratch, 0},
    [CODEC_FILTERED] = {"filtered", NULL, filtered_decode, NULL, FILTERED_DECODE_SCRATCH},
};
