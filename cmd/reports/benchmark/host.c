// Round trips from memory to memory through an encoding and a decoding pipeline.
#include "cmd/reports/benchmark/measure.h"

#include "util/clock.h"

// Runs that have taken this long are steady enough without more.
#define ENOUGH_SECONDS 2.0

typedef struct {
    pipeline *encoder, *decoder;
    const workspace *space;
    format_id format;
    uint64_t output_size; // of the last job
    run_times encodes, decodes;
} measurement;

static failure run_job(measurement *run, pipeline *engine, source from, sink to, run_times *times) {
    job work = {.from = &from, .to = &to, .hint = {run->format, HINT_OPTION}};
    double start = clock_seconds();
    TRY(pipeline_run(engine, &work));
    run_times_add(times, clock_seconds() - start);
    run->output_size = work.bytes_out;
    return work.result;
}

static failure round_trip(measurement *run, size_t size, uint64_t *packed_size) {
    const workspace *space = run->space;
    workspace_spoil_restored(space, size);
    TRY(run_job(run, run->encoder, source_from_memory(space->plain.bytes, size),
                sink_from_memory(space->packed.bytes, space->packed.capacity), &run->encodes));
    *packed_size = run->output_size;
    TRY(run_job(run, run->decoder, source_from_memory(space->packed.bytes, *packed_size),
                sink_from_memory(space->restored.bytes, size), &run->decodes));
    bool whole = run->output_size == size && workspace_is_restored(space, size);
    return whole ? (failure){0} : ROUND_TRIP_FAILED;
}

static failure measure(measurement *run, size_t file_size, size_t tiled_size, figures *measured) {
    uint64_t packed_size = 0;
    TRY(round_trip(run, file_size, &packed_size));
    measured->ratio = (double)file_size / (double)packed_size;
    measured->ratio_sampled = false;

    // The pipelines get their buffers as they need them, so the warm-up has to be of full size.
    if (tiled_size > file_size)
        TRY(round_trip(run, tiled_size, &packed_size));
    run->encodes = run->decodes = (run_times){0};
    double start = clock_seconds();
    do
        TRY(round_trip(run, tiled_size, &packed_size));
    while (run->encodes.count < TIMED_RUNS && clock_seconds() - start < ENOUGH_SECONDS);
    measured->host = (speeds){run_times_speed(&run->encodes, tiled_size),
                              run_times_speed(&run->decodes, tiled_size)};
    return (failure){0};
}

bool host_leaves_decoding_to_cpu(const pipeline_config *config) {
    const task *what = &config->what;
    return config->device == DEVICE_GPU &&
           (formats[config->format].size_limit ||
            !codec_decodes_on_gpu(what->params.codec, what->block_size));
}

failure host_measure(const pipeline_config *config, pipeline **decoder, const workspace *space,
                     size_t file_size, size_t tiled_size, figures *measured) {
    pipeline_config decoding = *config;
    decoding.what.decode = true;
    decoding.device = host_leaves_decoding_to_cpu(config) ? DEVICE_CPU : config->device;
    if (!*decoder)
        TRY(pipeline_open(decoder, &decoding));
    measurement run = {.decoder = *decoder, .space = space, .format = config->format};
    TRY(pipeline_open(&run.encoder, config));
    failure problem = measure(&run, file_size, tiled_size, measured);
    pipeline_close(run.encoder);
    if (host_leaves_decoding_to_cpu(config))
        measured->host.decode = 0;
    return problem;
}
