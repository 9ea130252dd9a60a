// Counts byte symbols, and sorts them by their frequency.
#include "codecs/entropy/symbols.h"

#include "codecs/entropy/prefix_code.h"

enum {
    BYTE_VALUES = 256
};

// Lists the prefix_key() of each symbol that occurs, and returns their number. Neighbours go to
// separate counters, so that in a run of one symbol no increment waits for the one before.
static uint32_t count_symbols(const uint8_t *symbols, uint32_t count, uint32_t *keys) {
    uint32_t tallies[4][BYTE_VALUES] = {0};
    size_t at = 0;
    for (; at + 8 <= count; at += 8)
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; i++)
            tallies[i % 4][symbols[at + i]]++;
    for (; at < count; at++)
        tallies[0][symbols[at]]++;
    for (size_t symbol = 0; symbol < BYTE_VALUES; symbol++)
        tallies[0][symbol] += tallies[1][symbol] + tallies[2][symbol] + tallies[3][symbol];
    uint32_t used = 0;
    for (uint32_t symbol = 0; symbol < BYTE_VALUES; symbol++) {
        keys[used] = prefix_key(tallies[0][symbol], symbol);
        used += tallies[0][symbol] > 0;
    }
    return used;
}

// A pass of a stable radix sort, by the byte at bit `shift`.
static void sort_by_byte(const uint32_t *from, uint32_t used, uint32_t shift, uint32_t *to) {
    uint32_t places[256] = {0}, digit_bound = 0;
    for (uint32_t i = 0; i < used; i++) {
        places[from[i] >> shift & 0xFF]++;
        digit_bound |= from[i] >> shift & 0xFF;
    }
    for (uint32_t digit = 0, sum = 0; digit <= digit_bound; digit++) {
        uint32_t size = places[digit];
        places[digit] = sum;
        sum += size;
    }
    for (uint32_t i = 0; i < used; i++)
        to[places[from[i] >> shift & 0xFF]++] = from[i];
}

uint32_t symbols_sort_by_frequency(const uint8_t *symbols, uint32_t count, uint32_t *keys) {
    uint32_t spare[BYTE_VALUES] = {0}, used = count_symbols(symbols, count, keys);
    // The keys are in the order of their symbols already, and most counts have two bytes.
    sort_by_byte(keys, used, PREFIX_SYMBOL_BITS, spare);
    sort_by_byte(spare, used, PREFIX_SYMBOL_BITS + 8, keys);
    if (count > UINT16_MAX) {
        sort_by_byte(keys, used, PREFIX_SYMBOL_BITS + 16, spare);
        memcpy(keys, spare, used * sizeof *keys);
    }
    return used;
}
