// DEFLATE on the CPU. libdeflate codes whole streams. It can neither start from a history nor leave
// a stream open, so zlib codes the parts of a longer stream. But zlib has nothing for the slow
// levels, where libdeflate codes each part as a whole stream, whose final block is then marked as
// not final.
#include "codecs/deflate/deflate.h"

#include <libdeflate.h>
#define ZLIB_CONST
#include <zlib.h>

#include "codecs/deflate/codes.h"

enum {
    BARE_STREAM = -MAX_WBITS, // zlib's way to ask for no header and no checksum
    ZLIB_MEMORY_LEVEL = 8,
    ZLIB_ENCODE_SCRATCH = 512 << 10, // zlib needs 262 KiB, and zlib-ng in its place some more
    ZLIB_DECODE_SCRATCH = 128 << 10,
    // The fields of z_stream.data_type.
    ZLIB_UNUSED_BITS = 63,
    ZLIB_FINAL_BLOCK = 64,
    ZLIB_BETWEEN_BLOCKS = 128,
    LIBDEFLATE_FIRST_OPTIMAL_LEVEL = 10,
    BLOCK_HEADER_BITS = 3,
};

// Both libraries may split incompressible bytes into more stored blocks than they need, and a BGZF
// member has no room for the extra headers. So stored blocks replace any larger payload.
static size_t store_if_smaller(const uint8_t *plain, size_t plain_size, uint8_t *packed,
                               size_t packed_size, bool ends_stream) {
    size_t block_count = DIVIDE_UP(plain_size, DEFLATE_PLAIN_LIMIT);
    size_t stored_size = plain_size + block_count * DEFLATE_GROWTH_LIMIT;
    if (packed_size <= stored_size)
        return packed_size;
    for (size_t at = 0; at < plain_size; at += DEFLATE_PLAIN_LIMIT) {
        size_t size = MIN(plain_size - at, DEFLATE_PLAIN_LIMIT);
        deflate_write_stored_header(packed, ends_stream && at + size == plain_size, (uint32_t)size);
        packed = mempcpy(packed + DEFLATE_GROWTH_LIMIT, plain + at, size);
    }
    return stored_size;
}

// libdeflate has twelve levels. As in bgzip, level 6 is its 7. The slow levels start at its 11,
// because its 10 can lose to zlib's 9 on very repetitive input.
static int libdeflate_level(int level) {
    static const int fast_levels[LEVEL_FAST_MAX] = {1, 2, 3, 5, 6, 7, 8, 9, 10};
    if (is_slow_level(level))
        return level <= (LEVEL_FAST_MAX + LEVEL_MAX) / 2 ? 11 : 12;
    return fast_levels[level - 1];
}

// Returns the stream's size, or SIZE_MAX if the bytes are better stored, or CODEC_OUT_OF_MEMORY.
static size_t encode_whole_stream(const uint8_t *plain, size_t plain_size, uint8_t *packed,
                                  const encode_params *params) {
    if (!monitor_report(params->monitor, 0))
        return SIZE_MAX;
    struct libdeflate_compressor *compressor =
        libdeflate_alloc_compressor(libdeflate_level(params->level));
    if (!compressor)
        return CODEC_OUT_OF_MEMORY;
    size_t size = libdeflate_deflate_compress(compressor, plain, plain_size, packed,
                                              plain_size + CODEC_WRITE_SLACK / 2);
    libdeflate_free_compressor(compressor);
    monitor_report(params->monitor, plain_size);
    return size ? size : SIZE_MAX;
}

size_t deflate_encode(const uint8_t *plain, size_t plain_size, uint8_t *packed,
                      const encode_params *params, void *scratch) {
    (void)scratch;
    size_t size = encode_whole_stream(plain, plain_size, packed, params);
    return store_if_smaller(plain, plain_size, packed, size, true);
}

status deflate_decode(const uint8_t *packed, size_t packed_size, uint8_t *plain, size_t plain_size,
                      void *scratch) {
    (void)scratch;
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    if (!decompressor)
        return STATUS_NO_RESOURCES;
    size_t used;
    enum libdeflate_result result = libdeflate_deflate_decompress_ex(
        decompressor, packed, packed_size, plain, plain_size, &used, NULL);
    libdeflate_free_decompressor(decompressor);
    return result == LIBDEFLATE_SUCCESS && used == packed_size ? STATUS_OK : STATUS_BAD_PAYLOAD;
}

// libdeflate allocates its own memory. This scratch stays untouched, and makes that memory count
// against --memory. The optimal levels have a node of 8 bytes for each position, so a short block
// leaves most of those untouched.
size_t deflate_encode_scratch(size_t plain_size, const encode_params *params) {
    if (libdeflate_level(params->level) < LIBDEFLATE_FIRST_OPTIMAL_LEVEL)
        return MIB(1);
    return MIN(MIB(7) + 8 * plain_size, MIB(9));
}

// The part of the scratch that zlib has not yet asked for.
typedef struct {
    uint8_t *next;
    size_t left;
} arena;

static void *arena_allocate(void *opaque, unsigned count, unsigned size) {
    arena *memory = opaque;
    size_t wanted = ROUND_UP((size_t)count * size, 64);
    if (wanted > memory->left)
        return NULL;
    memory->left -= wanted;
    memory->next += wanted;
    return memory->next - wanted;
}

