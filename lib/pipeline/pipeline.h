// The pipeline: reads, codes and writes any number of streams through both engines.
#pragma once

#include "cuda/gpu.h"
#include "lib/formats/formats.h"
#include "lib/formats/parts.h"
#include "lib/io/sink.h"
#include "lib/io/source.h"

enum {
    THREADS_MAX = 1024
};

typedef enum {
    DEVICE_AUTO,
    DEVICE_CPU,
    DEVICE_GPU,
} device_choice;

typedef struct {
    task what;
    device_choice device;
    int gpu_index;
    unsigned threads; // 1 to THREADS_MAX
    size_t memory;    // the cap on host buffers, and on GPU memory; 0 for the defaults
    bool verify;      // encoding: the CPU decodes and compares each block before it is written
    format_id format; // encoding; any but gcz's own overrides all of `what` but the level
    seekable_choice seekable; // encoding
    // Encoding: after this long, input that waits in a partial block is written. 0 means never.
    unsigned flush_timeout_ms;
    size_t job_count; // that are to come, if that is known
    bool reads_first; // pipeline_open() does not wait for the GPU
} pipeline_config;

// Plain bytes, from `start` up to but not including `end`.
typedef struct {
    uint64_t start, end;
} byte_range;

// Content that a damaged archive no longer has. Zeros stand in for `size` bytes, which may be none.
typedef struct {
    uint64_t offset, size;
    bool maybe_more; // an unknown amount is missing at `offset` too
} loss;

// Decoding: the input that is taken as it is, where it is no archive.
typedef enum {
    PASS_NOTHING,
    PASS_PLAIN,
    PASS_FOREIGN, // plain input, and the formats that gcz cannot read too
} passing;

// One stream. Jobs overlap, but each ends before the next; several may share a sink.
typedef struct job job;
struct job {
    source *from;
    sink *to; // NULL to check an archive and keep nothing
    passing passes;
    format_hint hint;        // decoding
    word_tally *tally;       // gets the counts, if the task has keywords
    const byte_range *range; // of the input when encoding, of the content when decoding; or NULL
    // Encoding, for a form that joins its inputs: the next job continues this one's stream, in the
    // same sink. The job that ends the stream may be empty.
    bool leaves_stream_open;
    // Decoding: if set, damage is reported here, in order, and the job goes on. The source must be
    // seekable. It runs on any thread, and must not call the pipeline.
    void (*lost)(job *damaged, loss what);
    // Called once, after the last write, on any thread; one at a time, in the order of submission.
    // The pipeline does not touch the job afterwards.
    void (*done)(job *finished);

    // Set by the pipeline.
    failure result;
    uint64_t bytes_in, bytes_out;
    format_id format;
    uint64_t stated_size; // encoding, for a format that states it first
    bool source_changed;  // encoding: it was rewritten, and the output ends before that part
    part_chain parts;     // decoding
    bool lacks_end_mark;  // decoding: the input is valid, but may have been cut
};

static inline byte_range job_range(const job *owner) {
    return owner->range ? *owner->range : (byte_range){0, UINT64_MAX};
}

// Seconds are summed over threads and streams, so they can exceed the time that passed.
typedef struct {
    uint64_t bytes_in, bytes_out;
    uint64_t cpu_blocks, gpu_blocks;
    double gpu_start, read, cpu_coding, verifying, write;
    gpu_times gpu;
    failure gpu_failure; // with DEVICE_AUTO: why the CPU took over from a GPU that had started
} pipeline_stats;

typedef struct pipeline pipeline;

// With DEVICE_GPU it starts the GPU, and fails if that cannot be used.
failure pipeline_open(pipeline **opened, const pipeline_config *config);

// With DEVICE_GPU, waits for it to start. If it cannot, every job fails so, and writes nothing.
failure pipeline_await_gpu(pipeline *line);

// Returns once the whole source is read or queued, which may be before or after `done` is called.
// Few jobs are unfinished at a time, so descriptors do not pile up. One thread submits.
void pipeline_submit(pipeline *line, job *next);

// The bytes of all sources that have been dealt with. Any thread may ask.
uint64_t pipeline_progress(pipeline *line);

// Waits until every job is done, and returns the totals so far.
pipeline_stats pipeline_drain(pipeline *line);

// Stops the threads and frees everything. That can mean waiting for CUDA, so a process that is
// about to end drains and calls _exit() instead.
void pipeline_close(pipeline *line);
