// Lays blocks out in batches as the pipeline does, and runs them on an engine.
#include "test/unit/engine.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cuda/gpu.h"
#include "util/pages.h"

static const engine cpu_engines[] = {
    {"portable cpu", false, CPU_PORTABLE},
    {"cpu with crc", false, CPU_CRC},
    {"cpu with avx2", false, CPU_AVX2},
    {"cpu with avx512", false, CPU_AVX512},
};

const engine *engine_cpu(void) {
    return &cpu_engines[cpu_best_tier()];
}

const engine *const *engine_cpu_tiers(void) {
    const engine **list = test_alloc((COUNT_OF(cpu_engines) + 1) * sizeof(const engine *));
    // CPU_CRC adds only a checksum to the portable code, and every higher tier uses that too.
    for (size_t tier = 0, count = 0; tier <= cpu_best_tier(); tier++)
        if (tier != CPU_CRC || tier == cpu_best_tier())
            list[count++] = &cpu_engines[tier];
    return list;
}

static void check_gpu_call(failure result) {
    if (result.code != STATUS_OK)
        FAIL("the GPU gave status %d: %s", result.code,
             result.detail ? result.detail : "no detail");
}

const engine *engine_gpu(void) {
    static const engine gpu = {.name = "gpu", .is_gpu = true};
    static bool tried;
    static failure start;
    if (!tried) {
        size_t free_memory;
        start = gpu_start(0, &free_memory);
        tried = true;
    }
    switch (start.code) {
    case STATUS_GPU_NOT_BUILT:
        SKIP("built without CUDA");
    case STATUS_GPU_NO_DRIVER:
        SKIP("no NVIDIA driver");
    case STATUS_GPU_OLD_DRIVER:
        SKIP("the NVIDIA driver is too old");
    case STATUS_GPU_NO_DEVICE:
        SKIP("no GPU");
    case STATUS_GPU_UNSUPPORTED:
        SKIP("this build does not support the GPU");
    default:
        check_gpu_call(start);
        return &gpu;
    }
}

enum {
    MAX_BATCHES = 16,
    UNTOUCHED = 0xA5,
};

typedef struct {
    size_t block_size, capacity, batch_count;
} launch_shape;

static const launch_shape small_launches = {ENGINE_BLOCK_SIZE, MIB(2), MAX_BATCHES};
static const launch_shape large_launches = {FAST_BLOCK_SIZE_MAX, FAST_BLOCK_SIZE_MAX, 2};
static const launch_shape largest_launches = {BLOCK_SIZE_MAX, BLOCK_SIZE_MAX, 2};

static const launch_shape *shape_for(const test_block *blocks, size_t count) {
    size_t largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = MAX(largest, MAX(blocks[i].plain_size, blocks[i].history_size));
    return largest <= small_launches.block_size   ? &small_launches
           : largest <= large_launches.block_size ? &large_launches
                                                  : &largest_launches;
}

// Opening a GPU worker is slow, so the last one for each direction stays open.
static struct {
    gpu_worker *worker;
    const launch_shape *shape;
    task what;
} workers[2];

static void close_worker(size_t direction) {
    if (workers[direction].worker)
        gpu_worker_close(workers[direction].worker);
    workers[direction].worker = NULL;
}

static void close_workers(void) {
    for (size_t direction = 0; direction < COUNT_OF(workers); direction++)
        close_worker(direction);
}

static bool same_task(const task *a, const task *b) {
    const encode_params *x = &a->params, *y = &b->params;
    return x->codec == y->codec && x->level == y->level && x->value_size == y->value_size &&
           x->delta == y->delta && x->columns == y->columns && x->automatic == y->automatic &&
           x->kind == y->kind && x->is_big_endian == y->is_big_endian &&
           x->row_length == y->row_length && x->history_size == y->history_size &&
           x->band_size == y->band_size && a->block_size == b->block_size &&
           a->keeps_blocks == b->keeps_blocks && a->layout.gap_cut == b->layout.gap_cut &&
           a->layout.never_stored == b->layout.never_stored &&
           a->layout.unchecked == b->layout.unchecked;
}

static gpu_worker *worker_for(const task *what, const launch_shape *shape) {
    static bool closes_at_exit;
    if (!closes_at_exit)
        closes_at_exit = atexit(close_workers) == 0;
    size_t direction = what->decode;
    if (workers[direction].shape != shape || !same_task(&workers[direction].what, what))
        close_worker(direction);
    if (!workers[direction].worker) {
        // With the least memory, a worker has to split some of the launches that it decodes.
        task fitted = *what;
        fitted.worker_memory = 1;
        gpu_worker *worker;
        check_gpu_call(gpu_worker_open(&worker, 0, &fitted, shape->capacity, shape->batch_count));
        workers[direction].worker = worker;
        workers[direction].shape = shape;
        workers[direction].what = *what;
    }
    return workers[direction].worker;
}

