// The snappy decoder: a fast loop for common elements, and a slow path for all the others. An
// element is a literal or a copy, and starts with a tag byte.
#include "codecs/snappy/snappy.h"

#include "util/bytes.h"

typedef struct {
    const uint8_t *in, *in_end;
    uint8_t *out, *out_start, *out_end;
} cursor;

ALWAYS_INLINE size_t input_left(const cursor *at) {
    return (size_t)(at->in_end - at->in);
}

ALWAYS_INLINE size_t output_left(const cursor *at) {
    return (size_t)(at->out_end - at->out);
}

ALWAYS_INLINE bool read_preamble(cursor *at, uint64_t *size) {
    size_t used = snappy_read_preamble(at->in, input_left(at), size);
    at->in += used;
    return used > 0;
}

// Reads a little-endian number of 1 to 4 bytes.
ALWAYS_INLINE bool read_number(cursor *at, size_t bytes, uint64_t *number) {
    if (input_left(at) < bytes)
        return false;
    *number = 0;
    for (size_t i = 0; i < bytes; i++)
        *number |= (uint64_t)*at->in++ << (8 * i);
    return true;
}

// Reads the length of a literal. `*last` is the index of its last byte: the length less one.
ALWAYS_INLINE bool read_literal(cursor *at, size_t tag, uint64_t *last) {
    *last = tag >> 2;
    return *last < SNAPPY_MAX_SHORT_LITERAL ||
           read_number(at, *last + 1 - SNAPPY_MAX_SHORT_LITERAL, last);
}

ALWAYS_INLINE bool decode_literal(cursor *at, size_t tag) {
    uint64_t last;
    if (!read_literal(at, tag, &last) || last >= input_left(at) || last >= output_left(at))
        return false;
    memcpy(at->out, at->in, last + 1);
    at->in += last + 1;
    at->out += last + 1;
    return true;
}

// Copies as if byte by byte, so that a source which overlaps the output repeats.
ALWAYS_INLINE void copy_match(uint8_t *out, size_t offset, size_t length, size_t room) {
    enum {
        WORD = 8
    };
    const uint8_t *from = out - offset;
    if (room < length + WORD) {
        for (size_t i = 0; i < length; i++)
            out[i] = from[i];
    } else if (offset >= WORD) {
        for (size_t i = 0; i < length; i += WORD)
            store64(out + i, load64(from + i));
    } else {
        repeat_short_period(out, offset, length);
    }
}

ALWAYS_INLINE bool read_copy(cursor *at, size_t tag, uint64_t *length, uint64_t *offset) {
    *length = (tag >> 2) + 1;
    if (!read_number(at, (size_t)1 << ((tag & 3) - 1), offset))
        return false;
    if ((tag & 3) == SNAPPY_COPY_1) {
        *length = ((tag >> 2) & 7) + SNAPPY_MIN_MATCH;
        *offset |= tag >> 5 << 8;
    }
    return true;
}

ALWAYS_INLINE bool decode_copy(cursor *at, size_t tag) {
    uint64_t length, offset;
    if (!read_copy(at, tag, &length, &offset))
        return false;
    if (offset == 0 || offset > (size_t)(at->out - at->out_start) || length > output_left(at))
        return false;
    copy_match(at->out, offset, length, output_left(at));
    at->out += length;
    return true;
}

// The slow path, which decodes any element at any position.
ALWAYS_INLINE bool decode_element(cursor *at) {
    size_t tag = *at->in++;
    return (tag & 3) == SNAPPY_LITERAL ? decode_literal(at, tag) : decode_copy(at, tag);
}

// What a tag tells the fast loop. The offset is (the next two bytes & offset_mask) + offset_base.
typedef struct {
    uint16_t offset_mask, offset_base;
    uint16_t length;
    uint16_t least_offset; // below this, the element takes the slow path
} tag_meaning;

