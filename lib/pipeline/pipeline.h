// The pipeline: reads, codes and writes any number of input streams, on the CPU and the GPU.
//
// A planner cuts each job into batches of blocks, and puts each batch into a slot of the queue.
// Workers then take every slot through the same steps: read, code, verify, order and write.
#pragma once

#include "lib/pipeline/config.h"
#include "lib/pipeline/job.h"

typedef struct queue pipeline; // its callers see nothing of the queue

// With DEVICE_GPU it starts the GPU, and fails if that cannot be used.
failure pipeline_open(pipeline **opened, const pipeline_config *wanted);

// Starts the first CPU worker now. Otherwise the first job that needs one does.
failure pipeline_start_worker(pipeline *self);

// Says how many more jobs will be submitted.
void pipeline_expect_jobs(pipeline *self, size_t count);

// With DEVICE_GPU, waits for it to start. If it cannot, every job fails so, and writes nothing.
failure pipeline_await_gpu(pipeline *self);
// Whether that failure is known by now.
bool pipeline_gpu_was_refused(pipeline *self);

// Returns once the whole source is read or queued, which may be before or after `done` is called.
// Few jobs are unfinished at a time, so descriptors do not pile up. Only one thread may submit.
void pipeline_submit(pipeline *self, job *next);

// Submits the job and waits until every job is done. Returns its result.
failure pipeline_run(pipeline *self, job *next);

// The bytes of all sources that have been dealt with. At the slow levels that includes all that is
// coded, even of unfinished blocks. Any thread may ask.
uint64_t pipeline_progress(pipeline *self);

// The unfinished jobs soon end with STATUS_CANCELLED, and so do new ones. Any thread may do this.
void pipeline_cancel(pipeline *self);
// After a cancellation, waits until those jobs have ended, and lets new ones run.
void pipeline_resume(pipeline *self);

// Whenever the calling thread is inside the pipeline, it asks the watcher from time to time whether
// to cancel. `done` is the progress since a resumption that found no job. The watcher may be NULL.
void pipeline_watch(pipeline *self, int (*watcher)(void *user, uint64_t done), void *user);
// For a wait outside the pipeline: asks the watcher if that is due. Returns false once cancelled.
bool pipeline_consult_watcher(pipeline *self);

// Waits until every job is done.
void pipeline_drain(pipeline *self);

// The totals so far. Any thread may ask.
pipeline_stats pipeline_totals(pipeline *self);

// Stops the threads and frees everything. That can mean waiting for CUDA, so a process that is
// about to end drains and calls _exit() instead. `self` may be NULL.
void pipeline_close(pipeline *self);
