// Makes varied inputs, by changing arrays of records.
#include "test/unit/varied_inputs.h"

#include <string.h>

typedef struct {
    prng *random;
    uint8_t *bytes;
    size_t size, value_size, record_size;
} draft;

static size_t any_length(const draft *in) {
    return prng_between(in->random, 1, in->size / prng_skewed(in->random, 16));
}

static size_t any_period(const draft *in) {
    return prng_skewed(in->random, MAX(in->size / 2 / in->record_size, 1)) * in->record_size;
}

static void pad_pages(const draft *in) {
    size_t page = (size_t)256 << prng_below(in->random, 7);
    size_t most = prng_between(in->random, 1, page);
    int fill = prng_below(in->random, 4) ? 0 : 0xFF;
    for (size_t at = 0; at + page <= in->size; at += page) {
        size_t used = prng_below(in->random, most);
        memset(in->bytes + at + used, fill, page - used);
    }
}

static void make_sparse(const draft *in) {
    size_t rarity = 1 + prng_skewed(in->random, 100);
    for (size_t at = 0; at + in->value_size <= in->size; at += in->value_size)
        if (prng_below(in->random, rarity) > 0)
            memset(in->bytes + at, 0, in->value_size);
}

// Each value, record or group of records becomes one of the first few.
static void draw_from_pool(const draft *in) {
    size_t unit =
        prng_below(in->random, 2) ? in->value_size : in->record_size * prng_skewed(in->random, 8);
    size_t pool = prng_skewed(in->random, MAX(in->size / unit / 4, 1));
    for (size_t at = pool * unit; at + unit <= in->size; at += unit)
        memcpy(in->bytes + at, in->bytes + prng_below(in->random, pool) * unit, unit);
}

static void copy_a_part(const draft *in) {
    size_t length = MAX(any_length(in) / 2, 1), room = in->size - length;
    memmove(in->bytes + prng_below(in->random, room), in->bytes + prng_below(in->random, room),
            length);
}

static void repeat_with_changes(const draft *in) {
    size_t period = any_period(in), rarity = 1 + prng_skewed(in->random, 500);
    for (size_t at = period; at < in->size; at++)
        if (prng_below(in->random, rarity) > 0)
            in->bytes[at] = in->bytes[at - period];
}

static void repeat_but_for_one_field(const draft *in) {
    size_t period = any_period(in), field = prng_between(in->random, 1, in->value_size);
    for (size_t at = period; at < in->size; at++)
        if (at % in->record_size >= field)
            in->bytes[at] = in->bytes[at - period];
}

// Each part gets a small alphabet of its own.
static void vary_the_alphabet(const draft *in) {
    size_t part = KIB(16) * prng_skewed(in->random, 16), letters = 1 + prng_skewed(in->random, 60);
    uint8_t alphabet[64];
    for (size_t at = 0; at < in->size; at++) {
        if (at % part == 0)
            sample_fill(SAMPLE_RANDOM, in->random, alphabet, letters);
        in->bytes[at] = alphabet[in->bytes[at] % letters];
    }
}

static void mix_in_other_data(const draft *in) {
    size_t length = any_length(in);
    sample_fill((sample_kind)prng_below(in->random, SAMPLE_KINDS), in->random,
                in->bytes + prng_below(in->random, in->size - length + 1), length);
}

// Short headers shift the values after them.
static void insert_headers(const draft *in) {
    for (size_t count = prng_skewed(in->random, 8); count > 0; count--) {
        size_t at = prng_below(in->random, in->size);
        size_t length = prng_between(in->random, 1, MIN(in->size - at, 99));
        memmove(in->bytes + at + length, in->bytes + at, in->size - at - length);
        sample_fill(SAMPLE_TEXT, in->random, in->bytes + at, length);
    }
}

static const struct {
    const char *name;
    void (*apply)(const draft *in);
} changes[] = {
    {"padded", pad_pages},
    {"sparse", make_sparse},
    {"drawn from a pool", draw_from_pool},
    {"partly copied", copy_a_part},
    {"repeated with changes", repeat_with_changes},
    {"repeated but for a field", repeat_but_for_one_field},
    {"with varying alphabets", vary_the_alphabet},
    {"mixed", mix_in_other_data},
    {"with headers", insert_headers},
};

test_block make_varied_input(prng *random, size_t size) {
    records how = {.size = size + CODEC_READ_SLACK};
    how.kind = (records_kind)prng_below(random, RECORDS_KINDS);
    how.value_size = 1U << prng_below(random, 4);
    how.columns = prng_below(random, 2) ? 1 : (uint32_t)prng_skewed(random, 24);
    how.prefix = prng_below(random, 2) ? 0 : prng_skewed(random, 200);
    test_block made = make_records(random, how);
    made.plain_size = size;
    draft in = {random, (uint8_t *)made.plain, size, how.value_size,
                (size_t)how.value_size * how.columns};
    for (size_t count = prng_between(random, 1, 3); count > 0; count--) {
        size_t index = prng_below(random, COUNT_OF(changes));
        changes[index].apply(&in);
        made.label = make_label("%s, %s", made.label, changes[index].name);
    }
    return made;
}
