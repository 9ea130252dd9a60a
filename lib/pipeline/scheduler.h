// Decides whether the GPU is worth starting, and which device codes a batch.
//
// The scheduler is pure: it has no lock, thread or clock. It is told of each event and its time in
// seconds, and measures the speed of both devices from those.
#pragma once

#include "lib/pipeline/config.h"

// A core can take seconds to encode a batch, which is too long to wait for a first measurement. So
// one core starts with a trial: it encodes this many bytes, only to be timed. The slow levels need
// none, because their usual speed says enough.
#define TRIAL_SIZE KIB(512)

// What the scheduler needs to know of a batch.
typedef struct {
    size_t source_size, plain_size;
    bool cpu_only;
} workload;

typedef enum {
    GPU_OFF, // it may still be started
    GPU_STARTING,
    GPU_RUNNING,
    GPU_GONE, // it failed, or is not to be used at all
} gpu_state;

// The CPU's work on batches that a GPU could have taken, since the last long pause.
typedef struct {
    bool is_on;
    double began_at, updated_at;
    double busy_seconds;                // summed over threads, up to `updated_at`
    double throttled_seconds;           // summed over the threads that were held back
    uint64_t source_bytes, plain_bytes; // of the batches that were begun
    size_t first_size;                  // the first batch's source size
} cpu_watch;

// A moving average of the seconds that a device takes for a plain byte.
typedef struct {
    double seconds, bytes;
    uint64_t samples;
} pace;

// The caller keeps the fields up to `queue_depth` up to date, and leaves the rest alone.
typedef struct {
    const pipeline_config *config;
    gpu_state gpu;
    unsigned cores;           // threads that may code at once
    unsigned cores_overtaken; // those still coding a batch that the GPU redoes
    size_t queue_depth;       // slots that may be in use at once

    uint64_t jobs_announced, bytes_announced, bytes_begun;
    bool has_pipe;        // a source's size is not known
    bool pipe_goes_on;    // that source has not ended
    uint64_t bytes_piped; // what it has given, or 0 once it has ended

    cpu_watch watch;
    unsigned cores_coding; // batches that a GPU could have taken
    size_t bytes_on_cores; // in those batches
    double sum_of_starts;  // of the times at which they were begun
    enum {
        TRIAL_NOT_BEGUN,
        TRIAL_RUNNING,
        TRIAL_ENDED,
    } trial;
    double trial_began_at, trial_ended_at;
    double gpu_started_at;
    gpu_skip skip; // why the GPU has not been started

    pace core_pace, gpu_pace;
    size_t bytes_on_gpu;
} scheduler;

scheduler scheduler_of(const pipeline_config *config);

// A job has been submitted. `size` is the part of its source that is known to lie ahead.
void scheduler_announce(scheduler *self, uint64_t size, bool is_pipe);
// The latest job's pipe has given a batch of `size` bytes.
void scheduler_note_piped(scheduler *self, uint64_t size, bool is_last);

// Whether a device should take a batch that is ready to be coded. `bytes_ahead` is the plain size
// of the earlier batches that wait for the GPU. A batch that the GPU would take may go to either.
bool scheduler_gpu_takes(const scheduler *self, workload load);
bool scheduler_cpu_takes(const scheduler *self, workload load, size_t bytes_ahead, double now);

// Whether the GPU should redo a batch that a core has been coding for so long.
bool scheduler_gpu_redoes(const scheduler *self, workload load, double seconds);

// Called before a core takes a batch. If it returns true, the core must run the trial instead.
bool scheduler_begin_trial(scheduler *self, workload load, double now);
void scheduler_end_trial(scheduler *self, double now);

// Returns whether a GPU could have taken the batch. Only then is one of the next two called: the
// second if the core was told to give up, so that its time says nothing about its speed.
bool scheduler_begin_on_cpu(scheduler *self, workload load, double now);
void scheduler_end_on_cpu(scheduler *self, workload load, double began_at, double now);
void scheduler_drop_on_cpu(scheduler *self, workload load, double began_at, double now);

// A launch of `size` plain bytes. Beginning returns all the bytes that are then on the GPU, which
// is `backlog` at its end. `seconds` is 0 if the launch says nothing about the GPU's speed.
size_t scheduler_begin_launch(scheduler *self, size_t size);
void scheduler_end_launch(scheduler *self, size_t size, size_t backlog, double seconds);

// While the state is GPU_OFF, this moves it to GPU_STARTING if the GPU would save time. Otherwise
// it returns when to review again, which is INFINITY if not before the CPU's next batch.
double scheduler_review(scheduler *self, double now);

// Why the GPU has got no batch, if that is so.
gpu_skip scheduler_explain(const scheduler *self);