static void run_on_cpu(cpu_tier tier, const task *what, batch *const *batches, size_t count) {
    size_t size = ROUND_UP(batch_scratch_size(what) + 1, 64);
    void *scratch = NULL;
    CHECK(posix_memalign(&scratch, (size_t)getpagesize(), size) == 0);
    pages_prefer_huge(scratch, size);
    memset(scratch, UNTOUCHED, size);
    cpu_limit_tier(tier);
    failure result = {0};
    for (size_t i = 0; i < count && !result.code; i++)
        result = batch_run(batches[i], what, scratch);
    cpu_limit_tier(CPU_AVX512);
    free(scratch);
    CHECK_EQUAL(result.code, STATUS_OK);
}

// All tests share these buffers, so that engines meet stale bytes as they do in the pipeline.
static batch *empty_batch(const launch_shape *shape, size_t index) {
    static batch pool[3][MAX_BATCHES];
    batch *work = &pool[(shape != &small_launches) + (shape == &largest_launches)][index];
    if (!work->plain) {
        uint8_t *history = calloc(shape->block_size + shape->capacity + BATCH_SLACK, 1);
        CHECK(history);
        work->plain = history + shape->block_size;
        work->packed = calloc(shape->capacity + BATCH_SLACK, 1);
    }
    CHECK(work->packed);
    work->block_count = work->history_size = 0;
    work->unchecked = work->cpu_only = false;
    return work;
}

static void load_plain(batch *work, const launch_shape *shape, const task *what,
                       const test_block *blocks, size_t count) {
    size_t size = 0, block_size = what->block_size;
    work->history_size = MIN(blocks->history_size, what->params.history_size);
    CHECK(work->history_size <= shape->block_size);
    memcpy(work->plain - work->history_size, blocks->plain - work->history_size,
           work->history_size);
    for (size_t i = 0; i < count && size + block_size <= shape->capacity && size % block_size == 0;
         i++) {
        if (what->params.history_size && blocks[i].plain != blocks->plain + size)
            break;
        memcpy(work->plain + size, blocks[i].plain, blocks[i].plain_size);
        size += blocks[i].plain_size;
    }
    batch_cut(work, size, block_size);
}

static bool is_cpu_only(const test_block *item) {
    return !codec_decodes_on_gpu(item->codec, item->plain_size);
}

static void load_packed(batch *work, const launch_shape *shape, const test_block *blocks,
                        size_t count) {
    work->unchecked = blocks[0].crc == NO_CRC;
    work->cpu_only = is_cpu_only(&blocks[0]);
    for (size_t i = 0; i < MIN(count, BATCH_MAX_BLOCKS); i++) {
        if ((blocks[i].crc == NO_CRC) != work->unchecked ||
            is_cpu_only(&blocks[i]) != work->cpu_only)
            break;
        size_t plain_at = batch_plain_size(work), packed_at = batch_packed_size(work) + BLOCK_GAP;
        if (plain_at + blocks[i].plain_size > shape->capacity ||
            packed_at + blocks[i].packed_size > shape->capacity + (i + 1) * BLOCK_GAP)
            break;
        memcpy(work->packed + packed_at, blocks[i].packed, blocks[i].packed_size);
        work->blocks[work->block_count++] = (block){
            .plain_at = (uint32_t)plain_at,
            .plain_size = (uint32_t)blocks[i].plain_size,
            .packed_at = (uint32_t)packed_at,
            .packed_size = (uint32_t)blocks[i].packed_size,
            .crc = blocks[i].crc,
            .codec = blocks[i].codec,
            .result = STATUS_GPU_FAILED, // which no engine gives a block
        };
    }
    memset(work->plain, UNTOUCHED, batch_plain_size(work) + CODEC_READ_SLACK);
}

static const uint8_t *keep(const uint8_t *bytes, size_t size) {
    return memcpy(test_alloc(size), bytes, size);
}

static void unload_packed(const batch *work, block_layout layout, test_block *blocks) {
    size_t end = 0;
    for (size_t i = 0; i < work->block_count; i++) {
        const block *coded = &work->blocks[i];
        CHECK_EQUAL(coded->result, STATUS_OK);
        CHECK_EQUAL(coded->plain_size, blocks[i].plain_size);
        CHECK_EQUAL(coded->packed_at, end + BLOCK_GAP - layout.gap_cut);
        CHECK(coded->packed_size <=
              coded->plain_size + (layout.never_stored ? BLOCK_GROWTH_MAX : 0));
        end = coded->packed_at + coded->packed_size;
        blocks[i].packed = keep(work->packed + coded->packed_at, coded->packed_size);
        blocks[i].packed_size = coded->packed_size;
        blocks[i].crc = layout.unchecked ? NO_CRC : coded->crc;
        blocks[i].codec = coded->codec;
        blocks[i].result = coded->result;
    }
}

static void unload_plain(const batch *work, test_block *blocks) {
    for (size_t i = 0; i < CODEC_READ_SLACK; i++)
        CHECK_EQUAL(work->plain[batch_plain_size(work) + i], UNTOUCHED);
    for (size_t i = 0; i < work->block_count; i++) {
        blocks[i].plain = keep(work->plain + work->blocks[i].plain_at, blocks[i].plain_size);
        blocks[i].result = work->blocks[i].result;
    }
}

