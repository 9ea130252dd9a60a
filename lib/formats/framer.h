// Turns encoded batches into the bytes of a file format. To frame a batch is to put the format's
// headers and trailers around its payloads.
#pragma once

#include "lib/formats/links.h"
#include "lib/formats/parts.h"
#include "util/bytes.h"

#define SIZE_UNKNOWN UINT64_MAX
#define HEADER_ROOM KIB(8) // before a batch's packed buffer

// What is known of a stream before its first byte is written.
typedef struct {
    size_t block_size, history_size;
    int level;
    uint64_t source_offset; // where the plain bytes start in their source
    uint64_t stated_size;   // of all the plain bytes, or SIZE_UNKNOWN
    uint64_t window;        // of --long, or 0
    reference_id reference;
    bool can_rewrite_header; // the output allows a write at an earlier position
} stream_start;

// Where a batch stands in its stream.
typedef struct {
    bool opens, closes;
    content_kind content; // set only if it closes
} batch_place;

typedef struct framer framer;

// One way to write a format. A format has two forms if --seekable makes a difference.
typedef struct {
    codec_id codec;    // unless `takes_any_codec`
    size_t block_size; // 0 if the user chooses it
    uint32_t history_size;
    block_layout layout;
    bool takes_any_codec;
    bool is_seekable;       // each block can be read without the others
    bool joins_inputs;      // inputs that share an output must form one stream, not one stream each
    bool reads_plain;       // for a checksum that the engines do not compute
    bool states_known_size; // its header has the plain size, if that is known in advance
    // For --long: the window that it has without a size, and the largest. Both are 0 if the form
    // cannot hold far repeats.
    uint64_t default_window, largest_window;
    // Changes the size of the blocks or of the history, for the task's level. It may be NULL.
    void (*suit_level)(task *what);
    // Gives each block its `crc`, if the engines do not compute this checksum. It may be NULL.
    uint32_t (*block_checksum)(const uint8_t *plain, size_t size);

    size_t state_size;
    // Writes headers and trailers into the gaps between the payloads, and up to HEADER_ROOM
    // before and after them. `*run` comes as the batch's packed bytes, and leaves as the output.
    failure (*frame)(framer *self, batch *work, batch_place place, byte_run *run);
} output_form;

// One stream that is being written. It belongs to one thread at a time.
struct framer {
    const output_form *form; // NULL while it is closed
    stream_start start;
    void *state;         // the form's own; it starts as zeros
    bool has_begun;      // a batch has been framed
    uint64_t plain_size; // so far, with the batch that is being framed
    failure trouble;     // the first failure, after which the stream cannot go on
    byte_run new_header; // the last batch may set it, in its own buffer; see batch_output
    uint8_t *appendix;   // bytes that will follow the last batch, such as a seek table
    size_t appendix_size, appendix_capacity;
};

// The output for one batch: `run`, which lies in one of the batch's buffers, and then the appendix.
typedef struct {
    byte_run run;
    uint8_t *appendix; // NULL but for a stream's last batch; the caller frees it
    size_t appendix_size;
    byte_run new_header; // if any, it replaces the stream's first bytes after all other writes
} batch_output;

static inline size_t output_size(const batch_output *output) {
    return run_size(output->run) + output->appendix_size;
}

failure framer_open(framer *self, const output_form *form, stream_start start);

// Comes before framer_add() if the form has `block_checksum`. Any thread may do it, in any order.
void form_checksum_blocks(const output_form *form, batch *work);

// Takes the batches in order. A batch may have no blocks, and still needs its packed buffer.
// After a failure `*output` is empty.
failure framer_add(framer *self, batch *work, bool closes, content_kind content,
                   batch_output *output);

// Frees the framer, whether or not its stream is complete. It may be closed already.
void framer_close(framer *self);

// For a form: makes the appendix longer by `size` bytes, and returns them in `*added`.
failure framer_extend_appendix(framer *self, size_t size, uint8_t **added);
