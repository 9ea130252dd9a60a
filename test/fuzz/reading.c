// Runs one job at a time through a pipeline that stays open.
#include "test/fuzz/reading.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "test/reference/reference.h"

#define MEMORY_CAP MIB(256)

typedef struct {
    job work;
    size_t losses;
    uint64_t last_loss_end;
} recovering_job;

static void note_loss(job *damaged, loss what) {
    recovering_job *self = (recovering_job *)damaged;
    // A damaged block is reported whole, even where a range ends inside it.
    CHECK(what.offset >= self->last_loss_end || damaged->range);
    self->last_loss_end = what.offset + what.size;
    self->losses++;
}

fuzz_bytes reading_reference(void) {
    static uint8_t bytes[5000];
    if (bytes[1] == 0)
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = (uint8_t)(i * i / 7 + i);
    return (fuzz_bytes){bytes, sizeof bytes};
}

const char *reading_reference_path(void) {
    static char path[32];
    if (*path)
        return path;
    fuzz_bytes content = reading_reference();
    int fd = memfd_create("reference", 0);
    CHECK_EQUAL(write(fd, content.bytes, content.size), content.size);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return path;
}

// Only archives get the reference, because with one every zstd frame is read as a stream.
static pipeline *open_line(fuzz_bytes input) {
    static pipeline *lines[2];
    bool is_archive = input.size > 0 && input.bytes[0] == (uint8_t)formats[FORMAT_GCZ].magic[0];
    if (!lines[is_archive]) {
        pipeline_config config = {.what.decode = true,
                                  .device = DEVICE_CPU,
                                  .threads = 1,
                                  .memory = MEMORY_CAP,
                                  .reference_path = is_archive ? reading_reference_path() : NULL};
        CHECK_EQUAL(pipeline_open(&lines[is_archive], &config).code, STATUS_OK);
    }
    return lines[is_archive];
}

static source fill_pipe(fuzz_bytes input) {
    int ends[2];
    CHECK(pipe2(ends, O_NONBLOCK) == 0);
    source from = source_from_fd(ends[0]);
    CHECK_EQUAL(write(ends[1], input.bytes, input.size), input.size);
    close(ends[1]);
    return from;
}

reading read_input(fuzz_bytes input, reading_way way) {
    static uint8_t room[READING_ROOM];
    source from = way.from_pipe ? fill_pipe(input) : source_from_memory(input.bytes, input.size);
    sink to = sink_from_memory(room, sizeof room);
    recovering_job self = {.work = {.from = &from,
                                    .to = &to,
                                    .hint = way.hint,
                                    .range = way.range,
                                    .lost = way.recovers ? note_loss : NULL}};
    pipeline_submit(open_line(input), &self.work);
    pipeline_drain(open_line(input));
    if (way.from_pipe)
        close(from.fd);
    reading ended = {self.work.result.code, self.work.format, .losses = self.losses};
    CHECK(ended.code <= STATUS_BAD_CHECKSUM || reading_gave_up(&ended));
    size_t size = reading_gave_up(&ended) ? 0 : self.work.bytes_out;
    ended.output = (fuzz_bytes){fuzz_with_slack(room, size), size};
    return ended;
}

bool reading_gave_up(const reading *ended) {
    return ended->code == STATUS_OUTPUT_FULL || ended->code == STATUS_MEMORY_LIMIT ||
           ended->code == STATUS_WINDOW_NOT_HELD || ended->code == STATUS_NEEDS_REFERENCE ||
           ended->code == STATUS_WRONG_REFERENCE || ended->code == STATUS_WINDOW_TOO_LARGE;
}

byte_range take_range(fuzz_bytes *input) {
    uint64_t start = fuzz_take(input, 3) % READING_ROOM;
    return (byte_range){start, start + fuzz_take(input, 3)};
}

void check_same_bytes(fuzz_bytes actual, fuzz_bytes expected) {
    CHECK_EQUAL(actual.size, expected.size);
    CHECK_BYTES(actual.bytes, expected.bytes, expected.size);
}

void check_reference_agrees(fuzz_bytes archive, const reading *whole) {
    char *content;
    size_t size;
    FILE *stream = open_memstream(&content, &size);
    CHECK(stream);
    reference_set_file(reading_reference().bytes, reading_reference().size);
    reference_verdict verdict = reference_decode_archive(archive.bytes, archive.size, stream);
    fclose(stream);
    reference_outcome outcome = whole->code == STATUS_OK      ? REFERENCE_VALID
                                : whole->code == STATUS_NEWER ? REFERENCE_NEWER
                                                              : REFERENCE_CORRUPT;
    if (outcome != verdict.outcome)
        FAIL("gcz has status %d, and the reference says: %s", whole->code, verdict.reason);
    check_same_bytes(whole->output, (fuzz_bytes){(uint8_t *)content, size});
    free(content);
}

void check_pipe_agrees(fuzz_bytes input, format_hint hint, const reading *whole) {
    reading piped = read_input(input, (reading_way){hint, .from_pipe = true});
    if (reading_gave_up(&piped))
        return;
    CHECK_EQUAL(piped.code == STATUS_OK, whole->code == STATUS_OK);
    if (whole->code == STATUS_OK)
        check_same_bytes(piped.output, whole->output);
}

void check_range_agrees(fuzz_bytes input, reading_way way, const reading *whole) {
    reading part = read_input(input, way);
    CHECK(part.output.size <= way.range->end - way.range->start);
    if (whole->code != STATUS_OK)
        return;
    size_t start = MIN(way.range->start, whole->output.size);
    size_t end = MIN(way.range->end, whole->output.size);
    if (reading_gave_up(&part))
        return;
    CHECK_EQUAL(part.code, STATUS_OK);
    CHECK_EQUAL(part.losses, 0);
    check_same_bytes(part.output, (fuzz_bytes){whole->output.bytes + start, end - start});
}