static void arena_free(void *opaque, void *address) {
    (void)opaque, (void)address;
}

// Such a stream owns no memory, so it needs no deflateEnd() or inflateEnd().
static z_stream stream_in(arena *memory, const uint8_t *in, size_t length, uint8_t *out,
                          size_t room) {
    return (z_stream){.next_in = in,
                      .avail_in = (uInt)length,
                      .next_out = out,
                      .avail_out = (uInt)room,
                      .zalloc = arena_allocate,
                      .zfree = arena_free,
                      .opaque = memory};
}

// Positions in a stream, in bits.
typedef struct {
    size_t start, end;
} bit_range;

// Only decoding can find where a DEFLATE block starts. The decoded bytes are dropped. Returns false
// if zlib fails.
static bool find_final_block(const uint8_t *packed, size_t size, uint8_t *scratch,
                             bit_range *found) {
    arena memory = {scratch, ZLIB_DECODE_SCRATCH};
    z_stream stream = stream_in(&memory, packed, size, NULL, 0);
    if (inflateInit2(&stream, BARE_STREAM) != Z_OK)
        return false;
    *found = (bit_range){0, 0};
    for (;;) {
        stream.next_out = scratch + ZLIB_DECODE_SCRATCH;
        stream.avail_out = ZLIB_ENCODE_SCRATCH - ZLIB_DECODE_SCRATCH;
        if (inflate(&stream, Z_BLOCK) != Z_OK)
            return false;
        if (!(stream.data_type & ZLIB_BETWEEN_BLOCKS))
            continue;
        found->start = found->end;
        found->end = 8 * stream.total_in - (size_t)(stream.data_type & ZLIB_UNUSED_BITS);
        if (stream.data_type & ZLIB_FINAL_BLOCK)
            return true;
    }
}

// Clears the bit that marks the final block, and adds an empty stored block, which ends on a whole
// byte. Returns the new size.
static size_t reopen_stream(uint8_t *packed, bit_range final_block) {
    packed[final_block.start / 8] &= (uint8_t) ~(1U << final_block.start % 8);
    uint8_t *last = packed + final_block.end / 8;
    store16(last, (uint16_t)(*last % (1U << final_block.end % 8)));
    size_t lengths_at = DIVIDE_UP(final_block.end + BLOCK_HEADER_BITS, 8);
    store16(packed + lengths_at, 0);
    store16(packed + lengths_at + 2, UINT16_MAX);
    return lengths_at + 4;
}

static size_t encode_part_slowly(const uint8_t *plain, size_t plain_size, uint8_t *packed,
                                 const encode_params *params, void *scratch) {
    size_t size = encode_whole_stream(plain, plain_size, packed, params);
    if (size == CODEC_OUT_OF_MEMORY || size == SIZE_MAX)
        return size;
    bit_range final_block;
    if (!find_final_block(packed, size, scratch, &final_block))
        return CODEC_OUT_OF_MEMORY;
    return reopen_stream(packed, final_block);
}

static size_t encode_part_with_zlib(const uint8_t *plain, size_t plain_size, uint8_t *packed,
                                    const encode_params *params, void *scratch) {
    arena memory = {scratch, ZLIB_ENCODE_SCRATCH};
    z_stream stream = stream_in(&memory, plain, plain_size, packed, plain_size + CODEC_WRITE_SLACK);
    if (deflateInit2(&stream, params->level, Z_DEFLATED, BARE_STREAM, ZLIB_MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return CODEC_OUT_OF_MEMORY;
    deflateSetDictionary(&stream, plain - params->history_size, params->history_size);
    // This can stop early only with the output full, and then stored blocks are smaller.
    deflate(&stream, Z_SYNC_FLUSH);
    return stream.total_out;
}

size_t deflate_stream_encode(const uint8_t *plain, size_t plain_size, uint8_t *packed,
                             const encode_params *params, void *scratch) {
    block_encoder *encode =
        is_slow_level(params->level) ? encode_part_slowly : encode_part_with_zlib;
    size_t size = encode(plain, plain_size, packed, params, scratch);
    return store_if_smaller(plain, plain_size, packed, size, false);
}

status deflate_stream_decode(const uint8_t *packed, size_t packed_size, uint8_t *plain,
                             size_t plain_size, size_t history_size, void *scratch) {
    arena memory = {scratch, ZLIB_DECODE_SCRATCH};
    z_stream stream = stream_in(&memory, packed, packed_size, plain, plain_size);
    if (inflateInit2(&stream, BARE_STREAM) != Z_OK ||
        inflateSetDictionary(&stream, plain - history_size, (uInt)history_size) != Z_OK)
        return STATUS_NO_RESOURCES;
    bool is_whole = inflate(&stream, Z_SYNC_FLUSH) == Z_OK &&
                    stream.data_type == ZLIB_BETWEEN_BLOCKS && !stream.avail_in &&
                    !stream.avail_out;
    return is_whole ? STATUS_OK : STATUS_BAD_PAYLOAD;
}

size_t deflate_stream_encode_scratch(size_t plain_size, const encode_params *params) {
    return ZLIB_ENCODE_SCRATCH +
           (is_slow_level(params->level) ? deflate_encode_scratch(plain_size, params) : 0);
}

size_t deflate_stream_decode_scratch(size_t plain_size) {
    (void)plain_size;
    return ZLIB_DECODE_SCRATCH;
}
