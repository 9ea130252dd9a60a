// What the steps of the numeric encoder share. They are written once, for a team of threads, and
// choose in integer arithmetic, so both devices write the same bytes.
#pragma once

#include "codecs/numeric/model.h"
#include "codecs/numeric/values.h"

enum {
    // Residuals are counted in cells, whose sizes grow with the distance from 0. A group of cells
    // covers the residuals of one sign that have the same highest bit.
    CELL_BITS = 5,
    GROUP_CELLS = 1 << CELL_BITS,
    GROUPS = 2 * (32 - CELL_BITS),
    SPIKE_CELL = GROUPS * GROUP_CELLS, // for one frequent residual that is far from 0
    CELLS = SPIKE_CELL + 1,

    SAMPLE_MAX = 1024, // positions
    SAMPLE_TAPS = 5,   // the values that are taken for each position
    PICKS = 63,        // the part of a sample that gives its quartiles
    DIVISOR_GROUPS = 16,
    DIVISOR_PICKS = 6 * DIVISOR_GROUPS, // the part that is searched for a common divisor

    COST_BIT = 1 << 12, // costs are in this fraction of a bit

    // A page's output has this much room beyond its plain size.
    PAGE_WRITE_SLACK = 2 * MODEL_SIZE_MAX,
    TEAM_SIZE_MAX = 256,
};

// What the encoder is told about a block.
typedef struct {
    column_layout layout;
    data_kind kind;
    uint32_t row_length;
    delta_choice delta;
    uint32_t sample_size;
    uint32_t rates;  // a bit for each rate of the contexts that is tried
    bool is_hurried; // no contexts, no linear prediction, and no dictionary of smooth integers
} numeric_task;

// Where a stream's residuals lie, and what they cost.
typedef struct {
    uint32_t center;
    uint32_t spike;  // a residual that is frequent, after subtracting the center; 0 if none is
    uint32_t spread; // the bits of the distance between the quartiles
    uint32_t cost;   // of one residual
} residual_summary;

typedef struct {
    uint32_t steps, lag;
    bool tries_lpc;
    residual_summary residuals;
} stream_plan;

// What the team uses all the time. On the GPU it is in shared memory.
typedef struct {
    stream_model model;
    uint32_t cells[CELLS];
    uint8_t bin_of_cell[CELLS];
    uint32_t bin_counts[BINS_MAX];
    uint32_t picks[TEAM_SIZE_MAX], quartiles[3];
    uint32_t taken; // for team_take()
    uint32_t states[LANES];
    int16_t coefficients[LANES][LPC_ORDER];
    union {
        uint32_t context_counts[CONTEXTS][BINS_MAX];
        uint32_t odd_cells[CELLS];
        uint32_t small_hash_table[2048];
        uint16_t digit_counts[16 * TEAM_SIZE_MAX];
        int64_t correlations[LANES][LPC_ORDER + 1];
        uint32_t codings[TABLES_MAX * BINS_MAX + 1][4]
            __attribute__((aligned(16)));                        // for the GPU's lanes
        uint64_t wide_picks[DIVISOR_PICKS + 2 * DIVISOR_GROUPS]; // and what each group proposes
    };
} encoder_tables;

// A code is first a residual's cell, and later its context times BINS_MAX plus its bin.
typedef struct {
    uint16_t of[LANE_LENGTH_UNIT];
} __attribute__((aligned(16))) code_group;

typedef struct {
    union {
        uint32_t streams[PAGE_STREAMS_MAX][NUMERIC_PAGE];
        uint64_t sort_keys[2][DICTIONARY_MAX];
    };
    uint32_t indexes[NUMERIC_PAGE];
    uint64_t dictionary[DICTIONARY_MAX];
    union {
        uint32_t differences[NUMERIC_PAGE];
        uint32_t hash_table[2 * DICTIONARY_MAX];
    };
    union {
        uint16_t codes[NUMERIC_PAGE];
        code_group code_groups[NUMERIC_PAGE / LANE_LENGTH_UNIT];
        uint16_t ranks[2 * DICTIONARY_MAX]; // of the values in the hash table
    };
    union {
        struct {
            uint64_t values[SAMPLE_TAPS * SAMPLE_MAX];
            uint32_t residuals[SAMPLE_MAX];
        } sample;
        uint16_t words[NUMERIC_PAGE / WORD_BITS * (SLOT_BITS + BIN_WIDTH_MAX + 1)];
    };
} encoder_buffers;

typedef struct {
    numeric_task task;
    encoder_tables *tables;
    encoder_buffers *buffers;
} page_encoder;

