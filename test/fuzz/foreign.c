// Other tools' formats read the same from a file, from a pipe and by range, and as their own
// libraries read them.
#define ZLIB_CONST
#include <zlib.h>

#include "test/fuzz/payload.h"
#include "test/fuzz/reading.h"

enum {
    FROM_PIPE = 1,
    WITH_RANGE = 2,
    ONLY_BY_SUFFIX = 4,
};

// Zeros may stand between members. It has no bytes if one is corrupt.
static fuzz_bytes by_zlib(fuzz_bytes members) {
    static uint8_t plain[READING_ROOM + 1];
    z_stream stream = {.next_in = members.bytes,
                       .avail_in = (uInt)members.size,
                       .next_out = plain,
                       .avail_out = sizeof plain};
    CHECK_EQUAL(inflateInit2(&stream, MAX_WBITS + 16), Z_OK);
    bool is_valid = true;
    while (is_valid && stream.avail_in > 0) {
        is_valid = inflate(&stream, Z_FINISH) == Z_STREAM_END && inflateReset(&stream) == Z_OK;
        for (; stream.avail_in > 0 && *stream.next_in == 0; stream.avail_in--)
            stream.next_in++;
    }
    inflateEnd(&stream);
    return is_valid ? (fuzz_bytes){plain, sizeof plain - stream.avail_out} : (fuzz_bytes){0};
}

static void check_library_agrees(fuzz_bytes expected, const reading *whole) {
    CHECK_EQUAL(whole->code == STATUS_OK, expected.bytes != NULL);
    if (expected.bytes)
        check_same_bytes(whole->output, expected);
}

// The input is a byte of flags, a range, and the file.
void fuzz_foreign_format(fuzz_bytes input, unsigned variant) {
    uint32_t flags = fuzz_take(&input, 1);
    byte_range range = take_range(&input);
    format_hint hint = {(format_id)variant, flags & ONLY_BY_SUFFIX ? HINT_SUFFIX : HINT_OPTION};
    reading whole = read_input(input, (reading_way){.hint = hint});
    if (whole.format != hint.format || input.size == 0 || reading_gave_up(&whole))
        return;
    if (hint.format == FORMAT_GZIP)
        check_library_agrees(by_zlib(input), &whole);
    if (hint.format == FORMAT_SNAPPY_RAW)
        check_library_agrees(payload_by_libsnappy(input, READING_ROOM), &whole);
    if (flags & FROM_PIPE)
        check_pipe_agrees(input, hint, &whole);
    if (flags & WITH_RANGE)
        check_range_agrees(input, (reading_way){hint, .range = &range}, &whole);
}
