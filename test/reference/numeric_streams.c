// The streams and the coded residuals of the section NUMERIC of man/gcz.5.
#include "test/reference/numeric.h"

#include <string.h>

enum {
    DELTA = 1,
    LAG = 2,
    PREDICTION = 4,
    SPARSE = 8,

    ORDER = 12,
    SLOTS = 4096,
};

typedef struct {
    uint32_t start;
    unsigned width, magnitude;
    unsigned first_slot[4], frequency[4];
} bin;

typedef struct {
    unsigned bin_count, table_count, rate, table_of[16];
    bin bins[128];
    uint8_t owners[4][SLOTS];
} model;

typedef struct {
    uint32_t state;
    int64_t average;
    const bin *last;
} lane;

static int64_t divide_down(int64_t value, unsigned bits) {
    int64_t unit = (int64_t)1 << bits;
    return (value - (value % unit + unit) % unit) / unit;
}

static uint64_t take_code(ref_input *bits, unsigned order) {
    size_t width = ref_count_zero_bits(bits) + order;
    require(width <= 32, "a code is too long");
    return ((uint64_t)1 << width) + ref_take_bits(bits, (unsigned)width) - (1U << order);
}

static unsigned take_changed(ref_input *bits, unsigned before, unsigned highest) {
    uint64_t value = before + ref_undo_zigzag(take_code(bits, 0));
    require(value <= highest, "a width or a magnitude is out of range");
    return (unsigned)value;
}

static void take_table(ref_input *bits, model *self, unsigned table) {
    uint64_t frequency = 0;
    unsigned slot = 0;
    for (unsigned i = 0; i < self->bin_count; i++) {
        unsigned order = 0;
        while (frequency >> (order + 1))
            order++;
        frequency = take_code(bits, order);
        require(slot + frequency <= SLOTS, "the frequencies add up to too much");
        self->bins[i].first_slot[table] = slot;
        self->bins[i].frequency[table] = (unsigned)frequency;
        memset(&self->owners[table][slot], (int)i, frequency);
        slot += (unsigned)frequency;
    }
    require(slot == SLOTS, "the frequencies add up to too little");
}

static void take_model(ref_input *page, model *self) {
    size_t size = ref_take_number(page, 2);
    ref_input bits = ref_take_bytes(page, size, "a model is cut off");
    self->bin_count = (unsigned)ref_take_bits(&bits, 7) + 1;
    self->table_count = (unsigned)ref_take_bits(&bits, 2) + 1;
    bool several = self->table_count > 1;
    self->rate = (unsigned)ref_take_bits(&bits, several ? 3 : 0);
    for (unsigned context = 0; context < 16; context++) {
        self->table_of[context] = (unsigned)ref_take_bits(&bits, several ? 2 : 0);
        require(self->table_of[context] < self->table_count, "a context has no table");
    }
    unsigned width = 0, magnitude = 0;
    uint64_t end = 0;
    for (unsigned i = 0; i < self->bin_count; i++) {
        width = take_changed(&bits, width, 31);
        uint64_t unit = (uint64_t)1 << width;
        uint32_t start = (uint32_t)((ref_divide_up(end, unit) + take_code(&bits, 0)) * unit);
        magnitude = several ? take_changed(&bits, magnitude, 7) : 0;
        self->bins[i] = (bin){.start = start, .width = width, .magnitude = magnitude};
        end = start + unit;
    }
    for (unsigned table = 0; table < self->table_count; table++)
        take_table(&bits, self, table);
    ref_skip_padding(&bits);
    require(size % 2 == 0 && bits.left <= 1, "a model has a wrong size");
}

// Takes one of the three steps of a round, and returns what it adds to the residual.
static uint32_t take_step(lane *self, const model *by, unsigned step) {
    if (step == 0) {
        unsigned table = by->table_of[self->average / 256], slot = self->state % SLOTS;
        const bin *found = self->last = &by->bins[by->owners[table][slot]];
        self->state =
            found->frequency[table] * (self->state / SLOTS) + slot - found->first_slot[table];
        self->average +=
            divide_down(512 * (int64_t)found->magnitude + 256 - self->average, by->rate);
        return found->start;
    }
    unsigned low = self->last->width < 16 ? self->last->width : 16;
    uint32_t unit = 1U << (step == 1 ? low : self->last->width - low), bits = self->state % unit;
    self->state /= unit;
    return step == 1 ? bits : bits * 65536;
}

