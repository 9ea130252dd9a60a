// The pipeline and the reference check a record's fields in the order of man/gcz.5, and pass over
// skippable records.
#include "test/reference/reference.h"
#include "test/unit/sweep_pipeline.h"
#include "util/bytes.h"
#include "util/crc32c.h"

// The format's numbers are restated here, so that a slip in the container's code shows.
enum {
    AT_MARK = 0,
    AT_KIND = 2,
    AT_CODEC = 3,
    AT_OFFSET = 4,
    AT_PLAIN_SIZE = 12,
    AT_PACKED_SIZE = 16,
    AT_HEADER_CRC = 24,
    RECORD_SIZE = 28,
    KIND_SKIPPABLE = 3,
};

static void seal(uint8_t *record) {
    store32(record + AT_HEADER_CRC, crc32c(0, record, AT_HEADER_CRC));
}

static void check_verdict(const sweep_archive *original, byte_string input, status code) {
    const sweep_result *result = sweep_decode(engine_cpu(), original, &input, 1);
    CHECK_EQUAL(result->code, code);
    if (code == STATUS_OK)
        check_same(result->output, original->plain);

    FILE *content = fopen("/dev/null", "w");
    CHECK(content);
    reference_outcome outcome = reference_decode_archive(input.bytes, input.size, content).outcome;
    fclose(content);
    CHECK_EQUAL(outcome == REFERENCE_VALID, code == STATUS_OK);
    CHECK_EQUAL(outcome == REFERENCE_NEWER, code == STATUS_NEWER);
}

TEST(records_with_several_bad_fields_are_judged_by_the_first) {
    static const struct {
        size_t at;
        status code;
    } last_to_first[] = {
        {AT_PLAIN_SIZE + 3, STATUS_BAD_HEADER}, {AT_CODEC, STATUS_NEWER},
        {AT_OFFSET + 7, STATUS_MISPLACED},      {AT_KIND, STATUS_NEWER},
        {AT_MARK, STATUS_BAD_HEADER},
    };
    const sweep_archive *archive = sweep_archives();
    size_t size = archive->packed.size;
    uint8_t *copy = memcpy(test_alloc(size), archive->packed.bytes, size);
    uint8_t *record = copy + archive->packed_at[1];
    for (size_t i = 0; i < COUNT_OF(last_to_first); i++) {
        test_context("with byte %zu bad too", last_to_first[i].at);
        record[last_to_first[i].at] = 0xFF;
        seal(record);
        check_verdict(archive, (byte_string){copy, size}, last_to_first[i].code);
    }
}

TEST(records_that_are_skippable_may_have_any_size_and_place) {
    static const uint32_t sizes[] = {0, 1, BLOCK_SIZE_MIN + 1, MIB(5)};
    const sweep_archive *archive = sweep_archives();
    for (size_t place = 0; place <= SWEEP_BLOCKS; place++) {
        for (const uint32_t *size = sizes; size < sizes + COUNT_OF(sizes); size++) {
            test_context("%u bytes after %zu blocks", *size, place);
            size_t at = archive->packed_at[place];
            const uint8_t *next = archive->packed.bytes + at;
            uint8_t *record = memcpy(test_alloc(RECORD_SIZE + *size), next, RECORD_SIZE);
            record[AT_KIND] = KIND_SKIPPABLE;
            record[AT_CODEC] = 0xFF;
            store32(record + AT_PLAIN_SIZE, 0);
            store32(record + AT_PACKED_SIZE, *size);
            seal(record);
            byte_string input = {archive->packed.bytes, at};
            byte_string_append(&input, record, RECORD_SIZE + *size);
            byte_string_append(&input, next, archive->packed.size - at);
            check_verdict(archive, input, STATUS_OK);
        }
    }
}
