// Measures fl and pafl at each tier of this CPU, on one core and with checksums: tiers FILE...
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "cmd/reports/benchmark/method.h"
#include "codecs/batch.h"
#include "util/cpu.h"

enum {
    RUNS = 25
};

static const char *const tier_names[] = {"portable", "crc", "avx2", "avx512"};

typedef struct {
    double ratio, encode, decode;
} outcome;

typedef struct {
    uint8_t *packed, *restored;
    void *scratch;
} buffers;

// The best CPU time is the figure that other work on the machine disturbs least.
static double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static double best_gigabytes_a_second(batch *work, const task *what, void *scratch) {
    double best = INFINITY;
    for (int run = 0; run < RUNS; run++) {
        double start = cpu_seconds();
        if (batch_run(work, what, scratch).code)
            return 0;
        best = fmin(best, cpu_seconds() - start);
    }
    return (double)batch_plain_size(work) / best / 1e9;
}

// Takes the file's first block. Fails if that does not come back.
static bool measure(const sample *file, task what, const buffers *room, outcome *measured) {
    size_t size = MIN(file->size, what.block_size);
    batch work = {.plain = file->bytes, .packed = room->packed};
    batch_cut(&work, size, what.block_size);
    measured->encode = best_gigabytes_a_second(&work, &what, room->scratch);
    measured->ratio = (double)size / (double)batch_packed_size(&work);
    work.plain = memset(room->restored, 0, size);
    what.decode = true;
    measured->decode = best_gigabytes_a_second(&work, &what, room->scratch);
    return work.blocks[0].result == STATUS_OK && memcmp(work.plain, file->bytes, size) == 0;
}

static void print_row(const task *what, outcome measured, const char *name) {
    printf("%-5s %-8s %7.3f %7.2f %7.2f  %s\n", codecs[what->params.codec].name,
           tier_names[cpu_best_tier()], measured.ratio, measured.encode, measured.decode, name);
}

static bool report_files(const task *what, const buffers *room, char *const *paths, int count) {
    outcome mean = {1, 1, 1};
    for (int i = 0; i < count; i++) {
        sample file;
        outcome measured;
        bool ok = sample_load(&file, paths[i]) && measure(&file, *what, room, &measured);
        sample_free(&file);
        if (!ok) {
            fprintf(stderr, "tiers: no round trip of %s\n", paths[i]);
            return false;
        }
        print_row(what, measured, paths[i]);
        mean.ratio *= pow(measured.ratio, 1.0 / count);
        mean.encode *= pow(measured.encode, 1.0 / count);
        mean.decode *= pow(measured.decode, 1.0 / count);
    }
    print_row(what, mean, "(geometric mean)");
    return true;
}

static void *allocate(size_t size) {
    return aligned_alloc(64, ROUND_UP(size + BATCH_SLACK, 64));
}

static bool report_codec(codec_id id, char *const *paths, int count) {
    task what = {.params = {.codec = id, .level = LEVEL_DEFAULT}, .block_size = BLOCK_SIZE_DEFAULT};
    buffers room = {
        allocate(what.block_size), allocate(what.block_size),
        allocate(MAX(batch_scratch_size(&what), codec_decode_scratch(id, what.block_size)))};
    bool ok = room.packed && room.restored && room.scratch;
    if (!ok)
        perror("tiers");
    for (cpu_tier tier = CPU_PORTABLE, best = cpu_best_tier(); ok && tier <= best; tier++) {
        cpu_limit_tier(tier);
        ok = report_files(&what, &room, paths, count);
    }
    free(room.packed);
    free(room.restored);
    free(room.scratch);
    return ok;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        fputs("usage: tiers FILE...\n", stderr);
        return 1;
    }
    puts("codec tier       ratio  encode  decode  (GB/s)");
    bool ok =
        report_codec(CODEC_FL, argv + 1, argc - 1) && report_codec(CODEC_PAFL, argv + 1, argc - 1);
    return ok ? 0 : 1;
}
