// How a block's filter and codec are chosen. A method is a codec with a filter or with none, and
// each block has a contest among its methods. The contest runs on the host and only decides: it
// names a step, a device takes that step, and the result decides the next. So both devices choose
// alike.
//
// Only real payloads win, and the smallest does. Estimates just decide which methods are encoded.
// 1. The methods whose codec has ESTIMATE_BY_ENCODING are encoded. For floats that are mostly
//    random bits, a census of the whole block (census.h) may then end the contest. For records
//    of integers, this step waits for the next, which may make it needless.
// 2. The other methods are estimated, by encoding a sample (sample.h).
// 3. The plain method, which is the user's codec with no filter, is always encoded too, unless the
//    sample and two censuses, of long and of short substrings, all show that it must lose
//    (floor.h).
// 4. Two filters are encoded if they may beat the best payload so far: the likeliest that keeps
//    values whole, and the likeliest that splits them into bytes.
// 5. At the slow levels the branch filter joins the plain method, or replaces it if it clearly
//    wins.
//
// In a block under QUICK_BLOCK_LIMIT, --codec=auto may run lzss at a quicker level than was asked
// for. If the plain method does well, it is polished: encoded again, at the full level.
// - At -4, a table's plain method goes at -2 first, since it mostly loses to numeric by far.
// - The optimal parse takes ten times as long as -9, and gains a percent or two. So the slow levels
//   hold the contest at -9, and polish only from POLISH_LEVEL_MIN up.
#pragma once

#include "codecs/choose/census.h"
#include "codecs/choose/cuts.h"
#include "codecs/choose/sample.h"
#include "codecs/filters/branch_choice.h"

enum {
    CHOICE_MIN_SIZE = 2 << 10, // smaller blocks are not taken for tables
    HASTY_LEVEL_MAX = 3,       // see choice_is_skipped()
    POLISH_LEVEL_MIN = 17,
    SAMPLED_METHODS_MAX = 9,
    METHODS_MAX = SAMPLED_METHODS_MAX + 1 + CODEC_COUNT,
    SLICES_MAX = 8,
    PROBES_MAX = 2 * SLICES_MAX,
    PLAIN_METHOD = 0, // its index among the methods
};

typedef struct {
    filter how;            // its `inner` is the method's codec, even if it is no filter
    uint32_t literal_tail; // for the codec
    uint32_t estimate;     // of the payload's size, or 0 if there is none
    uint32_t size;         // of the payload, or 0 until it is encoded
} method;

typedef enum {
    STEP_ESTIMATE, // filter the sample by each of the `sampled` methods, and encode its probes
    STEP_CENSUS,   // of the block as `current` filters it, with `census_shift`
    STEP_BRANCHES, // choose the block's map for the branch filter
    STEP_ENCODE,   // by `current`, and keep the payload if it is smaller than `best_size`
    STEP_DONE,
} contest_step;

// A probe is a slice of a filtered sample, which is encoded as a block of its own. It is aligned to
// 16. Slices stand for the columns and planes that have their own entropy tables in a whole block.
typedef struct {
    uint32_t at, size;
    uint32_t literal_tail;
} probe;

// A payload's size may be any from its plain size up, if the codec gave up.
typedef union {
    uint32_t probe_sizes[SAMPLED_METHODS_MAX][PROBES_MAX];
    census counted;
    branch_votes votes;
    uint32_t size;
} step_result;

typedef struct {
    encode_params params; // with the block's description
    uint32_t plain_size;

    contest_step step;
    method current;
    uint32_t census_shift;
    table_sample sample;

    uint32_t best_size; // the plain size, until a method shrinks the block
    codec_id best_codec;

    method methods[METHODS_MAX]; // the `sampled` ones come first
    uint32_t sampled, count;

    // The rest is the contest's own.
    method *encoding, *finalists[2];
    bool wants_plain, knows_branches, is_polishing;
    int asked_level;
    uint32_t censuses;
    census counted;          // of the block as it is
    uint32_t size_at_census; // the size that was then expected, which set the substrings' length
    uint32_t repeats;        // the most census_varied_repeats() of those censuses
    bool counts_short;       // whether the last census, of short substrings, has been named
    uint32_t least_matches;  // which it shows that the plain method needs
} contest;

// Whether blocks have a contest at all. If not, the user's codec takes them as they are.
static inline bool choice_is_wanted(const encode_params *params) {
    return detection_is_wanted(params);
}

// The fastest levels take a small block as bytes, unless the user describes it. Its description
// then plays no part.
static inline bool choice_is_skipped(const encode_params *params, uint32_t plain_size) {
    return params->automatic && params->level <= HASTY_LEVEL_MAX &&
           plain_size < QUICK_BLOCK_LIMIT && !description_is_given(params) &&
           params->delta == DELTA_AUTO;
}

BEGIN_C_API

// Whether a contest may ask this codec to encode a whole block.
bool choice_may_use(const encode_params *params, codec_id id);
bool choice_tries_branches(const encode_params *params);
// The options with the quicker level for a small block.
encode_params choice_quick_params(const encode_params *params);
// The options with which probes are encoded.
encode_params choice_probe_params(const encode_params *params);

// Both functions set the next step. A contest must not move in between.
void contest_start(contest *self, const encode_params *params, uint32_t plain_size);
void contest_advance(contest *self, const step_result *result);

// Lists the probes of one of the `sampled` methods, and returns their number.
uint32_t contest_probes(const contest *self, uint32_t index, probe probes[PROBES_MAX]);
// The options for the codec of `current`.
encode_params contest_codec_params(const contest *self);

END_C_API

// A method's filter, for the sample.
static inline filter sample_filter(const method *tried) {
    filter how = tried->how;
    how.prefix = 0;
    return how;
}
