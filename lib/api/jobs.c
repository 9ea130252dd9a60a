// Turns a caller's job into the pipeline's, and that one's results back.
#include "lib/api/context.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "util/bytes.h"

// Unfinished jobs that write to one descriptor share a sink, which keeps their output in order.
struct shared_sink {
    sink to;
    unsigned users;
    shared_sink *next;
};

typedef struct {
    job work; // first, so that its address is that of the whole
    gcz_job *wanted;
    gcz_context *context;
    source from;
    sink own_sink;
    shared_sink *shared; // in its place, or NULL
    byte_range range;
} running_job;

// Checking a job.

static bool is_memory(gcz_kind kind) {
    return kind == GCZ_MEMORY || kind == GCZ_CUDA;
}

static bool is_descriptor(gcz_kind kind) {
    return kind == GCZ_FD || kind == GCZ_OWN_FILE;
}

static gcz_kind output_kind(const gcz_job *wanted) {
    return wanted->action == GCZ_TEST ? 0 : wanted->to.kind;
}

static bool uses_reserved(const gcz_job *wanted) {
    unsigned known = GCZ_RANGE | GCZ_COPY_UNKNOWN | GCZ_SPARSE | GCZ_LEAVE_OPEN | GCZ_MORE_PARTS;
    return (wanted->flags & ~known) ||
           !all_zero((const uint8_t *)wanted->reserved, sizeof wanted->reserved) ||
           !all_zero((const uint8_t *)wanted->from.reserved, sizeof wanted->from.reserved) ||
           !all_zero((const uint8_t *)wanted->to.reserved, sizeof wanted->to.reserved);
}

static bool overlap(const gcz_input *from, const gcz_output *to) {
    uintptr_t input = (uintptr_t)from->bytes, output = (uintptr_t)to->bytes;
    return from->size > 0 && to->size > 0 &&
           (input < output ? output - input < from->size : input - output < to->size);
}

// In append mode, Linux ignores the offset of a write, so threads would store blocks out of order.
static bool appends(int fd) {
    int flags = fcntl(fd, F_GETFL);
    return flags >= 0 && (flags & O_APPEND);
}

static const char *find_wrong_end(const gcz_job *wanted, bool streams) {
    const gcz_input *from = &wanted->from;
    const gcz_output *to = &wanted->to;
    gcz_kind out = output_kind(wanted);
    if (!is_memory(from->kind) && from->kind != GCZ_FD && from->kind != GCZ_STREAM)
        return "no such kind of input";
    if (wanted->action != GCZ_TEST && !is_memory(out) && !is_descriptor(out) && out != GCZ_STREAM)
        return "no such kind of output";
    if (streams != (from->kind == GCZ_STREAM || out == GCZ_STREAM))
        return "GCZ_STREAM and gcz_stream_begin() only go together";
    if ((is_memory(from->kind) && from->size && !from->bytes) ||
        (is_memory(out) && to->size && !to->bytes))
        return "a buffer is NULL, but its size is not 0";
    if (is_memory(from->kind) && is_memory(out) && overlap(from, to))
        return "the input and the output overlap";
    if ((from->kind == GCZ_FD && from->fd < 0) || (is_descriptor(out) && to->fd < 0))
        return "a descriptor is negative";
    if (out == GCZ_OWN_FILE && appends(to->fd))
        return "GCZ_OWN_FILE does not go with O_APPEND; use GCZ_FD";
    return NULL;
}

// Returns what is wrong with the job, or NULL.
static const char *find_mistake(const gcz_context *context, const gcz_job *wanted, bool streams) {
    if (uses_reserved(wanted))
        return "the job has an unknown flag, or a reserved field that is not 0";
    const char *wrong_end = find_wrong_end(wanted, streams);
    if (wrong_end)
        return wrong_end;
    if ((wanted->flags & GCZ_RANGE) && (wanted->flags & GCZ_COPY_UNKNOWN))
        return "GCZ_RANGE and GCZ_COPY_UNKNOWN do not go together";
    bool may_join = wanted->action == GCZ_COMPRESS && is_descriptor(output_kind(wanted)) &&
                    wanted->from.kind != GCZ_CUDA && !streams;
    if ((wanted->flags & GCZ_LEAVE_OPEN) && !may_join)
        return "GCZ_LEAVE_OPEN is for compressing host memory or a descriptor to a descriptor";
    if ((wanted->flags & GCZ_LEAVE_OPEN) && formats[context->given.pipeline.format].size_limit)
        return "GCZ_LEAVE_OPEN is not for a format that holds only one input";
    if (context->has_open_frame && !(may_join && wanted->to.fd == context->open_fd))
        return "the last job left its frame open, and this one does not go on with it";
    return NULL;
}

// The ends of a job.

