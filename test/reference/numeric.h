// What the pages and the streams of the section NUMERIC of man/gcz.5 share.
#pragma once

#include "test/reference/decoder.h"

enum {
    PAGE_VALUES = 65536,
};

// `known` has the bits that are not reserved.
unsigned ref_take_steps(ref_input *from, unsigned known);

// Takes one stream.
void ref_take_numbers(ref_input *page, size_t count, uint32_t *numbers);
