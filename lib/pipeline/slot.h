// A slot: one entry of the queue, with a batch of blocks and their buffers.
//
// A slot is used for one batch after another. It belongs to one thread at a time, so these
// functions take no lock.
#pragma once

#include "lib/pipeline/job.h"

enum {
    SMALL_BATCH = 1 << 20, // a smaller batch is not worth huge pages, pinning, or a GPU
};

typedef struct restorer restorer;

// What a slot's batch is to its job. The planner fills this in, unless a field says otherwise.
typedef struct {
    job *owner;
    bool last; // no batch of the job follows
    failure
        trouble; // any step may set it; the job fails with it once the batch's blocks are written
    size_t read_size;        // how many bytes of the source the batch stands for
    uint64_t plain_position; // where the batch starts: in the input, or in an archive's content

    // Encoding.
    content_kind content; // in the last batch: whether the job's input is its whole source
    // The read step sets these, so that the order step can tell if a file changed between two
    // reads.
    bool source_ended;         // the file gave fewer than `read_size` bytes
    uint32_t history_crc;      // the CRC-32C of the history that was read with this batch
    uint32_t next_history_crc; // that of the bytes which the next batch must find as its history
    // With far repeats. The linker is set until it is done with the batch, and sets the others.
    linker *linker;
    uint32_t anchor_count;
    unsigned shard;         // of the index, for the next step; the queue counts it up
    uint64_t history_start; // where the job starts among what the linker keeps

    // Decoding.
    uint64_t read_position; // where the first payload starts in the source
    uint64_t first_block;   // the number of the first block, for messages
    bool is_gap;            // the batch has no blocks, only zeros in place of `missing`
    loss missing;
    // The order step adds the batch's last `digest_size` plain bytes to the checksum of the stream
    // that this reader is decoding.
    const chunk_reader *digester;
    size_t digest_size;
    // For a linked block. Its link keeps its plain size until it is whole.
    restorer *restorer;
    uint64_t frame_offset;
    byte_range *lost_ranges; // the restorer allocates them, if it has copied from lost bytes
    size_t lost_count;

    // The order step sets these, for the write step.
    batch_output output;
    uint64_t output_position; // in the job's sink
} portion;

typedef struct {
    const task *what;
    size_t capacity; // the most plain bytes that its batch may have
    bool has_huge_pages, is_pinned;
    int pinned_for; // the index of the GPU
    portion part;
    batch work;
    uint64_t
        header_offsets[BATCH_MAX_BLOCKS]; // decoding: of each block in the source, for messages
} slot;

// The memory of one slot's buffers.
size_t slot_memory(const task *what, size_t capacity);

// Encoding a pipe: the most bytes that one slot hands on to the next. They are the next batch's
// history, and the start of a block that has not arrived in full.
size_t slot_carry_size(const task *what);

// Allocates the buffers of a slot that is all zeros, or returns false.
bool slot_open(slot *item, const task *what, size_t capacity);
// Empties the slot for its next batch.
void slot_clear(slot *item);
void slot_close(slot *item);

// Asks for huge pages if the slot is about to hold enough plain bytes to repay them.
void slot_expect(slot *item, size_t plain_size);

// Makes blocks of the first `plain_size` bytes of the plain buffer.
void slot_cut(slot *item, size_t plain_size);

// Encoding: the size of the history that a batch has at this position of its job's input.
size_t slot_history_size(const slot *item, uint64_t plain_position);

// Page-locks the buffers for copies to a GPU.
void slot_pin(slot *item, int gpu_index);

void slot_drop_blocks(slot *item);

// Drops the batch's blocks, and has the job end with this failure when the slot's turn comes.
void slot_fail(slot *item, failure why);

// Decoding: a failure that names the batch's block with this index.
failure slot_fault(const slot *item, uint32_t index, status code);

// Reads the batch from a seekable source: its plain bytes and history, or else its payloads.
failure slot_read(slot *item);

// Takes the plain bytes and history from another slot, which a thread may be encoding meanwhile.
// The caller gives the plain size, since a core may be rewriting the original's list of blocks.
failure slot_copy_input(slot *item, const slot *original, size_t size);

// Encodes the batch's first bytes for the scheduler's trial, and discards the result. The slot does
// not change, so another thread may be encoding it meanwhile.
failure slot_encode_sample(const slot *item, size_t size, void *scratch);

failure slot_verify(slot *item, void *scratch);
failure slot_write(const slot *item);

// Replaces the start of the job's output with `output.new_header`, once all the rest is written.
failure slot_write_new_header(const slot *item);