static failure open_shared_sink(const gcz_job *wanted, shared_sink **opened) {
    int fd = wanted->to.fd;
    bool sparse = wanted->flags & GCZ_SPARSE, is_own = wanted->to.kind == GCZ_OWN_FILE;
    off_t end = is_own ? lseek(fd, 0, SEEK_END) : 0;
    if (end < 0)
        return (failure){.code = STATUS_WRITE_FAILED, .error_number = errno};
    *opened = calloc(1, sizeof **opened);
    if (!*opened)
        return NO_RESOURCES;
    (*opened)->to = is_own ? sink_from_new_file(fd, sparse) : sink_from_stream(fd, sparse);
    (*opened)->to.position = (uint64_t)end;
    return (failure){0};
}

static failure join_sink(running_job *self) {
    gcz_context *context = self->context;
    pthread_mutex_lock(&context->sinks_lock);
    shared_sink **link = &context->sinks;
    while (*link && (*link)->to.fd != self->wanted->to.fd)
        link = &(*link)->next;
    failure result = *link ? (failure){0} : open_shared_sink(self->wanted, link);
    self->shared = *link;
    if (self->shared)
        self->shared->users++;
    pthread_mutex_unlock(&context->sinks_lock);
    return result;
}

static failure leave_sink(running_job *self) {
    gcz_context *context = self->context;
    shared_sink *shared = self->shared;
    failure result = {0};
    if (!shared)
        return result;
    pthread_mutex_lock(&context->sinks_lock);
    if (--shared->users == 0) {
        shared_sink **link = &context->sinks;
        while (*link != shared)
            link = &(*link)->next;
        *link = shared->next;
        result = sink_finish(&shared->to);
        free(shared);
    }
    pthread_mutex_unlock(&context->sinks_lock);
    return result;
}

static failure open_output(running_job *self, int gpu_index) {
    const gcz_output *to = &self->wanted->to;
    gcz_kind kind = output_kind(self->wanted);
    if (is_descriptor(kind))
        TRY(join_sink(self));
    else if (kind == GCZ_CUDA && to->size > 0)
        self->own_sink = sink_from_gpu(gpu_index, to->bytes, to->size);
    else if (is_memory(kind))
        self->own_sink = sink_from_memory(to->size ? to->bytes : self, to->size);
    self->work.to = self->shared ? &self->shared->to : kind ? &self->own_sink : NULL;
    return (failure){0};
}

static bool keeps_waiting(void *engine) {
    return pipeline_consult_watcher(engine);
}

static void open_input(running_job *self, int gpu_index, bool streams) {
    const gcz_input *from = &self->wanted->from;
    if (from->kind == GCZ_FD)
        self->from = source_from_fd(from->fd);
    else if (from->kind == GCZ_CUDA && from->size > 0)
        self->from = source_from_gpu(gpu_index, from->bytes, from->size);
    else if (is_memory(from->kind))
        self->from = source_from_memory(from->size ? from->bytes : "", from->size);
    if (self->context->watcher || streams) {
        self->from.keeps_waiting = keeps_waiting;
        self->from.waiter = context_pipeline(self->context);
    }
    self->work.from = &self->from;
}

// Waits for the work in the caller's CUDA stream, and finds the GPU that has the memory.
static gcz_status await_gpu_memory(gcz_context *context, const void *bytes, size_t size,
                                   void *cuda_stream, int *gpu_index) {
    int found = ON_HOST;
    failure result = gpu_await_memory(bytes, size, cuda_stream, &found);
    if (result.code)
        return context_report(context, result);
    if (found == ON_HOST)
        return context_misuse(context, "a buffer of the kind GCZ_CUDA is not in a GPU's memory");
    if (*gpu_index != ON_HOST && *gpu_index != found)
        return context_misuse(context, "the input and the output are on different GPUs");
    *gpu_index = found;
    return GCZ_OK;
}

static gcz_status await_memory(gcz_context *context, const gcz_job *wanted, int *gpu_index) {
    const gcz_input *from = &wanted->from;
    const gcz_output *to = &wanted->to;
    gcz_status result = GCZ_OK;
    *gpu_index = ON_HOST;
    if (from->kind == GCZ_CUDA && from->size > 0)
        result = await_gpu_memory(context, from->bytes, from->size, from->cuda_stream, gpu_index);
    if (!result && output_kind(wanted) == GCZ_CUDA && to->size > 0)
        result = await_gpu_memory(context, to->bytes, to->size, to->cuda_stream, gpu_index);
    return result;
}

// A job's life.

static void pass_on_loss(job *damaged, loss what) {
    gcz_job *wanted = ((running_job *)damaged)->wanted;
    wanted->lost(wanted, what.offset, what.size, what.maybe_more);
}

