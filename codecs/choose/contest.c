// Decides the steps of a contest.
#include "codecs/choose/contest.h"

#include "codecs/lzss/search.h"

enum {
    PLAIN, // the index of that method

    PROBE_LEVEL = 3, // the best that needs no hash buckets, which a short slice would not fill

    // The first census looks at substrings on which the best method spends this many bits. A block
    // has too few positions for those to repeat by chance, so where they do, matches may beat that
    // method.
    SUBSTRING_BITS = 32,
    CHANCE_MARGIN_BITS = 9, // see substring_bits()

    // A second census looks at substrings that are worth less than a match from afar costs. So no
    // match that gains anything is too short for it.
    SHORT_SUBSTRING_BITS = 16,
    FAR_MATCH_BITS = 20,
    SHORT_LENGTH_MIN = 4, // no level finds a shorter match at a new offset

    TELLING_SAMPLE_SIZE = 15 << 10, // a smaller one shows too little of what matches gain
};

static uint32_t scaled(uint32_t size, uint32_t numerator, uint32_t denominator) {
    return (uint32_t)MIN((uint64_t)size * numerator / MAX(denominator, 1), UINT32_MAX);
}

// What is left of a payload's size if so many of the block's bytes cost nothing.
static uint32_t less_repeats(const contest *self, uint32_t size, uint32_t repeated) {
    return scaled(size, self->plain_size - MIN(repeated, self->plain_size), self->plain_size);
}

static bool is_sampled(codec_id id) {
    return codecs[id].estimate != ESTIMATE_BY_ENCODING;
}

bool choice_may_use(const encode_params *params, codec_id id) {
    return id == params->codec || (params->automatic && codecs[id].in_auto);
}

bool choice_tries_branches(const encode_params *params) {
    return params->automatic && is_slow_level(params->level);
}

encode_params choice_quick_params(const encode_params *params) {
    encode_params quick = *params;
    if (params->automatic && is_slow_level(params->level)) {
        quick.codec = CODEC_LZSS;
        quick.level = LEVEL_FAST_MAX;
    } else if (params->automatic && params->level == HASTY_LEVEL_MAX + 1) {
        quick.level = HASTY_LEVEL_MAX - 1;
    }
    return quick;
}

encode_params choice_probe_params(const encode_params *params) {
    bool by_lzss = codecs[params->codec].estimate == ESTIMATE_BY_LZSS;
    return (encode_params){.codec = by_lzss ? CODEC_LZSS : params->codec,
                           .level = MIN(params->level, PROBE_LEVEL)};
}

encode_params contest_codec_params(const contest *self) {
    encode_params params = self->params;
    params.codec = self->current.how.inner;
    params.literal_tail = self->current.literal_tail;
    if (self->current.how.columns > 0)
        params.content.prefix = 0;
    else
        params.content.columns_differ = false;
    return params;
}

// Listing the methods.

static void add_method(contest *self, filter how) {
    self->methods[self->count++] = (method){.how = how};
}

static filter table_filter(const contest *self, uint32_t value_size, uint32_t flags, codec_id id) {
    const description *table = &self->params.content;
    return (filter){table->prefix, value_size, description_record_size(table) / value_size,
                    flags,         0,          id};
}

// The fastest levels index only even positions, so they miss matches between values at odd ones. A
// filter with one column mends that, as it does nothing but move the prefix away.
static bool wants_alignment(const encode_params *params) {
    return params->content.prefix % 2 != 0 && codecs[params->codec].estimate == ESTIMATE_BY_LZSS &&
           params->level <= PROBE_LEVEL;
}