SHARED_INLINE encoder_tables *tables_of(const page_encoder *self) {
    encoder_tables *tables = self->tables;
    ASSUME_SHARED(tables);
    return tables;
}

SHARED_INLINE encoder_buffers *buffers_of(const page_encoder *self) {
    encoder_buffers *buffers = self->buffers;
    ASSUME_GLOBAL(buffers);
    return buffers;
}

// From -4 up, a large block has one sample. A larger one gains next to nothing, and may by chance
// lead to a worse plan than a lower level has.
SHARED_INLINE numeric_task numeric_task_for(const description *content, uint32_t plain_size,
                                            int level, delta_choice delta) {
    numeric_task task = {described_column(content, plain_size),
                         content->kind,
                         content->row_length,
                         delta,
                         SAMPLE_MAX,
                         1 << 1 | 1 << 3 | 1 << 5,
                         level <= HURRIED_LEVEL_MAX && plain_size < QUICK_BLOCK_LIMIT};
    if (!is_slow_level(level) && plain_size < QUICK_BLOCK_LIMIT) {
        task.sample_size = task.is_hurried ? 128 : 256;
        task.rates = 1 << 2;
    } else if (level < 4) {
        task.sample_size = 512;
        task.rates = 1 << 2;
    } else if (level > LEVEL_DEFAULT) {
        task.rates = is_slow_level(level) ? 0x7F : 0x3E;
    }
    return task;
}

// The binary logarithm as a cost, by a polynomial. Prices are too coarse here, since their error
// would be multiplied by counts of many thousands. `value` is not 0.
SHARED_INLINE uint32_t cost_log2(uint32_t value) {
    uint32_t whole = floor_log2(value), part = value << (31 - whole) >> 16 & 0x7FFF;
    uint32_t bulge = 14355 - (part * (7756 - (part * 2632 >> 15)) >> 15);
    return whole * COST_BIT + ((part + ((part * (0x8000 - part) >> 15) * bulge >> 15) + 4) >> 3);
}

// The entropy of some counts is this for their sum, less this for each of them.
SHARED_INLINE uint64_t count_log2(uint32_t count) {
    return (uint64_t)count * cost_log2(count | (count == 0));
}

// Cells are numbered from the lowest residual up, with 2^bits in a group. On a CPU, a float's
// exponent and first bits give the number, since vector units convert much faster than they count
// zeros. The ninth bit from the top is cleared, so that rounding never reaches the first ones.
SHARED_INLINE uint32_t cell_of(uint32_t residual, uint32_t bits) {
    uint32_t sign = (uint32_t)((int32_t)residual >> 31), size = residual ^ sign;
#ifdef __CUDA_ARCH__
    uint32_t width = floor_log2(size >> bits | 1);
    return ((32 - bits) << bits) + (((width << bits) + (size >> width)) ^ sign);
#else
    float converted = (float)(int32_t)(size & ~(size >> 8));
    uint32_t far = (load32(&converted) >> (23 - bits)) - ((126 + bits) << bits);
    uint32_t is_near = (uint32_t)((int32_t)(size - (1U << bits)) >> 31);
    return ((32 - bits) << bits) + (((size & is_near) | (far & ~is_near)) ^ sign);
#endif
}

// The same, but `spike_cell` for a spike that is not 0. With a branch, gcc would not use vectors.
SHARED_INLINE uint32_t cell_or_spike(uint32_t residual, uint32_t bits, uint32_t spike,
                                     uint32_t spike_cell) {
    uint32_t cell = cell_of(residual, bits);
#ifdef __CUDA_ARCH__
    return ((residual == spike) & (spike != 0)) ? spike_cell : cell;
#else
    return cell ^ ((cell ^ spike_cell) & (0U - ((residual == spike) & (spike != 0))));
#endif
}

// The cells between this one and 0.
SHARED_INLINE uint32_t cell_distance(uint32_t cell, uint32_t bits) {
    uint32_t middle = (32 - bits) << bits;
    return cell >= middle ? cell - middle : middle - 1 - cell;
}

SHARED_INLINE uint32_t cell_width(uint32_t cell, uint32_t bits) {
    return MAX(cell_distance(cell, bits) >> bits, 1U) - 1;
}

// The lowest residual of a cell, for CELL_BITS.
SHARED_INLINE uint32_t cell_base(uint32_t cell) {
    uint32_t width = cell_width(cell, CELL_BITS);
    uint32_t index = cell_distance(cell, CELL_BITS) - (width << CELL_BITS);
    return (cell >= SPIKE_CELL / 2 ? index : ~index) << width;
}