// Jobs end one at a time and in order, so the chain needs no lock.
static bool misses_parts(running_job *self, part_chain *whole) {
    part_chain *chain = &self->context->parts;
    parts_append(chain, &self->work.parts);
    if (self->wanted->flags & GCZ_MORE_PARTS)
        return false;
    bool is_whole = parts_are_whole(chain, whole);
    *chain = (part_chain){0};
    return !is_whole && !self->work.range && !self->work.result.code;
}

static unsigned warnings_of(const job *work) {
    bool is_valid = !work->result.code;
    return (is_valid && work->lacks_end_mark ? GCZ_NO_END_MARK : 0U) |
           (is_valid && work->source_changed ? GCZ_CUT_SHORT : 0U) |
           (work->leaves_stream_open ? GCZ_LEFT_OPEN : 0U);
}

static void finish(job *work) {
    running_job *self = (running_job *)work;
    gcz_context *context = self->context;
    gcz_job *wanted = self->wanted;
    source_release(&self->from);
    failure closing = leave_sink(self);
    if (closing.code && !work->result.code)
        work->result = closing;
    failure result = work->result;
    if (work->source_changed && !result.code)
        result.code = STATUS_CHANGED;
    part_chain whole;
    bool has_gap = misses_parts(self, &whole);

    wanted->status = context_job_status(context, result);
    wanted->error_number = result.error_number;
    wanted->bytes_in = work->bytes_in;
    wanted->bytes_out = work->bytes_out;
    wanted->bytes_unchecked = MIN(result.unchecked, work->bytes_out);
    wanted->format = formats[work->format].name;
    wanted->warnings = warnings_of(work) | (has_gap ? GCZ_PARTS_MISSING : 0U);
    if (work->is_awaited) {
        context->awaited.code = wanted->status;
        context->awaited.result = result;
    }
    if (wanted->done) {
        explanation words = has_gap ? explain_gap(&whole) : context_explain(context, result);
        if (wanted->lost && (wanted->status == GCZ_CORRUPT || wanted->status == GCZ_TRUNCATED))
            words.remedy = explain_unrecovered(result);
        wanted->done(wanted, words.cause.text, words.remedy);
    }
    free(self);
}

static void describe_work(running_job *self) {
    const gcz_job *wanted = self->wanted;
    const pipeline_config *config = &self->context->given.pipeline;
    job *work = &self->work;
    work->done = finish;
    if (wanted->flags & GCZ_RANGE) {
        uint64_t start = wanted->offset;
        self->range = (byte_range){start, start + MIN(wanted->length, UINT64_MAX - start)};
        work->range = &self->range;
    }
    if (wanted->action == GCZ_COMPRESS) {
        work->leaves_stream_open = (wanted->flags & GCZ_LEAVE_OPEN) &&
                                   format_form(config->format, config->seekable)->joins_inputs;
        return;
    }
    work->hint = context_hint(self->context, wanted->name);
    work->passes = wanted->flags & GCZ_COPY_UNKNOWN ? PASS_FOREIGN : PASS_NOTHING;
    if (wanted->lost && self->from.seekable) {
        work->lost = pass_on_loss;
        self->from.fills_bad_sectors = true;
    }
}

gcz_status job_open(gcz_context *context, gcz_job *wanted, bool streams, job **opened) {
    context_check_process(context);
    const char *mistake = wanted ? find_mistake(context, wanted, streams) : "the job is NULL";
    if (mistake)
        return context_misuse(context, mistake);
    int gpu_index;
    gcz_status code = await_memory(context, wanted, &gpu_index);
    if (code || (code = context_select(context, wanted->action, gpu_index)))
        return code;
    running_job *self = calloc(1, sizeof *self);
    if (!self)
        return context_report(context, NO_RESOURCES);
    self->wanted = wanted;
    self->context = context;
    failure result = open_output(self, gpu_index);
    if (result.code) {
        free(self);
        return context_report(context, result);
    }
    open_input(self, gpu_index, streams);
    describe_work(self);
    context->has_open_frame = self->work.leaves_stream_open;
    context->open_fd = wanted->to.fd;
    *opened = &self->work;
    return context_report(context, result);
}

void job_discard(job *opened) {
    leave_sink((running_job *)opened);
    free(opened);
}

static gcz_status start(gcz_context *context, gcz_job *wanted, bool is_awaited) {
    job *work = NULL;
    gcz_status opening = job_open(context, wanted, false, &work);
    if (!work) {
        if (wanted)
            wanted->status = opening;
        return opening;
    }
    work->is_awaited = is_awaited;
    pipeline_submit(context_pipeline(context), work);
    return GCZ_OK;
}

gcz_status gcz_submit(gcz_context *context, gcz_job *job) {
    return start(context, job, false);
}

gcz_status gcz_run(gcz_context *context, gcz_job *job) {
    gcz_status opening = start(context, job, true);
    if (opening)
        return opening;
    pipeline_drain(context_pipeline(context));
    return context_report_awaited(context);
}
