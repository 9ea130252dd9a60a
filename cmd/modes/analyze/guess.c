// Guesses what each block of an excerpt holds, and lets the blocks vote.
#include "cmd/modes/analyze/analysis.h"

#include <stdlib.h>

#include "cmd/messages/utf8.h"
#include "codecs/filters/filters.h"

// Floats are recognised by their exponents. Real quantities keep to a narrow band of those, whereas
// integers and misaligned floats do not.
typedef struct {
    const char *type;
    uint32_t size, exponent_bits;
    int lowest, highest; // likely exponents
    double most_entropy; // of the exponent, in bits
    bool needs_both_signs;
} float_format;

// Narrow formats go first, since two narrow floats also pass for a wide one. But f16 goes last:
// nearly any 16-bit number is a likely f16, and only having both signs tells it from an integer.
static const float_format float_formats[] = {
    {"bf16", 2, 8, -32, 16, 4.2, false},
    {"f32", 4, 8, -48, 48, 6.5, false},
    {"f64", 8, 11, -100, 100, 7.5, false},
    {"f16", 2, 5, -14, 12, 4.2, true},
};

enum {
    EXPONENTS_MAX = 1 << 11,
    LEAST_EVIDENCE = 16, // values
};

typedef struct {
    uint64_t seen, likely, negative; // zeros and NaNs say nothing, and are not seen
    uint64_t exponents[EXPONENTS_MAX];
} exponent_census;

static void add_value(exponent_census *census, const float_format *format, uint64_t value) {
    uint32_t sign_at = 8 * format->size - 1, fraction_bits = sign_at - format->exponent_bits;
    uint64_t magnitude = value & ~((uint64_t)1 << sign_at), field = magnitude >> fraction_bits;
    uint64_t highest_field = (1U << format->exponent_bits) - 1;
    // Small negative integers have the exponent of a NaN too, but not the usual NaN's fraction.
    bool is_usual_nan = field == highest_field && magnitude << (65 - fraction_bits) == 0;
    if (magnitude == 0 || is_usual_nan)
        return;
    int exponent = (int)field - (int)(highest_field / 2);
    census->seen++;
    census->likely += exponent >= format->lowest && exponent <= format->highest;
    census->negative += value >> sign_at;
    census->exponents[field]++;
}

static bool values_fit(excerpt_block block, const float_format *format, uint32_t start) {
    exponent_census census = {0};
    uint32_t step = 2 * sampling_stride(block.size, format->size), count = 0;
    for (uint32_t at = start; at + format->size <= block.size; at += step, count++)
        add_value(&census, format, value_at(block.bytes + at, format->size));
    uint64_t rarer_sign = MIN(census.negative, census.seen - census.negative);
    return census.seen >= MAX(count / 64, LEAST_EVIDENCE) &&
           census.likely >= census.seen - census.seen / 12 &&
           statistics_entropy_of(census.exponents, EXPONENTS_MAX) <= format->most_entropy &&
           (!format->needs_both_signs || rarer_sign > census.seen / 8);
}

// Even and odd values must each fit, or they are the halves of something wider.
static bool recognise_floats(excerpt_block block, content_guess *guess) {
    for (size_t i = 0; i < COUNT_OF(float_formats); i++) {
        const float_format *format = &float_formats[i];
        for (uint32_t prefix = 0; prefix < format->size; prefix++) {
            if (values_fit(block, format, prefix) &&
                values_fit(block, format, prefix + format->size)) {
                *guess =
                    (content_guess){KIND_NUMBERS, format->type, false, format->size, 1, prefix};
                return true;
            }
        }
    }
    return false;
}

enum {
    WIDTH_COST = 2, // bits that it takes to say how wide a difference is
    BALLOTS_MAX = 64,
};

static const encode_params automatic = {
    .codec = CODEC_LZSS, .level = LEVEL_DEFAULT, .automatic = true};

static content_guess bytes_of_kind(reported_kind kind) {
    return (content_guess){.kind = kind, .type = "u8", .value_size = 1, .columns = 1};
}

// Bytes that are all printable may still be small numbers, if they have a stride and no spaces.
static bool is_text(excerpt_block block, bool has_stride) {
    size_t strange = 0, spaces = 0;
    for (size_t at = 0, length; at < block.size; at += MAX(length, 1)) {
        uint8_t byte = block.bytes[at];
        bool is_space = byte == ' ' || (byte >= '\t' && byte <= '\r');
        length = byte < 0x80 ? 1 : utf8_length((const char *)block.bytes + at);
        spaces += is_space;
        strange += length == 0 || (byte < ' ' && !is_space && byte != '\033');
    }
    return strange <= block.size / 50 && (spaces > 0 || !has_stride);
}

// Even random bytes measure below 8 bits each, by about 184 bits divided by their number.
static bool looks_random(excerpt_block block) {
    return block.size >= SURVEY_MIN_SIZE &&
           statistics_entropy(block.bytes, block.size) > 7.99 - 250.0 / block.size;
}

// The share of their bits that values take as differences within their columns.
static double difference_share(excerpt_block block, const filter *shape) {
    uint32_t size = shape->value_size, stride = filter_stride(shape),
             step = sampling_stride(block.size, size);
    uint64_t bits = 0, count = 0;
    for (uint32_t at = shape->prefix + stride; at + size <= block.size; at += step, count++)
        bits += WIDTH_COST + bit_length64(value_change_at(block.bytes + at, size, stride));
    return (double)bits / (double)(count * 8 * size);
}

