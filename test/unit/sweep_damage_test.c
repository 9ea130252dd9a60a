// What the pipeline promises for each format when a byte is altered, the end is cut off, or whole
// blocks are dropped, swapped or repeated.
#include <string.h>

#include "lib/formats/gzip/gzip.h"
#include "test/unit/sweep_pipeline.h"

enum {
    SZ_FIRST_SKIPPABLE = 0x80,
    SZ_LAST_SKIPPABLE = 0xFE,
    LONGEST_ORDER = SWEEP_BLOCKS + 1,
};

// How many blocks end at or before this place.
static size_t blocks_before(const sweep_archive *archive, size_t at) {
    size_t count = 0;
    while (count < SWEEP_BLOCKS && archive->packed_at[count + 1] <= at)
        count++;
    return count;
}

static byte_string first_blocks(const sweep_archive *archive, size_t count) {
    return (byte_string){archive->plain.bytes, archive->plain_at[count]};
}

// No checksum covers the type of an sz chunk, and readers must pass over half of the types.
static bool makes_chunk_skippable(const sweep_archive *archive, size_t at, uint8_t byte) {
    return archive->format == FORMAT_SZ && at == archive->packed_at[blocks_before(archive, at)] &&
           byte >= SZ_FIRST_SKIPPABLE && byte <= SZ_LAST_SKIPPABLE;
}

static byte_string without_block(const sweep_archive *archive, size_t index) {
    byte_string rest = first_blocks(archive, index);
    size_t next = archive->plain_at[index + 1];
    byte_string_append(&rest, archive->plain.bytes + next, archive->plain.size - next);
    return rest;
}

static void check_altered(const sweep_archive *archive, size_t at, uint8_t byte,
                          const sweep_result *result) {
    test_context("%s with 0x%02x at byte %zu: status %d", archive->name, byte, at, result->code);
    size_t index = blocks_before(archive, at);
    if (archive->format != FORMAT_SNAPPY_RAW) // which is all one block
        check_starts_with(result->output, first_blocks(archive, index));
    if (!formats[archive->format].checksum)
        return;
    // A stream's checksum comes last, so it gives all that it has decoded. The failure says how
    // much that was, unless the stream seems to be cut. Damage to its header can make a block a
    // stream.
    bool has_streams = formats[archive->format].reader->unpack != NULL;
    bool is_unproven = has_streams && result->code == STATUS_TRUNCATED;
    bool stays_a_block =
        archive->guard == GUARD_END_MARK && at - archive->packed_at[index] >= BGZF_HEADER_SIZE;
    CHECK(result->unchecked == 0 || (has_streams && !stays_a_block));
    byte_string checked = {result->output.bytes, result->output.size - result->unchecked};
    if (makes_chunk_skippable(archive, at, byte))
        check_same(result->output, without_block(archive, index));
    else if (result->code == STATUS_OK)
        check_same(result->output, archive->plain);
    else if (!is_unproven)
        check_starts_with(archive->plain, checked);
}

// One bit, which differs from byte to byte; the top bit and the lowest; and the whole byte.
static uint8_t altered(uint8_t byte, size_t at, size_t way) {
    const uint8_t ways[] = {(uint8_t)(byte ^ 1 << at % 8), byte ^ 0x81, byte ? 0 : 0xFF};
    return ways[way];
}

// A job costs the GPU several copies over the bus, so it gets only the first way.
TEST_SWEEP(sweep_alters_each_byte) {
    size_t size = archive->packed.size, count = on->is_gpu ? size : 3 * size;
    byte_string *inputs = test_alloc(count * sizeof *inputs);
    for (size_t i = 0; i < count; i++) {
        uint8_t *copy = memcpy(test_alloc(size), archive->packed.bytes, size);
        copy[i % size] = altered(copy[i % size], i % size, i / size);
        inputs[i] = (byte_string){copy, size};
    }
    const sweep_result *results = sweep_decode(on, archive, inputs, count);
    for (size_t i = 0; i < count; i++)
        check_altered(archive, i % size, inputs[i].bytes[i % size], &results[i]);
}

