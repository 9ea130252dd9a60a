// Extends each anchor's match both ways, and keeps it if the codec would spend more on its bytes.
// After a copy the search tries the same distance again, because a new version of some data goes
// on as the old one did after each small change.
#include "codecs/far/search.h"

#include <stdlib.h>

#include "codecs/choose/detect.h"
#include "codecs/match/ladder.h"
#include "codecs/match/search.h"
#include "util/bits.h"

// The worth of a copy is the number of its bytes that a codec could not guess from their
// neighbours. These are the least that pay for a copy, and for the gap that it leaves.
enum {
    NEW_WORTH = 64,
    NEW_WORTH_OF_NUMBERS = 256,
    RESUMED_WORTH = 16, // at the distance of the copy before, which costs nothing to state
};

enum {
    RESUMED_SIZE = 12,
    RESUMED_ANYWAY = 128, // a copy of this size is taken whatever its worth
    NEW_ANYWAY = 65536,
    RESUME_SPAN = 256,   // the longest change after which the distance is still tried
    TAKE_BACK = 4096,    // how far a copy may reach back over earlier ones
    CROWDED_ANCHORS = 8, // see is_common_in_block()
    LONG_COPY = 4096,    // it pays even where the block has its bytes again
    // The least size of a copy whose source stays in the residue: beyond the codec's reach, and
    // within it for each candidate that the codec tries.
    OWN_COPY = 128,
    OWN_COPY_PER_DEPTH = 2048,
    REACH_PER_DEPTH = 131072,
};

#define CENSUS_SIZE (1U << 21)
#define PREFETCH_AHEAD 16 // anchors

typedef struct {
    far_block block;
    uint64_t address; // of the block
    far_view view;    // the one that was shown last
    far_copy *copies;
    uint32_t count;
    uint32_t passed; // the anchors before this are dealt with
    uint32_t depth;  // of the codec's search, or 0 if that does not cover the block
    uint32_t reach;  // about how far back it finds a repeat
    bool is_described, has_census;
    uint32_t repeated_anchors; // those with the hash of an earlier one
    detection content;
    // A bit for each value of some bits of a hash: whether one anchor has it, and whether more do.
    uint64_t seen[CENSUS_SIZE / 64], repeated[CENSUS_SIZE / 64];
    _Alignas(64) uint8_t scratch[DETECT_SCRATCH];
} search;

// Makes `view` hold the address, if that can be done.
static bool look_at(search *self, uint64_t address, size_t wanted) {
    const far_block *block = &self->block;
    if (address >= self->address)
        self->view = (far_view){block->plain, self->address, self->address + block->place.size};
    else if (!self->view.bytes || address < self->view.start || address >= self->view.end)
        self->view = block->history->show(block->history, address, wanted);
    return self->view.bytes != NULL;
}

static size_t equal_from_start(const uint8_t *a, const uint8_t *b, size_t most) {
    size_t count = 0;
    while (count + 256 <= most && memcmp(a + count, b + count, 256) == 0)
        count += 256;
    while (count + 8 <= most && load64(a + count) == load64(b + count))
        count += 8;
    while (count < most && a[count] == b[count])
        count++;
    return count;
}

static size_t equal_before(const uint8_t *a, const uint8_t *b, size_t most) {
    size_t count = 0;
    while (count + 8 <= most && load64(a - count - 8) == load64(b - count - 8))
        count += 8;
    while (count < most && *(a - count - 1) == *(b - count - 1))
        count++;
    return count;
}

// The positions of the block that this distance may serve, on the side of the reference's end
// where `at` has its source. There are none if it has no source.
typedef struct {
    uint32_t start, end;
} extent;

static extent extent_of(const search *self, uint32_t at, uint64_t distance) {
    far_place place = self->block.place;
    uint64_t to_content = distance - MIN(distance, place.offset);
    uint64_t to_reference = distance - MIN(distance, self->address);
    if (at >= to_content)
        return distance && distance <= place.window ? (extent){(uint32_t)to_content, place.size}
                                                    : (extent){0};
    return at >= to_reference
               ? (extent){(uint32_t)to_reference, (uint32_t)MIN(to_content, place.size)}
               : (extent){0};
}

