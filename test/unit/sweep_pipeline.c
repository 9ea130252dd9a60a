// Submits all the copies before it waits for any, so that they share the GPU's runs.
#include "test/unit/sweep_pipeline.h"

#include <stdlib.h>

#include "lib/pipeline/pipeline.h"

typedef struct {
    job work;
    source from;
    sink to;
} memory_job;

// Opening the GPU's lanes is slow, so both pipelines stay open. Small jobs touch little of a slot.
static pipeline *lines[2];

static void close_lines(void) {
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        if (lines[i])
            pipeline_close(lines[i]);
        lines[i] = NULL;
    }
}

static pipeline *line_for(const engine *on) {
    pipeline **line = &lines[on->is_gpu];
    if (!*line) {
        // It stays open, so it must leave room for later tests on a small card.
        pipeline_config config = {.what.decode = true,
                                  .device = on->is_gpu ? DEVICE_GPU : DEVICE_CPU,
                                  .threads = 2,
                                  .memory = GIB(1)};
        CHECK_EQUAL(pipeline_open(line, &config).code, STATUS_OK);
        atexit(close_lines); // each time, so that it runs before CUDA's own handler
    }
    return *line;
}

static sweep_result *decode_all(const engine *on, const sweep_archive *original,
                                const byte_string *inputs, size_t count) {
    pipeline *line = line_for(on);
    size_t room = SWEEP_BLOCKS * original->plain.size;
    memory_job *jobs = test_alloc(count * sizeof *jobs);
    uint8_t *outputs = test_alloc(count * room);
    for (size_t i = 0; i < count; i++) {
        jobs[i].from = source_from_memory(inputs[i].bytes, inputs[i].size);
        jobs[i].to = sink_from_memory(outputs + i * room, room);
        jobs[i].work = (job){
            .from = &jobs[i].from, .to = &jobs[i].to, .hint = {original->format, HINT_OPTION}};
        pipeline_submit(line, &jobs[i].work);
    }
    pipeline_drain(line);
    sweep_result *results = test_alloc(count * sizeof *results);
    for (size_t i = 0; i < count; i++) {
        const job *ended = &jobs[i].work;
        if (ended->result.code > STATUS_BAD_CHECKSUM)
            FAIL("copy %zu of %s has status %d", i, original->name, ended->result.code);
        results[i] = (sweep_result){ended->result.code,
                                    ended->lacks_end_mark,
                                    {outputs + i * room, ended->bytes_out},
                                    ended->result.unchecked};
    }
    return results;
}

const sweep_result *sweep_decode(const engine *on, const sweep_archive *original,
                                 const byte_string *inputs, size_t count) {
    const sweep_result *results = decode_all(on, original, inputs, count);
    if (!on->is_gpu)
        return results;
    const sweep_result *from_cpu = decode_all(engine_cpu(), original, inputs, count);
    for (size_t i = 0; i < count; i++) {
        test_context("copy %zu of %s, against the CPU", i, original->name);
        CHECK_EQUAL(results[i].code, from_cpu[i].code);
        check_same(results[i].output, from_cpu[i].output);
    }
    return results;
}

void sweep_each(const engine *on, void (*body)(const engine *on, const sweep_archive *archive)) {
    for (const sweep_archive *archive = sweep_archives(); archive->name; archive++)
        body(on, archive);
}

void check_same(byte_string actual, byte_string expected) {
    CHECK_EQUAL(actual.size, expected.size);
    CHECK_BYTES(actual.bytes, expected.bytes, expected.size);
}

void check_starts_with(byte_string whole, byte_string start) {
    CHECK(whole.size >= start.size);
    CHECK_BYTES(whole.bytes, start.bytes, start.size);
}
