// The state that the pipeline's threads share: one queue of slots, in the order of the output.
//
// The submitting thread plans slots (plan*.c). Workers read, code, verify, write and retire them
// (workers.c); lanes code them on the GPU (lanes.c); coded slots get their place in the output
// strictly in order (order.c). A slot's buffers belong to whoever set it to SLOT_BUSY; all else
// is guarded by the one lock, which is never held across reading, coding or writing.
#pragma once

#include <pthread.h>

#include "lib/formats/frame.h"
#include "lib/pipeline/pipeline.h"

enum {
    IO_WORKERS = 2, // beyond those that may code, so that I/O overlaps with coding
    LANES_MAX = 4,  // one to copy in, one to copy out, and two to keep the kernels fed
    SLOTS_MAX = 2 * THREADS_MAX + 8,
    SMALL_BATCH = 1 << 20, // not worth a huge page, pinning, or waking a GPU
    TINY_BATCH = 16 << 10, // takes little longer than waking a thread does
    TINY_BACKLOG = 32,     // so many of those are worth it
};

typedef enum {
    SLOT_TO_READ,
    SLOT_TO_CODE,
    SLOT_TO_VERIFY,
    SLOT_TO_PLACE,
    SLOT_TO_WRITE,
    SLOT_TO_RETIRE,
    SLOT_BUSY,
} slot_state;

// The part of a job that a slot carries.
typedef struct {
    job *owner;
    bool last;
    uint64_t read_position; // in the source, of the batch's input buffer
    size_t read_size;
    bool is_deferred;  // a worker reads it, and so could read it again
    bool source_ended; // before `read_size` bytes: it has shrunk
    // Encoding a file: the CRC-32C of the batch's history, and of the next batch's.
    uint32_t history_crc, next_history_crc;
    uint64_t first_block;
    uint64_t plain_position; // of the batch, in the input or the content
    content_kind content;    // encoding, in the last slot
    bool verified;
    bool is_dropped; // its job had failed when its turn came
    bool stands_in;  // decoding: the slot has no blocks, but the zeros for `missing`
    loss missing;
    failure trouble; // it comes after the batch's blocks

    const uint8_t *output;
    size_t output_size;
    uint8_t *appendix; // encoding: it follows `output`, and is freed with the slot
    size_t appendix_size;
    uint64_t output_position;
} portion;

typedef struct {
    slot_state state;
    portion part;
    bool huge, pinned, tiny;
    bool on_cpu;    // a worker is coding it, though a GPU could
    bool overtaken; // another slot has its place in the queue
    batch work;
    uint64_t header_offsets[BATCH_MAX_BLOCKS]; // decoding: in the source, for messages
} slot;

typedef enum {
    GPU_UNUSED,
    GPU_ON_CALL, // with DEVICE_AUTO: it starts if the need comes
    GPU_STARTING,
    GPU_RUNNING,
    GPU_GONE,
} gpu_state;

// How the CPU has fared with the slots that a GPU could have taken.
typedef struct {
    double began_at, seen_at;
    double busy_seconds; // summed over threads, up to `seen_at`
    double hushed_until; // few cores code before then, unless the GPU is gone
    unsigned coding;
    uint64_t slots_done;
    uint64_t source_bytes, plain_bytes; // of the slots begun; with none, nothing is watched
} cpu_watch;

struct pipeline {
    pipeline_config config;
    pthread_mutex_t lock;
    bool closing;
    pipeline_stats stats;

    // Positions count up for ever: oldest <= unplaced <= end.
    slot *queue[SLOTS_MAX];
    uint64_t oldest, unplaced, end;
    slot *spare[SLOTS_MAX];
    size_t spare_count;
    size_t capacity;     // plain bytes in a slot
    size_t slots_in_use; // planned or queued
    size_t tiny_slots;   // queued
    size_t slots_allowed;
    size_t slots_ceded; // their memory is set aside
    pthread_cond_t slot_retired;

    uint8_t *pipe_history; // the last bytes that were read, for the next batch

    // The job that is being placed.
    struct {
        bool source_ended;
        uint32_t history_crc; // that the next batch must have
        framer framer;
    } placing;