// Signed numbers are often just below 0 and seldom near their limits. Read as unsigned, those are
// the highest values and the middle ones. A byte of 255 is left out, as it usually means full
// scale.
static bool is_signed(excerpt_block block, const filter *shape) {
    uint32_t size = shape->value_size, step = sampling_stride(block.size, size);
    uint64_t below_zero = 0, at_edge = 0;
    for (uint32_t at = shape->prefix; at + size <= block.size; at += step) {
        uint64_t value = value_at(block.bytes + at, size), eighth = value >> (8 * size - 3);
        below_zero += eighth == 7 && value != UINT8_MAX;
        at_edge += eighth == 3 || eighth == 4;
    }
    // The last term allows for a header, which may have a few of any value.
    return below_zero > 4 * at_edge + block.size / step / 1000;
}

static content_guess as_integers(excerpt_block block, const filter *shape) {
    static const char *const types[][SURVEY_SIZES] = {{"u8", "u16", "u32", "u64"},
                                                      {"i8", "i16", "i32", "i64"}};
    bool has_sign = is_signed(block, shape);
    return (content_guess){KIND_NUMBERS,   types[has_sign][floor_log2(shape->value_size)],
                           has_sign,       shape->value_size,
                           shape->columns, shape->prefix};
}

// Programs and other binary data have strides too. But their differences are not small, and no
// filter helps them.
static content_guess guess_integers(excerpt_block block, const survey_shapes *shapes,
                                    void *scratch) {
    const filter *best = NULL;
    double lowest = 0;
    for (const filter *shape = shapes->of_size; shape < shapes->of_size + SURVEY_SIZES; shape++) {
        double share = shape->columns ? difference_share(block, shape) : 0;
        if (shape->columns && (!best || share <= lowest)) {
            best = shape;
            lowest = share;
        }
    }
    bool fits = best && (lowest < 0.5 || choose_filter(block.bytes, block.size, &automatic,
                                                       (uint8_t[BRANCH_MAP_MAX]){0}, scratch)
                                                 .columns > 0);
    return fits ? as_integers(block, best) : bytes_of_kind(KIND_BINARY);
}

static content_guess guess_block(excerpt_block block, void *scratch) {
    survey_shapes shapes = choose_shapes(block.bytes, block.size, &automatic);
    if (is_text(block, choice_widest_shape(&shapes).columns > 0))
        return bytes_of_kind(KIND_TEXT);
    content_guess guess;
    if (recognise_floats(block, &guess)) {
        guess.columns = MAX(shapes.of_size[floor_log2(guess.value_size)].columns, 1);
        return guess;
    }
    guess = guess_integers(block, &shapes, scratch);
    return guess.kind == KIND_BINARY && looks_random(block) ? bytes_of_kind(KIND_INCOMPRESSIBLE)
                                                            : guess;
}

typedef struct {
    content_guess guess;
    size_t bytes;
} ballot;

static bool agree(const content_guess *a, const content_guess *b) {
    return a->kind == b->kind && strcmp(a->type, b->type) == 0 && a->columns == b->columns;
}

bool guess_content(const excerpt *taken, content_guess *guess) {
    void *scratch = aligned_alloc(64, ROUND_UP(choose_filter_scratch(BLOCK_SIZE_MAX), 64));
    if (!scratch)
        return false;
    // The guess does not depend on -B.
    excerpt whole_blocks = *taken;
    whole_blocks.stream_block_size = BLOCK_SIZE_DEFAULT;
    ballot ballots[BALLOTS_MAX], *winner = ballots;
    *winner = (ballot){bytes_of_kind(KIND_EMPTY), 0};
    excerpt_block block = {0};
    for (size_t count = 1; count < BALLOTS_MAX && excerpt_next_block(&whole_blocks, &block);
         count++) {
        ballots[count] = (ballot){guess_block(block, scratch), 0};
        ballot *first_alike = ballots;
        while (!agree(&first_alike->guess, &ballots[count].guess))
            first_alike++;
        first_alike->bytes += block.size;
        winner = first_alike->bytes > winner->bytes ? first_alike : winner;
    }
    free(scratch);
    *guess = winner->guess;
    return true;
}

void guess_defer_to_user(const excerpt *taken, const char *type, encode_params params,
                         content_guess *guess) {
    excerpt_block first = {0};
    if ((!type && params.columns == 0) || !excerpt_next_block(taken, &first))
        return;
    if (type)
        *guess = (content_guess){
            .type = type, .is_signed = *type == 'i', .value_size = params.value_size};
    else if (params.columns * guess->value_size > FILTER_MAX_STRIDE)
        *guess = bytes_of_kind(KIND_NUMBERS);
    params.value_size = guess->value_size;
    survey_shapes shapes = choose_shapes(first.bytes, first.size, &params);
    const filter *shape = &shapes.of_size[floor_log2(guess->value_size)];
    guess->kind = KIND_NUMBERS;
    guess->columns = MAX(MAX(shape->columns, params.columns), 1);
    guess->prefix = shape->prefix;
}
