// Measures libsnappy on 64 KiB pieces, on one core: libsnappy FILE...
#include <snappy-c.h>
#include <stdio.h>

#include "test/bench/peer.h"

// libsnappy's C interface does not tell its version, so the build does.
#ifndef LIBSNAPPY_VERSION
#define LIBSNAPPY_VERSION ""
#endif

enum {
    PIECE_SIZE = 64 << 10
};

// Pieces are timed a block at a time, so that they meet the caches as gcz's do. Their sizes stay
// outside the block and cost libsnappy nothing.
typedef struct {
    size_t packed_sizes[BLOCK_SIZE_DEFAULT / PIECE_SIZE];
} piece_table;

static size_t encode(void *state, const uint8_t *plain, size_t plain_size, uint8_t *packed,
                     size_t room) {
    size_t *piece = ((piece_table *)state)->packed_sizes, used = 0;
    for (size_t at = 0; at < plain_size; at += PIECE_SIZE, used += *piece++) {
        *piece = room - used;
        if (snappy_compress((const char *)plain + at, MIN(PIECE_SIZE, plain_size - at),
                            (char *)packed + used, piece) != SNAPPY_OK)
            return 0;
    }
    return used;
}

static bool decode(void *state, const uint8_t *packed, size_t packed_size, uint8_t *plain,
                   size_t plain_size) {
    size_t *piece = ((piece_table *)state)->packed_sizes, used = 0;
    for (size_t at = 0; at < plain_size; at += PIECE_SIZE, used += *piece++) {
        size_t room = plain_size - at;
        if (snappy_uncompress((const char *)packed + used, *piece, (char *)plain + at, &room) !=
            SNAPPY_OK)
            return false;
    }
    return used == packed_size;
}

static failure measure(const sample *file, int level, figures *measured) {
    (void)level;
    piece_table table;
    block_coder coder = {BLOCK_SIZE_DEFAULT, &table, encode, decode, 0};
    return one_core_measure(&coder, file, measured);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        fputs("usage: libsnappy FILE...\n", stderr);
        return 1;
    }
    report_row row = {
        .tool = "libsnappy", .version = LIBSNAPPY_VERSION, .codec = "snappy", .device = "cpu"};
    return peer_report_files(row, measure, argv + 1);
}