// Returns the end of the bytes from `at` on that equal those at the distance.
static uint32_t extend_forwards(search *self, uint32_t at, uint32_t limit, uint64_t distance) {
    for (uint32_t first = at; at < limit;) {
        uint64_t source = self->address + at - distance;
        if (!look_at(self, source, MIN(2 * (size_t)(at - first), limit - at)))
            break;
        size_t most = MIN(self->view.end - source, limit - at);
        size_t equal = equal_from_start(self->block.plain + at,
                                        self->view.bytes + (source - self->view.start), most);
        at += (uint32_t)equal;
        if (equal < most)
            break;
    }
    return at;
}

static uint32_t extend_backwards(search *self, uint32_t at, uint32_t limit, uint64_t distance) {
    while (at > limit) {
        uint64_t source = self->address + at - distance;
        if (!look_at(self, source - 1, 1))
            break;
        size_t most = MIN(source - self->view.start, at - limit);
        size_t equal = equal_before(self->block.plain + at,
                                    self->view.bytes + (source - self->view.start), most);
        at -= (uint32_t)equal;
        if (equal < most)
            break;
    }
    return at;
}

// The match around `at`, which starts no earlier than `floor`. Its size may be 0.
static far_copy match_at(search *self, uint32_t at, uint32_t floor, uint64_t distance) {
    extent allowed = extent_of(self, at, distance);
    if (at >= allowed.end)
        return (far_copy){at, 0, distance};
    uint32_t start = extend_backwards(self, at, MAX(floor, allowed.start), distance);
    return (far_copy){start, extend_forwards(self, at, allowed.end, distance) - start, distance};
}

static uint32_t end_of(far_copy copy) {
    return copy.at + copy.size;
}

static uint32_t copied_up_to(const search *self) {
    return self->count ? end_of(self->copies[self->count - 1]) : 0;
}

// Most blocks without a far repeat never need the detector.
static stretch stretch_at(search *self, uint32_t at) {
    const far_block *block = &self->block;
    if (!self->is_described)
        detect(block->plain, block->place.size, block->params, true, &self->content, self->scratch);
    self->is_described = true;
    if (self->content.stretch_count == 1)
        return (stretch){.size = block->place.size, .content = self->content.whole};
    const stretch *found = self->content.stretches;
    while (at >= found->at + found->size)
        found++;
    return *found;
}

// A copy of whole records leaves the values of the residue in their columns.
static void trim_to_records(far_copy *copy, const stretch *table) {
    uint32_t value_size = table->content.value_size;
    uint32_t skipped = (table->at + table->content.prefix - copy->at) & (value_size - 1);
    copy->at += MIN(skipped, copy->size);
    copy->size -= MIN(skipped, copy->size);
    copy->size -= copy->size % description_record_size(&table->content);
}

// A byte that repeats the one a record earlier costs a codec little, so only the others count.
static bool is_worth(const search *self, far_copy copy, uint32_t record_size, uint32_t worth) {
    const uint8_t *plain = self->block.plain;
    uint32_t found = 0;
    for (uint32_t at = MAX(copy.at, record_size); at < end_of(copy) && found < worth; at++)
        found += plain[at] != plain[at - record_size];
    return found >= worth;
}

static bool is_copied(const search *self, uint32_t at) {
    uint32_t low = 0;
    for (uint32_t high = self->count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (end_of(self->copies[middle]) <= at)
            low = middle + 1;
        else
            high = middle;
    }
    return low < self->count && self->copies[low].at <= at;
}

// The codec finds a source that stays in the residue, if it looks that far. A short repeat of
// copied bytes is better left to it too, because it then has them as a source for the next one.
static bool is_left_to_codec(const search *self, far_copy copy) {
    if (copy.distance > copy.at)
        return false;
    if (copy.distance > self->reach)
        return copy.size < OWN_COPY;
    if (self->depth > 0 && copy.size < LONG_COPY)
        return true;
    if (is_copied(self, copy.at - (uint32_t)copy.distance + copy.size / 2))
        return false;
    return copy.distance <= FAR_DISTANCE_MIN || copy.size < OWN_COPY_PER_DEPTH * self->depth;
}