static void run_on_gpu(const task *what, const launch_shape *shape, batch *const *batches,
                       size_t count) {
    batch *taken[MAX_BATCHES];
    size_t taken_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (batches[i]->cpu_only)
            run_on_cpu(cpu_best_tier(), what, &batches[i], 1);
        else
            taken[taken_count++] = batches[i];
    }
    if (taken_count > 0)
        check_gpu_call(
            gpu_worker_run(worker_for(what, shape), taken, taken_count, &(gpu_times){0}));
}

static test_block *run_all(const engine *on, task what, const test_block *blocks, size_t count) {
    const launch_shape *shape = shape_for(blocks, count);
    what.keeps_blocks = true;
    if (!what.block_size)
        what.block_size = shape->block_size;
    test_block *results =
        memcpy(test_alloc(count * sizeof *blocks), blocks, count * sizeof *blocks);
    for (size_t done = 0; done < count;) {
        test_context("%s on the %s, from block %zu", what.decode ? "decoding" : "encoding",
                     on->name, done);
        batch *batches[MAX_BATCHES];
        size_t batch_count = 0;
        for (size_t next = done; next < count && batch_count < shape->batch_count; batch_count++) {
            batch *work = batches[batch_count] = empty_batch(shape, batch_count);
            if (what.decode)
                load_packed(work, shape, blocks + next, count - next);
            else
                load_plain(work, shape, &what, blocks + next, count - next);
            CHECK(work->block_count > 0);
            next += work->block_count;
        }
        if (on->is_gpu && (what.decode || codecs[what.params.codec].gpu_encodes))
            run_on_gpu(&what, shape, batches, batch_count);
        else
            run_on_cpu(on->tier, &what, batches, batch_count);
        for (size_t i = 0; i < batch_count; i++) {
            if (what.decode)
                unload_plain(batches[i], results + done);
            else
                unload_packed(batches[i], what.layout, results + done);
            done += batches[i]->block_count;
        }
    }
    return results;
}

test_block *engine_encode(const engine *on, encode_params params, const test_block *blocks,
                          size_t count) {
    return run_all(on, (task){.params = params}, blocks, count);
}

test_block *engine_encode_task(const engine *on, task what, const test_block *blocks,
                               size_t count) {
    return run_all(on, what, blocks, count);
}

test_blocks engine_encode_stream(const engine *on, task what, const uint8_t *plain, size_t size) {
    const launch_shape *shape = &small_launches;
    size_t each = shape->capacity / what.block_size * what.block_size,
           count = DIVIDE_UP(size, each);
    CHECK(count <= shape->batch_count);
    batch *batches[MAX_BATCHES];
    for (size_t i = 0; i < count; i++) {
        size_t part = MIN(each, size - i * each);
        batches[i] = empty_batch(shape, i);
        memcpy(batches[i]->plain, plain + i * each, part);
        batch_cut(batches[i], part, what.block_size);
    }
    if (on->is_gpu)
        run_on_gpu(&what, shape, batches, count);
    else
        run_on_cpu(on->tier, &what, batches, count);

    test_blocks coded = {test_alloc(count * BATCH_MAX_BLOCKS * sizeof(test_block)), 0};
    for (size_t i = 0; i < count; i++) {
        test_block *first = coded.items + coded.count;
        for (const block *item = batches[i]->blocks;
             item < batches[i]->blocks + batches[i]->block_count; item++)
            coded.items[coded.count++] = (test_block){.label = "a part of a stream",
                                                      .plain = plain + i * each + item->plain_at,
                                                      .plain_size = item->plain_size};
        CHECK_EQUAL(batch_plain_size(batches[i]), MIN(each, size - i * each));
        unload_packed(batches[i], what.layout, first);
    }
    return coded;
}

test_block *engine_decode(const engine *on, const test_block *blocks, size_t count) {
    return run_all(
        on, (task){.decode = true, .params = {.codec = CODEC_DEFAULT, .level = LEVEL_DEFAULT}},
        blocks, count);
}

void engine_check_decode(const engine *on, const test_block *blocks, size_t count) {
    const test_block *decoded = engine_decode(on, blocks, count);
    for (size_t i = 0; i < count; i++) {
        test_context("decoding block %zu (%s, %s, %zu bytes from %zu) on the %s", i,
                     blocks[i].label, codecs[blocks[i].codec].name, blocks[i].plain_size,
                     blocks[i].packed_size, on->name);
        // Wrong bytes say more than the checksum's verdict on them, so they are checked first.
        if (blocks[i].result == STATUS_OK && decoded[i].result != STATUS_BAD_PAYLOAD)
            CHECK_BYTES(decoded[i].plain, blocks[i].plain, blocks[i].plain_size);
        CHECK_EQUAL(decoded[i].result, blocks[i].result);
    }
}
