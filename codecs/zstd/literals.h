// Chooses how a section's literals are coded, and writes their header, on either device.
#pragma once

#include "codecs/entropy/fse.h"
#include "codecs/entropy/prefix_code.h"
#include "codecs/zstd/format.h"

enum {
    ZSTD_MAX_CODE_LENGTH = 11,
    ZSTD_STREAMS = 4,         // of Huffman codes, which a decoder reads side by side
    ZSTD_FEW_LITERALS = 256,  // fewer take a single stream, which needs no jump table
    ZSTD_JUMP_TABLE_SIZE = 6, // the sizes of all streams but the last
    ZSTD_MAX_TREE_SIZE = 128, // of the description of a Huffman code
    ZSTD_MAX_PLAIN_WEIGHTS = 128,
    ZSTD_WEIGHTS_LOG = 6,
    ZSTD_MAX_LITERALS_HEADER = 5 + ZSTD_MAX_TREE_SIZE + ZSTD_JUMP_TABLE_SIZE,
};

typedef enum {
    ZSTD_LITERALS_RAW,
    ZSTD_LITERALS_RLE,
    ZSTD_LITERALS_HUFFMAN,
    ZSTD_LITERALS_TREELESS, // with the Huffman code of an earlier block
} zstd_literals_type;

typedef struct {
    zstd_literals_type type;
    uint32_t tree_size;
    uint16_t codes[256]; // with the first bit highest
    uint8_t lengths[256];
    uint8_t tree[256]; // it may turn out too long to use

    // For describing the tree. A weight is a code's length counted down from the longest, or 0.
    uint8_t weights[256];
    uint32_t weight_counts[ZSTD_MAX_CODE_LENGTH + 2];
    fse_distribution distribution;
    fse_table table;
    uint8_t owners[1 << ZSTD_WEIGHTS_LOG];
} zstd_literal_coder;

SHARED_INLINE uint32_t zstd_stream_count(uint32_t literals) {
    return literals < ZSTD_FEW_LITERALS ? 1 : ZSTD_STREAMS;
}

// The first literal of a stream; that of the stream after the last is `literals`.
SHARED_INLINE uint32_t zstd_stream_start(uint32_t literals, uint32_t stream) {
    return MIN(stream * DIVIDE_UP(literals, zstd_stream_count(literals)), literals);
}

// Sets the weights and the codes from the lengths. The longest codes come first. Returns the last
// used symbol, whose weight the decoder works out from the others.
SHARED_INLINE uint32_t zstd_assign_codes(zstd_literal_coder *coder, uint32_t longest,
                                         prefix_tally *tally) {
    memset(tally, 0, sizeof *tally);
    uint32_t *next = tally->of_length, last = 0;
    for (uint32_t symbol = 0; symbol < 256; symbol++) {
        uint32_t length = coder->lengths[symbol], weight = length ? longest + 1 - length : 0;
        coder->weights[symbol] = (uint8_t)weight;
        next[weight]++;
        last = length ? symbol : last;
    }
    for (uint32_t weight = 1, first = 0; weight <= longest; weight++) {
        uint32_t count = next[weight];
        next[weight] = first;
        first = (first + count) / 2;
    }
    for (uint32_t symbol = 0; symbol <= last; symbol++)
        coder->codes[symbol] =
            (uint16_t)(coder->weights[symbol] ? next[coder->weights[symbol]]++ : 0);
    return last;
}

// Codes at least two weights with two FSE states that take turns, and returns the size.
SHARED_INLINE uint32_t zstd_pack_weights(zstd_literal_coder *coder, uint32_t count,
                                         uint8_t *packed) {
    uint32_t *counts = coder->weight_counts, highest = 0, total = count;
    for (uint32_t weight = 0; weight < COUNT_OF(coder->weight_counts); weight++)
        counts[weight] = 0;
    for (uint32_t i = 0; i < count; i++) {
        counts[coder->weights[i]]++;
        highest = MAX(highest, (uint32_t)coder->weights[i]);
    }
    // The decoder stops when it runs out of bits, so no weight may own every state and cost none.
    if (counts[highest] == count)
        total += counts[++highest] = 1;
    fse_normalize(&coder->distribution, counts, highest + 1, total,
                  ZSTD_WEIGHTS_LOG - (uint32_t)(count < 128));
    fse_table *table = &coder->table;
    fse_build(table, &coder->distribution, coder->owners);
    uint32_t described = fse_describe(&coder->distribution, packed);

    field_writer writer = field_writer_to(packed + described);
    uint32_t state = fse_first_state(table, table->steps[coder->weights[count - 1]]);
    uint32_t other = fse_first_state(table, table->steps[coder->weights[count - 2]]);
    for (uint32_t i = count - 2; i-- > 0;) {
        fse_step step = table->steps[coder->weights[i]];
        uint32_t bits = fse_bit_count(step, state), next = fse_next_state(table, step, state);
        field_put(&writer, low_bits(state, bits), bits);
        state = other;
        other = next;
    }
    field_put(&writer, low_bits(state, table->log), table->log);
    field_put(&writer, low_bits(other, table->log), table->log);
    field_put(&writer, 1, 1);
    return described + field_finish(&writer);
}

