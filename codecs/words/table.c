// Builds the perfect hash table: tries pilots for each bucket until its keywords find free cells.
#include <stdlib.h>

#include "codecs/words/list.h"

enum {
    PILOT_TRIES = 1 << 12, // a fifth of the cells stay free, so a few dozen tries are usual
};

#define GOLDEN_RATIO UINT64_C(0x9E3779B97F4A7C15)

typedef struct {
    keyword *word;
    word_key key;
    uint64_t hash;
    uint32_t bucket, bucket_size;
} entry;

typedef struct {
    word_list *list;
    entry *entries;
    word_key *keys;
    uint32_t *pilots;
} builder;

static entry hash_keyword(const word_table *table, keyword *word) {
    const uint8_t *bytes = table->text + word->at;
    entry hashed = {.word = word};
    if (word->size <= SHORT_WORD_MAX) {
        hashed.key = short_key_of(bytes, word->size, table->fold);
        hashed.hash = hash_short(table, hashed.key);
    } else {
        hashed.key = (word_key){word->at, long_key_mark(word->size)};
        hashed.hash = hash_long(table, bytes, word->size);
    }
    hashed.bucket = bucket_of(table, hashed.hash);
    return hashed;
}

static int by_fullest_bucket(const void *left, const void *right) {
    const entry *a = left, *b = right;
    return a->bucket_size != b->bucket_size ? (int)b->bucket_size - (int)a->bucket_size
                                            : (int)a->bucket - (int)b->bucket;
}

// Full buckets are the hardest to place, so they go first, while most cells are free.
static void sort_into_buckets(const builder *build) {
    word_list *list = build->list;
    uint32_t *sizes = memset(build->pilots, 0, list->table.bucket_count * sizeof *build->pilots);
    for (uint32_t i = 0; i < list->count; i++) {
        build->entries[i] = hash_keyword(&list->table, &list->keywords[i]);
        sizes[build->entries[i].bucket]++;
    }
    for (uint32_t i = 0; i < list->count; i++)
        build->entries[i].bucket_size = sizes[build->entries[i].bucket];
    qsort(build->entries, list->count, sizeof(entry), by_fullest_bucket);
}

static bool try_pilot(const builder *build, const entry *bucket, uint32_t pilot) {
    for (uint32_t placed = 0; placed < bucket->bucket_size; placed++) {
        uint32_t cell = steered_cell(&build->list->table, bucket[placed].hash, pilot);
        if (build->keys[cell].low || build->keys[cell].high) {
            while (placed > 0)
                build->keys[bucket[--placed].word->cell] = (word_key){0};
            return false;
        }
        build->keys[cell] = bucket[placed].key;
        bucket[placed].word->cell = cell;
    }
    build->pilots[bucket->bucket] = pilot;
    return true;
}

static bool place_bucket(const builder *build, const entry *bucket) {
    for (uint64_t attempt = 0; attempt < PILOT_TRIES; attempt++)
        if (try_pilot(build, bucket, (uint32_t)(attempt * GOLDEN_RATIO >> 32)))
            return true;
    return false;
}

static bool place_keywords(const builder *build) {
    sort_into_buckets(build);
    memset(build->keys, 0, build->list->table.cell_count * sizeof(word_key));
    for (uint32_t i = 0; i < build->list->count; i += build->entries[i].bucket_size)
        if (!place_bucket(build, &build->entries[i]))
            return false;
    return true;
}

bool word_list_build_table(word_list *list) {
    word_table *table = &list->table;
    table->cell_count = list->count + DIVIDE_UP(list->count, 4);
    table->bucket_count = DIVIDE_UP(list->count, 2);
    builder build = {list, calloc(list->count, sizeof(entry)),
                     aligned_alloc(sizeof(word_key), table->cell_count * sizeof(word_key)),
                     calloc(table->bucket_count, sizeof(uint32_t))};
    table->keys = build.keys;
    table->pilots = build.pilots;
    bool has_memory = build.entries && build.keys && build.pilots;
    // No pilot can separate two keywords with the same hash, so then another multiplier is tried.
    table->multiplier = GOLDEN_RATIO;
    while (has_memory && !place_keywords(&build))
        table->multiplier *= GOLDEN_RATIO;
    free(build.entries);
    return has_memory;
}