    struct {
        pthread_t threads[THREADS_MAX + IO_WORKERS];
        unsigned count, idle;
        unsigned coding, coders_allowed;
        unsigned overtaken;         // of those coding
        void *scratch[THREADS_MAX]; // a stack of those not in use, from `coding` up
        size_t scratch_size;
        pthread_cond_t wake;
    } workers;

    struct {
        gpu_state state;
        failure why_gone;
        failure why_not_started; // with DEVICE_GPU
        double run_seconds;      // of the latest run that was not a lane's first
        size_t memory;
        pthread_t threads[LANES_MAX + 1]; // and the one that starts CUDA
        unsigned count, running;
        pthread_cond_t wake;
    } gpu;

    uint64_t bytes_retired;

    // What --device=auto goes by.
    uint64_t jobs_submitted, bytes_announced, bytes_begun;
    bool has_stream; // a source's length was not known
    cpu_watch watch;
};

static inline slot *queue_at(const pipeline *line, uint64_t position) {
    return line->queue[position % SLOTS_MAX];
}

// Nothing may be written before it is known that the GPU that was asked for works.
static inline bool queue_is_held(const pipeline *line) {
    return line->config.device == DEVICE_GPU && line->gpu.state == GPU_STARTING;
}

// queue.c. These take the lock themselves.
// Readies the pipeline for slots of `capacity` plain bytes. The caller holds no slot.
failure queue_fit(pipeline *line, size_t capacity);
// Takes so many bytes of the cap from the slots, in place of what was set aside before, and waits
// until they are free. The caller holds one slot.
failure queue_set_aside(pipeline *line, size_t size);
// Waits for a free slot. It comes marked as the last if the job has failed meanwhile.
slot *queue_acquire(pipeline *line, job *owner);
void queue_push(pipeline *line, slot *planned, slot_state state);
void queue_wait_until_empty(pipeline *line);

// queue.c. These need the lock held.
void queue_free_slots(pipeline *line);
// A GPU needs a deep queue to run at full speed, which a pipe is too slow to call for.
size_t queue_slot_limit(const pipeline *line, bool deep);
// Moves a slot on, and wakes whoever can take it from there.
void queue_advance(pipeline *line, slot *item, slot_state state);
void queue_pop(pipeline *line);
// Has a fresh slot read and code again what a worker is encoding, if there is memory for one.
void queue_overtake(pipeline *line, uint64_t position);
// Frees a slot that is not in the queue.
void queue_release(pipeline *line, slot *item);

// These are for the slot's owner.
void slot_expect(const pipeline *line, slot *item, size_t plain_size);
// Makes blocks of the plain bytes that were read.
void slot_cut(const pipeline *line, slot *item, size_t plain_size);
// Reads the batch and its history from a seekable source.
failure slot_read_plain(const pipeline *line, slot *item);
void slot_pin(const pipeline *line, slot *item);

// plan_plain.c
void plan_encoding(pipeline *line, job *owner);
// Passes on `head`, and then the rest of the source, from this slot on.
void plan_copy(pipeline *line, slot *item, const uint8_t *head, size_t head_size);
void plan_add_read_time(pipeline *line, double since);

// plan_archive.c
void plan_decoding(pipeline *line, job *owner);

// verify.c. The size is 0 where nothing is to be verified.
size_t verify_scratch_size(const pipeline_config *config);
failure verify_slot(const slot *item, const task *what, void *scratch);

// order.c. It needs no lock, since only the first unplaced slot is ever given to it.
void order_place(pipeline *line, slot *item);

// workers.c, with the lock held.
failure workers_add(pipeline *line);
void workers_wake(pipeline *line);
// The calling thread takes every step that is ready.
void workers_stand_in(pipeline *line);

// lanes.c, with the lock held.
// Starts the GPU on a thread of its own, once; with DEVICE_AUTO, when sharing_await_need() says so.
void lanes_start(pipeline *line);

// sharing.c, with the lock held.
bool sharing_gpu_takes(const pipeline *line, const slot *item);
bool sharing_cpu_takes(const pipeline *line, const slot *item);
void sharing_cpu_begins(pipeline *line, slot *item);
void sharing_cpu_ends(pipeline *line, slot *item, double seconds);
void sharing_overtake(pipeline *line);
// Returns false if the pipeline closes first.
bool sharing_await_need(pipeline *line);
