// Round trips from memory to memory through an encoding and a decoding pipeline.
#include "cmd/modes/benchmark/measure.h"

#include "util/clock.h"

// Runs that have taken this long are steady enough without more.
#define ENOUGH_SECONDS 2.0

typedef struct {
    pipeline *encoder, *decoder;
    const workspace *space;
    format_id format;
} trial;

typedef struct {
    uint64_t size; // of the output
    double seconds;
} leg;

typedef struct {
    leg encode, decode;
} trip;

static failure run_leg(pipeline *line, format_id format, source from, sink to, leg *done) {
    job work = {.from = &from, .to = &to, .hint = {format, HINT_OPTION}};
    double start = clock_seconds();
    pipeline_run(line, &work);
    *done = (leg){work.bytes_out, clock_seconds() - start};
    return work.result;
}

static failure round_trip(const trial *run, size_t size, trip *done) {
    const workspace *space = run->space;
    workspace_spoil_restored(space, size);
    failure problem =
        run_leg(run->encoder, run->format, source_from_memory(space->plain.bytes, size),
                sink_from_memory(space->packed.bytes, space->packed.capacity), &done->encode);
    if (problem.code)
        return problem;
    problem = run_leg(run->decoder, run->format,
                      source_from_memory(space->packed.bytes, done->encode.size),
                      sink_from_memory(space->restored.bytes, size), &done->decode);
    if (problem.code)
        return problem;
    bool whole = done->decode.size == size && workspace_is_restored(space, size);
    return whole ? problem : ROUND_TRIP_FAILED;
}

static failure time_round_trips(const trial *run, size_t size, speeds *host) {
    run_times encodes = {0}, decodes = {0};
    double start = clock_seconds();
    do {
        trip done = {0};
        failure problem = round_trip(run, size, &done);
        if (problem.code)
            return problem;
        run_times_add(&encodes, done.encode.seconds);
        run_times_add(&decodes, done.decode.seconds);
    } while (encodes.count < TIMED_RUNS && clock_seconds() - start < ENOUGH_SECONDS);
    *host = (speeds){run_times_speed(&encodes, size), run_times_speed(&decodes, size)};
    return (failure){0};
}

static failure measure(const trial *run, size_t file_size, size_t tiled_size, figures *measured) {
    trip done = {0};
    failure problem = round_trip(run, file_size, &done);
    if (problem.code)
        return problem;
    measured->ratio = (double)file_size / (double)done.encode.size;
    measured->ratio_sampled = false;

    // The pipelines get their buffers as they need them, so the warm-up has to be of full size.
    if (tiled_size > file_size)
        problem = round_trip(run, tiled_size, &done);
    return problem.code ? problem : time_round_trips(run, tiled_size, &measured->host);
}

bool host_leaves_decoding_to_cpu(const pipeline_config *config) {
    const task *what = &config->what;
    return config->device == DEVICE_GPU &&
           (formats[config->format].size_limit ||
            !codec_decodes_on_gpu(what->params.codec, what->block_size));
}

static failure open_direction(pipeline **opened, pipeline_config config, bool decode) {
    config.what.decode = decode;
    if (decode && host_leaves_decoding_to_cpu(&config))
        config.device = DEVICE_CPU;
    pipeline *line = NULL;
    failure problem = pipeline_open(&line, &config);
    if (!problem.code)
        *opened = line;
    return problem;
}

failure host_measure(const pipeline_config *config, pipeline **decoder, const workspace *space,
                     size_t file_size, size_t tiled_size, figures *measured) {
    failure problem = *decoder ? (failure){0} : open_direction(decoder, *config, true);
    trial run = {.decoder = *decoder, .space = space, .format = config->format};
    if (!problem.code)
        problem = open_direction(&run.encoder, *config, false);
    if (problem.code)
        return problem;
    problem = measure(&run, file_size, tiled_size, measured);
    pipeline_close(run.encoder);
    if (host_leaves_decoding_to_cpu(config))
        measured->host.decode = 0;
    return problem;
}