// A record may have fields of several sizes, so values of half the size and single bytes are tried
// too. Without differences, their planes would be those of the described size.
static bool filter_is_worth_a_try(const encode_params *params, const filter *how) {
    const description *table = &params->content;
    bool has_delta = how->flags & FILTER_DELTA, has_planes = how->flags & FILTER_PLANES;
    if (params->delta == (has_delta ? DELTA_OFF : DELTA_ON) || (has_planes && how->value_size == 1))
        return false;
    if (how->value_size == table->value_size)
        return how->flags != 0 || how->columns > 1 || wants_alignment(params);
    if (params->value_size > 0 || params->columns > 0)
        return false;
    if (description_is_floats(table) && table->columns == 1 && !table->is_big_endian)
        return false;
    if (how->value_size == 1)
        return has_delta;
    return 2 * how->value_size == table->value_size && (has_delta || !has_planes);
}

// Differences and planes need the true order of a value's bytes. Only `auto` reverses them, because
// gcz 1.0 cannot read that.
static void add_sampled_filters(contest *self) {
    const encode_params *params = &self->params;
    bool swaps = params->automatic && params->content.is_big_endian;
    for (uint32_t size = params->content.value_size; size > 0; size /= 2) {
        for (uint32_t flags = 0; flags <= (FILTER_DELTA | FILTER_PLANES); flags++) {
            filter how = table_filter(self, size, flags, params->codec);
            if (!filter_is_worth_a_try(params, &how))
                continue;
            how.flags |= swaps && size > 1 && flags != 0 ? FILTER_BIG_ENDIAN : 0;
            add_method(self, how);
        }
    }
}

// A codec for numbers takes differences itself. It needs a filter only to get one column after
// another, and to lose the prefix if it does not read the description.
static void add_codec_for_numbers(contest *self, codec_id id) {
    filter how = table_filter(self, self->params.content.value_size, 0, id);
    bool takes_prefix = how.prefix == 0 || codecs[id].needs_description;
    add_method(self, how.columns == 1 && takes_prefix ? (filter){.inner = id} : how);
}

// A small block is its own sample, so estimating its filters takes as long as all else. They seldom
// beat the numeric codec there, and neither does bit packing.
static bool has_time_for_filters(const contest *self) {
    const encode_params *params = &self->params;
    return self->plain_size >= QUICK_BLOCK_LIMIT || is_slow_level(self->asked_level) ||
           !params->automatic || params->delta != DELTA_AUTO || params->columns > 0;
}

static void list_methods(contest *self) {
    const encode_params *params = &self->params;
    add_method(self, (filter){.inner = params->codec});
    if (self->plain_size < CHOICE_MIN_SIZE || !description_is_table(&params->content) ||
        choice_is_skipped(params, self->plain_size))
        return;
    self->sample = sample_lay_out(self->plain_size, &params->content);
    if (sample_size(&self->sample) == 0)
        return;
    self->wants_plain = is_sampled(params->codec);
    if (self->wants_plain && has_time_for_filters(self)) {
        add_sampled_filters(self);
        self->sampled = self->count;
    }
    FOR_EACH_CODEC (id) {
        bool suits = !codecs[id].only_integers || !description_is_floats(&params->content);
        suits &= codecs[id].needs_description || has_time_for_filters(self);
        if (choice_may_use(params, id) && !is_sampled(id) && (suits || id == params->codec))
            add_codec_for_numbers(self, id);
    }
}

// Estimating.

// There are no more slices than the block would have sections.
static uint32_t slice_count(const contest *self, const filter *how) {
    uint32_t strips = how->flags & FILTER_PLANES ? filter_stride(how) : MAX(how->columns, 1);
    return MIN(MIN(strips, SLICES_MAX), 1 + self->plain_size / LZSS_SECTION_WEIGHT);
}

