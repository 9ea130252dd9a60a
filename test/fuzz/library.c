// Checks that several blocks, compressed by the library with any options, restore to themselves.
// Only this target reaches the search for far repeats, and what the formats write between blocks.
#include <stdio.h>
#include <string.h>

#include "lib/api/types.h"
#include "lib/gcz.h"
#include "test/fuzz/reading.h"
#include "test/unit/samples.h"

#define LONGEST_CONTENT KIB(200)

enum {
    WITH_WINDOW = 1,
    WITH_REFERENCE = 2,
    SEEKABLE = 4,
    WITH_TYPE = 8,
    WITH_ROWS = 16,
    VERIFIES = 32,
};

typedef enum {
    PIECE_LITERAL,
    PIECE_SAMPLE,
    PIECE_OF_REFERENCE,
    PIECE_REPEAT,
    PIECE_KINDS,
} piece_kind;

static void set(gcz_context *context, const char *name, const char *value) {
    CHECK_EQUAL(gcz_set(context, name, value), GCZ_OK);
}

static void set_number(gcz_context *context, const char *name, unsigned number) {
    char text[16];
    snprintf(text, sizeof text, "%u", number);
    set(context, name, text);
}

// Returns the format. The options need not go together.
static format_id take_options(fuzz_bytes *input, gcz_context *context) {
    uint32_t flags = fuzz_take(input, 1);
    format_id format = (format_id)(fuzz_take(input, 1) % FORMAT_COUNT);
    const codec *row = &codecs[fuzz_take(input, 1) % CODEC_COUNT];
    set(context, "device", "cpu");
    set(context, "threads", "1");
    set(context, "format", formats[format].name);
    set_number(context, "level", LEVEL_MIN + fuzz_take(input, 1) % LEVEL_MAX);
    uint32_t window_log = fuzz_take(input, 1), type = fuzz_take(input, 1);
    uint32_t row_length = fuzz_take(input, 1);
    if (row->selectable)
        set(context, "codec", row->name);
    if (!formats[format].form->block_size)
        set(context, "block-size", "64K");
    if (flags & WITH_WINDOW)
        set_number(context, "long", 10 + window_log % 12);
    if (flags & WITH_REFERENCE)
        set(context, "patch-from", reading_reference_path());
    if (format_form(format, SEEKABLE_YES) && format_form(format, SEEKABLE_NO))
        set(context, "seekable", flags & SEEKABLE ? "yes" : "no");
    if (flags & WITH_TYPE)
        set(context, "type", value_types[type % COUNT_OF(value_types)].name);
    if (flags & WITH_ROWS)
        set_number(context, "row-length", 1 + row_length);
    set(context, "verify", flags & VERIFIES ? "yes" : "no");
    return format;
}

// A piece is a byte for its kind, two for its size, and two for its source. It goes to `at`, and
// its size is returned.
static size_t take_piece(fuzz_bytes *input, uint8_t *content, size_t at) {
    piece_kind kind = (piece_kind)(fuzz_take(input, 1) % PIECE_KINDS);
    size_t wanted = fuzz_take(input, 2), size = MIN(wanted, LONGEST_CONTENT - at);
    uint32_t from = fuzz_take(input, 2);
    if (kind == PIECE_LITERAL) {
        size = MIN(size, input->size);
        for (size_t i = 0; i < size; i++)
            content[at + i] = (uint8_t)fuzz_take(input, 1);
    } else if (kind == PIECE_SAMPLE) {
        sample_fill((sample_kind)(from % SAMPLE_KINDS), &(prng){from}, content + at, size);
    } else if (kind == PIECE_OF_REFERENCE) {
        fuzz_bytes base = reading_reference();
        for (size_t i = 0; i < size; i++)
            content[at + i] = base.bytes[(from + i) % base.size];
    } else {
        for (size_t i = 0, start = at * from >> 16; i < size; i++)
            content[at + i] = content[start + i];
    }
    return size;
}

static fuzz_bytes take_content(fuzz_bytes *input) {
    uint8_t *room = test_alloc(LONGEST_CONTENT);
    size_t size = 0;
    while (input->size > 0 && size < LONGEST_CONTENT)
        size += take_piece(input, room, size);
    return (fuzz_bytes){memcpy(test_alloc(size), room, size), size};
}

// It has no bytes if the options do not go together.
static fuzz_bytes compress_content(gcz_context *context, fuzz_bytes content) {
    size_t room = gcz_compress_bound(context, content.size), size;
    uint8_t *packed = test_alloc(room);
    gcz_status result = gcz_compress(context, content.bytes, content.size, packed, room, &size);
    if (result != GCZ_OK && result != GCZ_BAD_OPTION)
        FAIL("%s", gcz_error(context));
    return result == GCZ_OK ? (fuzz_bytes){packed, size} : (fuzz_bytes){0};
}

static void check_restores(fuzz_bytes packed, format_id format, fuzz_bytes content) {
    reading restored = read_input(packed, (reading_way){.hint = {format, HINT_OPTION}});
    CHECK_EQUAL(restored.code, STATUS_OK);
    check_same_bytes(restored.output, content);
    if (format == FORMAT_GCZ)
        check_reference_agrees(packed, &restored);
}

// The input is a tier, seven bytes of options, and the pieces of the content.
void fuzz_library(fuzz_bytes input, unsigned variant) {
    (void)variant;
    fuzz_take_tier(&input);
    gcz_context *context = gcz_create();
    CHECK(context);
    format_id format = take_options(&input, context);
    fuzz_bytes content = take_content(&input), packed = compress_content(context, content);
    if (packed.size > 0) {
        check_restores(packed, format, content);
        cpu_limit_tier(CPU_PORTABLE);
        check_same_bytes(compress_content(context, content), packed);
    }
    gcz_free(context);
}
