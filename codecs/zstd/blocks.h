// The functions of the two zstd codecs, for the table of codecs. A payload of the one that writes
// is whole zstd blocks, none marked as the last. They need no tables or repeat offsets from earlier
// payloads, only the plain bytes before them. The format puts a frame around one payload or many.
#pragma once

#include "codecs/codec.h"

enum {
    ZSTD_PLAIN_LIMIT = 8 << 20,        // the largest window that every decoder is asked to accept
    ZSTD_DISTANCE_MAX = (1 << 30) - 4, // of a far repeat; the GPU keeps an offset value in 30 bits
};

block_encoder zstd_encode;
size_t zstd_encode_scratch(size_t plain_size, const encode_params *params);
history_decoder zstd_decode_blocks;
size_t zstd_decode_blocks_scratch(size_t plain_size);

// The codec that reads .zst files. Its payload is a whole frame, which libzstd decodes and checks.
bounded_decoder zstd_decode_frame;

// The status for a value that one of libzstd's decoding functions has returned.
status zstd_status_of(size_t outcome);