// Writes `count` weights in the shorter of the two forms. Returns the size, or 0 if neither can
// hold them.
SHARED_INLINE uint32_t zstd_describe_tree(zstd_literal_coder *coder, uint32_t count) {
    uint8_t *tree = coder->tree;
    uint32_t packed_size = count < 2 ? UINT8_MAX : 1 + zstd_pack_weights(coder, count, tree + 1);
    uint32_t plain_size = 1 + DIVIDE_UP(count, 2);
    if (count > ZSTD_MAX_PLAIN_WEIGHTS || packed_size < plain_size) {
        tree[0] = (uint8_t)(packed_size - 1);
        return packed_size <= ZSTD_MAX_TREE_SIZE ? packed_size : 0;
    }
    tree[0] = (uint8_t)(127 + count);
    for (uint32_t i = 0; i < count; i += 2)
        tree[1 + i / 2] =
            (uint8_t)(coder->weights[i] << 4 | (i + 1 < count ? coder->weights[i + 1] : 0));
    return plain_size;
}

// `keys`, `spare` and `tally` are as for prefix_choose_lengths(), and the coder's lengths are all
// 0. Each stream is assumed to waste a whole byte, so the choice is made before any bit is packed.
// Raw literals decode many times faster, so a code must save a 64th.
SHARED_INLINE void zstd_choose_literals(zstd_literal_coder *coder, uint32_t literals,
                                        const uint32_t *keys, uint32_t used, uint32_t *spare,
                                        prefix_tally *tally) {
    coder->type = used == 1 ? ZSTD_LITERALS_RLE : ZSTD_LITERALS_RAW;
    if (used < 2)
        return;
    uint32_t bits =
        prefix_choose_lengths(keys, used, ZSTD_MAX_CODE_LENGTH, spare, tally, coder->lengths);
    if (bits / 8 + literals / 64 >= literals)
        return;
    uint32_t last = zstd_assign_codes(coder, coder->lengths[prefix_symbol(keys[0])], tally);
    coder->tree_size = zstd_describe_tree(coder, last);
    uint32_t size = coder->tree_size + 3 * zstd_stream_count(literals) + bits / 8;
    if (coder->tree_size > 0 && size + literals / 64 < literals)
        coder->type = ZSTD_LITERALS_HUFFMAN;
}

// How the literals of one zstd block of the section are coded. `was_sent` says that an earlier
// block had literals, and so has sent the Huffman code.
SHARED_INLINE zstd_literals_type zstd_literals_type_of(const zstd_literal_coder *coder,
                                                       uint32_t literals, bool was_sent) {
    if (literals == 0)
        return ZSTD_LITERALS_RAW;
    return coder->type == ZSTD_LITERALS_HUFFMAN && was_sent ? ZSTD_LITERALS_TREELESS : coder->type;
}

SHARED_INLINE bool zstd_has_streams(zstd_literals_type type) {
    return type >= ZSTD_LITERALS_HUFFMAN;
}

// The bytes by which the header of coded literals grows, so that it can hold their greatest size.
SHARED_INLINE uint32_t zstd_header_growth(uint32_t literals) {
    uint32_t most = literals * ZSTD_MAX_CODE_LENGTH / 8 + ZSTD_MAX_LITERALS_HEADER;
    return 0U + (most >= 1 << 10) + (most >= 1 << 14);
}

// The bytes that come before the streams, or before the literals where they are not coded.
SHARED_INLINE uint32_t zstd_literals_header_size(const zstd_literal_coder *coder,
                                                 zstd_literals_type type, uint32_t literals) {
    if (!zstd_has_streams(type))
        return 1U + (literals >= 32) + (literals >= 4096);
    return 3 + zstd_header_growth(literals) +
           (type == ZSTD_LITERALS_HUFFMAN ? coder->tree_size : 0) +
           (literals < ZSTD_FEW_LITERALS ? 0 : ZSTD_JUMP_TABLE_SIZE);
}

SHARED_INLINE void zstd_write_literals_header(uint8_t *header, const zstd_literal_coder *coder,
                                              zstd_literals_type type, uint32_t literals,
                                              const uint32_t *stream_sizes) {
    field_writer writer = field_writer_to(header);
    uint32_t size = zstd_literals_header_size(coder, type, literals);
    field_put(&writer, type, 2);
    if (!zstd_has_streams(type)) {
        field_put(&writer, size == 1 ? 0 : 2 * size - 3, size == 1 ? 1 : 2);
        field_put(&writer, literals, size == 1 ? 5 : 8 * size - 4);
        return;
    }
    uint32_t streams = zstd_stream_count(literals), growth = zstd_header_growth(literals);
    uint32_t packed_size = size - (3 + growth);
    for (uint32_t stream = 0; stream < streams; stream++)
        packed_size += stream_sizes[stream];
    field_put(&writer, streams == 1 ? 0 : 1 + growth, 2);
    field_put(&writer, literals, 10 + 4 * growth);
    field_put(&writer, packed_size, 10 + 4 * growth);
    for (uint32_t i = 0; type == ZSTD_LITERALS_HUFFMAN && i < coder->tree_size; i++)
        field_put(&writer, coder->tree[i], 8);
    for (uint32_t stream = 0; stream + 1 < streams; stream++)
        field_put(&writer, stream_sizes[stream], 16);
}
