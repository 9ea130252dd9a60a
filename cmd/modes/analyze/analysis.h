// The steps of --analyze: it guesses what an excerpt holds, measures it, tries each codec on it,
// and reports the result.
#pragma once

#include "cmd/modes/analyze/excerpt.h"
#include "codecs/codec.h"
#include "codecs/filters/sample.h"
#include "util/bits.h"

typedef enum {
    KIND_EMPTY,
    KIND_TEXT,
    KIND_NUMBERS,
    KIND_INCOMPRESSIBLE,
    KIND_BINARY, // none of the others
} reported_kind;

// Anything but numbers is described as one column of unsigned bytes.
typedef struct {
    reported_kind kind;
    const char *type; // as --type names it
    bool is_signed;   // of integers
    uint32_t value_size, columns;
    uint32_t prefix; // values start at this offset, modulo their size
} content_guess;

// The guess that fits most of the excerpt. Returns false, with errno set, if memory runs out.
bool guess_content(const excerpt *taken, content_guess *guess);

// Overrides the guess with what the user gave: `type` unless it is NULL, and the columns of
// `params`.
void guess_defer_to_user(const excerpt *taken, const char *type, encode_params params,
                         content_guess *guess);

// How many values need 0, 1, 2... bits, as they are and as differences within their columns. The
// sign of a signed integer, or of a difference, takes a bit.
typedef struct {
    uint64_t values[64 + 1], differences[64 + 1];
} width_counts;

// The order-0 entropy, in bits a symbol.
double statistics_entropy_of(const uint64_t *counts, size_t symbols);
double statistics_entropy(const uint8_t *bytes, size_t size);

// Adds to `counts`.
void statistics_count_widths(const excerpt *taken, const content_guess *content,
                             width_counts *counts);

// Eight bytes can be read at `bytes`.
static inline uint64_t value_at(const uint8_t *bytes, uint32_t size) {
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): the size is 1 to 8
    return load64(bytes) & UINT64_MAX >> (64 - 8 * size);
}

// Takes the low `size` bytes as signed, so that small numbers of either sign have few bits.
static inline uint64_t value_zigzag(uint64_t value, uint32_t size) {
    return sample_zigzag(value << (64 - 8 * size), size);
}

// The zigzag of the difference from the value `stride` bytes before.
static inline uint64_t value_change_at(const uint8_t *bytes, uint32_t size, uint32_t stride) {
    return value_zigzag(load64(bytes) - load64(bytes - stride), size);
}

// The bytes between sampled values, such that a few thousand cover the block. It is one value or a
// prime number of them, so that the samples meet every column.
static inline uint32_t sampling_stride(uint32_t block_size, uint32_t size) {
    uint32_t count = block_size / size;
    return size * (count > (4U << 20)   ? 1031
                   : count > (1U << 19) ? 131
                   : count > (1U << 16) ? 17
                                        : 1);
}

enum {
    ADVICE_OPTIONS_MAX = 5,
};

// A codec's ratio on the excerpt, and the options that get it.
typedef struct {
    const char *codec;
    double ratio; // of the whole archive
    char options[ADVICE_OPTIONS_MAX][32];
    size_t option_count;
} advice;

typedef struct {
    advice items[1 + CODEC_COUNT]; // for auto, and then for each codec that users may choose
    size_t count;
} advice_list;

// Returns false, with errno set, if memory runs out.
bool advise(const excerpt *taken, const content_guess *content, int level, advice_list *list);

typedef struct {
    const char *name;
    const excerpt *taken;
    double entropy; // bits for each byte
    content_guess content;
    width_counts widths;
    advice_list codecs;
} analysis;

void analysis_print_text(const analysis *found);
void analysis_print_json(const analysis *found);
