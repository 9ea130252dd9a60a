// A slot: one entry of the queue, with a batch of blocks and their buffers.
//
// A slot belongs to one thread at a time, so the steps that are declared here take no lock.
#pragma once

#include "lib/pipeline/job.h"

enum {
    SMALL_BATCH = 1 << 20, // a smaller one is not worth a huge page, pinning, or waking a GPU
};

// The part of a job that a slot carries.
typedef struct {
    job *owner;
    bool last;
    uint64_t read_position; // in the source, of the batch's packed bytes
    size_t read_size;       // the bytes of the source that the batch accounts for
    bool source_ended;      // before `read_size` bytes, because it has shrunk
    // Encoding a file: the CRC-32C of the batch's history, and of what the next batch's must be.
    uint32_t history_crc, next_history_crc;
    uint64_t first_block;
    uint64_t plain_position; // of the batch: in the input if encoding, in the content if decoding
    content_kind content;    // encoding, in the last slot
    bool is_gap;             // decoding: the slot has no blocks, but the zeros for `missing`
    loss missing;
    // Decoding: the last `digest_size` plain bytes go to this reader's checksum, in their turn.
    const chunk_reader *digester;
    size_t digest_size;
    failure trouble; // it ends the job after the batch's blocks

    const uint8_t *output;
    size_t output_size;
    uint8_t *appendix; // encoding: it follows `output`, and is freed when the slot is cleared
    size_t appendix_size;
    byte_run new_header; // encoding: it may replace the first bytes of the job's output
    uint64_t output_position;
} portion;

typedef struct {
    const task *what;
    size_t capacity; // plain bytes
    bool has_huge_pages, is_pinned;
    portion part;
    batch work;
    uint64_t header_offsets[BATCH_MAX_BLOCKS]; // decoding: in the source, for messages
} slot;

// The memory of one slot's buffers.
size_t slot_memory(const task *what, size_t capacity);

// Encoding a pipe: the most bytes that one slot hands on to the next. They are the next batch's
// history, and the start of a block that has not arrived in full.
size_t slot_carry_size(const task *what);

// Allocates the buffers, or returns false and sets errno. The slot starts as zeros.
bool slot_open(slot *item, const task *what, size_t capacity);
void slot_clear(slot *item);
void slot_close(slot *item);

// Says that the slot will hold about this many plain bytes.
void slot_expect(slot *item, size_t plain_size);

// Makes blocks of the first `plain_size` bytes of the plain buffer.
void slot_cut(slot *item, size_t plain_size);

// Encoding: the size of the history that a batch has at this position of its job's input.
size_t slot_history_size(const slot *item, uint64_t plain_position);

// Page-locks the buffers for copies to a GPU.
void slot_pin(slot *item, int gpu_index);

// Drops the batch's blocks, and has the job end with this failure when the slot's turn comes.
void slot_fail(slot *item, failure why);

// Reads the batch from a seekable source: its plain bytes and history, or else its payloads.
failure slot_read(slot *item);

// Takes the plain bytes and history from another slot, which a thread may be encoding meanwhile.
void slot_copy_input(slot *item, const slot *original);

// Encodes the batch's first bytes and discards the result. The slot does not change, so another
// thread may be encoding it meanwhile.
failure slot_encode_sample(const slot *item, size_t size, void *scratch);

failure slot_verify(slot *item, void *scratch);
failure slot_write(const slot *item);

// For the last slot of a job, once all of the job's output is written.
failure slot_write_new_header(const slot *item);
