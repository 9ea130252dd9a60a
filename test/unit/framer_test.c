// What framers do for outputs too large to write in a test.
#include "lib/formats/formats.h"
#include "test/unit/harness.h"
#include "util/bytes.h"

enum {
    FRAMING_ROOM = 128, // on either side of the packed buffer's start
};

static batch *empty_batch(void) {
    batch *work = test_alloc(sizeof *work);
    work->plain = work->packed = (uint8_t *)test_alloc((size_t)2 * FRAMING_ROOM) + FRAMING_ROOM;
    return work;
}

static framer open_framer(format_id format, seekable_choice seekable, uint64_t stated_size) {
    framer stream;
    stream_start start = {
        .level = LEVEL_DEFAULT, .block_size = BLOCK_SIZE_DEFAULT, .stated_size = stated_size};
    CHECK_EQUAL(framer_open(&stream, format_form(format, seekable), start).code, STATUS_OK);
    return stream;
}

static byte_run add(framer *stream, batch *work, bool closes, status expected) {
    batch_output framed;
    CHECK_EQUAL(framer_add(stream, work, closes, CONTENT_WHOLE, &framed).code, expected);
    return framed.run;
}

TEST(framer_states_4_gib_in_eight_bytes_for_zstd) {
    static const uint8_t expected[] = {0x28, 0xB5, 0x2F, 0xFD, 0xC4, 0x68, 0, 0, 0, 0, 1, 0, 0, 0};
    framer stream = open_framer(FORMAT_ZSTD, SEEKABLE_NO, GIB(4));
    byte_run header = add(&stream, empty_batch(), false, STATUS_OK);
    framer_close(&stream);
    CHECK_EQUAL(header.end - header.start, sizeof expected);
    CHECK_BYTES(header.start, expected, sizeof expected);
}

TEST(framer_refuses_more_frames_than_a_seek_table_holds_and_stays_failed) {
    framer stream = open_framer(FORMAT_ZSTD, SEEKABLE_YES, SIZE_UNKNOWN);
    batch *work = empty_batch();
    add(&stream, work, false, STATUS_OK);
    stream.appendix_size += (size_t)8 << 27;
    batch_cut(work, 1, BLOCK_SIZE_DEFAULT);
    add(&stream, work, false, STATUS_TOO_MANY_FRAMES);
    add(&stream, empty_batch(), true, STATUS_TOO_MANY_FRAMES);
    framer_close(&stream);
}

TEST(framer_states_the_length_modulo_4_gib_for_gzip) {
    framer stream = open_framer(FORMAT_GZIP, SEEKABLE_NO, SIZE_UNKNOWN);
    stream.plain_size = GIB(4) + 5;
    byte_run member = add(&stream, empty_batch(), true, STATUS_OK);
    framer_close(&stream);
    CHECK_EQUAL(load32(member.end - 4), 5);
}
