// Runs the detector over an excerpt, and finds the description that most of its bytes have.
#include "cmd/reports/analyze/analysis.h"

#include <stdlib.h>

#include "lib/private.h"

enum {
    BALLOTS_MAX = 64, // later descriptions get no votes
    TRAIT_PAGES = 5,
};

typedef struct {
    description content;
    size_t bytes;
    excerpt_block longest; // of the stretches that voted for it; `content` has that one's prefix
} ballot;

typedef struct {
    ballot ballots[BALLOTS_MAX];
    size_t count;
} election;

static bool agree(const description *a, const description *b) {
    return a->kind == b->kind && a->value_size == b->value_size && a->columns == b->columns &&
           a->is_big_endian == b->is_big_endian;
}

static void vote(election *votes, const description *content, excerpt_block voter) {
    ballot *own = votes->ballots;
    while (own < votes->ballots + votes->count && !agree(&own->content, content))
        own++;
    if (own == votes->ballots + BALLOTS_MAX)
        return;
    if (own == votes->ballots + votes->count)
        votes->ballots[votes->count++] = (ballot){.content = *content};
    if (own->content.row_length == 0)
        own->content.row_length = content->row_length;
    own->bytes += voter.size;
    if (voter.size > own->longest.size) {
        own->longest = voter;
        own->content.prefix = content->prefix;
    }
}

// The result does not depend on -B.
static void vote_on_stretches(election *votes, excerpt taken, const encode_params *params,
                              void *scratch) {
    taken.stream_block_size = BLOCK_SIZE_DEFAULT;
    for (excerpt_block part = {0}; excerpt_next_block(&taken, &part);) {
        detection found;
        detect(part.bytes, part.size, params, true, &found, scratch);
        if (found.stretch_count == 1)
            vote(votes, &found.whole, part);
        for (uint32_t i = 0; i < found.stretch_count && found.stretch_count > 1; i++) {
            const stretch *next = &found.stretches[i];
            vote(votes, &next->content, (excerpt_block){part.bytes + next->at, next->size});
        }
    }
}

static int compare_integers(const void *a, const void *b) {
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

static uint64_t median(uint64_t values[TRAIT_PAGES]) {
    qsort(values, TRAIT_PAGES, sizeof *values, compare_integers);
    return values[TRAIT_PAGES / 2];
}

// Has the numeric codec encode a few pages from all over the stretch, and takes the median of each
// trait. Returns false if memory runs out.
static bool find_traits(const ballot *winner, numeric_traits *traits) {
    encode_params params = {.level = LEVEL_DEFAULT, .content = winner->content};
    uint32_t value_size = params.content.value_size, prefix = params.content.prefix;
    uint32_t count = (winner->longest.size - prefix) / value_size;
    size_t each = MIN(count, NUMERIC_PAGE), size = each * value_size;
    size_t packed_room = ROUND_UP(size + CODEC_WRITE_SLACK, 64);
    uint8_t *packed =
        aligned_alloc(64, packed_room + ROUND_UP(numeric_encode_scratch(size, &params), 64));
    if (!packed)
        return false;
    params.content.prefix = 0;
    params.content.columns = 1;
    uint64_t dictionaries[TRAIT_PAGES], decimals[TRAIT_PAGES], factors[TRAIT_PAGES];
    for (size_t i = 0; i < TRAIT_PAGES; i++) {
        size_t at = prefix + (count - each) * i / (TRAIT_PAGES - 1) * value_size;
        size_t packed_size =
            numeric_encode(winner->longest.bytes + at, size, packed, &params, packed + packed_room);
        numeric_traits page = numeric_traits_of(packed, packed_size, size);
        dictionaries[i] = page.has_dictionary;
        decimals[i] = page.has_decimals ? page.places + 1 : 0;
        factors[i] = page.factor;
    }
    free(packed);
    uint32_t places = (uint32_t)median(decimals);
    *traits =
        (numeric_traits){median(dictionaries), places > 0, MAX(places, 1) - 1, median(factors)};
    return true;
}

// Even random bytes measure below 8 bits each, by about 184 bits divided by their number.
static bool looks_random(size_t size, double entropy) {
    return size >= DESCRIBE_SIZE_MIN && entropy > 7.99 - 250.0 / (double)size;
}

static const char *type_name(const description *numbers) {
    const value_type *type = value_types;
    while (type->kind != numbers->kind || type->size != numbers->value_size ||
           type->is_big_endian != numbers->is_big_endian)
        type++;
    return type->name;
}

bool summarize_content(const excerpt *taken, encode_params params, double entropy,
                       content_summary *summary) {
    void *scratch = aligned_alloc(64, ROUND_UP(DETECT_SCRATCH, 64));
    if (!scratch)
        return false;
    params.codec = CODEC_DEFAULT;
    params.automatic = true;
    election votes = {0};
    vote_on_stretches(&votes, *taken, &params, scratch);
    free(scratch);
    const ballot *winner = votes.ballots;
    for (const ballot *next = winner; next < votes.ballots + votes.count; next++)
        winner = next->bytes > winner->bytes ? next : winner;

    *summary = (content_summary){.kind = KIND_NUMBERS,
                                 .values = winner->content,
                                 .share = (double)winner->bytes / (double)MAX(taken->size, 1)};
    if (taken->size > 0 && params.value_size && !description_is_table(&winner->content)) {
        // The input is shorter than one of the user's records.
        summary->values = given_description(&params);
        summary->values.columns = MAX(params.columns, 1);
    } else if (!description_is_numbers(&winner->content)) {
        summary->kind = taken->size == 0                     ? KIND_EMPTY
                        : winner->content.kind == DATA_TEXT  ? KIND_TEXT
                        : looks_random(taken->size, entropy) ? KIND_INCOMPRESSIBLE
                                                             : KIND_BINARY;
        summary->values = (description){.kind = DATA_UNSIGNED, .value_size = 1, .columns = 1};
    }
    summary->type = type_name(&summary->values);
    return !description_is_numbers(&winner->content) || find_traits(winner, &summary->traits);
}
