// The row of the codec that writes zstd. Its payload is whole zstd blocks, none marked as the last,
// which need nothing from earlier ones but the history. The format puts a frame around one payload
// or many.
#pragma once

#include "codecs/codec.h"

enum {
    ZSTD_PLAIN_LIMIT = 8 << 20, // the largest window that every decoder is asked to accept
};

block_encoder zstd_encode;
size_t zstd_encode_scratch(size_t plain_size, const encode_params *params);
history_decoder zstd_decode_blocks;
size_t zstd_decode_blocks_scratch(size_t plain_size);

// The row that reads .zst files. Its payload is one whole frame, which libzstd decodes and checks.
bounded_decoder zstd_decode_frame;

// The status for a value that one of libzstd's decoding functions has returned.
status zstd_status_of(size_t outcome);
