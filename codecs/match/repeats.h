// The repeat offsets: the latest distinct offsets of a parse, which a format can name cheaply.
#pragma once

#include <stdbool.h>

#include "util/bits.h"

enum {
    REPEAT_COUNT = 3,
    NO_REPEAT = REPEAT_COUNT, // the age of an offset that is none of them
};

// Latest first, or 0 where there is none yet.
typedef struct {
    uint32_t first, second, third;
} repeat_offsets;

SHARED_INLINE uint32_t repeat_at(repeat_offsets repeats, uint32_t age) {
    return age == 0 ? repeats.first : age == 1 ? repeats.second : repeats.third;
}

SHARED_INLINE uint32_t repeat_age(repeat_offsets repeats, uint32_t offset) {
    uint32_t age = offset == repeats.third ? 2 : (uint32_t)NO_REPEAT;
    age = offset == repeats.second ? 1 : age;
    return offset == repeats.first ? 0 : age;
}

SHARED_INLINE repeat_offsets repeats_after(repeat_offsets before, uint32_t offset) {
    bool keeps_second = offset == before.first;
    bool keeps_third = keeps_second | (offset == before.second);
    repeat_offsets after = {offset, keeps_second ? before.second : before.first,
                            keeps_third ? before.third : before.second};
    return after;
}
