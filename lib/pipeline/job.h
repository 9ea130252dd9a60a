// A job: one input stream on its way through the pipeline.
#pragma once

#include "lib/formats/formats.h"
#include "lib/io/sink.h"

// Plain bytes, from `start` up to but not including `end`.
typedef struct {
    uint64_t start, end;
} byte_range;

// Decoding: the input that is taken as it is, where it is no archive.
typedef enum {
    PASS_NOTHING,
    PASS_PLAIN,
    PASS_FOREIGN, // plain input, and the formats that gcz cannot read too
} passing;

typedef struct linker linker;

// One stream. Jobs overlap, but each ends before the next; several may share a sink.
typedef struct job job;
struct job {
    source *from;
    sink *to;        // NULL to check an archive and keep nothing
    bool is_awaited; // the submitter waits for it, and so may as well do a small one itself
    passing passes;
    format_hint hint;        // decoding
    const byte_range *range; // of the input when encoding, of the content when decoding; or NULL
    // Encoding, for a form that joins its inputs: the next job continues this one's stream, in the
    // same sink. The job that ends the stream may be empty.
    bool leaves_stream_open;
    // Decoding: if set, damage is reported here, in order, and the job goes on. The source must be
    // seekable. It runs on any thread, and must not call the pipeline.
    // Only gcz's own format has a way past damage. For any other the pipeline clears this.
    void (*lost)(job *damaged, loss what);
    // Decoding: if set, this is shown each intact batch, in order and on any thread.
    void (*inspect)(void *inspector, const batch *decoded);
    void *inspector;
    // If set, this is called after the last write, on any thread, for one job at a time and in the
    // order of submission. The pipeline does not touch the job afterwards.
    void (*done)(job *finished);

    // Set by the pipeline.
    failure result;
    uint64_t bytes_in, bytes_out;
    format_id format;
    uint64_t stated_size;   // encoding, for a format that states it first
    bool source_changed;    // encoding: it was rewritten, and the output ends before that part
    linker *linker;         // encoding, with far repeats
    reference_id reference; // encoding
    part_chain parts;       // decoding
    bool lacks_end_mark;    // decoding: the input is valid, but may have been cut
};

static inline byte_range job_range(const job *owner) {
    return owner->range ? *owner->range : (byte_range){0, UINT64_MAX};
}
