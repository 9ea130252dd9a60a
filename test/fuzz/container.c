// The pipeline judges any archive as the reference decoder does, and recovery hides no damage.
#include "lib/formats/gcz/linked.h"
#include "test/fuzz/reading.h"
#include "util/bytes.h"
#include "util/crc32c.h"

#define RECORD_MARK "\xC9\xB7"

enum {
    KEEPS_CRCS = 1,
    FROM_PIPE = 2,
    WITH_RANGE = 4,
    RECOVERS = 8,
};

// No mutation would get past a header's CRC by itself. Marks inside payloads get one too, and so
// become the false headers that recovery must tell from true ones.
static void seal_each(uint8_t *archive, size_t size, const char *mark, size_t header_size) {
    for (uint8_t *at = archive;
         (at = memmem(at, size - (size_t)(at - archive), mark, strlen(mark))); at++) {
        if (header_size <= size - (size_t)(at - archive))
            store32(at + header_size - 4, crc32c(0, at, header_size - 4));
    }
}

// The same for the header of a linked block, and for its list of copies.
static void seal_links(uint8_t *archive, size_t size) {
    enum {
        PACKED_SIZE_AT = 16,
        LIST_SIZE_AT = 34,
        LIST_CHECK_AT = 38,
    };
    uint8_t *end = archive + size;
    for (uint8_t *at = archive; (at = memmem(at, (size_t)(end - at), RECORD_MARK "\4", 3)); at++) {
        if (end - at < FRAME_RECORD_SIZE + LINK_FIXED_SIZE)
            return;
        uint8_t *header = at + FRAME_RECORD_SIZE;
        size_t packed_size = load32(at + PACKED_SIZE_AT), list_size = load32(header + LIST_SIZE_AT);
        size_t sealed_size = link_header_size(load16(header)) - 4;
        if (packed_size > (size_t)(end - header) || sealed_size + 4 + list_size > packed_size)
            continue;
        store32(header + LIST_CHECK_AT, crc32c(0, header + packed_size - list_size, list_size));
        store32(header + sealed_size, crc32c(0, header, sealed_size));
    }
}

static fuzz_bytes sealed(fuzz_bytes archive) {
    uint8_t *copy = fuzz_with_slack(archive.bytes, archive.size);
    seal_each(copy, archive.size, FRAME_MAGIC, FRAME_HEADER_SIZE);
    seal_each(copy, archive.size, RECORD_MARK, FRAME_RECORD_SIZE);
    seal_links(copy, archive.size);
    return (fuzz_bytes){copy, archive.size};
}

static void check_recovery(fuzz_bytes archive, const reading *whole) {
    reading recovered = read_input(archive, (reading_way){.recovers = true});
    if (reading_gave_up(&recovered))
        return;
    CHECK_EQUAL(recovered.code == STATUS_OK && recovered.losses == 0, whole->code == STATUS_OK);
    CHECK(recovered.output.size >= whole->output.size);
    CHECK_BYTES(recovered.output.bytes, whole->output.bytes, whole->output.size);
}

// The input is a byte of flags, a range, and the archive.
void fuzz_container(fuzz_bytes input, unsigned variant) {
    uint32_t flags = fuzz_take(&input, 1);
    byte_range range = take_range(&input);
    fuzz_bytes archive = flags & KEEPS_CRCS ? input : sealed(input);
    reading whole = read_input(archive, (reading_way){0});
    if (whole.format != variant || reading_gave_up(&whole))
        return;
    check_reference_agrees(archive, &whole);
    if (flags & FROM_PIPE)
        check_pipe_agrees(archive, (format_hint){0}, &whole);
    if (flags & WITH_RANGE)
        check_range_agrees(archive, (reading_way){.range = &range, .recovers = flags & RECOVERS},
                           &whole);
    else if (flags & RECOVERS)
        check_recovery(archive, &whole);
}
