// Guesses what each block of an excerpt holds, and lets the blocks vote.
#include "cmd/modes/analyze/guess.h"

#include <stdlib.h>

#include "cmd/messages/utf8.h"
#include "cmd/modes/analyze/floats.h"
#include "cmd/modes/analyze/statistics.h"
#include "cmd/modes/analyze/values.h"
#include "codecs/filters/filters.h"

enum {
    WIDTH_COST = 2, // bits that it takes to say how wide a difference is
    BALLOTS_MAX = 64,
};

static const encode_params automatic = {
    .codec = CODEC_LZSS, .level = LEVEL_DEFAULT, .automatic = true};

static content_guess bytes_of_kind(data_kind kind) {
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

// A sample's entropy falls short of the source's by about 184 bits in all.
static bool is_noise(excerpt_block block) {
    return block.size >= SURVEY_MIN_SIZE &&
           statistics_entropy(block.bytes, block.size) > 7.99 - 250.0 / block.size;
}

// The share of their bits that values take as differences within their columns.
static double difference_share(excerpt_block block, const filter *shape) {
    uint32_t size = shape->value_size, stride = filter_stride(shape),
             hop = value_hop(block.size, size);
    uint64_t bits = 0, count = 0;
    for (uint32_t at = shape->prefix + stride; at + size <= block.size; at += hop, count++)
        bits += WIDTH_COST + bit_length64(value_change_at(block.bytes + at, size, stride));
    return (double)bits / (double)(count * 8 * size);
}

// Signed numbers gather just below 0, and shun the top bit's edge, which unsigned ones cross
// freely. A byte of 255 is most often a full scale.
static bool is_signed(excerpt_block block, const filter *shape) {
    uint32_t size = shape->value_size, hop = value_hop(block.size, size);
    uint64_t below_zero = 0, at_edge = 0;
    for (uint32_t at = shape->prefix; at + size <= block.size; at += hop) {
        uint64_t value = value_at(block.bytes + at, size), eighth = value >> (8 * size - 3);
        below_zero += eighth == 7 && value != UINT8_MAX;
        at_edge += eighth == 3 || eighth == 4;
    }
    // A header has a few of any value.
    return below_zero > 4 * at_edge + block.size / hop / 1000;
}

static content_guess as_integers(excerpt_block block, const filter *shape) {
    static const char *const types[][SURVEY_SIZES] = {{"u8", "u16", "u32", "u64"},
                                                      {"i8", "i16", "i32", "i64"}};
    bool has_sign = is_signed(block, shape);
    return (content_guess){KIND_NUMBERS,   types[has_sign][floor_log2(shape->value_size)],
                           has_sign,       shape->value_size,
                           shape->columns, shape->prefix};
}

// Programs and other binary data have strides too, but neither small differences nor a filter.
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
    bool fits = best && (lowest < 0.5 ||
                         choose_filter(block.bytes, block.size, &automatic, scratch).columns > 0);
    return fits ? as_integers(block, best) : bytes_of_kind(KIND_BINARY);
}

static content_guess guess_block(excerpt_block block, void *scratch) {
    survey_shapes shapes = choose_shapes(block.bytes, block.size, &automatic);
    if (is_text(block, choice_widest_shape(&shapes).columns > 0))
        return bytes_of_kind(KIND_TEXT);
    content_guess guess;
    if (floats_recognise(block, &guess)) {
        guess.columns = MAX(shapes.of_size[floor_log2(guess.value_size)].columns, 1);
        return guess;
    }
    guess = guess_integers(block, &shapes, scratch);
    return guess.kind == KIND_BINARY && is_noise(block) ? bytes_of_kind(KIND_NOISE) : guess;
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
