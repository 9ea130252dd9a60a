// Streaming in both directions.
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "test/library/support.h"

static gcz_job stream_job(gcz_action action) {
    return (gcz_job){.action = action, .from.kind = GCZ_STREAM, .to.kind = GCZ_STREAM};
}

// Gives all of `input`, and adds the output to `*output` in steps of random size.
static gcz_status pump(gcz_context *context, buffer input, gcz_flush flush, buffer *output,
                       size_t capacity, prng *random) {
    gcz_buffers buffers = {input.bytes, input.size, output->bytes + output->size, 0};
    gcz_status result;
    do {
        buffers.output_size = prng_skewed(random, MIB(1));
        buffers.output_size = MIN(buffers.output_size, capacity - output->size);
        result = gcz_stream(context, &buffers, flush);
        output->size = (size_t)((uint8_t *)buffers.output - output->bytes);
    } while (result == GCZ_NEEDS_OUTPUT && buffers.output_size == 0 && output->size < capacity);
    CHECK(result != GCZ_NEEDS_INPUT || buffers.input_size == 0);
    return result;
}

static buffer streamed(gcz_context *context, gcz_action action, buffer input, size_t capacity) {
    prng random = {input.size};
    buffer output = {test_alloc(capacity), 0};
    gcz_job job = stream_job(action);
    CHECK_OK(context, gcz_stream_begin(context, &job));
    for (size_t at = 0, size; at < input.size; at += size) {
        size = prng_skewed(&random, MIN(input.size - at, MIB(1)));
        CHECK_EQUAL(pump(context, (buffer){input.bytes + at, size}, GCZ_CONTINUE, &output, capacity,
                         &random),
                    GCZ_NEEDS_INPUT);
    }
    CHECK_OK(context, pump(context, (buffer){0}, GCZ_FINISH, &output, capacity, &random));
    CHECK_EQUAL(job.bytes_in, input.size);
    CHECK_EQUAL(job.bytes_out, output.size);
    return output;
}

TEST(streams_round_trip_in_every_form) {
    for (const char *const *const *form = all_forms; *form; form++) {
        gcz_context *context = context_with(*form);
        for (size_t size = 0; size <= large_size_for(form); size += large_size_for(form)) {
            test_context("form %td, %zu bytes", form - all_forms, size);
            buffer plain = plain_sample(size);
            buffer packed = streamed(context, GCZ_COMPRESS, plain, MIB(2));
            buffer restored = streamed(context, GCZ_DECOMPRESS, packed, size);
            CHECK_EQUAL(restored.size, size);
            CHECK_BYTES(restored.bytes, plain.bytes, size);
        }
        gcz_free(context);
        test_free_all();
    }
}

TEST(a_stream_writes_the_same_bytes_as_one_call) {
    gcz_context *context = context_with(NULL);
    buffer plain = plain_sample(SEVERAL_BATCHES), whole = compressed(context, plain);
    buffer packed = streamed(context, GCZ_COMPRESS, plain, whole.size);
    CHECK_BYTES(packed.bytes, whole.bytes, whole.size);
    gcz_free(context);
}

// Random bytes repeat from further back than a block reaches, and also stand in the reference.
TEST(far_repeats_and_patches_work_by_every_kind_of_call) {
    buffer plain = room_for(KIB(600));
    sample_fill(SAMPLE_RANDOM, &(prng){5}, plain.bytes, KIB(300));
    memcpy(plain.bytes + KIB(300), plain.bytes, KIB(300));
    int fd = memfd_create("reference", 0);
    CHECK_EQUAL(write(fd, plain.bytes, KIB(300)), KIB(300));
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    for (int is_patch = 0; is_patch <= 1; is_patch++) {
        gcz_context *context =
            context_with(OPTIONS(is_patch ? "patch-from" : "long", is_patch ? path : "1M"));
        buffer packed = compressed(context, plain), restored = room_for(plain.size);
        CHECK(packed.size < (is_patch ? KIB(10) : KIB(310)));
        uint64_t stated;
        CHECK_OK(context, gcz_content_size(context, packed.bytes, packed.size, &stated));
        CHECK_EQUAL(stated, plain.size);
        check_restores(context, streamed(context, GCZ_COMPRESS, plain, plain.size), plain);
        CHECK_BYTES(streamed(context, GCZ_DECOMPRESS, packed, plain.size).bytes, plain.bytes,
                    plain.size);
        gcz_job job = memory_job(GCZ_DECOMPRESS, packed, restored);
        job.to.kind = GCZ_CUDA;
        CHECK_OK(context, gcz_run(context, &job));
        CHECK_BYTES(restored.bytes, plain.bytes, plain.size);
        job.to.kind = GCZ_MEMORY;
        job.to.size = KIB(200);
        CHECK_EQUAL(gcz_run(context, &job), GCZ_OUTPUT_FULL);

        job.to.kind = GCZ_STREAM;
        CHECK_OK(context, gcz_stream_begin(context, &job));
        CHECK_EQUAL(gcz_stream(context, &(gcz_buffers){0}, GCZ_FINISH), GCZ_NEEDS_OUTPUT);
        check_restores(context, packed, plain);
        CHECK_OK(context, gcz_set(context, "patch-from", NULL));
        CHECK_EQUAL(
            gcz_decompress(context, packed.bytes, packed.size, restored.bytes, restored.size, NULL),
            is_patch ? GCZ_BAD_REFERENCE : GCZ_OK);
        gcz_free(context);
    }
    close(fd);
}

