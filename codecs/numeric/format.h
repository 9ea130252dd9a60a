// The layout of a numeric block, for both devices. gcz(5) is the specification.
//
// A block is one column of values, cut into pages that are coded independently. A page's steps
// (values.h) turn its values into a few streams of 32-bit numbers. A stream's own steps predict
// each number from earlier ones, which leaves residuals. A residual is coded as the bin that it
// falls in, by rANS, and its raw offset in that bin (model.h).
//
// A filter may have joined a table's columns into that one. Pages may then be shorter, so that
// each lies within one of them.
//
// The payload is a header, the size of each page, the pages, and then the prefix and the tail: the
// plain bytes before the first value and after the last.
#pragma once

#include "codecs/codec.h"
#include "codecs/entropy/team.h"
#include "util/bits.h"

// The CPU compiles the shared code once for each tier, and the file that does so sets this.
#ifndef NUMERIC_TARGET
#define NUMERIC_TARGET
#endif

// A TEAM_STEP is called by all threads of a team together, and returns the same to each. A
// TEAM_LOOP is a step that is copied for its constant arguments. nvcc would inline every step,
// which takes it a minute.
#ifdef __CUDACC__
#define TEAM_STEP static __device__ __noinline__
#define TEAM_LOOP static __device__ __forceinline__
#else
#define TEAM_STEP static inline NUMERIC_TARGET
#define TEAM_LOOP ALWAYS_INLINE NUMERIC_TARGET
#endif

// A step cannot know which of a GPU's memories its pointers are to, and accesses are faster if it
// is told.
#ifdef __CUDA_ARCH__
#define ASSUME_SHARED(pointer) __builtin_assume(__isShared(pointer))
#define ASSUME_GLOBAL(pointer) __builtin_assume(__isGlobal(pointer))
#define PREFETCH_ON_GPU(address) asm volatile("prefetch.L1 [%0];" ::"l"(address))
#else
#define ASSUME_SHARED(pointer) ((void)0)
#define ASSUME_GLOBAL(pointer) ((void)0)
#define PREFETCH_ON_GPU(address) ((void)0)
#endif

#if defined(__CUDA_ARCH__)
#define FULLY_UNROLLED _Pragma("unroll")
#define UNROLLED_ON_GPU _Pragma("unroll 4") // for a loop that only loads
#elif defined(__CUDACC__) || defined(__clang__)
#define FULLY_UNROLLED
#define UNROLLED_ON_GPU
#else
#define UNROLLED_ON_GPU
#define FULLY_UNROLLED _Pragma("GCC unroll 32")
#endif

// A GPU thread waits a microsecond for a load, and no compiler moves a load above a store. So a
// long loop takes its indexes in bursts: it loads for all of a burst, and only then stores. Loads
// past the end repeat the last one. On the CPU a burst is one index, which leaves a plain loop to
// be vectorized.
// NOLINTBEGIN(bugprone-macro-parentheses): it declares `index`
#define FOR_BURST(nth, index, next_index)                                                          \
    for (uint32_t nth = 0, index = burst_start; (nth) < BURST_SIZE;                                \
         (nth)++, (index) = (next_index), (void)(index))
// NOLINTEND(bugprone-macro-parentheses)
#ifdef __CUDA_ARCH__
#define BURST_SIZE 8U
#define FOR_LOADS(nth, index)                                                                      \
    FULLY_UNROLLED FOR_BURST(nth, index, min(index + TEAM_SIZE, bursts_end - 1))
#define FOR_STORES(nth, index)                                                                     \
    FULLY_UNROLLED FOR_BURST(nth, index, index + TEAM_SIZE) if (index < bursts_end)
#else
#define BURST_SIZE 1U
#define FOR_LOADS(nth, index) FOR_BURST(nth, index, 0)
#define FOR_STORES(nth, index) FOR_BURST(nth, index, 0)
#endif
#define TEAM_FOR_BURSTS(count)                                                                     \
    for (uint32_t burst_start = TEAM_RANK, bursts_end = (count); burst_start < bursts_end;         \
         burst_start += BURST_SIZE * TEAM_SIZE)

enum {
    NUMERIC_HEADER_SIZE = 4, // and 4 more with BLOCK_SHORT_PAGES
    NUMERIC_PAGE = 1 << 16,  // values
    SHORT_PAGE_UNIT = 4,     // values, so that a page of plain bytes leaves the next one aligned
    SHORT_PAGE_SIZE_MIN = 4 << 10, // bytes
    SHORT_PAGES_MAX = 128,         // in a block that gcz writes
    DICTIONARY_MAX = NUMERIC_PAGE / 2,
    PAGE_STREAMS_MAX = 4, // besides the dictionary's indexes

    // The steps of a block.
    BLOCK_BIG_ENDIAN = 1,
    BLOCK_SHORT_PAGES = 2,
    BLOCK_STEPS = 3,

    // The steps of a page.
    PAGE_DICTIONARY = 1,
    PAGE_LINEAR = 2,
    PAGE_DECIMAL = 4,
    PAGE_FILL = 8,
    PAGE_ORDERED = 16,
    PAGE_SIGN_LOW = 32,
    PAGE_STEPS = 63,

