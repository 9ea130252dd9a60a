// The table of codecs. A row says what a codec is and what it can do, and has its CPU functions.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "codecs/choose/description.h"
#include "codecs/far/copies.h"
#include "util/portable.h"
#include "util/status.h"

// An index into the table. No file holds these values; the order only shows in lists for users.
typedef enum {
    CODEC_STORED,
    CODEC_SNAPPY,
    CODEC_LZSS,
    CODEC_FL,
    CODEC_PAFL,
    CODEC_NUMERIC,
    CODEC_FILTERED,       // a filter around another codec
    CODEC_LZANS,          // lzss with a stronger entropy coder
    CODEC_FILTERED2,      // CODEC_FILTERED with more filters and inner codecs
    CODEC_RAW_SNAPPY,     // one Snappy stream, with its preamble
    CODEC_DEFLATE,        // one whole DEFLATE stream
    CODEC_DEFLATE_STREAM, // a part of a longer DEFLATE stream
    CODEC_ZSTD,           // some blocks of a zstd frame
    CODEC_ZSTD_FRAME,     // one whole zstd frame, from any program
    CODEC_COUNT,
} codec_id;

#define CODEC_DEFAULT CODEC_LZSS

enum {
    LEVEL_MIN = 1,
    LEVEL_DEFAULT = 6,
    LEVEL_FAST_MAX = 9,   // the slow levels above it search for the cheapest parse
    LEVEL_LZANS_MIN = 12, // its models take a GPU a third as long as the levels below do
    LEVEL_MAX = 19,

    BLOCK_SIZE_MIN = 64 << 10,
    BLOCK_SIZE_DEFAULT = 8 << 20,
    FAST_BLOCK_SIZE_MAX = 16 << 20, // the fast levels' search keeps a position in 24 bits
    BLOCK_SIZE_MAX = 32 << 20,
    BAND_SIZE_MIN = 256 << 10,

    // Readable bytes that follow every input. Their values never reach a result.
    CODEC_READ_SLACK = 64,
    // An encoder's output has this much room beyond the plain size, so it need not check every
    // write.
    CODEC_WRITE_SLACK = 128 << 10,
    // What an encoder returns in place of a size if an allocation failed.
    CODEC_OUT_OF_MEMORY = 0,
};

typedef enum {
    DELTA_AUTO,
    DELTA_ON,
    DELTA_OFF,
} delta_choice;

// Receives the progress of a CPU encoder, in a block that takes seconds.
typedef struct encode_monitor encode_monitor;
struct encode_monitor {
    // The encoder calls this with the number of plain bytes done since its last call. It returns
    // false once the result is no longer wanted, and the encoder should then finish in the quickest
    // way.
    bool (*report)(encode_monitor *self, size_t plain_size);
};

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the fields are grouped by meaning
typedef struct {
    codec_id codec;
    int level;
    unsigned value_size; // of the numbers in the input: 1, 2, 4 or 8 bytes, or 0 to find out
    delta_choice delta;
    unsigned columns; // the number of interleaved columns, or 0 if not given
    bool automatic;   // --codec=auto: each block may get a filter, or a codec for numbers
    // Time is traded for memory, and the output is the same. On the CPU a batch is a single block,
    // and a payload that a later try has overwritten is encoded again. On the GPU the numeric codec
    // takes fewer pages at once.
    bool saves_memory;
    // The bytes just before the block that its matches may refer to. In a task this is the most
    // that is wanted. An encoder is given the number that its block really has.
    uint32_t history_size;
    // To save memory, the GPU's optimal parse takes a block in bands of this size, which is a
    // power of two from BAND_SIZE_MIN. With 0 it takes the whole block. The output is the same.
    uint32_t band_size;
    // More that the user may say about the numbers. The first two go with `value_size`.
    data_kind kind;
    bool is_big_endian;
    unsigned row_length; // or 0 if not given
    // For a CPU encoder: what its block holds, by the detector and the user's options together.
    description content;
    // For a CPU encoder that searches: so many of the block's last bytes are not worth a search.
    uint32_t literal_tail;
    // For a CPU encoder of zstd: the far repeats of its block, which it may use as matches.
    uint32_t copy_count;
    const far_copy *copies;
    encode_monitor *monitor; // or NULL
} encode_params;

SHARED_INLINE bool is_slow_level(int level) {
    return level > LEVEL_FAST_MAX;
}

SHARED_INLINE bool is_value_size(uint32_t size) {
    return size == 1 || size == 2 || size == 4 || size == 8;
}

// Calls an inline loop with a value's size as its last argument. That is then a constant, so the
// compiler makes a copy of the loop for each size.
#define WITH_CONSTANT_SIZE(size, loop, ...)                                                        \
    ((size) == 1   ? loop(__VA_ARGS__, 1)                                                          \
     : (size) == 2 ? loop(__VA_ARGS__, 2)                                                          \
     : (size) == 4 ? loop(__VA_ARGS__, 4)                                                          \
                   : loop(__VA_ARGS__, 8))

// The checksum that goes with each block, over its plain bytes.
typedef enum {
    CHECKSUM_CRC32C,
    CHECKSUM_CRC32,
    CHECKSUM_NONE,
} checksum_kind;

// How a contest (codecs/choose/contest.h) learns what a codec would make of a block.
typedef enum {
    ESTIMATE_BY_SAMPLE,   // it encodes a sample
    ESTIMATE_BY_LZSS,     // lzss encodes a sample; the codec has its search and its `literal_tail`
    ESTIMATE_BY_ENCODING, // it is a codec for numbers, and so fast that it encodes the whole block
} estimate_kind;

