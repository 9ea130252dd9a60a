// The floor is a size that a contest's plain method is not expected to get below. It comes from the
// sample and the censuses. If another method is below it, the search for matches can be left out.
#pragma once

#include "codecs/choose/contest.h"

static inline uint32_t scaled(uint32_t size, uint32_t numerator, uint32_t denominator) {
    return (uint32_t)MIN((uint64_t)size * numerator / MAX(denominator, 1), UINT32_MAX);
}

// What is left of a payload's size if so many of the block's bytes cost nothing.
static inline uint32_t less_repeats(const contest *self, uint32_t size, uint32_t repeated) {
    return scaled(size, self->plain_size - MIN(repeated, self->plain_size), self->plain_size);
}

// It is 0 if too little is known.
uint32_t floor_of_plain(const contest *self);

// Whether a census should come before the sample, and whether that census has decided the contest.
bool floor_needs_no_sample(const contest *self);
bool floor_settles_contest(const contest *self);

// The `census_shift` of the first census, and of the last, which counts short substrings.
uint32_t floor_first_shift(const contest *self);
uint32_t floor_short_shift(const contest *self, uint32_t expected_size);

void floor_take_census(contest *self, const census *counted);