    // The steps of a stream.
    STREAM_DELTA = 1,
    STREAM_LAG = 2, // a second difference, from the number `lag` before
    STREAM_LPC = 4, // linear prediction
    STREAM_SPARSE = 8,
    STREAM_STEPS = 15,

    EXCEPTION_SIZE = 6, // in a sparse stream: a position and a residual
    LPC_ORDER = 12,
    LPC_SHIFT_MAX = 15,

    LANES = 32,
    LANE_LENGTH_MIN = 256,
    LANE_LENGTH_UNIT = 32,
};

typedef struct {
    uint32_t steps;
    uint32_t count; // of numbers
    uint32_t lag, lpc_shift;
    uint32_t center; // is subtracted after the differences
} stream_header;

// Each lane of a stream has its own rANS state, and takes the next so many residuals.
SHARED_INLINE uint32_t lane_length(uint32_t count) {
    uint32_t length = DIVIDE_UP(count, (uint32_t)LANES * LANE_LENGTH_UNIT) * LANE_LENGTH_UNIT;
    return MAX(length, (uint32_t)LANE_LENGTH_MIN);
}

SHARED_INLINE uint32_t lane_count(uint32_t count) {
    return DIVIDE_UP(count, lane_length(count));
}

// The residuals that this lane really has.
SHARED_INLINE uint32_t lane_size(uint32_t count, uint32_t lane) {
    uint32_t length = lane_length(count);
    return lane * length < count ? MIN(length, count - lane * length) : 0;
}

// `sum` is that of the coefficients times the earlier numbers, less their center.
SHARED_INLINE uint32_t lpc_prediction(uint32_t sum, uint32_t shift) {
    return (uint32_t)((int32_t)(sum + (1U << shift >> 1)) >> shift);
}

// The prediction for the number at `here`, of which `known` predecessors are in its lane.
SHARED_INLINE uint32_t lpc_prediction_at(const uint32_t *here, uint32_t known, uint32_t center,
                                         const int16_t *coefficients, uint32_t shift) {
    uint32_t sum = 0;
    FULLY_UNROLLED
    for (uint32_t i = 0; i < LPC_ORDER; i++)
        sum += i < known ? (uint32_t)coefficients[i] * (*(here - 1 - i) - center) : 0;
    return lpc_prediction(sum, shift);
}

// Reads the fields of a payload. After the first fault, `result` stays and every field is 0.
typedef struct {
    const uint8_t *next;
    uint32_t left;
    status result;
} cursor;

SHARED_INLINE void cursor_require(cursor *from, bool condition) {
    if (!condition && from->result == STATUS_OK)
        from->result = STATUS_BAD_PAYLOAD;
}

// The bytes may be read only if the cursor has no fault afterwards.
SHARED_INLINE const uint8_t *cursor_take(cursor *from, uint64_t size) {
    const uint8_t *bytes = from->next;
    cursor_require(from, size <= from->left);
    if (from->result == STATUS_OK) {
        from->next += size;
        from->left -= (uint32_t)size;
    }
    return bytes;
}

SHARED_INLINE uint64_t cursor_field(cursor *from, uint32_t size) {
    const uint8_t *bytes = cursor_take(from, size);
    uint64_t value = 0;
    for (uint32_t i = 0; i < size && from->result == STATUS_OK; i++)
        value |= (uint64_t)bytes[i] << 8 * i;
    return value;
}

// A set of steps is a byte and then its complement, which tells damage from a newer gcz's step.
SHARED_INLINE uint32_t steps_field(uint32_t steps) {
    return steps | (steps ^ 0xFF) << 8;
}

SHARED_INLINE uint32_t cursor_steps(cursor *from, uint32_t known) {
    uint32_t field = (uint32_t)cursor_field(from, 2), steps = field & 0xFF;
    cursor_require(from, field == steps_field(steps));
    if (from->result == STATUS_OK && steps & ~known)
        from->result = STATUS_NEWER;
    return from->result == STATUS_OK ? steps : 0;
}

// Every thread of the team calls this and gets the end of the field, but only one writes it.
SHARED_INLINE uint8_t *put_field(uint8_t *to, uint64_t value, uint32_t size) {
    for (uint32_t i = 0; i < size && team_leads(); i++)
        to[i] = (uint8_t)(value >> 8 * i);
    return to + size;
}

#ifdef __CUDACC__
template <typename T> __device__ void team_copy_units(T *to, const T *from, uint32_t count) {
    TEAM_FOR_BURSTS (count) {
        T units[BURST_SIZE];
        FOR_LOADS (k, i)
            units[k] = from[i];
        FOR_STORES (k, i)
            to[i] = units[k];
    }
}
#endif

TEAM_STEP void team_copy(uint8_t *to, const uint8_t *from, uint32_t size) {
#ifdef __CUDACC__
    if (((uintptr_t)to | (uintptr_t)from | size) % 2 == 0)
        team_copy_units((uint16_t *)to, (const uint16_t *)from, size / 2);
    else
        team_copy_units(to, from, size);
#else
    memcpy(to, from, size);
#endif
}

