// Copies the literals and matches of checked lzss sequences into the block.
#include "codecs/lzss/decode.h"

enum {
    WORD = 8,
    NARROW = 16, // the vectors that every processor has
    WIDE = 32,
    OVERRUN = 64,       // the most that a quick copy writes past its end
    SHORT_MATCHES = 16, // a mean length, below which half of OVERRUN serves nearly all
    LONG_COPY = 512,    // from here on, memcpy() repays its call
};

typedef struct {
    uint8_t *out;
    const uint8_t *literals;
} cursor;

typedef uint8_t narrow_chunk __attribute__((vector_size(NARROW), aligned(1), may_alias));
typedef uint8_t wide_chunk __attribute__((vector_size(WIDE), aligned(1), may_alias));

ALWAYS_INLINE void move_chunk(uint8_t *to, const uint8_t *from, size_t chunk) {
    if (chunk == WIDE)
        *(wide_chunk *)to = *(const wide_chunk *)from;
    else if (chunk == NARROW)
        *(narrow_chunk *)to = *(const narrow_chunk *)from;
    else
        store64(to, load64(from));
}

// Rounds `size` up to whole chunks.
ALWAYS_INLINE void move_chunks(uint8_t *to, const uint8_t *from, size_t size, size_t chunk) {
    for (size_t i = 0; i < size; i += chunk) {
        move_chunk(to + i, from + i, chunk);
        __asm__(""); // too short a loop to gain from being unrolled
    }
}

ALWAYS_INLINE void move_fixed(uint8_t *to, const uint8_t *from, size_t size, size_t chunk) {
#pragma GCC unroll 4
    for (size_t i = 0; i < OVERRUN / NARROW; i++)
        if (i * chunk < size)
            move_chunk(to + i * chunk, from + i * chunk, chunk);
}

// Each copy doubles the whole periods that the next can take at once.
static void repeat_exactly(uint8_t *out, const uint8_t *from, size_t length) {
    while (length > 0) {
        size_t size = MIN(length, (size_t)(out - from));
        memcpy(out, from, size);
        out += size;
        length -= size;
    }
}

ALWAYS_INLINE void repeat_short_period(uint8_t *out, size_t offset, size_t length) {
    static const uint8_t whole_periods[WORD] = {0, 8, 8, 6, 8, 5, 6, 7};
    uint64_t pattern = load64(out - offset) & ((UINT64_C(1) << (8 * offset)) - 1);
    for (size_t filled = offset; filled < WORD; filled *= 2)
        pattern |= pattern << (8 * filled);
    for (size_t i = 0; i < length; i += whole_periods[offset])
        store64(out + i, pattern);
}

ALWAYS_INLINE void copy_any_match(uint8_t *out, const uint8_t *from, size_t length, size_t chunk) {
    size_t offset = (size_t)(out - from);
    if (length >= LONG_COPY)
        repeat_exactly(out, from, length);
    else if (offset >= chunk)
        move_chunks(out, from, length, chunk);
    else if (offset >= WORD)
        move_chunks(out, from, length, WORD);
    else
        repeat_short_period(out, offset, length);
}

ALWAYS_INLINE void prefetch_match(const uint8_t *from, size_t size) {
    __builtin_prefetch(from);
    __builtin_prefetch(from + size - 1);
}

// Moves one chunk for most runs, and `usual` bytes for most matches, whatever their lengths.
ALWAYS_INLINE cursor copy_sequences(const lzss_batch *batch, size_t count, uint8_t *plain,
                                    size_t chunk, size_t usual) {
    cursor at = {plain + batch->start, batch->literals};
    for (size_t i = 0; i < LZSS_LOOKAHEAD; i++)
        prefetch_match(plain + batch->sources[i], usual);
    for (size_t i = 0; i < count; i++) {
        size_t run = batch->runs[i], length = batch->lengths[i];
        const uint8_t *from = plain + batch->sources[i];
        prefetch_match(plain + batch->sources[i + LZSS_LOOKAHEAD], usual);
        move_chunk(at.out, at.literals, chunk);
        if (UNLIKELY(run > chunk))
            move_chunks(at.out, at.literals, run, chunk);
        at.out += run;
        at.literals += run;
        if (LIKELY(length <= usual && from + length <= at.out))
            move_fixed(at.out, from, usual, chunk);
        else
            copy_any_match(at.out, from, length, chunk);
        at.out += length;
    }
    return at;
}

// A wider move spares long matches a branch, but more often waits for a store still under way.
ALWAYS_INLINE cursor copy_quickly(const lzss_batch *batch, size_t count, uint8_t *plain,
                                  size_t chunk) {
    size_t matched = batch->end - batch->start - batch->literal_count;
    if (matched / SHORT_MATCHES < batch->count)
        return copy_sequences(batch, count, plain, chunk, OVERRUN / 2);
    return copy_sequences(batch, count, plain, chunk, OVERRUN);
}

#ifdef __x86_64__
TARGET_AVX2 static cursor copy_quickly_avx2(const lzss_batch *batch, size_t count, uint8_t *plain) {
    return copy_quickly(batch, count, plain, WIDE);
}
#endif

static cursor copy_at_best_tier(const lzss_batch *batch, size_t count, uint8_t *plain) {
#ifdef __x86_64__
    if (cpu_best_tier() >= CPU_AVX2)
        return copy_quickly_avx2(batch, count, plain);
#endif
    return copy_quickly(batch, count, plain, NARROW);
}

// How many sequences end far enough from the block's end for a quick copy.
static size_t count_quick(const lzss_batch *batch, size_t plain_size) {
    size_t count = batch->count;
    for (size_t end = batch->end; count > 0 && end + OVERRUN > plain_size; count--)
        end -= batch->runs[count - 1] + batch->lengths[count - 1];
    return count;
}

void lzss_copy_batch(const lzss_batch *batch, uint8_t *plain, size_t plain_size) {
    size_t quick = count_quick(batch, plain_size);
    cursor at = copy_at_best_tier(batch, quick, plain);
    for (size_t i = quick; i < batch->count; i++) {
        memcpy(at.out, at.literals, batch->runs[i]);
        at.out += batch->runs[i];
        at.literals += batch->runs[i];
        repeat_exactly(at.out, plain + batch->sources[i], batch->lengths[i]);
        at.out += batch->lengths[i];
    }
}