// The slices of a filter are probed twice: with a search for matches, and then as literals.
uint32_t contest_probes(const contest *self, uint32_t index, probe probes[PROBES_MAX]) {
    uint32_t slices = slice_count(self, &self->methods[index].how);
    uint32_t units = sample_size(&self->sample) / SAMPLE_RECORD_UNIT;
    for (uint32_t i = 0; i < slices; i++) {
        uint32_t at = units * i / slices * SAMPLE_RECORD_UNIT;
        uint32_t size = units * (i + 1) / slices * SAMPLE_RECORD_UNIT - at;
        probes[i] = (probe){at, size, 0};
        probes[slices + i] = (probe){at, size, size};
    }
    bool tries_literals = index != PLAIN && codecs[self->params.codec].estimate == ESTIMATE_BY_LZSS;
    return tries_literals ? 2 * slices : slices;
}

// The lowest planes come last, and are the least likely to have matches. So as many of the last
// slices stay literals as gives the least size.
static void estimate_method(contest *self, uint32_t index, const uint32_t *sizes) {
    method *tried = &self->methods[index];
    probe probes[PROBES_MAX] = {0};
    uint32_t coded_size = filter_coded_size(&tried->how, self->plain_size);
    uint32_t slices = slice_count(self, &tried->how), size = 0;
    bool has_literals = contest_probes(self, index, probes) > slices;
    for (uint32_t i = 0; i < slices; i++)
        size += MIN(sizes[i], probes[i].size);
    uint32_t least = size;
    for (uint32_t i = slices; has_literals && i-- > 0;) {
        size += MIN(sizes[slices + i], probes[i].size) - MIN(sizes[i], probes[i].size);
        if (size <= least) {
            least = size;
            tried->literal_tail = coded_size - scaled(coded_size, i, slices);
        }
    }
    tried->estimate = scaled(least, self->plain_size, sample_size(&self->sample));
}

// Filters of one family gain alike from a whole block, so the sample ranks them well. One family
// keeps values whole, and gains where they repeat. The other codes the bytes of a value apart.
static bool splits_values(const filter *how) {
    return how->flags & FILTER_PLANES || (how->flags & FILTER_DELTA && how->value_size == 1);
}

// Simpler filters come first, and a later one must beat them by more than chance.
static void pick_finalists(contest *self) {
    for (method *each = self->methods + PLAIN + 1; each < self->methods + self->sampled; each++) {
        method **best = &self->finalists[splits_values(&each->how)];
        if (!*best || each->estimate + each->estimate / 128 < (*best)->estimate)
            *best = each;
    }
}

// The finalist with the lower estimate among those that are not encoded yet, or NULL.
static method *likeliest_filter(const contest *self) {
    method *best = NULL;
    for (size_t i = 0; i < COUNT_OF(self->finalists); i++) {
        method *each = self->finalists[i];
        if (each && each->size == 0 && (!best || each->estimate < best->estimate))
            best = each;
    }
    return best;
}

static uint32_t expected_size(const contest *self) {
    const method *next = likeliest_filter(self);
    return next ? MIN(next->estimate, self->best_size) : self->best_size;
}

// Lines of text have so many columns that a sample holds only a scrap of each, which understates
// every filter. So one of them is always encoded.
static bool is_untried_text(const contest *self) {
    bool is_tried = false;
    for (const method *each = self->methods + PLAIN + 1; each < self->methods + self->sampled;
         each++)
        is_tried |= each->size > 0;
    return self->params.content.kind == DATA_TEXT && !is_tried;
}

// A block has more to match than its sample. A filter is taken to gain as much by that as the
// method that gained the most so far. The first is also taken to lose all that a census finds to
// repeat, and at least a sixteenth, since its tables adapt to each part of a whole block.
static bool filter_may_win(const contest *self, const method *tried) {
    if (is_untried_text(self))
        return true;
    uint32_t size = tried->estimate, repeats = MAX(self->repeats, self->plain_size / 16);
    for (const method *each = self->methods; each < self->methods + self->sampled; each++) {
        if (each->size == 0)
            continue;
        size = MIN(size, scaled(tried->estimate, each->size, each->estimate));
        repeats = each > &self->methods[PLAIN] ? 0 : repeats;
    }
    return MIN(size, less_repeats(self, tried->estimate, repeats)) < self->best_size;
}