SHARED_INLINE void team_fill(uint8_t *to, uint8_t byte, uint32_t size) {
#ifdef __CUDA_ARCH__
    TEAM_FOR (i, size)
        to[i] = byte;
#else
    memset(to, byte, size);
#endif
}

// How a block's plain bytes are read as values.
typedef struct {
    uint32_t value_size, prefix;
    uint32_t count;       // of values
    uint32_t edges;       // the size of the prefix and the tail together
    uint32_t page_length; // in values; the last page may have fewer
    bool is_big_endian;
} column_layout;

SHARED_INLINE column_layout lay_out_column(uint32_t plain_size, uint32_t value_size,
                                           uint32_t prefix, bool is_big_endian) {
    uint32_t count = (plain_size - prefix) / value_size;
    column_layout layout = {value_size,   prefix,       count, plain_size - count * value_size,
                            NUMERIC_PAGE, is_big_endian};
    return layout;
}

SHARED_INLINE uint32_t page_count(const column_layout *layout) {
    return DIVIDE_UP(layout->count, layout->page_length);
}

SHARED_INLINE bool is_short_page_length(uint32_t length, uint32_t value_size) {
    return length < NUMERIC_PAGE && length % SHORT_PAGE_UNIT == 0 &&
           length * value_size >= SHORT_PAGE_SIZE_MIN;
}

// A block that was not described as a table is coded as single bytes. If it has several columns,
// they follow one another. Those that differ are each shared evenly among pages of their own.
SHARED_INLINE column_layout described_column(const description *content, uint32_t plain_size) {
    if (!description_is_table(content) || content->prefix + content->value_size > plain_size)
        return lay_out_column(plain_size, 1, 0, false);
    column_layout layout =
        lay_out_column(plain_size, content->value_size, content->prefix, content->is_big_endian);
    if (!content->columns_differ)
        return layout;
    uint32_t records = DIVIDE_UP(layout.count, content->columns);
    uint32_t pages_each = DIVIDE_UP(records, (uint32_t)NUMERIC_PAGE);
    uint32_t length = ROUND_UP(DIVIDE_UP(records, pages_each), (uint32_t)SHORT_PAGE_UNIT);
    if (content->columns * pages_each <= SHORT_PAGES_MAX &&
        is_short_page_length(length, layout.value_size))
        layout.page_length = length;
    return layout;
}

SHARED_INLINE uint32_t page_value_count(const column_layout *layout, uint32_t page) {
    return MIN(layout->count - page * layout->page_length, layout->page_length);
}

// Where the page's values start in the plain bytes.
SHARED_INLINE uint32_t page_plain_at(const column_layout *layout, uint32_t page) {
    return layout->prefix + page * layout->page_length * layout->value_size;
}

// Where this byte of the prefix and the tail stands in the plain bytes.
SHARED_INLINE uint32_t edge_plain_at(const column_layout *layout, uint32_t edge) {
    return edge < layout->prefix ? edge : edge + layout->count * layout->value_size;
}

SHARED_INLINE bool has_short_pages(const column_layout *layout) {
    return layout->page_length < NUMERIC_PAGE;
}

SHARED_INLINE uint32_t column_header_size(const column_layout *layout) {
    return NUMERIC_HEADER_SIZE + (has_short_pages(layout) ? 4U : 0U);
}

// The header is the lowest column_header_size() bytes of this.
SHARED_INLINE uint64_t column_header(const column_layout *layout) {
    uint32_t steps = (layout->is_big_endian ? BLOCK_BIG_ENDIAN : 0) |
                     (has_short_pages(layout) ? BLOCK_SHORT_PAGES : 0);
    return steps_field(steps) | layout->value_size << 16 | layout->prefix << 24 |
           (uint64_t)layout->page_length << 32;
}

// Checks the header and the sizes of the pages. The pages start at the cursor afterwards.
SHARED_INLINE column_layout read_column_header(cursor *from, uint32_t plain_size) {
    uint32_t steps = cursor_steps(from, BLOCK_STEPS);
    uint32_t value_size = (uint32_t)cursor_field(from, 1), prefix = (uint32_t)cursor_field(from, 1);
    cursor_require(from, is_value_size(value_size) && prefix < value_size &&
                             prefix + value_size <= plain_size);
    uint32_t page_length = NUMERIC_PAGE;
    if (steps & BLOCK_SHORT_PAGES) {
        page_length = (uint32_t)cursor_field(from, 4);
        cursor_require(from, is_short_page_length(page_length, value_size));
    }
    if (from->result != STATUS_OK)
        return lay_out_column(0, 1, 0, false);
    column_layout layout = lay_out_column(plain_size, value_size, prefix, steps & BLOCK_BIG_ENDIAN);
    layout.page_length = page_length;
    uint64_t total = layout.edges;
    for (uint32_t page = 0; page < page_count(&layout); page++) {
        uint64_t size = cursor_field(from, 4);
        uint32_t raw_size = page_value_count(&layout, page) * value_size;
        cursor_require(from, size == raw_size || (size < raw_size && size % 2 == 0));
        total += size;
    }
    cursor_require(from, total == from->left);
    return layout;
}
