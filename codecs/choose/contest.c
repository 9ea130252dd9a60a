// Decides the steps of a contest.
#include "codecs/choose/contest.h"

#include "codecs/choose/floor.h"
#include "codecs/lzss/search.h"

enum {
    PROBE_LEVEL = 3, // the best that needs no hash buckets, which a short slice would not fill
};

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
    bool tries_literals =
        index != PLAIN_METHOD && codecs[self->params.codec].estimate == ESTIMATE_BY_LZSS;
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
    for (method *each = self->methods + PLAIN_METHOD + 1; each < self->methods + self->sampled;
         each++) {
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
    for (const method *each = self->methods + PLAIN_METHOD + 1;
         each < self->methods + self->sampled; each++)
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
        repeats = each > &self->methods[PLAIN_METHOD] ? 0 : repeats;
    }
    return MIN(size, less_repeats(self, tried->estimate, repeats)) < self->best_size;
}

// Naming the steps.

static contest_step encode_next(contest *self, method *chosen) {
    self->encoding = chosen;
    self->current = *chosen;
    return STEP_ENCODE;
}

// Where the block has repeats that the sample lacks, the low planes have them too.
static contest_step encode_filter_next(contest *self, method *chosen) {
    const method *plain = &self->methods[PLAIN_METHOD];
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
    return encode_next(self, &self->methods[PLAIN_METHOD]);
}

static contest_step census_next(contest *self) {
    const description *table = &self->params.content;
    self->current = (method){0};
    if (self->censuses > 0) {
        self->current.how = table_filter(self, table->value_size, 0, self->params.codec);
    } else {
        self->size_at_census = expected_size(self);
        self->census_shift = floor_first_shift(self);
    }
    return STEP_CENSUS;
}

static contest_step short_census_next(contest *self) {
    self->census_shift = floor_short_shift(self, expected_size(self));
    self->current = (method){0};
    self->counts_short = true;
    return STEP_CENSUS;
}

// One of the block if the plain method seems to lose, and then one of its columns if it has
// several.
static bool wants_census(const contest *self) {
    if (self->censuses > 0)
        return self->censuses == 1 && self->params.content.columns > 1;
    return self->wants_plain && self->methods[PLAIN_METHOD].estimate > expected_size(self);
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
    method *plain = &self->methods[PLAIN_METHOD];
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
    if (needs_a_promising_sample(self) && self->methods[PLAIN_METHOD].estimate == 0)
        return STEP_ESTIMATE;
    for (uint32_t i = MAX(self->sampled, PLAIN_METHOD + 1); i < self->count; i++)
        if (self->methods[i].size == 0)
            return encode_next(self, &self->methods[i]);
    if (self->sampled > 0 && self->methods[PLAIN_METHOD].estimate == 0) {
        if (self->censuses == 0 && floor_needs_no_sample(self))
            return census_next(self);
        return floor_settles_contest(self) ? STEP_DONE : STEP_ESTIMATE;
    }
    if (wants_census(self))
        return census_next(self);
    if (self->wants_plain && floor_of_plain(self) <= expected_size(self))
        return encode_plain_next(self);
    if (self->wants_plain && !self->counts_short)
        return short_census_next(self);
    method *next = likeliest_filter(self);
    if (next && filter_may_win(self, next))
        return encode_filter_next(self, next);
    if (self->wants_plain && floor_of_plain(self) <= self->best_size)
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
        self->methods[PLAIN_METHOD].how = branch_filter(self->params.codec);
    else
        add_method(self, branch_filter(self->params.codec));
}

static void take_probe_sizes(contest *self, const step_result *result) {
    for (uint32_t i = 0; i < self->sampled; i++)
        estimate_method(self, i, result->probe_sizes[i]);
    pick_finalists(self);
    if (needs_a_promising_sample(self) &&
        self->methods[PLAIN_METHOD].estimate <= expected_size(self))
        self->count = self->sampled;
}

void contest_advance(contest *self, const step_result *result) {
    if (self->step == STEP_ENCODE) {
        take_payload_size(self, result->size);
    } else if (self->step == STEP_CENSUS) {
        floor_take_census(self, &result->counted);
    } else if (self->step == STEP_BRANCHES) {
        take_votes(self, &result->votes);
    } else {
        take_probe_sizes(self, result);
    }
    self->step = self->is_polishing ? STEP_DONE : next_step(self);
}
