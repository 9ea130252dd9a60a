// Works out the floor of the plain method, and the censuses that it needs.
#include "codecs/choose/floor.h"

enum {
    // The first census looks at substrings on which the best method spends this many bits. A block
    // has too few positions for those to repeat by chance, so where they do, matches may beat that
    // method.
    SUBSTRING_BITS = 32,
    CHANCE_MARGIN_BITS = 9, // see substring_bits()

    // A second census looks at substrings that are worth less than a match from afar costs. So no
    // match that gains anything is too short for it.
    SHORT_SUBSTRING_BITS = 16,
    FAR_MATCH_BITS = 20,
    SHORT_LENGTH_MIN = 4, // no level finds a shorter match at a new offset

    TELLING_SAMPLE_SIZE = 15 << 10, // a smaller one shows too little of what matches gain
};

// Whether matches do not help the sample, and the sample is like the whole block.
static bool sample_has_only_literals(const contest *self) {
    uint32_t estimate = self->methods[PLAIN_METHOD].estimate, entropy = self->counted.entropy_size;
    return estimate >= entropy && estimate <= entropy + entropy / 16;
}

// Without matches, lzss can do no better than Huffman codes. But a copy in which some bytes have
// changed has few substrings that the census sees, and many more matches.
static uint32_t floor_of_literals(const contest *self) {
    uint32_t size = scaled(self->counted.entropy_size, 31, 32);
    size = less_repeats(self, size, census_repeated_size(&self->counted, self->plain_size));
    return less_repeats(self, size, 12 * self->repeats);
}

// Matches that are too short for the census may gain much that the sample does not show. But they
// cannot come close to a method that needs no matches, as long as longer ones are rare. Those may
// be the costliest bytes of the block, so they count three times.
static uint32_t floor_of_short_matches(const contest *self) {
    if (sample_size(&self->sample) < TELLING_SAMPLE_SIZE)
        return 0;
    uint32_t size =
        scaled(MIN(self->methods[PLAIN_METHOD].estimate, self->counted.entropy_size), 2, 3);
    return less_repeats(self, MIN(size, scaled(self->size_at_census, 5, 4)), 3 * self->repeats);
}

// The sample cannot see matches from afar, such as short groups of values from a large pool.
static uint32_t floor_of_far_matches(const contest *self) {
    return self->counts_short ? scaled(self->least_matches, FAR_MATCH_BITS, 8) : UINT32_MAX;
}

// The slow levels gain too much for any floor, and a sample says little about a block that is
// mostly runs or copies.
static bool has_floor(const contest *self) {
    return self->censuses > 0 && !is_slow_level(self->params.level) &&
           census_repeated_size(&self->counted, self->plain_size) <= self->plain_size / 2;
}

uint32_t floor_of_plain(const contest *self) {
    if (!has_floor(self))
        return 0;
    uint32_t by_sample = MAX(floor_of_short_matches(self),
                             sample_has_only_literals(self) ? floor_of_literals(self) : 0);
    return MIN(by_sample, floor_of_far_matches(self));
}

// Such floats, as a model's weights are, have random bits in most of their bytes. Only whole values
// can then match, and the census sees those without the help of a sample.
bool floor_needs_no_sample(const contest *self) {
    const description *table = &self->params.content;
    return description_is_floats(table) && table->value_size <= 4 && table->columns == 1 &&
           self->best_size < self->plain_size && self->best_size > scaled(self->plain_size, 5, 8);
}

// If the best payload is far below the entropy, the values are smooth, and a filter may gain more.
bool floor_settles_contest(const contest *self) {
    return has_floor(self) && floor_of_literals(self) > self->best_size &&
           self->best_size > scaled(self->counted.entropy_size, 4, 5);
}

static uint32_t distinct_substrings(const contest *self, const census *counted) {
    return self->plain_size - census_repeated_size(counted, self->plain_size);
}

// Where a substring first occurs, it cannot lie within one match. So it has a literal, or crosses
// the end of a match, and each end is crossed by one substring fewer than they have bytes.
static void take_short_census(contest *self, const census *counted) {
    uint32_t length = DIVIDE_UP(CENSUS_LENGTH_MAX, self->census_shift);
    self->least_matches = distinct_substrings(self, counted) / (length - 1);
}

void floor_take_census(contest *self, const census *counted) {
    if (self->counts_short) {
        take_short_census(self, counted);
        return;
    }
    if (self->censuses++ == 0)
        self->counted = *counted;
    self->repeats = MAX(self->repeats, census_varied_repeats(counted, self->plain_size));
}

// A census with no sample before it may end the contest alone. So its substrings are as short as
// chance allows, which is shorter in a small block, where matches also cost less.
static uint32_t substring_bits(const contest *self) {
    uint32_t least = floor_log2(self->plain_size) + CHANCE_MARGIN_BITS;
    return self->methods[PLAIN_METHOD].estimate > 0 ? SUBSTRING_BITS : MIN(least, SUBSTRING_BITS);
}

uint32_t floor_first_shift(const contest *self) {
    uint32_t shift = scaled(self->size_at_census, 8 * 64, self->plain_size) / substring_bits(self);
    return MAX(shift, 64 / CENSUS_LENGTH_MAX);
}

// What repeats in the first census costs no method much, so the bits are spread over the rest.
uint32_t floor_short_shift(const contest *self, uint32_t expected_size) {
    uint32_t length =
        scaled(distinct_substrings(self, &self->counted), SHORT_SUBSTRING_BITS / 8, expected_size);
    return DIVIDE_UP(CENSUS_LENGTH_MAX, MAX(length, SHORT_LENGTH_MIN));
}
