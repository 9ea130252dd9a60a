// Runs zlib on one block, with all its memory in the scratch.
#include "codecs/deflate/deflate.h"

#define ZLIB_CONST
#include <zlib.h>

#include "util/bytes.h"

enum {
    BARE_STREAM = -MAX_WBITS, // zlib's way to ask for no header and no checksum
    MEMORY_LEVEL = 8,
    ENCODE_SCRATCH = 512 << 10, // zlib needs 262 KiB, and zlib-ng in its place some more
    LAST_STORED_BLOCK = 1,
};

typedef struct {
    uint8_t *next;
    size_t left;
} arena;

static void *arena_take(void *opaque, unsigned count, unsigned size) {
    arena *memory = opaque;
    size_t wanted = ROUND_UP((size_t)count * size, 64);
    if (wanted > memory->left)
        return NULL;
    memory->left -= wanted;
    memory->next += wanted;
    return memory->next - wanted;
}

static void arena_keep(void *opaque, void *address) {
    (void)opaque, (void)address;
}

// Such a stream owns nothing, so it need not be ended.
static z_stream stream_in(arena *memory, const uint8_t *in, size_t length, uint8_t *out,
                          size_t room) {
    return (z_stream){.next_in = in,
                      .avail_in = (uInt)length,
                      .next_out = out,
                      .avail_out = (uInt)room,
                      .zalloc = arena_take,
                      .zfree = arena_keep,
                      .opaque = memory};
}

static size_t store(const uint8_t *plain, size_t plain_size, uint8_t *packed) {
    packed[0] = LAST_STORED_BLOCK;
    store16(packed + 1, (uint16_t)plain_size);
    store16(packed + 3, (uint16_t)~plain_size);
    memcpy(packed + DEFLATE_GROWTH_LIMIT, plain, plain_size);
    return plain_size + DEFLATE_GROWTH_LIMIT;
}

// zlib would store noise as several blocks, each with a header.
size_t deflate_encode(const uint8_t *plain, size_t plain_size, uint8_t *packed,
                      const encode_params *params, void *scratch) {
    arena memory = {scratch, ENCODE_SCRATCH};
    z_stream stream =
        stream_in(&memory, plain, plain_size, packed, plain_size + DEFLATE_GROWTH_LIMIT);
    bool fits = deflateInit2(&stream, params->level, Z_DEFLATED, BARE_STREAM, MEMORY_LEVEL,
                             Z_DEFAULT_STRATEGY) == Z_OK &&
                deflate(&stream, Z_FINISH) == Z_STREAM_END;
    return fits ? stream.total_out : store(plain, plain_size, packed);
}

status deflate_decode(const uint8_t *packed, size_t packed_size, uint8_t *plain, size_t plain_size,
                      void *scratch) {
    arena memory = {scratch, DEFLATE_DECODE_SCRATCH};
    z_stream stream = stream_in(&memory, packed, packed_size, plain, plain_size);
    bool ended =
        inflateInit2(&stream, BARE_STREAM) == Z_OK && inflate(&stream, Z_FINISH) == Z_STREAM_END;
    return ended && !stream.avail_in && !stream.avail_out ? STATUS_OK : STATUS_BAD_PAYLOAD;
}

size_t deflate_encode_scratch(size_t plain_size, const encode_params *params) {
    (void)plain_size, (void)params;
    return ENCODE_SCRATCH;
}
