// The steps of --analyze: it finds what an excerpt holds, measures it, tries each codec on it,
// and reports the result.
#pragma once

#include "cmd/reports/analyze/excerpt.h"
#include "lib/private.h"

typedef enum {
    KIND_EMPTY,
    KIND_TEXT,
    KIND_NUMBERS,
    KIND_INCOMPRESSIBLE,
    KIND_BINARY, // none of the others
} reported_kind;

// What most of an excerpt holds.
typedef struct {
    reported_kind kind;
    description values; // for anything but numbers, one column of unsigned bytes
    const char *type;   // as --type names those values
    double share;       // of the excerpt
    numeric_traits traits;
} content_summary;

// It takes the user's word for whatever `params` says about the numbers. `entropy` is the
// excerpt's. Returns false, with errno set, if memory runs out.
bool summarize_content(const excerpt *taken, encode_params params, double entropy,
                       content_summary *summary);

// How many values need 0, 1, 2... bits, as they are and as differences within their columns. The
// sign of a signed integer, or of a difference, takes a bit.
typedef struct {
    uint64_t values[64 + 1], differences[64 + 1];
} width_counts;

// The order-0 entropy, in bits a byte.
double statistics_entropy(const uint8_t *bytes, size_t size);

// Adds to `counts`.
void statistics_count_widths(const excerpt *taken, const description *content,
                             width_counts *counts);

enum {
    ADVICE_OPTIONS_MAX = 6,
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
bool advise(const excerpt *taken, const content_summary *content, const encode_params *given,
            advice_list *list);

typedef struct {
    const char *name;
    const excerpt *taken;
    double entropy; // bits for each byte
    content_summary content;
    width_counts widths;
    advice_list codecs;
} analysis;

void analysis_print_text(const analysis *found);
void analysis_print_json(const analysis *found);
