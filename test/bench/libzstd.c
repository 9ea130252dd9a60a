// Measures libzstd at one level, on one core: libzstd LEVEL FILE...
#include <stdio.h>
#include <stdlib.h>
#include <zstd.h>

#include "test/bench/peer.h"
#include "util/cpu.h"

typedef struct {
    ZSTD_CCtx *encoder;
    ZSTD_DCtx *decoder;
} contexts;

static size_t encode(void *state, const uint8_t *plain, size_t plain_size, uint8_t *packed,
                     size_t room) {
    size_t size = ZSTD_compress2(((contexts *)state)->encoder, packed, room, plain, plain_size);
    return ZSTD_isError(size) ? 0 : size;
}

static bool decode(void *state, const uint8_t *packed, size_t packed_size, uint8_t *plain,
                   size_t plain_size) {
    ZSTD_DCtx *decoder = ((contexts *)state)->decoder;
    return ZSTD_decompressDCtx(decoder, plain, plain_size, packed, packed_size) == plain_size;
}

// Blocks would cut zstd's window short, so the ratio of a long file is that of one frame. A
// library that was built without threads ignores the request for them.
static failure measure_whole_ratio(contexts *state, const sample *file, figures *measured) {
    size_t room = ZSTD_compressBound(file->size);
    uint8_t *packed = malloc(room);
    if (!packed)
        return NO_RESOURCES;
    ZSTD_CCtx_setParameter(state->encoder, ZSTD_c_nbWorkers, (int)cpu_usable_cores());
    size_t size = encode(state, file->bytes, file->size, packed, room);
    free(packed);
    if (size == 0)
        return NO_RESOURCES;
    measured->ratio = (double)file->size / (double)size;
    measured->ratio_sampled = false;
    return (failure){0};
}

static failure measure(const sample *file, int level, figures *measured) {
    contexts state = {ZSTD_createCCtx(), ZSTD_createDCtx()};
    failure problem = NO_RESOURCES;
    if (state.encoder && state.decoder) {
        ZSTD_CCtx_setParameter(state.encoder, ZSTD_c_compressionLevel, level);
        block_coder coder = {BLOCK_SIZE_DEFAULT, &state, encode, decode, 0};
        problem = one_core_measure(&coder, file, measured);
    }
    // At the slow levels a whole file could take one core many minutes.
    if (!problem.code && file->size > BLOCK_SIZE_DEFAULT && !is_slow_level(level))
        problem = measure_whole_ratio(&state, file, measured);
    ZSTD_freeCCtx(state.encoder);
    ZSTD_freeDCtx(state.decoder);
    return problem;
}

int main(int argc, char **argv) {
    long level = argc > 2 ? strtol(argv[1], NULL, 10) : 0;
    if (level < 1 || level > ZSTD_maxCLevel()) {
        fputs("usage: libzstd LEVEL FILE...\n", stderr);
        return 1;
    }
    report_row row = {.tool = "libzstd",
                      .version = ZSTD_versionString(),
                      .codec = "zstd",
                      .device = "cpu",
                      .level = (int)level};
    return peer_report_files(row, measure, argv + 2);
}