static void check_cut(const sweep_archive *archive, size_t size, const sweep_result *result) {
    test_context("%s cut to %zu bytes: status %d", archive->name, size, result->code);
    size_t whole_blocks = blocks_before(archive, size);
    bool is_whole = size == archive->packed.size;
    bool is_between_blocks = size == 0 ? formats[archive->format].may_be_empty
                                       : size == archive->packed_at[whole_blocks];
    bool can_tell = archive->guard == GUARD_RECORDS || archive->guard == GUARD_TOTAL_SIZE;
    CHECK_EQUAL(result->code == STATUS_OK, is_whole || (is_between_blocks && !can_tell));
    check_starts_with(archive->plain, result->output);
    if (result->code == STATUS_OK) {
        check_same(result->output, first_blocks(archive, whole_blocks));
        CHECK_EQUAL(result->lacks_end_mark, archive->guard == GUARD_END_MARK && !is_whole);
    } else if (archive->format != FORMAT_SNAPPY_RAW) {
        check_starts_with(result->output, first_blocks(archive, whole_blocks));
    }
}

TEST_SWEEP(sweep_cuts_at_each_length) {
    size_t count = archive->packed.size + 1;
    byte_string *inputs = test_alloc(count * sizeof *inputs);
    for (size_t size = 0; size < count; size++)
        inputs[size] = (byte_string){archive->packed.bytes, size};
    const sweep_result *results = sweep_decode(on, archive, inputs, count);
    for (size_t size = 0; size < count; size++)
        check_cut(archive, size, &results[size]);
}

typedef struct {
    char name[LONGEST_ORDER + 1]; // a digit for each block
    byte_string packed, plain;
} reordering;

// Counting from 1, the numbers spell every order of the blocks, the shortest first.
static reordering reorder(const sweep_archive *archive, size_t number) {
    const uint8_t *packed = archive->packed.bytes;
    const size_t *packed_at = archive->packed_at, *plain_at = archive->plain_at;
    reordering order = {.packed = {packed, packed_at[0]}};
    for (char *digit = order.name; number > 0; number = (number - 1) / SWEEP_BLOCKS) {
        size_t i = (number - 1) % SWEEP_BLOCKS;
        *digit++ = (char)('0' + i);
        byte_string_append(&order.packed, packed + packed_at[i], packed_at[i + 1] - packed_at[i]);
        byte_string_append(&order.plain, archive->plain.bytes + plain_at[i],
                           plain_at[i + 1] - plain_at[i]);
    }
    byte_string_append(&order.packed, packed + packed_at[SWEEP_BLOCKS],
                       archive->packed.size - packed_at[SWEEP_BLOCKS]);
    return order;
}

static void check_reordered(const sweep_archive *archive, const reordering *order,
                            const sweep_result *result) {
    test_context("%s with blocks %s: status %d", archive->name, order->name, result->code);
    if (archive->guard == GUARD_RECORDS && strcmp(order->name, "012") != 0) {
        CHECK_EQUAL(result->code, STATUS_MISPLACED);
        check_starts_with(archive->plain, result->output);
    } else if (archive->guard == GUARD_TOTAL_SIZE && order->plain.size != archive->plain.size) {
        CHECK(result->code != STATUS_OK);
        CHECK_EQUAL(result->output.size, 0);
    } else {
        CHECK_EQUAL(result->code, STATUS_OK);
        check_same(result->output, order->plain);
    }
}

TEST_SWEEP(sweep_drops_swaps_and_repeats_blocks) {
    size_t count = 0;
    for (size_t length = 0; length < LONGEST_ORDER; length++)
        count = (count + 1) * SWEEP_BLOCKS;
    reordering *orders = test_alloc(count * sizeof *orders);
    byte_string *inputs = test_alloc(count * sizeof *inputs);
    for (size_t i = 0; i < count; i++) {
        orders[i] = reorder(archive, i + 1);
        inputs[i] = orders[i].packed;
    }
    const sweep_result *results = sweep_decode(on, archive, inputs, count);
    for (size_t i = 0; i < count; i++)
        check_reordered(archive, &orders[i], &results[i]);
}
