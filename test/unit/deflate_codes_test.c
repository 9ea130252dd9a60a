// The symbols and headers from which the GPU builds DEFLATE, held against zlib on the CPU.
#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

#include "codecs/deflate/codes.h"
#include "test/unit/samples.h"

typedef struct {
    uint32_t length, distance; // a literal has distance 0, and its byte in `length`
} token;

typedef struct {
    uint8_t lengths[DEFLATE_SYMBOLS];
    uint16_t codes[DEFLATE_SYMBOLS];
} code_book;

static int ascending(const void *a, const void *b) {
    return *(const uint32_t *)a < *(const uint32_t *)b ? -1 : 1;
}

static void build_code(code_book *book, const uint32_t *frequencies, uint32_t first, uint32_t count,
                       uint32_t limit) {
    uint32_t keys[DEFLATE_SYMBOLS], spare[DEFLATE_SYMBOLS] = {0}, used = 0;
    for (uint32_t symbol = 0; symbol < count; symbol++)
        if (frequencies[first + symbol])
            keys[used++] = prefix_key(frequencies[first + symbol], symbol);
    CHECK(used >= 2);
    qsort(keys, used, sizeof *keys, ascending);
    prefix_tally tally;
    prefix_choose_lengths(keys, used, limit, spare, &tally, book->lengths + first);
    prefix_assign_codes(book->lengths + first, count, limit, &tally, book->codes + first);
}

static size_t symbols_of(const token *tokens, size_t count, deflate_symbol *symbols) {
    size_t used = 0;
    for (const token *next = tokens; next < tokens + count; next++) {
        symbols[used++] = next->distance ? deflate_length_symbol(next->length)
                                         : (deflate_symbol){next->length, 0, 0};
        if (next->distance)
            symbols[used++] = deflate_distance_symbol(next->distance);
    }
    symbols[used++] = (deflate_symbol){DEFLATE_END_OF_BLOCK, 0, 0};
    return used;
}

static uint32_t write_stream(const token *tokens, size_t count, uint8_t *stream) {
    deflate_symbol *symbols = test_alloc((2 * count + 1) * sizeof *symbols);
    size_t symbol_count = symbols_of(tokens, count, symbols);
    uint32_t frequencies[DEFLATE_SYMBOLS] = {[DEFLATE_LITERAL_SYMBOLS] = 1, 1};
    for (size_t i = 0; i < symbol_count; i++)
        frequencies[symbols[i].symbol]++;
    code_book book = {0}, run_book = {0};
    deflate_runs runs;
    build_code(&book, frequencies, 0, DEFLATE_LITERAL_SYMBOLS, DEFLATE_MAX_CODE);
    build_code(&book, frequencies, DEFLATE_LITERAL_SYMBOLS, DEFLATE_DISTANCE_SYMBOLS,
               DEFLATE_MAX_CODE);
    deflate_find_runs(&runs, book.lengths);
    build_code(&run_book, runs.frequencies, 0, DEFLATE_RUN_SYMBOLS, DEFLATE_MAX_RUN_CODE);

    field_writer writer = field_writer_to(stream);
    deflate_write_header(&writer, true, &runs, run_book.lengths, run_book.codes);
    for (const deflate_symbol *next = symbols; next < symbols + symbol_count; next++) {
        field_put(&writer, book.codes[next->symbol], book.lengths[next->symbol]);
        field_put(&writer, next->extra, next->extra_bits);
    }
    return field_finish(&writer);
}

static void check_inflates(const uint8_t *stream, uint32_t stream_size, const uint8_t *plain,
                           uint32_t size) {
    uint8_t *restored = test_alloc(size);
    z_stream state = {
        .next_in = stream, .avail_in = stream_size, .next_out = restored, .avail_out = size};
    CHECK_EQUAL(inflateInit2(&state, -MAX_WBITS), Z_OK);
    int result = inflate(&state, Z_FINISH);
    inflateEnd(&state);
    CHECK_EQUAL(result, Z_STREAM_END);
    CHECK_EQUAL(state.avail_in + state.avail_out, 0);
    CHECK_BYTES(restored, plain, size);
}

static void check_tokens(const token *tokens, size_t count) {
    uint8_t *plain = test_alloc(count * DEFLATE_MAX_MATCH), *end = plain;
    for (const token *next = tokens; next < tokens + count; next++) {
        if (!next->distance)
            *end++ = (uint8_t)next->length;
        for (uint32_t i = 0; next->distance && i < next->length; i++, end++)
            *end = *(end - next->distance);
    }
    uint8_t *stream = test_alloc(1024 + 6 * count);
    check_inflates(stream, write_stream(tokens, count, stream), plain, (uint32_t)(end - plain));
}

TEST(zlib_reads_every_length_and_distance) {
    prng random = {1};
    size_t count = (size_t)2 * DEFLATE_WINDOW;
    token *tokens = test_alloc(count * sizeof *tokens);
    for (uint32_t i = 0; i < DEFLATE_WINDOW; i++) {
        tokens[i] = (token){(uint32_t)prng_below(&random, 256), 0};
        tokens[DEFLATE_WINDOW + i] = (token){DEFLATE_MIN_MATCH + i % 256, DEFLATE_WINDOW - i};
    }
    check_tokens(tokens, count);
}

TEST(zlib_reads_the_headers_of_sparse_and_skewed_codes) {
    for (uint64_t seed = 0; seed < 200; seed++) {
        test_context("seed %d", (int)seed);
        prng random = {seed};
        size_t count = prng_skewed(&random, 3000), step = prng_skewed(&random, 200);
        token *tokens = test_alloc(count * sizeof *tokens);
        for (size_t i = 0; i < count; i++)
            tokens[i] = (token){(uint32_t)(prng_skewed(&random, 256) * step % 256), 0};
        check_tokens(tokens, count);
    }
}

// Frequencies that double would give codes of 17 bits.
TEST(long_codes_are_shortened) {
    size_t count = 1 << 17;
    token *tokens = test_alloc(count * sizeof *tokens);
    for (uint32_t i = 0; i < count; i++)
        tokens[i] = (token){floor_log2(i | 1), 0};
    check_tokens(tokens, count);
}

TEST(zlib_reads_a_stored_block) {
    uint8_t stream[] = ".....stored";
    deflate_write_stored_header(stream, true, 6);
    check_inflates(stream, sizeof stream - 1, (const uint8_t *)"stored", 6);
}
