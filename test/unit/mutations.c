// Alters payloads, and watches what the decoders make of them.
#include "test/unit/mutations.h"

#include <stdlib.h>

#include "test/unit/bitpack_columns.h"
#include "test/unit/lzss_payloads.h"
#include "util/bytes.h"

enum {
    COPIES = 25, // of each original; every fifth is left whole, as a neighbour
    FENCE_SIZE = 256,
    FENCE_BYTE = 0x5A,
};

// Headers, directories and the first code table are small, and hold most of the rules.
static size_t choose_place(prng *random, size_t size) {
    switch (prng_below(random, 4)) {
    case 0:
        return prng_below(random, MIN(size, 100));
    case 1:
        return size - prng_skewed(random, size);
    default:
        return prng_below(random, size);
    }
}

// Returns the new size. There is room for one more byte.
static size_t mutate_bytes(prng *random, uint8_t *bytes, size_t size, size_t at) {
    size_t length = prng_skewed(random, MIN(size - at, 40));
    switch (prng_below(random, 10)) {
    case 0:
        bytes[at] = (uint8_t)prng_next(random);
        return size;
    case 1:
        bytes[at]++;
        return size;
    case 2:
        bytes[at]--;
        return size;
    case 3:
        memset(bytes + at, prng_below(random, 2) ? 0xFF : 0, length);
        return size;
    case 4:
        memmove(bytes + at, bytes + prng_below(random, size - length + 1), length);
        return size;
    case 5:
        if (prng_below(random, 2))
            return MAX(at, 1);
        memmove(bytes + at + 1, bytes + at, size - at);
        return size + 1;
    case 6: // moves a count between two sizes, which a check of their total cannot catch
        if (at + 4 <= size)
            store32(bytes + at, load32(bytes + at) + 0xFFFF);
        return size;
    default:
        bytes[at] ^= (uint8_t)(1 << prng_below(random, 8));
        return size;
    }
}

test_block mutate_payload(prng *random, test_block block) {
    uint8_t *packed = memcpy(test_alloc(block.packed_size + 1), block.packed, block.packed_size);
    size_t at = choose_place(random, block.packed_size);
    size_t size = mutate_bytes(random, packed, block.packed_size, at);
    block.packed = packed;
    block.packed_size = MIN(size, block.plain_size - 1);
    block.label = make_label("%s, changed at %zu", block.label, at);
    return block;
}

static test_block judged_mutant(prng *random, test_block original) {
    test_block mutant = mutate_payload(random, original);
    const char *reason = judge_by_reference(&mutant);
    mutant.label = make_label("%s: %s", mutant.label, reason);
    return mutant;
}

static void check_fences(const test_block *item, void *scratch) {
    uint8_t fence[FENCE_SIZE];
    memset(fence, FENCE_BYTE, sizeof fence);
    size_t size = item->plain_size + 2 * sizeof fence;
    uint8_t *plain = (uint8_t *)memset(test_alloc(size), FENCE_BYTE, size) + sizeof fence;
    const uint8_t *packed =
        memcpy(test_alloc(item->packed_size + CODEC_READ_SLACK), item->packed, item->packed_size);
    codecs[item->codec].decode(packed, item->packed_size, plain, item->plain_size, scratch);
    CHECK_BYTES(plain - sizeof fence, fence, sizeof fence);
    CHECK_BYTES(plain + item->plain_size, fence, sizeof fence);
}

void check_writes_stay_inside(const engine *on, const test_block *blocks, size_t count) {
    if (on->is_gpu)
        return;
    uint8_t *room = test_alloc(batch_scratch_size(&(task){.decode = true}) + 64);
    uint8_t *scratch = room + (0 - (uintptr_t)room) % 64;
    cpu_limit_tier(on->tier);
    for (size_t i = 0; i < count; i++) {
        test_context("decoding block %zu (%s) by itself on the %s", i, blocks[i].label, on->name);
        check_fences(&blocks[i], scratch);
    }
    cpu_limit_tier(CPU_AVX512);
}

void check_mutations(const engine *on, prng *random, const test_block *originals,
                     size_t original_count) {
    const char *seed = getenv("GCZ_TEST_SEED"); // lets a GPU be fuzzed, which libFuzzer cannot do
    random->state += seed ? strtoull(seed, NULL, 10) : 0;
    const size_t count = original_count * COPIES;
    test_block *blocks = test_alloc(count * sizeof *blocks);
    size_t corrupt = 0;
    for (size_t i = 0; i < count; i++) {
        test_block original = originals[i / COPIES];
        blocks[i] = i % 5 == 0 ? original : judged_mutant(random, original);
        corrupt += blocks[i].result != STATUS_OK;
    }
    // Both outcomes are common, though another seed may stray from that by chance.
    CHECK(seed || (corrupt > count / 4 && corrupt < count * 3 / 4));
    engine_check_decode(on, blocks, count);
    check_writes_stay_inside(on, blocks, count);
}