// Ruling the plain method out.

// Whether matches do not help the sample, and the sample is like the whole block.
static bool sample_has_only_literals(const contest *self) {
    uint32_t estimate = self->methods[PLAIN].estimate, entropy = self->counted.entropy_size;
    return estimate >= entropy && estimate <= entropy + entropy / 16;
}

// Without matches, lzss can do no better than Huffman codes. But a copy in which some bytes have
// changed has few substrings that the census sees, and many more matches.
static uint32_t floor_of_literals(const contest *self) {
    uint32_t size = scaled(self->counted.entropy_size, 31, 32);
    size = less_repeats(self, size, census_repeated_size(&self->counted, self->plain_size));
    return less_repeats(self, size, 12 * self->repeats);
}

// Matches that are too short for the census may gain much that the sample does not show. But they
// cannot come close to a method that needs no matches, as long as longer ones are rare. Those may
// be the costliest bytes of the block, so they count three times.
static uint32_t floor_of_short_matches(const contest *self) {
    if (sample_size(&self->sample) < TELLING_SAMPLE_SIZE)
        return 0;
    uint32_t size = scaled(MIN(self->methods[PLAIN].estimate, self->counted.entropy_size), 2, 3);
    return less_repeats(self, MIN(size, scaled(self->size_at_census, 5, 4)), 3 * self->repeats);
}

// The sample cannot see matches from afar, such as short groups of values from a large pool.
static uint32_t floor_of_far_matches(const contest *self) {
    return self->counts_short ? scaled(self->least_matches, FAR_MATCH_BITS, 8) : UINT32_MAX;
}

// The slow levels gain too much for any floor, and a sample says little about a block that is
// mostly runs or copies.
static bool has_floor(const contest *self) {
    return self->censuses > 0 && !is_slow_level(self->params.level) &&
           census_repeated_size(&self->counted, self->plain_size) <= self->plain_size / 2;
}

// The plain method is not expected to get below this.
static uint32_t plain_floor(const contest *self) {
    if (!has_floor(self))
        return 0;
    uint32_t by_sample = MAX(floor_of_short_matches(self),
                             sample_has_only_literals(self) ? floor_of_literals(self) : 0);
    return MIN(by_sample, floor_of_far_matches(self));
}

// Such floats, as a model's weights are, have random bits in most of their bytes. Only whole values
// can then match, and the census sees those without the help of a sample.
static bool is_noisy_floats(const contest *self) {
    const description *table = &self->params.content;
    return description_is_floats(table) && table->value_size <= 4 && table->columns == 1 &&
           self->best_size < self->plain_size && self->best_size > scaled(self->plain_size, 5, 8);
}

// If the best payload is far below the entropy, the values are smooth, and a filter may gain more.
static bool census_settles_it(const contest *self) {
    return has_floor(self) && floor_of_literals(self) > self->best_size &&
           self->best_size > scaled(self->counted.entropy_size, 4, 5);
}

static uint32_t distinct_substrings(const contest *self, const census *counted) {
    return self->plain_size - census_repeated_size(counted, self->plain_size);
}

// Where a substring first occurs, it cannot lie within one match. So it has a literal, or crosses
// the end of a match, and each end is crossed by one substring fewer than they have bytes.
static void take_short_census_result(contest *self, const census *counted) {
    uint32_t length = DIVIDE_UP(CENSUS_LENGTH_MAX, self->census_shift);
    self->least_matches = distinct_substrings(self, counted) / (length - 1);
}

static void take_census_result(contest *self, const census *counted) {
    if (self->censuses++ == 0)
        self->counted = *counted;
    self->repeats = MAX(self->repeats, census_varied_repeats(counted, self->plain_size));
}

// Naming the steps.

static contest_step encode_next(contest *self, method *chosen) {
    self->encoding = chosen;
    self->current = *chosen;
    return STEP_ENCODE;
}

