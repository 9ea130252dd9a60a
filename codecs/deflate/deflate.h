// DEFLATE on the CPU, in the two kinds of payload that gzip output needs.
#pragma once

#include "codecs/codec.h"

enum {
    // A stored block holds this many bytes, behind a header of DEFLATE_GROWTH_LIMIT bytes.
    DEFLATE_PLAIN_LIMIT = 65535,
    DEFLATE_GROWTH_LIMIT = 5,

    DEFLATE_STREAM_BLOCK_SIZE = 256 << 10,
    // At the slow levels the CPU cannot use the history, so it needs larger blocks to reach the
    // same ratio.
    DEFLATE_SLOW_BLOCK_SIZE = 4 << 20,
};

BEGIN_C_API

// CODEC_DEFLATE: each payload is a whole DEFLATE stream, for a BGZF member. It grows by at most
// DEFLATE_GROWTH_LIMIT bytes.
block_encoder deflate_encode;
block_decoder deflate_decode;
size_t deflate_encode_scratch(size_t plain_size, const encode_params *params);

// CODEC_DEFLATE_STREAM: the payloads join into one stream. Each consists of whole DEFLATE blocks,
// none marked as final, and ends on a byte boundary. Its matches may refer to the history.
block_encoder deflate_stream_encode;
history_decoder deflate_stream_decode;
size_t deflate_stream_encode_scratch(size_t plain_size, const encode_params *params);
size_t deflate_stream_decode_scratch(size_t plain_size);

END_C_API
