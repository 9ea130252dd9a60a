// Copies the literals and matches of checked lzss sequences into the block.
#include "codecs/lzss/decode.h"

enum {
    WORD = 8,
    NARROW = 16, // copies move in units of these sizes; every processor has this one
    WIDE = 32,
    OVERRUN = 64,       // the most that a quick copy writes past its end
    SHORT_MATCHES = 16, // below this mean length, half of OVERRUN covers nearly all matches
    LONG_COPY = 512,    // from this length on, a call to memcpy() pays
};

typedef struct {
    uint8_t *out;
    const uint8_t *literals;
} cursor;

typedef uint8_t narrow_unit __attribute__((vector_size(NARROW), aligned(1), may_alias));
typedef uint8_t wide_unit __attribute__((vector_size(WIDE), aligned(1), may_alias));

ALWAYS_INLINE void move_unit(uint8_t *to, const uint8_t *from, size_t unit) {
    if (unit == WIDE)
        *(wide_unit *)to = *(const wide_unit *)from;
    else if (unit == NARROW)
        *(narrow_unit *)to = *(const narrow_unit *)from;
    else
        store64(to, load64(from));
}

// Rounds `size` up to whole units.
ALWAYS_INLINE void move_units(uint8_t *to, const uint8_t *from, size_t size, size_t unit) {
    for (size_t i = 0; i < size; i += unit) {
        move_unit(to + i, from + i, unit);
        __asm__(""); // too short a loop to gain from being unrolled
    }
}

ALWAYS_INLINE void move_fixed(uint8_t *to, const uint8_t *from, size_t size, size_t unit) {
#pragma GCC unroll 4
    for (size_t i = 0; i < OVERRUN / NARROW; i++)
        if (i * unit < size)
            move_unit(to + i * unit, from + i * unit, unit);
}

// Copies a match that may overlap itself, and writes nothing past it. Each step doubles in size.
static void repeat_exactly(uint8_t *out, const uint8_t *from, size_t length) {
    while (length > 0) {
        size_t size = MIN(length, (size_t)(out - from));
        memcpy(out, from, size);
        out += size;
        length -= size;
    }
}

ALWAYS_INLINE void copy_any_match(uint8_t *out, const uint8_t *from, size_t length, size_t unit) {
    size_t offset = (size_t)(out - from);
    if (length >= LONG_COPY)
        repeat_exactly(out, from, length);
    else if (offset >= unit)
        move_units(out, from, length, unit);
    else if (offset >= WORD)
        move_units(out, from, length, WORD);
    else
        repeat_short_period(out, offset, length);
}

ALWAYS_INLINE void prefetch_match(const uint8_t *from, size_t size) {
    __builtin_prefetch(from);
    __builtin_prefetch(from + size - 1);
}

// Moves a fixed size whatever the length, which avoids branches: one unit for most runs, and
// `usual` bytes for most matches.
ALWAYS_INLINE cursor copy_sequences(const lzss_sequences *list, size_t count, uint8_t *plain,
                                    size_t unit, size_t usual) {
    cursor at = {plain + list->start, list->literals};
    for (size_t i = 0; i < LZSS_LOOKAHEAD; i++)
        prefetch_match(plain + list->sources[i], usual);
    for (size_t i = 0; i < count; i++) {
        size_t run = list->runs[i], length = list->lengths[i];
        const uint8_t *from = plain + list->sources[i];
        prefetch_match(plain + list->sources[i + LZSS_LOOKAHEAD], usual);
        move_unit(at.out, at.literals, unit);
        if (UNLIKELY(run > unit))
            move_units(at.out, at.literals, run, unit);
        at.out += run;
        at.literals += run;
        if (LIKELY(length <= usual && from + length <= at.out))
            move_fixed(at.out, from, usual, unit);
        else
            copy_any_match(at.out, from, length, unit);
        at.out += length;
    }
    return at;
}

// A wider move saves long matches a branch, but more often stalls on a store that is still pending.
ALWAYS_INLINE cursor copy_quickly(const lzss_sequences *list, size_t count, uint8_t *plain,
                                  size_t unit) {
    size_t matched = list->end - list->start - list->literal_count;
    if (matched / SHORT_MATCHES < list->count)
        return copy_sequences(list, count, plain, unit, OVERRUN / 2);
    return copy_sequences(list, count, plain, unit, OVERRUN);
}

#ifdef __x86_64__
TARGET_AVX2 static cursor copy_quickly_avx2(const lzss_sequences *list, size_t count,
                                            uint8_t *plain) {
    return copy_quickly(list, count, plain, WIDE);
}
#endif

static cursor copy_at_best_tier(const lzss_sequences *list, size_t count, uint8_t *plain) {
#ifdef __x86_64__
    if (cpu_best_tier() >= CPU_AVX2)
        return copy_quickly_avx2(list, count, plain);
#endif
    return copy_quickly(list, count, plain, NARROW);
}

// How many sequences end far enough from the block's end for a quick copy.
static size_t count_quick(const lzss_sequences *list, size_t plain_size) {
    size_t count = list->count;
    for (size_t end = list->end; count > 0 && end + OVERRUN > plain_size; count--)
        end -= list->runs[count - 1] + list->lengths[count - 1];
    return count;
}

void lzss_copy_sequences(const lzss_sequences *list, uint8_t *plain, size_t plain_size) {
    size_t quick = count_quick(list, plain_size);
    cursor at = copy_at_best_tier(list, quick, plain);
    for (size_t i = quick; i < list->count; i++) {
        memcpy(at.out, at.literals, list->runs[i]);
        at.out += list->runs[i];
        at.literals += list->runs[i];
        repeat_exactly(at.out, plain + list->sources[i], list->lengths[i]);
        at.out += list->lengths[i];
    }
}