// The CPU functions take blocks of at least one byte. Scratch is working memory that the caller
// provides: it is aligned to 64 bytes, and holds whatever its last user left there.

// Returns the packed size, or CODEC_OUT_OF_MEMORY. A codec of .gcz archives may give up on a block
// that does not shrink by returning `plain_size` or more. Any other must finish the payload.
typedef size_t block_encoder(const uint8_t *plain, size_t plain_size, uint8_t *packed,
                             const encode_params *params, void *scratch);
// Writes nothing outside `plain_size` bytes, and returns STATUS_OK only if it filled them.
// Otherwise it returns STATUS_BAD_PAYLOAD, or STATUS_NO_RESOURCES if an allocation failed, or
// STATUS_NEWER if the payload has a value that gcz(5) reserves.
typedef status block_decoder(const uint8_t *packed, size_t packed_size, uint8_t *plain,
                             size_t plain_size, void *scratch);
// The same for a block whose matches may refer to the `history_size` bytes just before `plain`.
typedef status history_decoder(const uint8_t *packed, size_t packed_size, uint8_t *plain,
                               size_t plain_size, size_t history_size, void *scratch);
// The same for a payload that knows its own plain size and checksum. `*plain_size` comes as a
// bound, and leaves as the true size. It may also return STATUS_BAD_CHECKSUM.
typedef status bounded_decoder(const uint8_t *packed, size_t packed_size, uint8_t *plain,
                               uint32_t *plain_size);

typedef struct {
    const char *name;
    bool in_gcz;     // .gcz archives may hold it
    uint8_t number;  // its number in them, which never changes once it is released
    bool in_filter;  // it may code a filter's output; this needs both devices, both ways
    bool selectable; // --codec offers it
    bool has_levels;
    bool needs_description;    // its encoders read it, even without --codec=auto
    bool gpu_encodes;          // the GPU's kernels have their own table, in cuda/codec.cu
    bool same_bytes;           // both devices write the same payload
    uint32_t gpu_decode_limit; // larger blocks are left to the CPU; 0 if all are
    uint32_t encode_limit;     // the largest block that its encoders take
    checksum_kind checksum;
    estimate_kind estimate; // only with `in_filter`
    bool in_auto;           // with ESTIMATE_BY_ENCODING: --codec=auto tries it on tables
    bool only_integers;     // but not on those of floats

    // The CPU. A function is NULL if the codec cannot do that, or needs no scratch for it.
    block_encoder *encode;
    size_t (*encode_scratch)(size_t plain_size, const encode_params *params);
    block_decoder *decode;
    // In place of `decode`, if blocks depend on earlier ones. It serves only to verify new output.
    history_decoder *decode_with_history;
    bounded_decoder *decode_bounded; // in place of `decode`, for a codec that is only read
    size_t (*decode_scratch)(size_t plain_size);
} codec;

BEGIN_C_API

extern const codec codecs[CODEC_COUNT];

// Finds the codec that has this number in .gcz archives. Returns false if none has.
bool codec_with_number(unsigned number, codec_id *found);

// These call the row's function. The sizes of scratch are rounded up to a multiple of 64.
size_t codec_encode_scratch(codec_id id, size_t plain_size, const encode_params *params);
size_t codec_decode_scratch(codec_id id, size_t plain_size);
status codec_decode(codec_id id, const uint8_t *packed, size_t packed_size, uint8_t *plain,
                    size_t plain_size, size_t history_size, void *scratch);

// The checksum that a block of this codec has for these bytes, or 0 if it has none.
uint32_t block_checksum(codec_id id, const uint8_t *plain, size_t size);

END_C_API

static inline bool codec_decodes_on_gpu(codec_id id, uint64_t plain_size) {
    return codecs[id].gpu_decode_limit > 0 && plain_size <= codecs[id].gpu_decode_limit;
}

static inline bool monitor_report(encode_monitor *monitor, size_t plain_size) {
    return !monitor || monitor->report(monitor, plain_size);
}

// The codec that does the work when users choose `id`. lzans has no name on the command line.
static inline codec_id codec_at_level(codec_id id, int level) {
    return id == CODEC_LZSS && level >= LEVEL_LZANS_MIN ? CODEC_LZANS : id;
}

// Whether a core needs seconds for a block, and much scratch.
static inline bool encoding_is_slow(const encode_params *params) {
    const codec *row = &codecs[params->codec];
    return row->has_levels && row->estimate != ESTIMATE_BY_ENCODING && is_slow_level(params->level);
}

// These two are for a .gcz archive.
static inline size_t largest_block_size(const encode_params *params) {
    return encoding_is_slow(params) ? BLOCK_SIZE_MAX : FAST_BLOCK_SIZE_MAX;
}

// A block starts with no history, which costs as much as 1% of source code at 16 MiB. So the slow
// levels give up some parallelism for fewer blocks, and the last level the most.
static inline size_t default_block_size(const encode_params *params) {
    if (!encoding_is_slow(params))
        return BLOCK_SIZE_DEFAULT;
    return params->level == LEVEL_MAX ? BLOCK_SIZE_MAX : BLOCK_SIZE_MAX / 2;
}

#define FOR_EACH_CODEC(id)                                                                         \
    for (codec_id id = (codec_id)0; (id) < CODEC_COUNT; (id) = (codec_id)((id) + 1))
