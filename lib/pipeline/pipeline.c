// Joins the pipeline's parts: the planners, the queue and the GPU workers.
#include "lib/pipeline/pipeline.h"

#include <errno.h>
#include <stdlib.h>

#include "lib/pipeline/gpu_workers.h"
#include "lib/pipeline/plan.h"

struct pipeline {
    pipeline_config config;
    queue *queue;
};

failure pipeline_open(pipeline **opened, const pipeline_config *config) {
    pipeline *self = *opened = calloc(1, sizeof *self);
    if (!self)
        return (failure){.code = STATUS_NO_RESOURCES, .error_number = errno};
    self->config = *config;
    if (!config->what.decode)
        self->config.what = format_encoding_task(config->format, config->seekable, config->what);
    failure result = queue_open(&self->queue, &self->config, gpu_workers_main);
    if (!result.code && !config->reads_first)
        result = pipeline_await_gpu(self);
    if (result.code) {
        pipeline_close(self);
        *opened = NULL;
    }
    return result;
}

failure pipeline_await_gpu(pipeline *self) {
    return queue_await_gpu(self->queue);
}

void pipeline_submit(pipeline *self, job *next) {
    // What is read from a pipe cannot be put back, so a GPU that was asked for must work first.
    next->result = next->from->seekable ? (failure){0} : pipeline_await_gpu(self);
    next->bytes_in = next->bytes_out = 0;
    next->format = self->config.format;
    next->stated_size = SIZE_UNKNOWN;
    next->parts = (part_chain){0};
    next->lacks_end_mark = next->source_changed = false;
    queue_announce(self->queue, next);
    if (self->config.what.decode)
        plan_decoding(self->queue, next);
    else
        plan_encoding(self->queue, next);
}

uint64_t pipeline_progress(pipeline *self) {
    return queue_progress(self->queue);
}

pipeline_stats pipeline_drain(pipeline *self) {
    return queue_drain(self->queue);
}

void pipeline_close(pipeline *self) {
    queue_close(self->queue);
    free(self);
}