// Where the block has repeats that the sample lacks, the low planes have them too.
static contest_step encode_filter_next(contest *self, method *chosen) {
    const method *plain = &self->methods[PLAIN];
    if (self->repeats > self->plain_size / 8 ||
        (plain->size > 0 && plain->size < plain->estimate - plain->estimate / 8))
        chosen->literal_tail = 0;
    return encode_next(self, chosen);
}

static contest_step encode_plain_next(contest *self) {
    if (choice_tries_branches(&self->params) && !self->knows_branches)
        return STEP_BRANCHES;
    if (!has_time_for_filters(self) && self->best_codec != CODEC_STORED &&
        self->params.content.prefix % 2 == 0)
        self->params = choice_quick_params(&self->params);
    self->wants_plain = false;
    return encode_next(self, &self->methods[PLAIN]);
}

// A census with no sample before it may end the contest alone. So its substrings are as short as
// chance allows, which is shorter in a small block, where matches also cost less.
static uint32_t substring_bits(const contest *self) {
    uint32_t least = floor_log2(self->plain_size) + CHANCE_MARGIN_BITS;
    return self->methods[PLAIN].estimate > 0 ? SUBSTRING_BITS : MIN(least, SUBSTRING_BITS);
}

static contest_step census_next(contest *self) {
    const description *table = &self->params.content;
    self->current = (method){0};
    if (self->censuses > 0) {
        self->current.how = table_filter(self, table->value_size, 0, self->params.codec);
    } else {
        self->size_at_census = expected_size(self);
        uint32_t shift =
            scaled(self->size_at_census, 8 * 64, self->plain_size) / substring_bits(self);
        self->census_shift = MAX(shift, 64 / CENSUS_LENGTH_MAX);
    }
    return STEP_CENSUS;
}

// What repeats in the first census costs no method much, so the bits are spread over the rest.
static contest_step short_census_next(contest *self) {
    uint32_t length = scaled(distinct_substrings(self, &self->counted), SHORT_SUBSTRING_BITS / 8,
                             expected_size(self));
    self->census_shift = DIVIDE_UP(CENSUS_LENGTH_MAX, MAX(length, SHORT_LENGTH_MIN));
    self->current = (method){0};
    self->counts_short = true;
    return STEP_CENSUS;
}

// One of the block if the plain method seems to lose, and then one of its columns if it has
// several.
static bool wants_census(const contest *self) {
    if (self->censuses > 0)
        return self->censuses == 1 && self->params.content.columns > 1;
    return self->wants_plain && self->methods[PLAIN].estimate > expected_size(self);
}

// Programs are full of records of integers, on which the codecs for numbers take long and seldom
// win. At the fast levels, some filter must first beat the plain method on their sample.
static bool needs_a_promising_sample(const contest *self) {
    const encode_params *params = &self->params;
    return self->sampled > 0 && !is_slow_level(self->asked_level) && params->content.columns > 1 &&
           !description_is_floats(&params->content) && params->value_size == 0 &&
           params->columns == 0;
}

// Matches end at other places in big-endian values, which can cost a few percent. That matters only
// if the plain method has won.
static bool wants_bytes_swapped(const contest *self) {
    const encode_params *params = &self->params;
    return params->automatic && params->content.is_big_endian && params->content.columns == 1 &&
           self->count > 1 && self->best_codec == params->codec &&
           !(self->methods[self->count - 1].how.flags & FILTER_BIG_ENDIAN);
}

// Ends the contest. The plain method is polished if it has won or come close.
static contest_step polish_next(contest *self) {
    int level = self->asked_level;
    method *plain = &self->methods[PLAIN];
    uint32_t close = self->best_size + self->best_size / (is_slow_level(level) ? 2 : 32);
    if (level == self->params.level || (is_slow_level(level) && level < POLISH_LEVEL_MIN) ||
        plain->size == 0 || plain->size > close)
        return STEP_DONE;
    self->params.level = level;
    self->params.codec = plain->how.inner = codec_at_level(CODEC_LZSS, level);
    self->is_polishing = true;
    return encode_next(self, plain);
}

