// Makes the filtered bytes first, and has the reference say which records they stand for.
#include "test/unit/forced_filter.h"

#include "test/unit/bitpack_columns.h"
#include "test/unit/lzss_payloads.h"

// Runs of small bytes, which every codec shrinks.
static test_block make_inner(prng *random, codec_id inner, size_t size) {
    uint8_t *coded = test_alloc(size);
    for (size_t at = 0, run; at < size; at += run) {
        run = prng_between(random, 12, 60);
        memset(coded + at, (int)prng_below(random, 2), MIN(run, size - at));
        coded[at] = (uint8_t)prng_below(random, 2);
    }
    encode_params params = {.codec = inner, .level = LEVEL_MIN, .value_size = 1};
    test_block block = {.plain = coded, .plain_size = size};
    block = *engine_encode(engine_cpu(), params, &block, 1);
    CHECK_EQUAL(block.codec, inner);
    return block;
}

test_block make_filtered_block(prng *random, filter how, uint32_t plain_size) {
    test_block inner = make_inner(random, how.inner, filter_coded_size(&how, plain_size));
    size_t raw_size = plain_size - inner.plain_size;
    size_t packed_size = FILTER_HEADER_SIZE + inner.packed_size + raw_size;
    uint8_t *packed = test_alloc(packed_size);
    filter_write_header(packed, &how, codecs[how.inner].number);
    memcpy(packed + FILTER_HEADER_SIZE, inner.packed, inner.packed_size);
    sample_fill(SAMPLE_RANDOM, random, packed + packed_size - raw_size, raw_size);

    test_block block = {.packed = packed, .plain_size = plain_size, .packed_size = packed_size};
    block.codec = filter_codec(&how, codecs[how.inner].number);
    block.label = make_label("%s, size %u, flags %u, %u raw, %u columns", codecs[how.inner].name,
                             how.value_size, how.flags, how.raw_planes, how.columns);
    judge_by_reference(&block);
    check_with_reference(&block, 1);
    return block;
}
