// Keeps anchors in a hash table that doubles as the input grows.
//
// The top bits of an anchor's hash choose its shard, and the low bits its bucket. Its entry has the
// next bits of the hash, above its position. When the table doubles, one bit of the hash moves from
// the entry into the bucket's number, which makes room for a position that is twice as large.
//
// An entry's rank is its number of leading one bits, so each rank is half as common as the one
// below. Each also ages half as fast. So a full table remembers recent input in detail, and still
// has some anchors from the far end of any window.
#include "codecs/far/index.h"

#include "util/bits.h"
#include "util/pages.h"

enum {
    WAYS_LOG = 2,
    WAYS = 1 << WAYS_LOG,
    SHARDS_LOG = 2,
    SMALLEST_LOG = 2,
    POSITION_SHIFT = 18, // a position has this many bits more than a bucket's number
    ROOMY_LOG = 5,       // while it can grow, the table has an entry for every 32 bytes
    LEAN_LOG = 7,        // a window's never has more than one for every 128
    PREFETCH_AHEAD = 24,
    GATHERED = 4096,
};

_Static_assert(FAR_SHARDS == 1 << SHARDS_LOG, "some bits of a hash choose the shard");

// Of one shard.
static unsigned buckets_log_for(uint64_t size, unsigned bytes_per_entry_log) {
    unsigned size_log = bit_length64(size - 1),
             bucket_bytes_log = bytes_per_entry_log + WAYS_LOG + SHARDS_LOG;
    return MAX(size_log, SMALLEST_LOG + bucket_bytes_log) - bucket_bytes_log;
}

// Beyond 32 MiB a table grows as the square root of the bytes that it covers.
static unsigned affordable_log(uint64_t size) {
    enum {
        FREE_LOG = 18
    };
    unsigned wanted = buckets_log_for(size, ROOMY_LOG);
    return MIN(wanted, (wanted + FREE_LOG) / 2);
}

far_index far_index_for_window(uint64_t window) {
    unsigned lean = buckets_log_for(window / 2 + 1, LEAN_LOG); // this rounds the window down
    return (far_index){.reach = window, .largest_log = MIN(lean, affordable_log(window))};
}

far_index far_index_for_reference(uint64_t size) {
    unsigned largest = affordable_log(size), needed = buckets_log_for(size, FAR_SPACING_LOG);
    return (far_index){
        .reach = size, .largest_log = largest, .least_rank = needed - MIN(needed, largest)};
}

static size_t shard_size(unsigned bucket_log) {
    return sizeof(uint64_t) << (bucket_log + WAYS_LOG);
}

size_t far_index_memory(const far_index *index) {
    return index->reach ? FAR_SHARDS * shard_size(index->largest_log) : 0;
}

bool far_index_open(far_index *index) {
    if (index->reach == 0 || index->shards[0].entries)
        return true;
    uint64_t *entries = pages_allocate(far_index_memory(index));
    if (!entries)
        return false;
    pages_prefer_huge(entries, far_index_memory(index));
    for (size_t i = 0; i < FAR_SHARDS; i++)
        index->shards[i].entries = entries + (i << (index->largest_log + WAYS_LOG));
    return true;
}

void far_index_clear(far_index *index, unsigned shard) {
    far_shard *table = &index->shards[shard];
    if (table->bucket_log)
        memset(table->entries, 0, shard_size(table->bucket_log));
    table->bucket_log = 0;
}

void far_index_close(far_index *index) {
    pages_free(index->shards[0].entries, far_index_memory(index));
    *index = (far_index){0};
}

static unsigned shard_of(uint64_t hash) {
    return (unsigned)(hash >> (64 - SHARDS_LOG));
}

static uint64_t position_mask(far_shard table) {
    return (UINT64_C(1) << (table.bucket_log + POSITION_SHIFT)) - 1;
}

static uint64_t *bucket_of(far_shard table, uint64_t hash) {
    return table.entries + WAYS * (hash & ((UINT64_C(1) << table.bucket_log) - 1));
}

static unsigned rank_of(uint64_t entry) {
    return (unsigned)__builtin_clzll(~entry | 1);
}

static void double_table(far_shard *table) {
    size_t count = (size_t)WAYS << table->bucket_log;
    uint64_t bit = position_mask(*table) + 1, *entries = table->entries;
    for (size_t i = 0; i < count; i++) {
        uint64_t entry = entries[i], moves = entry & bit ? UINT64_MAX : 0;
        entries[i] = entry & ~moves;
        entries[count + i] = entry & moves & ~bit;
    }
    table->bucket_log++;
}

// Returns the distance to the entry that had the same hash, or 0.
ALWAYS_INLINE uint64_t replace_entry(uint64_t *bucket, uint64_t entry, uint64_t mask,
                                     uint64_t reach) {
    uint64_t weakest = 0;
#pragma GCC unroll 4
    for (uint64_t way = 0; way < WAYS; way++) {
        uint64_t old = bucket[way], age = (entry - old) & mask;
        if ((entry ^ old) <= mask) {
            bucket[way] = entry;
            return age <= reach ? age : 0;
        }
        uint64_t weakness = (age >> (age <= reach ? rank_of(old) : 0)) << WAYS_LOG | way;
        weakest = MAX(weakest, weakness);
    }
    bucket[weakest % WAYS] = entry;
    return 0;
}

// The shard's anchors are gathered first, so that their buckets can be fetched ahead.
static void add_anchors(const far_index *index, unsigned shard, uint64_t start, far_anchor *anchors,
                        uint32_t count) {
    uint16_t own[GATHERED] = {0};
    uint32_t own_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        own[own_count] = (uint16_t)i;
        bool is_own = shard_of(anchors[i].hash) == shard;
        bool is_kept = rank_of(anchors[i].hash << POSITION_SHIFT) >= index->least_rank;
        own_count += is_own & is_kept;
    }
    far_shard table = index->shards[shard];
    uint64_t mask = position_mask(table), reach = index->reach;
    for (uint32_t i = 0, fetched = 0; i < own_count; i++) {
        for (; fetched < own_count && fetched <= i + PREFETCH_AHEAD; fetched++)
            __builtin_prefetch(bucket_of(table, anchors[own[fetched]].hash), 1);
        far_anchor *next = &anchors[own[i]];
        uint64_t entry = (next->hash << POSITION_SHIFT & ~mask) | ((start + next->at) & mask);
        uint64_t distance = replace_entry(bucket_of(table, next->hash), entry, mask, reach);
        if (distance)
            next->distance = distance;
    }
}

void far_index_add(far_index *index, unsigned shard, uint64_t start, uint64_t end,
                   far_anchor *anchors, uint32_t count) {
    far_shard *table = &index->shards[shard];
    unsigned wanted = MIN(buckets_log_for(end, ROOMY_LOG), index->largest_log);
    if (table->bucket_log == 0)
        table->bucket_log = wanted;
    while (table->bucket_log < wanted)
        double_table(table);
    for (uint32_t done = 0; done < count; done += GATHERED)
        add_anchors(index, shard, start, anchors + done, MIN(count - done, GATHERED));
}

uint64_t far_index_find(const far_index *index, uint64_t hash) {
    far_shard table = index->shards[shard_of(hash)];
    uint64_t entry = hash << POSITION_SHIFT, mask = position_mask(table);
    if (table.bucket_log == 0 || rank_of(entry) < index->least_rank)
        return 0;
    const uint64_t *bucket = bucket_of(table, hash);
    for (size_t way = 0; way < WAYS; way++)
        if ((entry ^ bucket[way]) <= mask)
            return bucket[way] & mask;
    return 0;
}
