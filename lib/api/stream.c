// Streaming. The pipeline pulls its input and pushes its output, so the job runs on a thread of its
// own. There it posts room that it wants filled, and output that it wants taken. gcz_stream() does
// all the copying, so the job never sees the caller's buffers.
#include "lib/api/context.h"

#include <stdlib.h>
#include <string.h>

#include "util/clock.h"
#include "util/condition.h"

struct stream {
    source_feed feed; // first, so that its address is that of the whole
    pipeline *engine;
    job *work;
    pthread_t thread;
    bool takes_input;

    pthread_mutex_t lock; // for all below
    pthread_cond_t caller_wake, job_wake;
    byte_run room; // what is still empty of the buffer that the job reads into
    view output;
    bool has_input; // the caller has some that is not yet taken
    gcz_flush flush;
    bool is_flushed; // the job has passed on all that it can, and waits for input
    bool is_abandoned, has_ended;
};

// The job's side.

static bool is_dry(const stream *self, gcz_flush flush) {
    return !self->has_input && self->flush == flush;
}

// The room stays posted until it is full, so short inputs wake no thread.
static failure read_input(source_feed *feed, uint8_t *buffer, size_t size, size_t *got) {
    stream *self = (stream *)feed;
    pthread_mutex_lock(&self->lock);
    self->room.start = buffer;
    self->room.end = buffer + size;
    pthread_cond_signal(&self->caller_wake);
    while (!self->is_abandoned && run_size(self->room) > 0 && !is_dry(self, GCZ_FINISH) &&
           !(is_dry(self, GCZ_FLUSH) && self->room.start > buffer)) {
        if (!is_dry(self, GCZ_FLUSH) || self->is_flushed) {
            pthread_cond_wait(&self->job_wake, &self->lock);
            continue;
        }
        pthread_mutex_unlock(&self->lock);
        pipeline_drain(self->engine);
        pthread_mutex_lock(&self->lock);
        self->is_flushed = self->room.start == buffer;
        pthread_cond_signal(&self->caller_wake);
    }
    *got = (size_t)(self->room.start - buffer);
    self->room = (byte_run){0};
    failure result = {.code = self->is_abandoned ? STATUS_CANCELLED : STATUS_OK};
    pthread_mutex_unlock(&self->lock);
    return result;
}

static bool await_input(source_feed *feed) {
    stream *self = (stream *)feed;
    pthread_mutex_lock(&self->lock);
    while (!self->is_abandoned && is_dry(self, GCZ_CONTINUE))
        pthread_cond_wait(&self->job_wake, &self->lock);
    bool goes_on = !is_dry(self, GCZ_FLUSH);
    pthread_mutex_unlock(&self->lock);
    return goes_on;
}

static void post_output(const sink *to, const uint8_t *bytes, size_t size) {
    stream *self = to->memory;
    pthread_mutex_lock(&self->lock);
    self->output = (view){bytes, size};
    pthread_cond_signal(&self->caller_wake);
    while (!self->is_abandoned && self->output.size > 0)
        pthread_cond_wait(&self->job_wake, &self->lock);
    pthread_mutex_unlock(&self->lock);
}