// The plain method goes before the filters if it is likely to be needed, because its payload shows
// what they would gain from the whole block.
static contest_step next_step(contest *self) {
    if (needs_a_promising_sample(self) && self->methods[PLAIN].estimate == 0)
        return STEP_ESTIMATE;
    for (uint32_t i = MAX(self->sampled, PLAIN + 1); i < self->count; i++)
        if (self->methods[i].size == 0)
            return encode_next(self, &self->methods[i]);
    if (self->sampled > 0 && self->methods[PLAIN].estimate == 0) {
        if (self->censuses == 0 && is_noisy_floats(self))
            return census_next(self);
        return census_settles_it(self) ? STEP_DONE : STEP_ESTIMATE;
    }
    if (wants_census(self))
        return census_next(self);
    if (self->wants_plain && plain_floor(self) <= expected_size(self))
        return encode_plain_next(self);
    if (self->wants_plain && !self->counts_short)
        return short_census_next(self);
    method *next = likeliest_filter(self);
    if (next && filter_may_win(self, next))
        return encode_filter_next(self, next);
    if (self->wants_plain && plain_floor(self) <= self->best_size)
        return encode_plain_next(self);
    if (!wants_bytes_swapped(self))
        return polish_next(self);
    add_method(self, table_filter(self, self->params.content.value_size, FILTER_BIG_ENDIAN,
                                  self->params.codec));
    return encode_next(self, &self->methods[self->count - 1]);
}

void contest_start(contest *self, const encode_params *params, uint32_t plain_size) {
    *self = (contest){.params = *params,
                      .plain_size = plain_size,
                      .asked_level = params->level,
                      .best_size = plain_size,
                      .best_codec = CODEC_STORED,
                      .wants_plain = true};
    if (plain_size < QUICK_BLOCK_LIMIT && is_slow_level(params->level) &&
        (params->level < POLISH_LEVEL_MIN || description_is_table(&params->content)))
        self->params = choice_quick_params(params);
    list_methods(self);
    self->step = next_step(self);
}

static void take_payload_size(contest *self, uint32_t size) {
    const filter *how = &self->current.how;
    self->encoding->size = MIN(size, self->plain_size);
    if (size >= self->best_size)
        return;
    self->best_size = size;
    self->best_codec =
        filter_is_none(how) ? how->inner : filter_codec(how, codecs[how->inner].number);
}

static void take_votes(contest *self, const branch_votes *votes) {
    self->knows_branches = true;
    if (!branch_filter_may_pay(votes, self->plain_size))
        return;
    if (branch_filter_must_pay(votes))
        self->methods[PLAIN].how = branch_filter(self->params.codec);
    else
        add_method(self, branch_filter(self->params.codec));
}

static void take_probe_sizes(contest *self, const step_result *result) {
    for (uint32_t i = 0; i < self->sampled; i++)
        estimate_method(self, i, result->probe_sizes[i]);
    pick_finalists(self);
    if (needs_a_promising_sample(self) && self->methods[PLAIN].estimate <= expected_size(self))
        self->count = self->sampled;
}

void contest_advance(contest *self, const step_result *result) {
    if (self->step == STEP_ENCODE) {
        take_payload_size(self, result->size);
    } else if (self->step == STEP_CENSUS && self->counts_short) {
        take_short_census_result(self, &result->counted);
    } else if (self->step == STEP_CENSUS) {
        take_census_result(self, &result->counted);
    } else if (self->step == STEP_BRANCHES) {
        take_votes(self, &result->votes);
    } else {
        take_probe_sizes(self, result);
    }
    self->step = self->is_polishing ? STEP_DONE : next_step(self);
}