// Raw Snappy, the last form, starts with its length and so cannot be written early.
TEST(a_flush_carries_each_message_through_both_streams) {
    buffer plain = plain_sample(KIB(300));
    for (const char *const *const *form = all_forms; form[1]; form++) {
        test_context("form %td", form - all_forms);
        prng random = {3};
        gcz_context *writer = context_with(*form), *reader = context_with(*form);
        gcz_job writing = stream_job(GCZ_COMPRESS), reading = stream_job(GCZ_DECOMPRESS);
        CHECK_OK(writer, gcz_stream_begin(writer, &writing));
        CHECK_OK(reader, gcz_stream_begin(reader, &reading));
        buffer restored = {test_alloc(plain.size), 0}, packed = room_for(plain.size);
        for (size_t at = 0, size; at < plain.size; at += size) {
            size = prng_skewed(&random, plain.size - at);
            gcz_flush flush = at + size < plain.size ? GCZ_FLUSH : GCZ_FINISH;
            gcz_status expected = flush == GCZ_FLUSH ? GCZ_NEEDS_INPUT : GCZ_OK;
            packed.size = 0;
            CHECK_EQUAL(pump(writer, (buffer){plain.bytes + at, size}, GCZ_CONTINUE, &packed,
                             plain.size, &random),
                        GCZ_NEEDS_INPUT);
            CHECK_EQUAL(pump(writer, (buffer){0}, flush, &packed, plain.size, &random), expected);
            CHECK_EQUAL(pump(reader, packed, flush, &restored, plain.size, &random), expected);
            CHECK_EQUAL(restored.size, at + size);
        }
        CHECK_BYTES(restored.bytes, plain.bytes, plain.size);
        gcz_free(writer);
        gcz_free(reader);
    }
}

TEST(a_stream_reports_a_cut_input) {
    gcz_context *context = context_with(NULL);
    buffer packed = compressed(context, plain_sample(1000)), restored = {test_alloc(1000), 0};
    gcz_job job = stream_job(GCZ_DECOMPRESS);
    CHECK_OK(context, gcz_stream_begin(context, &job));
    packed.size--;
    CHECK_EQUAL(pump(context, packed, GCZ_FINISH, &restored, 1000, &(prng){4}), GCZ_TRUNCATED);
    CHECK_EQUAL(gcz_stream(context, &(gcz_buffers){0}, GCZ_FINISH), GCZ_BAD_CALL);
    gcz_free(context);
}

TEST(a_stream_can_be_abandoned_wherever_it_waits) {
    gcz_context *context = context_with(NULL);
    buffer plain = plain_sample(MIB(1)), packed = compressed(context, plain);
    int silent[2];
    CHECK_EQUAL(pipe(silent), 0);
    gcz_job for_input = stream_job(GCZ_COMPRESS), for_pipe = stream_job(GCZ_DECOMPRESS);
    gcz_job for_output = memory_job(GCZ_DECOMPRESS, packed, (buffer){0});
    for_pipe.from = (gcz_input){.kind = GCZ_FD, .fd = silent[0]};
    for_output.to.kind = GCZ_STREAM;

    CHECK_OK(context, gcz_stream_begin(context, &for_input));
    CHECK_EQUAL(gcz_stream(context, &(gcz_buffers){"abc", 3, NULL, 0}, GCZ_CONTINUE),
                GCZ_NEEDS_INPUT);
    CHECK_EQUAL(gcz_set(context, "level", "2"), GCZ_BAD_CALL);
    CHECK_OK(context, gcz_stream_begin(context, &for_pipe));
    CHECK_OK(context, gcz_stream_begin(context, &for_output));
    CHECK_EQUAL(gcz_stream(context, &(gcz_buffers){"abc", 3, NULL, 0}, GCZ_CONTINUE), GCZ_BAD_CALL);
    CHECK_EQUAL(gcz_stream(context, &(gcz_buffers){0}, GCZ_CONTINUE), GCZ_NEEDS_OUTPUT);
    check_restores(context, packed, plain);
    CHECK_EQUAL(for_input.status, GCZ_CANCELLED);
    CHECK_EQUAL(for_pipe.status, GCZ_CANCELLED);
    CHECK_EQUAL(for_output.status, GCZ_CANCELLED);

    CHECK_OK(context, gcz_stream_begin(context, &for_output));
    gcz_free(context);
    close(silent[0]);
    close(silent[1]);
}
