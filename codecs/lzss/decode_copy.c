// Copies the literals and matches of checked lzss sequences into the block.
#include "codecs/lzss/decode.h"

enum {
    OVERRUN = 64,    // the most that a quick copy writes past its end
    LONG_COPY = 512, // from here on, memcpy() repays its call
    WORD = 8,
};

typedef struct {
    uint8_t *out;
    const uint8_t *literals;
} cursor;

ALWAYS_INLINE void move(uint8_t *to, const uint8_t *from, size_t size) {
    typedef uint8_t narrow __attribute__((vector_size(16), aligned(1), may_alias));
    typedef uint8_t wide __attribute__((vector_size(32), aligned(1), may_alias));
    if (size == sizeof(wide))
        *(wide *)to = *(const wide *)from;
    else
        *(narrow *)to = *(const narrow *)from;
}

ALWAYS_INLINE void move_chunks(uint8_t *to, const uint8_t *from, size_t size, size_t chunk) {
    for (size_t i = 0; i < size; i += chunk)
        move(to + i, from + i, chunk);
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
    if (length >= LONG_COPY) {
        repeat_exactly(out, from, length);
    } else if (offset >= chunk) {
        move_chunks(out, from, length, chunk);
    } else if (offset >= WORD) {
        for (size_t i = 0; i < length; i += WORD)
            store64(out + i, load64(from + i));
    } else {
        repeat_short_period(out, offset, length);
    }
}

ALWAYS_INLINE cursor copy_quickly(const lzss_batch *batch, size_t count, uint8_t *plain,
                                  size_t chunk) {
    cursor at = {plain + batch->start, batch->literals};
    for (size_t i = 0; i < count; i++) {
        size_t run = batch->runs[i], length = batch->lengths[i];
        const uint8_t *from = plain + batch->sources[i];
        __builtin_prefetch(plain + batch->sources[i + LZSS_LOOKAHEAD]);
        move(at.out, at.literals, chunk);
        if (UNLIKELY(run > chunk))
            move_chunks(at.out, at.literals, run, chunk);
        at.out += run;
        at.literals += run;
        if (LIKELY(length <= 2 * chunk && from + length <= at.out)) {
            move(at.out, from, chunk);
            move(at.out + chunk, from + chunk, chunk);
        } else {
            copy_any_match(at.out, from, length, chunk);
        }
        at.out += length;
    }
    return at;
}

#ifdef __x86_64__
TARGET_AVX2 static cursor copy_quickly_avx2(const lzss_batch *batch, size_t count, uint8_t *plain) {
    return copy_quickly(batch, count, plain, 32);
}
#endif

static cursor copy_at_best_tier(const lzss_batch *batch, size_t count, uint8_t *plain) {
#ifdef __x86_64__
    if (cpu_best_tier() >= CPU_AVX2)
        return copy_quickly_avx2(batch, count, plain);
#endif
    return copy_quickly(batch, count, plain, 16);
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