#define KIND(tag) ((tag)&3)
#define LENGTH(tag)                                                                                \
    (KIND(tag) == SNAPPY_COPY_1 ? ((tag) >> 2 & 7) + SNAPPY_MIN_MATCH : ((tag) >> 2) + 1)
#define OFFSET_MASK(tag)                                                                           \
    (KIND(tag) == SNAPPY_COPY_1 ? 0xFF : KIND(tag) == SNAPPY_COPY_2 ? 0xFFFF : 0)
#define OFFSET_BASE(tag) (KIND(tag) == SNAPPY_COPY_1 ? (tag) >> 5 << 8 : 0)
// Long literals and four-byte offsets get an offset of 0 here, which sends them to the slow path.
#define LEAST_OFFSET(tag)                                                                          \
    (KIND(tag) == SNAPPY_LITERAL && LENGTH(tag) <= SNAPPY_MAX_SHORT_LITERAL ? 0 : LENGTH(tag))
#define MEANING(tag)                                                                               \
    { OFFSET_MASK(tag), OFFSET_BASE(tag), LENGTH(tag), LEAST_OFFSET(tag) }
#define MEANINGS_4(tag) MEANING(tag), MEANING((tag) + 1), MEANING((tag) + 2), MEANING((tag) + 3)
#define MEANINGS_16(tag)                                                                           \
    MEANINGS_4(tag), MEANINGS_4((tag) + 4), MEANINGS_4((tag) + 8), MEANINGS_4((tag) + 12)
#define MEANINGS_64(tag)                                                                           \
    MEANINGS_16(tag), MEANINGS_16((tag) + 16), MEANINGS_16((tag) + 32), MEANINGS_16((tag) + 48)

static const tag_meaning meanings[256] = {MEANINGS_64(0), MEANINGS_64(64), MEANINGS_64(128),
                                          MEANINGS_64(192)};

// Selects without a branch, because the kinds and lengths of elements vary unpredictably.
ALWAYS_INLINE const uint8_t *select_pointer(bool takes_first, const uint8_t *first,
                                            const uint8_t *second) {
    __asm__("" : "+r"(first), "+r"(second)); // forces both to be computed
    return __builtin_expect_with_probability(takes_first, 1, 0.5) ? first : second;
}

// Always moving the longest size is cheaper than a branch on the length. But a load stalls if it
// overlaps a store that is still pending. So the vectors are narrow, and a short element takes the
// bytes that it does not need from `filler`, to which nothing is stored.
ALWAYS_INLINE void move_longest(uint8_t *to, const uint8_t *from, size_t length,
                                const uint8_t *filler) {
    typedef uint8_t vector __attribute__((vector_size(16), aligned(1), may_alias));
    _Static_assert(4 * sizeof(vector) == SNAPPY_MAX_COPY, "four vectors hold any copy");
    const vector *rest = (const vector *)select_pointer(length > sizeof(vector), from, filler);
    vector *target = (vector *)to;
    target[0] = *(const vector *)from;
    target[1] = rest[1];
    target[2] = rest[2];
    target[3] = rest[3];
}

// Treats literals and copies alike, as one move of a fixed size. It stops near the end of either
// buffer, and at an element that is rare, overlaps itself or is wrong. It always leaves some input.
ALWAYS_INLINE void decode_quickly(cursor *at) {
    if (input_left(at) <= 1 + SNAPPY_MAX_COPY || output_left(at) <= SNAPPY_MAX_COPY)
        return;
    const uint8_t *in = at->in, *in_limit = at->in_end - 1 - SNAPPY_MAX_COPY;
    uint8_t *out = at->out_start;
    size_t done = (size_t)(at->out - out), limit = (size_t)(at->out_end - out) - SNAPPY_MAX_COPY;
    do {
        size_t tag = *in, kind = tag & 3;
        const tag_meaning *meaning = &meanings[tag];
        size_t offset = (size_t)(load16(in + 1) & meaning->offset_mask) + meaning->offset_base;
        if (UNLIKELY(offset < meaning->least_offset || offset > done))
            break;
        const uint8_t *from = select_pointer(kind == SNAPPY_LITERAL, in + 1, out + done - offset);
        move_longest(out + done, from, meaning->length, in + 1);
        done += meaning->length;
        in = select_pointer(kind == SNAPPY_LITERAL, in + 2 + (tag >> 2), in + 1 + kind);
    } while (in < in_limit && done < limit);
    at->in = in;
    at->out = out + done;
}

