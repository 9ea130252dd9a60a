// What the files of this folder share.
#pragma once

#include <pthread.h>

#include "lib/private.h"

// A pipeline serves one action with one set of options, and is kept for the next call.
typedef struct {
    pipeline *engine; // or NULL
    int gpu_index;    // of the memory that it was opened for
    bool is_stale;    // it must be opened anew before the next job
} kept_pipeline;

enum {
    ON_HOST = -1, // in place of the index of a GPU that holds a job's memory
};

typedef struct shared_sink shared_sink;
typedef struct stream stream;

struct gcz_context {
    char *values[SETTINGS_MAX];
    settings given;
    gcz_watcher *watcher;
    void *watcher_user;
    gcz_action action; // the latest

    // gcz_get_stats() may read this group from any thread, so changing it takes the lock.
    pthread_mutex_t pipelines_lock;
    gcz_stats closed;                 // the totals of the pipelines that are gone
    kept_pipeline kept[2 * GCZ_TEST]; // for each action: with memory on the host, and on a GPU
    kept_pipeline *current;           // no other has unfinished jobs; or NULL

    unsigned generation; // of the process that has the pipelines' threads
    pthread_mutex_t sinks_lock;
    shared_sink *sinks;
    bool has_open_frame; // the last job had GCZ_LEAVE_OPEN, and wrote to `open_fd`
    int open_fd;
    part_chain parts; // of the jobs with GCZ_MORE_PARTS
    stream *stream;   // or NULL

    refusal refused;
    struct {
        gcz_status code;
        failure result;
    } awaited; // how the last job of gcz_run() or of a stream ended
    char error[2 * sizeof(refusal)];
    const char *remedy;
};

// context.c

// These four note the reason for gcz_error(), and return the status.
gcz_status context_report(gcz_context *context, failure result);
gcz_status context_report_awaited(gcz_context *context);
gcz_status context_refuse(gcz_context *context); // the options, for the reason in `refused`
gcz_status context_misuse(gcz_context *context, const char *reason);

// The status of a job that has ended in the current pipeline.
gcz_status context_job_status(const gcz_context *context, failure result);

// Any thread may call this while a job is unfinished.
explanation context_explain(const gcz_context *context, failure result);

static inline pipeline *context_pipeline(const gcz_context *context) {
    return context->current->engine;
}

// Every call that uses a pipeline starts with this. In a child process it lets go of the parent's
// pipelines, whose threads are not there.
void context_check_process(gcz_context *context);

// Checks the options for compressing.
gcz_status context_check_options(gcz_context *context);

// Abandons any stream, and makes `current` the pipeline for such a job.
gcz_status context_select(gcz_context *context, gcz_action action, int gpu_index);

// jobs.c

// Checks the job, and makes the pipeline's record of it for the current pipeline. The record frees
// itself when the job ends. An end of the kind GCZ_STREAM is left for the caller to set up.
gcz_status job_open(gcz_context *context, gcz_job *wanted, bool streams, job **opened);

// Ends a job that was never submitted. It calls no `done`.
void job_discard(job *opened);

// stats.c

void stats_add(gcz_stats *totals, pipeline *engine);

// stream.c

void stream_abandon(gcz_context *context);