static bool has_bit(const uint64_t *bits, const far_anchor *anchor) {
    return bits[anchor->hash % CENSUS_SIZE / 64] >> anchor->hash % 64 & 1;
}

static void set_bit(uint64_t *bits, const far_anchor *anchor, bool value) {
    bits[anchor->hash % CENSUS_SIZE / 64] |= (uint64_t)value << anchor->hash % 64;
}

// Without a window the anchors have no distances, and then any repeat in the block counts.
static void take_census(search *self) {
    const far_anchor *first = self->block.anchors, *end = first + self->block.anchor_count;
    bool has_distances = self->block.place.window > 0;
    memset(self->seen, 0, has_distances ? 0 : sizeof self->seen);
    memset(self->repeated, 0, sizeof self->repeated);
    for (const far_anchor *next = first; next < end; next++) {
        bool repeats = has_distances ? next->distance - 1 < MIN(self->reach, next->at)
                                     : has_bit(self->seen, next);
        self->repeated_anchors += repeats;
        set_bit(self->repeated, next, repeats);
        if (!has_distances)
            set_bit(self->seen, next, true);
    }
    self->has_census = true;
}

// Bytes that the block has several times cost the codec only once. Copying one of them would save
// nothing, and in a linked block it would take a source away from the others. So a quarter of a
// copy's anchors must be unique. An anchor is also unique where two common strings meet, so the
// more the block repeats itself, the more of them a copy needs, up to CROWDED_ANCHORS. The lowest
// levels pay more for the same bytes, and ask half as many.
static bool is_common_in_block(search *self, const far_anchor *anchor, far_copy copy) {
    const codec *row = &codecs[self->block.params->codec];
    if (copy.size >= LONG_COPY || !row->has_levels || !row->in_gcz)
        return false;
    if (!self->has_census)
        take_census(self);
    const far_anchor *first = self->block.anchors, *end = first + self->block.anchor_count;
    while (anchor > first && anchor[-1].at >= copy.at)
        anchor--;
    uint32_t count = 0, unique = 0;
    for (; anchor < end && anchor->at < end_of(copy); anchor++, count++)
        unique += !has_bit(self->repeated, anchor);
    uint32_t most = self->depth > 0 ? CROWDED_ANCHORS : CROWDED_ANCHORS / 2;
    return 4 * unique < count || unique <= most * self->repeated_anchors / self->block.anchor_count;
}

// A new copy replaces the earlier ones that it covers, and starts after the others. `anchor` is the
// one that found it, or NULL if it resumes the distance of the copy before.
static bool try_copy(search *self, far_copy found, const far_anchor *anchor) {
    bool is_resumed = !anchor;
    far_copy copy = found;
    uint32_t kept = self->count, end = end_of(copy);
    while (kept > 0 && self->copies[kept - 1].at >= copy.at)
        kept--;
    if (kept > 0)
        copy.at = MAX(copy.at, end_of(self->copies[kept - 1]));
    copy.size = end - MIN(end, copy.at);
    uint32_t worth = is_resumed ? RESUMED_WORTH : NEW_WORTH, record_size = 1;
    if (copy.size < (is_resumed ? RESUMED_SIZE : worth) || is_left_to_codec(self, copy) ||
        kept == far_copy_limit(self->block.place.size) ||
        (anchor && is_common_in_block(self, anchor, found)))
        return false;
    stretch around = stretch_at(self, copy.at + copy.size / 2);
    if (description_is_numbers(&around.content)) {
        if (end < self->block.place.size || copy.at > 0)
            trim_to_records(&copy, &around);
        record_size = description_record_size(&around.content);
        worth = is_resumed ? worth : NEW_WORTH_OF_NUMBERS;
    }
    if (copy.size < (is_resumed ? RESUMED_ANYWAY : NEW_ANYWAY) &&
        !is_worth(self, copy, record_size, worth))
        return false;
    self->copies[kept] = copy;
    self->count = kept + 1;
    return true;
}

