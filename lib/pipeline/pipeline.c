// Opens, feeds and closes the pipeline.
#include <errno.h>
#include <stdlib.h>

#include "lib/pipeline/queue.h"
#include "util/pages.h"

static failure start(pipeline *line) {
    const task *what = &line->config.what;
    // Decoding, slots grow when an archive's blocks need it.
    failure result =
        queue_fit(line, batch_capacity(what->decode ? BLOCK_SIZE_MIN : what->block_size));
    size_t history = what->params.history_size;
    if (!result.code && history && !(line->pipe_history = pages_allocate(history)))
        result = (failure){.code = STATUS_NO_RESOURCES, .error_number = errno};
    pthread_mutex_lock(&line->lock);
    if (!result.code && line->config.device == DEVICE_GPU)
        lanes_start(line);
    if (!result.code)
        result = workers_add(line);
    pthread_mutex_unlock(&line->lock);
    return result.code || line->config.reads_first ? result : pipeline_await_gpu(line);
}

failure pipeline_await_gpu(pipeline *line) {
    pthread_mutex_lock(&line->lock);
    while (queue_is_held(line))
        pthread_cond_wait(&line->slot_retired, &line->lock);
    failure result = line->gpu.why_not_started;
    pthread_mutex_unlock(&line->lock);
    return result;
}

static size_t scratch_size(const pipeline_config *config) {
    size_t coding = config->device == DEVICE_GPU ? batch_cpu_only_scratch_size(&config->what)
                                                 : batch_scratch_size(&config->what);
    return MAX(coding, verify_scratch_size(config));
}

failure pipeline_open(pipeline **opened, const pipeline_config *config) {
    pipeline *line = calloc(1, sizeof *line);
    *opened = line;
    if (!line)
        return (failure){.code = STATUS_NO_RESOURCES, .error_number = errno};
    line->config = *config;
    if (!config->what.decode)
        line->config.what = format_encoding_task(config->format, config->seekable, config->what);
    if (!config->what.decode && !codecs[line->config.what.params.codec].gpu_encodes)
        line->config.device = DEVICE_CPU;
    line->workers.scratch_size = scratch_size(&line->config);
    line->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP; // it is held briefly
    pthread_cond_init(&line->slot_retired, NULL);
    pthread_cond_init(&line->workers.wake, NULL);
    pthread_cond_init(&line->gpu.wake, NULL);
    failure result = start(line);
    if (result.code) {
        pipeline_close(line);
        *opened = NULL;
    }
    return result;
}

void pipeline_submit(pipeline *line, job *next) {
    // What is taken from a pipe cannot be put back.
    next->result = next->from->seekable ? (failure){0} : pipeline_await_gpu(line);
    next->bytes_in = next->bytes_out = 0;
    next->format = line->config.format;
    next->stated_size = SIZE_UNKNOWN;
    next->parts = (part_chain){0};
    next->lacks_end_mark = next->source_changed = false;
    byte_range range = job_range(next);
    pthread_mutex_lock(&line->lock);
    line->jobs_submitted++;
    line->has_stream |= !next->from->seekable;
    line->bytes_announced += MIN(source_remaining(next->from), range.end - range.start);
    pthread_mutex_unlock(&line->lock);
    if (line->config.what.decode)
        plan_decoding(line, next);
    else
        plan_encoding(line, next);
}

uint64_t pipeline_progress(pipeline *line) {
    pthread_mutex_lock(&line->lock);
    uint64_t bytes = line->bytes_retired;
    pthread_mutex_unlock(&line->lock);
    return bytes;
}

pipeline_stats pipeline_drain(pipeline *line) {
    queue_wait_until_empty(line);
    pthread_mutex_lock(&line->lock);
    pipeline_stats stats = line->stats;
    pthread_mutex_unlock(&line->lock);
    return stats;
}

void pipeline_close(pipeline *line) {
    queue_wait_until_empty(line);
    pthread_mutex_lock(&line->lock);
    line->closing = true;
    pthread_cond_broadcast(&line->workers.wake);
    pthread_cond_broadcast(&line->gpu.wake);
    pthread_mutex_unlock(&line->lock);
    for (unsigned i = 0; i < line->workers.count; i++)
        pthread_join(line->workers.threads[i], NULL);
    for (unsigned i = 0; i < line->gpu.count; i++)
        pthread_join(line->gpu.threads[i], NULL);

    framer_close(&line->placing.framer);
    queue_free_slots(line);
    pages_free(line->pipe_history, line->config.what.params.history_size);
    for (size_t i = 0; i < THREADS_MAX; i++)
        pages_free(line->workers.scratch[i], line->workers.scratch_size);
    pthread_cond_destroy(&line->gpu.wake);
    pthread_cond_destroy(&line->workers.wake);
    pthread_cond_destroy(&line->slot_retired);
    pthread_mutex_destroy(&line->lock);
    free(line);
}
