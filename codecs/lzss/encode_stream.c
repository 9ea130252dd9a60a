// Packs a stream of symbols: raw, constant or with a Huffman code.
#include <stdlib.h>

#include "codecs/lzss/encode.h"
#include "codecs/lzss/huffman.h"

static int compare_keys(const void *a, const void *b) {
    return *(const uint32_t *)a < *(const uint32_t *)b ? -1 : 1;
}

uint32_t lzss_pack_stream(const uint8_t *symbols, uint32_t count, uint8_t *packed) {
    uint32_t frequencies[HUFFMAN_SYMBOLS] = {0}, keys[HUFFMAN_SYMBOLS], used = 0;
    for (uint32_t i = 0; i < count; i++)
        frequencies[symbols[i]]++;
    for (uint32_t symbol = 0; symbol < HUFFMAN_SYMBOLS; symbol++)
        if (frequencies[symbol])
            keys[used++] = huffman_key(frequencies[symbol], symbol);
    if (used < 2) {
        memcpy(packed, symbols, used);
        return used;
    }
    qsort(keys, used, sizeof *keys, compare_keys);
    uint8_t lengths[HUFFMAN_SYMBOLS] = {0};
    uint32_t bits = huffman_choose_lengths(keys, used, frequencies, lengths);
    uint32_t size = huffman_write_table(lengths, packed);
    if (!huffman_pays(count, size, bits)) {
        memcpy(packed, symbols, count);
        return count;
    }
    uint16_t codes[HUFFMAN_SYMBOLS];
    huffman_assign_codes(lengths, codes);
    uint32_t parts = huffman_part_count(count);
    uint8_t *sizes = packed + size;
    size += (parts - 1) * HUFFMAN_PART_SIZE_BYTES;
    for (uint32_t part = 0; part < parts; part++, sizes += HUFFMAN_PART_SIZE_BYTES) {
        field_writer writer = {packed + size, 0, 0, 0};
        uint32_t end = huffman_part_start(count, part + 1);
        for (uint32_t i = huffman_part_start(count, part); i < end; i++)
            field_put(&writer, codes[symbols[i]], lengths[symbols[i]]);
        size += field_finish(&writer);
        if (part + 1 < parts)
            store16(sizes, (uint16_t)writer.size);
    }
    return size;
}
