// Tests the anchors of the search for far repeats.
#include <string.h>

#include "codecs/far/anchors.h"
#include "test/unit/harness.h"
#include "test/unit/samples.h"
#include "util/cpu.h"

typedef struct {
    far_anchor *anchors;
    uint32_t count;
} anchor_list;

// The bytes are copied, so that a sanitizer sees a read beyond them.
static anchor_list find(const uint8_t *plain, uint32_t size) {
    far_anchor *anchors = test_alloc(far_anchor_limit(size) * sizeof *anchors);
    return (anchor_list){anchors,
                         far_find_anchors(memcpy(test_alloc(size), plain, size), size, anchors)};
}

static void check_same(const far_anchor *actual, anchor_list expected, uint32_t shift) {
    for (uint32_t i = 0; i < expected.count; i++) {
        CHECK_EQUAL(actual[i].hash, expected.anchors[i].hash);
        CHECK_EQUAL(actual[i].at, expected.anchors[i].at + shift);
    }
}

TEST(anchors_are_the_same_in_every_tier) {
    prng random = {1};
    for (unsigned round = 0; round < 20 * SAMPLE_KINDS; round++) {
        uint32_t size = (uint32_t)prng_skewed(&random, 30000);
        const uint8_t *plain = sample_make((sample_kind)(round % SAMPLE_KINDS), &random, size);
        cpu_limit_tier(CPU_PORTABLE);
        anchor_list expected = find(plain, size);
        cpu_limit_tier(CPU_AVX512);
        anchor_list found = find(plain, size);
        CHECK_EQUAL(found.count, expected.count);
        check_same(found.anchors, expected, 0);
    }
}

TEST(anchors_of_a_repeat_are_those_of_its_source) {
    enum {
        SIZE = 64000,
        LONGEST_SHIFT = 70,
    };
    const uint8_t *plain = sample_make(SAMPLE_RANDOM, &(prng){1}, SIZE);
    anchor_list whole = find(plain, SIZE);
    CHECK(whole.count > 900 && whole.count < 1100);
    for (uint32_t shift = 1; shift <= LONGEST_SHIFT; shift++) {
        anchor_list part = find(plain + shift, SIZE / 2);
        const far_anchor *first = whole.anchors;
        while (first->at < shift + 63)
            first++;
        CHECK(part.count > 400);
        check_same(first, part, shift);
    }
}
