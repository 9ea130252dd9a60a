// A batch is some consecutive blocks. It is the unit of work of an engine, which is the code that
// takes a batch through its codec on one device: the CPU or the GPU.
#pragma once

#include "codecs/codec.h"
#include "codecs/snappy/format.h"
#include "codecs/words/count.h"

// To encode, the caller sets the plain side and the engine sets the rest. It leaves a gap before
// each payload, for the format's header, and may cut a block into several. To decode, the caller
// sets everything but `result`.
typedef struct {
    uint32_t plain_at, plain_size;   // within batch.plain
    uint32_t packed_at, packed_size; // within batch.packed
    uint32_t crc;                    // of the plain bytes
    codec_id codec;
    status result;
} block;

enum {
    BLOCK_GAP = 28, // room for the format's header, so that a batch goes out in one write
    BATCH_MAX_BLOCKS = BLOCK_SIZE_MAX / BLOCK_SIZE_MIN,
    BLOCK_GROWTH_MAX = SNAPPY_PIECE_BOUND - SNAPPY_PIECE, // of a payload that is never stored
    // What either buffer needs beyond the plain bytes of the batch. Only other tools' formats let
    // payloads grow, and their batches are no larger than those of the fast levels.
    BATCH_SLACK_UNGROWN = BATCH_MAX_BLOCKS * BLOCK_GAP + CODEC_WRITE_SLACK,
    BATCH_SLACK = BATCH_SLACK_UNGROWN + FAST_BLOCK_SIZE_MAX / BLOCK_SIZE_MIN * BLOCK_GROWTH_MAX,
};

typedef struct {
    uint8_t *plain, *packed;
    // If set, this place in a GPU's memory stands for `plain`, and only that GPU takes the batch.
    uint8_t *gpu_plain;
    uint32_t history_size; // encoding: the bytes of earlier input that stand just before `plain`
    uint32_t block_count;
    block blocks[BATCH_MAX_BLOCKS];
    far_link link; // with far repeats, the blocks may be only a residue

    bool is_plain;     // decoding: the input is no archive, so there is nothing to decode or check
    bool unchecked;    // decoding: its format has no checksums
    bool cpu_only;     // decoding: codec_decodes_on_gpu() is false for one of its blocks
    word_counts words; // meaningless if a block is damaged
} batch;

// How a format wants its payloads laid out. All zeros is the layout of .gcz archives.
typedef struct {
    uint32_t gap_cut;  // the gap before each payload is so much shorter than BLOCK_GAP
    bool never_stored; // a payload stays as it is, even if it has grown
    bool unchecked;    // no CRC is wanted
} block_layout;

// What an engine is asked to do with each batch.
typedef struct {
    bool decode;
    bool only_checks; // with `decode`: the decoded bytes need not reach the host
    encode_params params;
    size_t block_size;   // encoding only
    bool is_repetition;  // encoding: the input is one block over and over, only to be timed
    bool keeps_blocks;   // encoding: --codec=auto may not cut blocks into shorter ones
    block_layout layout; // encoding only
    uint64_t window;     // encoding: how far back to look for far repeats, or 0
    bool has_reference;  // encoding: they are also looked for in another file
    // With `decode`: also count these keywords. The decoded bytes then need not reach the host.
    const word_table *keywords;
    // Decoding: if set, a GPU worker takes no more memory, unless a single batch may need that.
    size_t worker_memory;
} task;

SHARED_INLINE size_t batch_plain_size(const batch *work) {
    const block *end = work->blocks + work->block_count;
    return work->block_count ? end[-1].plain_at + end[-1].plain_size : 0;
}

// The same, with the bytes that copies have taken out.
SHARED_INLINE size_t batch_content_size(const batch *work) {
    return work->link.plain_size ? work->link.plain_size : batch_plain_size(work);
}

SHARED_INLINE size_t batch_packed_size(const batch *work) {
    const block *end = work->blocks + work->block_count;
    return work->block_count ? end[-1].packed_at + end[-1].packed_size : 0;
}

SHARED_INLINE uint32_t block_history_size(const batch *work, const block *item, const task *what) {
    return MIN(what->params.history_size, work->history_size + item->plain_at);
}

// Whether a decoded batch must reach the host's plain buffer.
SHARED_INLINE bool task_returns_plain(const task *what) {
    return !what->only_checks && !what->keywords;
}

static inline bool task_cuts_blocks(const task *what) {
    return !what->decode && what->params.automatic && codecs[what->params.codec].in_filter &&
           !what->keeps_blocks;
}

static inline bool task_links_blocks(const task *what) {
    return !what->decode && (what->window || what->has_reference);
}

// A format other than gcz's own has no linked blocks, so its codec gets the copies.
static inline bool task_passes_copies(const task *what) {
    return task_links_blocks(what) && !codecs[what->params.codec].in_gcz;
}

static inline bool task_is_slow(const task *what) {
    return !what->decode && encoding_is_slow(&what->params);
}

static inline bool task_rehearses_cuts(const task *what) {
    return task_cuts_blocks(what) && task_is_slow(what);
}

// Plain bytes that a decoding task only passes on need no engine. Those that the planner had to
// decode itself do go through the CPU engine, so that the statistics show them as the CPU's blocks.
SHARED_INLINE bool batch_needs_engine(const batch *work, const task *what) {
    return work->block_count > 0 &&
           (!what->decode || !work->is_plain || work->cpu_only || what->keywords);
}

// The memory that a batch needs for results beside its two buffers, aligned as an integer.
SHARED_INLINE size_t batch_results_size(const task *what) {
    return what->keywords ? what->keywords->cell_count * sizeof(uint32_t) : 0;
}

SHARED_INLINE void batch_attach_results(batch *work, void *memory) {
    work->words.counts = (uint32_t *)memory;
}

BEGIN_C_API

// The plain bytes in a full batch of such blocks.
size_t batch_capacity(size_t block_size);
// The same for an encoding task.
size_t batch_capacity_for(const task *what);
// The size of a batch's packed buffer on the host. It is at most BATCH_SLACK above the capacity.
size_t batch_packed_room(const task *what, size_t capacity);

// Cuts the first `plain_size` bytes of the batch into blocks, ready for encoding or counting.
void batch_cut(batch *work, size_t plain_size, size_t block_size);

// An engine that failed may have left the blocks cut shorter. The next one starts with this.
void batch_undo_cuts(batch *work, const task *what);

// The CPU engine. A damaged block only gets its `result`. The batch as a whole fails if a codec
// runs out of memory, and then none of its blocks may be used.
size_t batch_scratch_size(const task *what);
// Less is enough to decode batches of a known capacity, or only those that are `cpu_only`.
size_t batch_decode_scratch_size(size_t capacity, bool cpu_only);
__attribute__((warn_unused_result)) failure batch_run(batch *work, const task *what, void *scratch);

// Decodes on the CPU what either engine has just encoded, and compares it with the input. A
// failure's `offset` is that of the block among the batch's plain bytes.
size_t batch_verify_scratch_size(const task *what);
failure batch_verify(const batch *work, const task *what, void *scratch);

END_C_API