ALWAYS_INLINE bool decode_elements(cursor at) {
    while (input_left(&at)) {
        decode_quickly(&at);
        if (!decode_element(&at))
            return false;
    }
    return !output_left(&at);
}

status snappy_decode_raw(const uint8_t *packed, size_t packed_size, uint8_t *plain,
                         size_t plain_size, void *scratch) {
    (void)scratch;
    cursor at = {.in = packed, .in_end = packed + packed_size, .out_end = plain + plain_size};
    at.out = at.out_start = plain;
    uint64_t stated_size;
    if (!read_preamble(&at, &stated_size) || stated_size != plain_size)
        return STATUS_BAD_PAYLOAD;
    return decode_elements(at) ? STATUS_OK : STATUS_BAD_PAYLOAD;
}

size_t snappy_decode_start(const uint8_t *packed, size_t packed_size, uint8_t *plain, size_t room) {
    cursor at = {.in = packed, .in_end = packed + packed_size, .out_end = plain + room};
    at.out = at.out_start = plain;
    for (bool valid = read_preamble(&at, &(uint64_t){0}); valid && input_left(&at);)
        valid = decode_element(&at);
    return (size_t)(at.out - plain);
}

// Passes over an element, and adds its length to `*done`.
static snappy_validity trace_element(cursor *at, uint64_t *done) {
    size_t tag = *at->in++;
    uint64_t length, offset;
    if ((tag & 3) != SNAPPY_LITERAL) {
        if (!read_copy(at, tag, &length, &offset))
            return SNAPPY_UNFINISHED;
        bool has_source = offset > 0 && offset <= *done;
        *done += length;
        return has_source ? SNAPPY_COMPLETE : SNAPPY_BROKEN;
    }
    if (!read_literal(at, tag, &length))
        return SNAPPY_UNFINISHED;
    *done += ++length;
    if (length > input_left(at))
        return SNAPPY_UNFINISHED;
    at->in += length;
    return SNAPPY_COMPLETE;
}

snappy_validity snappy_trace(const uint8_t *packed, size_t size) {
    cursor at = {.in = packed, .in_end = packed + size};
    uint64_t plain_size, done = 0;
    snappy_validity validity = read_preamble(&at, &plain_size) ? SNAPPY_COMPLETE : SNAPPY_BROKEN;
    while (validity == SNAPPY_COMPLETE && input_left(&at))
        validity = trace_element(&at, &done);
    if (done > plain_size)
        return SNAPPY_BROKEN;
    return validity == SNAPPY_COMPLETE && done < plain_size ? SNAPPY_UNFINISHED : validity;
}

status snappy_decode(const uint8_t *packed, size_t packed_size, uint8_t *plain, size_t plain_size,
                     void *scratch) {
    size_t count = snappy_piece_count((uint32_t)plain_size);
    size_t used = count * SNAPPY_SIZE_BYTES;
    if (used > packed_size)
        return STATUS_BAD_PAYLOAD;
    for (size_t i = 0; i < count; i++) {
        size_t size = load32(packed + i * SNAPPY_SIZE_BYTES), at = i * SNAPPY_PIECE;
        if (size > packed_size - used ||
            snappy_decode_raw(packed + used, size, plain + at, MIN(plain_size - at, SNAPPY_PIECE),
                              scratch) != STATUS_OK)
            return STATUS_BAD_PAYLOAD;
        used += size;
    }
    return used == packed_size ? STATUS_OK : STATUS_BAD_PAYLOAD;
}