// Returns a position from `at` on where eight bytes equal those at the distance, or `limit`.
static uint32_t next_equal_word(search *self, uint32_t at, uint32_t limit, uint64_t distance) {
    for (; at + 8 <= limit; at += 4) {
        uint64_t source = self->address + at - distance;
        if (!look_at(self, source, 1))
            break;
        if (source + 8 > self->view.end
                ? extend_forwards(self, at, at + 8, distance) == at + 8
                : load64(self->block.plain + at) ==
                      load64(self->view.bytes + (source - self->view.start)))
            return at;
    }
    return limit;
}

// Takes copies at this distance for as long as they follow one another closely.
static void resume(search *self, uint32_t at, uint64_t distance) {
    uint32_t end = extent_of(self, at, distance).end, limit = MIN(at + RESUME_SPAN, end);
    while ((at = next_equal_word(self, at, limit, distance)) < limit) {
        far_copy found = match_at(self, at, copied_up_to(self), distance);
        at = MAX(end_of(found), at + 1);
        if (try_copy(self, found, NULL))
            limit = MIN(at + RESUME_SPAN, end);
    }
}

static void try_anchor(search *self, const far_anchor *anchor) {
    uint32_t floor = self->passed - MIN(self->passed, TAKE_BACK);
    far_copy near = match_at(self, anchor->at, floor, anchor->distance), far = {anchor->at, 0, 0};
    uint64_t in_reference = far_index_find(self->block.reference, anchor->hash);
    if (in_reference && in_reference < self->block.place.reference_size)
        far = match_at(self, anchor->at, floor, self->address + anchor->at - in_reference);
    far_copy best = far.size >= near.size ? far : near;
    if (best.size == 0)
        return;
    self->passed = MAX(end_of(best), anchor->at);
    if (try_copy(self, best, anchor))
        resume(self, end_of(best), best.distance);
    self->passed = MAX(self->passed, copied_up_to(self));
}

// A source before the block is not in memory yet. The block's first byte stands in for it.
static void prefetch_match(const search *self, const far_anchor *anchor) {
    const uint8_t *plain = self->block.plain;
    size_t at = anchor->distance ? anchor->at : 0;
    __builtin_prefetch(plain + at);
    __builtin_prefetch(&self->repeated[anchor->hash % CENSUS_SIZE / 64]);
    __builtin_prefetch(plain + at - MIN(anchor->distance, at));
}

static search *search_open(const far_block *block) {
    search *self = aligned_alloc(_Alignof(search), sizeof *self);
    if (!self)
        return NULL;
    memset(self, 0, offsetof(search, content));
    self->block = *block;
    self->address = block->place.reference_size + block->place.offset;
    return self;
}

bool far_find_copies(const far_block *block, far_copy *copies, uint32_t *count) {
    search *self = search_open(block);
    if (!self)
        return false;
    self->copies = copies;
    self->depth =
        codecs[block->params->codec].has_levels ? search_effort_of(block->params->level).depth : 0;
    self->reach = encoding_is_slow(block->params)
                      ? LADDER_MAX_OFFSET
                      : MAX(REACH_PER_DEPTH * self->depth, FAR_DISTANCE_MIN);
    // A file that was changed in place has its old bytes at the same offsets of the reference.
    resume(self, 0, block->place.reference_size);
    self->passed = copied_up_to(self);
    const far_anchor *end = block->anchors + block->anchor_count;
    for (const far_anchor *next = block->anchors; next < end; next++) {
        if (end - next > PREFETCH_AHEAD)
            prefetch_match(self, next + PREFETCH_AHEAD);
        if (next->at >= self->passed && (next->distance || block->place.reference_size))
            try_anchor(self, next);
    }
    *count = self->count;
    free(self);
    return true;
}

status far_check_copies(const far_block *block, const far_copy *copies, uint32_t count) {
    search *self = search_open(block);
    if (!self)
        return STATUS_NO_RESOURCES;
    uint32_t held = 0;
    while (held < count && extend_forwards(self, copies[held].at, end_of(copies[held]),
                                           copies[held].distance) == end_of(copies[held]))
        held++;
    free(self);
    return held == count ? STATUS_OK : STATUS_NOT_VERIFIED;
}
