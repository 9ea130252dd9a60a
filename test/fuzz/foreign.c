// Other tools' formats read the same from a file, from a pipe and by range, and as their own
// libraries read them.
#define ZLIB_CONST
#include <libdeflate.h>
#include <zlib.h>
#include <zstd.h>

#include "lib/formats/zstd/zstd.h"
#include "test/fuzz/payload.h"
#include "test/fuzz/reading.h"

enum {
    FROM_PIPE = 1,
    WITH_RANGE = 2,
    ONLY_BY_SUFFIX = 4,
    RECOVERS = 8,
};

// Decodes the member at the stream's input as inflate() would, if libdeflate takes it for valid.
static bool inflate_leniently(z_stream *stream) {
    static struct libdeflate_decompressor *decoder;
    decoder = decoder ? decoder : libdeflate_alloc_decompressor();
    size_t used, made;
    if (libdeflate_gzip_decompress_ex(decoder, stream->next_in, stream->avail_in, stream->next_out,
                                      stream->avail_out, &used, &made) != LIBDEFLATE_SUCCESS)
        return false;
    stream->next_in += used;
    stream->avail_in -= (uInt)used;
    stream->next_out += made;
    stream->avail_out -= (uInt)made;
    return true;
}

// Zeros may stand between members. It has no bytes if one is corrupt.
static fuzz_bytes by_gzip_libraries(fuzz_bytes members, bool is_lenient) {
    static uint8_t plain[READING_ROOM + 1];
    z_stream stream = {.next_in = members.bytes,
                       .avail_in = (uInt)members.size,
                       .next_out = plain,
                       .avail_out = sizeof plain};
    CHECK_EQUAL(inflateInit2(&stream, MAX_WBITS + 16), Z_OK);
    bool is_valid = true;
    while (is_valid && stream.avail_in > 0) {
        is_valid = (is_lenient && inflate_leniently(&stream)) ||
                   (inflate(&stream, Z_FINISH) == Z_STREAM_END && inflateReset(&stream) == Z_OK);
        for (; stream.avail_in > 0 && *stream.next_in == 0; stream.avail_in--)
            stream.next_in++;
    }
    inflateEnd(&stream);
    return is_valid ? (fuzz_bytes){plain, sizeof plain - stream.avail_out} : (fuzz_bytes){0};
}

static size_t stream_one_frame(ZSTD_outBuffer *plain, fuzz_bytes frame) {
    static ZSTD_DCtx *decoder;
    decoder = decoder ? decoder : ZSTD_createDCtx();
    ZSTD_DCtx_reset(decoder, ZSTD_reset_session_only);
    // Given all of a frame at once, libzstd would decode it as its one-shot call does.
    ZSTD_inBuffer packed = {frame.bytes, frame.size - 1, 0};
    size_t outcome = ZSTD_decompressStream(decoder, plain, &packed);
    packed.size++;
    return ZSTD_isError(outcome) ? outcome : ZSTD_decompressStream(decoder, plain, &packed);
}

// The same for zstd's frames, by libzstd's streaming call or by its one-shot call.
static fuzz_bytes by_libzstd(fuzz_bytes frames, bool streams) {
    static uint8_t rooms[2][READING_ROOM + 1];
    ZSTD_outBuffer plain = {rooms[streams], sizeof rooms[0], 0};
    for (size_t size = 0; frames.size > 0; frames.bytes += size, frames.size -= size) {
        bool is_padding = size > 0 && frames.bytes[0] == 0;
        size = 1;
        if (is_padding)
            continue;
        size = ZSTD_findFrameCompressedSize(frames.bytes, frames.size);
        bool is_current = frames.bytes[0] >= ZSTD_FRAME_MAGIC[0]; // gcz reads no older format
        if (ZSTD_isError(size) || !is_current)
            return (fuzz_bytes){0};
        size_t outcome = streams ? stream_one_frame(&plain, (fuzz_bytes){frames.bytes, size})
                                 : ZSTD_decompress(rooms[0] + plain.pos, plain.size - plain.pos,
                                                   frames.bytes, size);
        if (streams ? outcome != 0 : ZSTD_isError(outcome))
            return (fuzz_bytes){0};
        plain.pos += outcome;
    }
    return (fuzz_bytes){plain.dst, plain.pos};
}

static void check_library_agrees(fuzz_bytes expected, const reading *whole) {
    CHECK_EQUAL(whole->code == STATUS_OK, expected.bytes != NULL);
    if (expected.bytes)
        check_same_bytes(whole->output, expected);
}

// gcz reads BGZF with libdeflate, which lets some faults pass that zlib refuses, such as codes for
// symbols that do not exist. Returns false if that has happened.
static bool check_gzip_libraries_agree(fuzz_bytes input, const reading *whole) {
    fuzz_bytes expected = by_gzip_libraries(input, false);
    bool was_lenient = !expected.bytes && whole->code == STATUS_OK;
    check_library_agrees(was_lenient ? by_gzip_libraries(input, true) : expected, whole);
    return !was_lenient;
}

// libzstd's two calls enforce some limits differently, and gcz uses both. Returns whether they
// agree.
static bool check_libzstd_agrees(fuzz_bytes input, const reading *whole) {
    fuzz_bytes at_once = by_libzstd(input, false), streamed = by_libzstd(input, true);
    if (!at_once.bytes != !streamed.bytes)
        return false;
    check_library_agrees(at_once, whole);
    return true;
}

static void check_recovery_keeps_all(fuzz_bytes input, format_hint hint, const reading *whole) {
    reading kept = read_input(input, (reading_way){hint, .recovers = true});
    if (reading_gave_up(&kept) || kept.format != hint.format)
        return;
    CHECK_EQUAL(kept.code == STATUS_OK, whole->code == STATUS_OK);
    CHECK(kept.output.size >= whole->output.size);
    CHECK_BYTES(kept.output.bytes, whole->output.bytes, whole->output.size);
}

// The input is a byte of flags, a range, and the file.
void fuzz_foreign_format(fuzz_bytes input, unsigned variant) {
    uint32_t flags = fuzz_take(&input, 1);
    byte_range range = take_range(&input);
    format_hint hint = {(format_id)variant, flags & ONLY_BY_SUFFIX ? HINT_SUFFIX : HINT_OPTION};
    reading whole = read_input(input, (reading_way){.hint = hint});
    if (whole.format != hint.format || input.size == 0 || reading_gave_up(&whole))
        return;
    if (hint.format == FORMAT_GZIP && !check_gzip_libraries_agree(input, &whole))
        return;
    if (hint.format == FORMAT_SNAPPY_RAW)
        check_library_agrees(payload_by_libsnappy(input, READING_ROOM), &whole);
    if (hint.format == FORMAT_ZSTD && !check_libzstd_agrees(input, &whole))
        return;
    if (flags & RECOVERS)
        check_recovery_keeps_all(input, hint, &whole);
    if (flags & FROM_PIPE)
        check_pipe_agrees(input, hint, &whole);
    if (flags & WITH_RANGE)
        check_range_agrees(input, (reading_way){hint, .range = &range}, &whole);
}
