// The generators of random numbers and sample data.
#include "test/unit/samples.h"

#include <stdio.h>
#include <string.h>

// SplitMix64.
uint64_t prng_next(prng *random) {
    uint64_t value = random->state += 0x9E3779B97F4A7C15U;
    value = (value ^ (value >> 30)) * 0xBF58476D1CE4E5B9U;
    value = (value ^ (value >> 27)) * 0x94D049BB133111EBU;
    return value ^ (value >> 31);
}

size_t prng_below(prng *random, size_t limit) {
    CHECK(limit > 0);
    return prng_next(random) % limit;
}

size_t prng_between(prng *random, size_t lowest, size_t highest) {
    return lowest + prng_below(random, highest - lowest + 1);
}

size_t prng_skewed(prng *random, size_t highest) {
    size_t bits = 64 - (size_t)__builtin_clzll(highest);
    return prng_between(random, 1, highest >> prng_below(random, bits));
}

static void fill_random(prng *random, uint8_t *data, size_t size) {
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t value = prng_next(random);
        memcpy(data + at, &value, MIN(sizeof value, size - at));
    }
}

static void fill_zeros(prng *random, uint8_t *data, size_t size) {
    (void)random;
    memset(data, 0, size);
}

// Words are spelled from their rank, and low ranks are the common ones.
static void fill_text(prng *random, uint8_t *data, size_t size) {
    enum {
        VOCABULARY = 4000
    };
    for (size_t at = 0; at < size;) {
        prng spelling = {prng_skewed(random, VOCABULARY)};
        for (size_t letters = prng_between(&spelling, 2, 11); letters && at < size; letters--)
            data[at++] = (uint8_t)prng_between(&spelling, 'a', 'z');
        if (at < size)
            data[at++] = prng_below(random, 12) ? ' ' : '\n';
    }
}

// These two add as much of `length` as fits, and return the new position.
static size_t add_random(prng *random, uint8_t *data, size_t size, size_t at, size_t length) {
    length = MIN(length, size - at);
    fill_random(random, data + at, length);
    return at + length;
}

static size_t add_copy(uint8_t *data, size_t size, size_t at, size_t offset, size_t length) {
    for (; length && at < size; length--, at++)
        data[at] = data[at - offset];
    return at;
}

static void fill_periods(prng *random, uint8_t *data, size_t size) {
    for (size_t at = 0; at < size;) {
        size_t period = prng_skewed(random, 70);
        at = add_random(random, data, size, at, period);
        at = add_copy(data, size, at, period, prng_skewed(random, 3000));
    }
}

static void fill_repeats(prng *random, uint8_t *data, size_t size) {
    for (size_t at = 0; at < size;) {
        at = add_random(random, data, size, at, prng_skewed(random, 2000));
        size_t offset = prng_between(random, 1, MIN(at, KIB(80)));
        at = add_copy(data, size, at, offset, prng_skewed(random, 20000));
    }
}

static void fill_mixed(prng *random, uint8_t *data, size_t size) {
    for (size_t at = 0, length; at < size; at += length) {
        length = prng_skewed(random, MIN(size - at, KIB(100)));
        sample_fill((sample_kind)prng_below(random, SAMPLE_MIXED), random, data + at, length);
    }
}

// Two columns count up and one is random, all in fixed widths.
static void fill_table(prng *random, uint8_t *data, size_t size) {
    size_t step = prng_between(random, 2, 9), limit = prng_between(random, 100, 1000);
    for (size_t at = 0, row = 0; at < size; row++) {
        char line[64];
        size_t length = (size_t)snprintf(line, sizeof line, "%08zu,%08zu,%06zu\n", row, row * step,
                                         prng_below(random, limit));
        memcpy(data + at, line, MIN(length, size - at));
        at += length;
    }
}

static const struct {
    const char *name;
    void (*fill)(prng *random, uint8_t *data, size_t size);
} kinds[SAMPLE_KINDS] = {
    [SAMPLE_TEXT] = {"text", fill_text},          [SAMPLE_ZEROS] = {"zeros", fill_zeros},
    [SAMPLE_PERIODS] = {"periods", fill_periods}, [SAMPLE_REPEATS] = {"repeats", fill_repeats},
    [SAMPLE_RANDOM] = {"random", fill_random},    [SAMPLE_MIXED] = {"mixed", fill_mixed},
    [SAMPLE_TABLE] = {"a table", fill_table},
};

const char *sample_name(sample_kind kind) {
    return kinds[kind].name;
}

void sample_fill(sample_kind kind, prng *random, uint8_t *data, size_t size) {
    kinds[kind].fill(random, data, size);
}

uint8_t *sample_make(sample_kind kind, prng *random, size_t size) {
    uint8_t *data = test_alloc(size);
    sample_fill(kind, random, data, size);
    return data;
}
