// Lays blocks out in batches for counting, and adds up what the engine gives back.
#include "test/unit/words_engine.h"

#include <ctype.h>
#include <stdlib.h>

#include "cuda/gpu.h"
#include "test/unit/samples.h"

enum {
    CAPACITY = 1 << 20,
    BATCHES = 6,
    STALE = 'e', // a letter, so that reading past the end changes a word
};

const word_list *parse_keywords(const void *text, size_t size, bool fold) {
    static word_list list;
    word_list_free(&list);
    CHECK_EQUAL(word_list_parse(&list, text, size, fold).fault, LIST_OK);
    return &list;
}

typedef struct {
    const uint8_t *bytes;
    size_t size, number;
} named_word;

static int by_bytes(const void *left, const void *right) {
    const named_word *a = left, *b = right;
    return a->size != b->size ? (int)a->size - (int)b->size : memcmp(a->bytes, b->bytes, a->size);
}

static named_word folded(uint8_t *token, size_t size) {
    size_t start = 0;
    while (start < size && !isalpha(token[start]))
        start++;
    size_t end = start;
    for (; end < size && isalpha(token[end]); end++)
        token[end] = (uint8_t)tolower(token[end]);
    return (named_word){.bytes = token + start, .size = end - start};
}

uint64_t *count_naively(const word_list *list, const uint8_t *text, size_t size) {
    named_word *sorted = test_alloc(list->count * sizeof *sorted);
    for (size_t i = 0; i < list->count; i++)
        sorted[i] =
            (named_word){list->table.text + list->keywords[i].at, list->keywords[i].size, i};
    qsort(sorted, list->count, sizeof *sorted, by_bytes);
    uint64_t *counts = test_alloc(list->count * sizeof *counts);
    uint8_t *copy = memcpy(test_alloc(size), text, size);
    for (size_t start = 0, end = 0; start < size; start = ++end) {
        while (end < size && !isspace(text[end]))
            end++;
        named_word word = list->table.fold ? folded(copy + start, end - start)
                                           : (named_word){text + start, end - start, 0};
        const named_word *found = bsearch(&word, sorted, list->count, sizeof *sorted, by_bytes);
        if (found)
            counts[found->number]++;
    }
    return counts;
}

static void load_batch(batch *work, const test_block *blocks, size_t most) {
    work->block_count = 0;
    work->is_plain = !blocks->packed;
    for (const test_block *next = blocks; next < blocks + most; next++) {
        size_t plain_at = batch_plain_size(work), packed_at = batch_packed_size(work);
        if (!next->packed != work->is_plain || plain_at + next->plain_size > CAPACITY)
            break;
        work->blocks[work->block_count++] = (block){.plain_at = (uint32_t)plain_at,
                                                    .plain_size = (uint32_t)next->plain_size,
                                                    .packed_at = (uint32_t)packed_at,
                                                    .packed_size = (uint32_t)next->packed_size,
                                                    .crc = next->crc,
                                                    .codec = next->codec};
        memset(work->plain + plain_at, STALE, next->plain_size + CODEC_READ_SLACK);
        if (next->packed)
            memcpy(work->packed + packed_at, next->packed, next->packed_size);
        else
            memcpy(work->plain + plain_at, next->plain, next->plain_size);
    }
    CHECK(work->block_count > 0);
}

typedef struct {
    task what;
    cpu_tier tier;
    gpu_worker *worker;
    void *scratch;
    batch *batches[BATCHES];
} counter;

static counter open_counter(const engine *on, const word_table *table) {
    counter opened = {.what = {.decode = true, .keywords = table}, .tier = on->tier};
    for (size_t i = 0; i < BATCHES; i++) {
        batch *work = opened.batches[i] = test_alloc(sizeof(batch));
        work->plain = test_alloc(CAPACITY + CODEC_READ_SLACK);
        work->packed = test_alloc(CAPACITY + CODEC_READ_SLACK);
        work->words.counts = test_alloc(table->cell_count * sizeof(uint32_t));
    }
    if (on->is_gpu)
        CHECK_EQUAL(gpu_worker_open(&opened.worker, 0, &opened.what, CAPACITY, BATCHES).code,
                    STATUS_OK);
    else
        opened.scratch = aligned_alloc(64, ROUND_UP(batch_scratch_size(&opened.what) + 1, 64));
    return opened;
}

static void run_batches(const counter *on, size_t count) {
    if (on->worker) {
        CHECK_EQUAL(gpu_worker_run(on->worker, on->batches, count, &(gpu_times){0}).code,
                    STATUS_OK);
        return;
    }
    cpu_limit_tier(on->tier);
    for (size_t i = 0; i < count; i++)
        CHECK_EQUAL(batch_run(on->batches[i], &on->what, on->scratch).code, STATUS_OK);
    cpu_limit_tier(CPU_AVX512);
}

uint64_t *count_on_engine(const engine *on, const word_list *list, test_block *blocks,
                          size_t count) {
    const word_table *table = &list->table;
    counter opened = open_counter(on, table);
    word_tally tally = word_tally_start(table, test_alloc(table->cell_count * sizeof(uint64_t)));
    prng random = {count};
    bool valid = true;
    for (size_t done = 0; done < count;) {
        size_t batch_count = 0;
        for (size_t next = done; next < count && batch_count < BATCHES; batch_count++) {
            size_t most = prng_skewed(&random, BATCH_MAX_BLOCKS);
            load_batch(opened.batches[batch_count], blocks + next, MIN(most, count - next));
            next += opened.batches[batch_count]->block_count;
        }
        run_batches(&opened, batch_count);
        for (batch **work = opened.batches; work < opened.batches + batch_count; work++) {
            word_tally_add(&tally, &(*work)->words);
            for (size_t i = 0; i < (*work)->block_count; i++, done++) {
                blocks[done].result = (*work)->blocks[i].result;
                valid &= blocks[done].result == STATUS_OK;
            }
        }
    }
    word_tally_finish(&tally);
    gpu_worker_close(opened.worker);
    free(opened.scratch);
    uint64_t *counts = test_alloc(list->count * sizeof *counts);
    for (size_t i = 0; i < list->count; i++)
        counts[i] = tally.counts[list->keywords[i].cell];
    return valid ? counts : NULL;
}