static void *run_job(void *argument) {
    stream *self = argument;
    pipeline_submit(self->engine, self->work);
    pipeline_drain(self->engine);
    pthread_mutex_lock(&self->lock);
    self->has_ended = true;
    pthread_cond_signal(&self->caller_wake);
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

// The caller's side.

static void free_stream(stream *self) {
    pthread_cond_destroy(&self->job_wake);
    pthread_cond_destroy(&self->caller_wake);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

gcz_status gcz_stream_begin(gcz_context *context, gcz_job *job) {
    struct job *work;
    gcz_status opening = job_open(context, job, true, &work);
    if (opening)
        return opening;
    stream *self = malloc(sizeof *self);
    if (self) {
        *self = (stream){.feed = {read_input, await_input},
                         .engine = context_pipeline(context),
                         .work = work,
                         .takes_input = job->from.kind == GCZ_STREAM,
                         .lock = PTHREAD_MUTEX_INITIALIZER};
        condition_init(&self->caller_wake);
        condition_init(&self->job_wake);
        work->is_awaited = true;
        if (self->takes_input)
            *work->from = source_from_feed(&self->feed);
        if (work->to && job->to.kind == GCZ_STREAM)
            *work->to = sink_from_consumer(post_output, self);
        if (pthread_create(&self->thread, NULL, run_job, self) == 0) {
            context->stream = self;
            return GCZ_OK;
        }
        free_stream(self);
    }
    job_discard(work);
    return context_report(context, NO_RESOURCES);
}

static void end_stream(gcz_context *context) {
    pthread_join(context->stream->thread, NULL);
    free_stream(context->stream);
    context->stream = NULL;
}

void stream_abandon(gcz_context *context) {
    stream *self = context->stream;
    if (!self)
        return;
    pipeline_cancel(self->engine);
    pthread_mutex_lock(&self->lock);
    self->is_abandoned = true;
    pthread_cond_broadcast(&self->job_wake);
    pthread_mutex_unlock(&self->lock);
    end_stream(context);
}

// The job leaves what it has posted alone, for as long as there is something to copy.
static void copy_unlocked(stream *self, void *to, const void *from, size_t size) {
    pthread_mutex_unlock(&self->lock);
    memcpy(to, from, size);
    pthread_mutex_lock(&self->lock);
}

static bool give_input(stream *self, gcz_buffers *buffers) {
    size_t size = MIN(run_size(self->room), buffers->input_size);
    if (size == 0)
        return false;
    copy_unlocked(self, self->room.start, buffers->input, size);
    self->room.start += size;
    buffers->input = (const uint8_t *)buffers->input + size;
    buffers->input_size -= size;
    self->has_input = buffers->input_size > 0;
    self->is_flushed = false;
    if (run_size(self->room) == 0 || self->flush != GCZ_CONTINUE)
        pthread_cond_broadcast(&self->job_wake);
    return true;
}

static bool take_output(stream *self, gcz_buffers *buffers) {
    size_t size = MIN(self->output.size, buffers->output_size);
    if (size == 0)
        return false;
    copy_unlocked(self, buffers->output, self->output.bytes, size);
    self->output = (view){self->output.bytes + size, self->output.size - size};
    buffers->output = (uint8_t *)buffers->output + size;
    buffers->output_size -= size;
    if (self->output.size == 0)
        pthread_cond_broadcast(&self->job_wake);
    return true;
}

// Returns GCZ_OK once the job has ended, however it did.
static gcz_status exchange(stream *self, gcz_buffers *buffers) {
    while (!self->has_ended) {
        bool has_copied = take_output(self, buffers);
        has_copied |= give_input(self, buffers);
        if (!has_copied) {
            if (self->output.size > 0)
                return GCZ_NEEDS_OUTPUT;
            if (is_dry(self, GCZ_CONTINUE) || (is_dry(self, GCZ_FLUSH) && self->is_flushed))
                return GCZ_NEEDS_INPUT;
            condition_wait(&self->caller_wake, &self->lock, clock_seconds() + WATCH_INTERVAL);
        }
        pthread_mutex_unlock(&self->lock);
        bool goes_on = pipeline_consult_watcher(self->engine);
        pthread_mutex_lock(&self->lock);
        if (!goes_on)
            return GCZ_CANCELLED;
    }
    return GCZ_OK;
}

static const char *find_mistake(const stream *self, const gcz_buffers *buffers, gcz_flush flush) {
    if (!self)
        return "no stream has begun, or it has ended";
    if (!buffers || (buffers->input_size && !buffers->input) ||
        (buffers->output_size && !buffers->output))
        return "a buffer is NULL, but its size is not 0";
    if ((unsigned)flush > GCZ_FINISH)
        return "no such kind of flush";
    // Only the caller's thread changes what this reads.
    if (buffers->input_size && (!self->takes_input || is_dry(self, GCZ_FINISH)))
        return "the stream takes no more input";
    return NULL;
}

gcz_status gcz_stream(gcz_context *context, gcz_buffers *buffers, gcz_flush flush) {
    context_check_process(context);
    stream *self = context->stream;
    const char *mistake = find_mistake(self, buffers, flush);
    if (mistake)
        return context_misuse(context, mistake);
    pipeline_watch(self->engine, context->watcher, context->watcher_user);
    pthread_mutex_lock(&self->lock);
    self->flush = self->takes_input && !is_dry(self, GCZ_FINISH) ? flush : GCZ_FINISH;
    self->has_input = buffers->input_size > 0;
    if (run_size(self->room) == 0 || self->flush != GCZ_CONTINUE)
        pthread_cond_broadcast(&self->job_wake);
    gcz_status result = exchange(self, buffers);
    pthread_mutex_unlock(&self->lock);
    if (result > 0)
        return result;
    stream_abandon(context);
    return context_report_awaited(context);
}