static void take_coded(ref_input *page, size_t count, size_t length, uint32_t *residuals) {
    static model by;
    take_model(page, &by);
    uint64_t word_count = ref_take_number(page, 4);
    size_t lane_count = ref_divide_up(count, length);
    lane lanes[32];
    for (size_t i = 0; i < lane_count; i++) {
        lanes[i] = (lane){(uint32_t)ref_take_number(page, 4), 2048, by.bins};
        require(lanes[i].state >= 65536, "a first state is too low");
    }
    ref_input words = ref_take_bytes(page, 2 * word_count, "the words run out");
    for (size_t round = 0; round < length; round++) {
        for (unsigned step = 0; step < 3; step++) {
            for (size_t i = 0; i < lane_count && i * length + round < count; i++) {
                residuals[i * length + round] += take_step(&lanes[i], &by, step);
                if (lanes[i].state < 65536)
                    lanes[i].state = lanes[i].state * 65536 + (uint32_t)ref_take_number(&words, 2);
            }
        }
    }
    require(words.left == 0, "words are left over");
    for (size_t i = 0; i < lane_count; i++)
        require(lanes[i].state == 65536, "a last state is wrong");
}

static void take_exceptions(ref_input *page, size_t count, uint32_t *residuals) {
    size_t lowest = 0;
    for (uint64_t left = ref_take_number(page, 2); left > 0; left--) {
        size_t position = ref_take_number(page, 2);
        require(position >= lowest && position < count, "an exception is out of place");
        residuals[position] = (uint32_t)ref_take_number(page, 4);
        lowest = position + 1;
    }
}

static void predict_lane(ref_input *fields, unsigned shift, uint32_t *numbers, size_t count) {
    int16_t coefficients[ORDER];
    for (size_t i = 0; i < ORDER; i++)
        coefficients[i] = (int16_t)ref_take_number(fields, 2);
    for (size_t at = 0; at < count; at++) {
        uint32_t sum = (1U << shift) / 2;
        for (size_t i = 0; i < ORDER && i < at; i++)
            sum += (uint32_t)coefficients[i] * numbers[at - 1 - i];
        numbers[at] += (uint32_t)divide_down((int32_t)sum, shift);
    }
}

static void add_earlier(uint32_t *numbers, size_t count, size_t distance) {
    for (size_t at = distance; at < count; at++)
        numbers[at] += numbers[at - distance];
}

void ref_take_numbers(ref_input *page, size_t count, uint32_t *numbers) {
    unsigned steps = ref_take_steps(page, 15);
    uint32_t center = (uint32_t)ref_take_number(page, 4);
    size_t lag = ref_take_number(page, steps & LAG ? 2 : 0);
    require(!(steps & LAG) || (lag >= 1 && lag < count), "a lag is out of range");
    require(!(steps & PREDICTION && steps & SPARSE), "a sparse stream has a prediction");
    unsigned shift = (unsigned)ref_take_number(page, steps & PREDICTION ? 2 : 0);
    require(shift <= 15, "a shift is too large");
    size_t length = count > 8192 ? 32 * ref_divide_up(count, 1024) : 256;
    size_t predicted_lanes = steps & PREDICTION ? ref_divide_up(count, length) : 0;
    ref_input coefficients = ref_take_bytes(page, predicted_lanes * ORDER * 2, "");

    memset(numbers, 0, count * sizeof *numbers);
    if (steps & SPARSE)
        take_exceptions(page, count, numbers);
    else
        take_coded(page, count, length, numbers);
    for (size_t at = 0; at < predicted_lanes * length; at += length)
        predict_lane(&coefficients, shift, numbers + at, count - at < length ? count - at : length);
    for (size_t at = 0; at < count; at++)
        numbers[at] += center;
    if (steps & LAG)
        add_earlier(numbers, count, lag);
    if (steps & DELTA)
        add_earlier(numbers, count, 1);
}
