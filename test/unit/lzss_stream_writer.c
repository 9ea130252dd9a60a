// Writes one stream of symbols in any of its forms, with codes of any shape.
#include <string.h>

#include "test/unit/lzss_writer.h"
#include "util/bytes.h"

enum {
    ALPHABET = 256,
    LONGEST_CODE = 11,
};

void put_bits(bit_run *to, uint64_t field, unsigned width) {
    for (unsigned i = 0; i < width; i++, to->bit_count++)
        to->bytes[to->bit_count / 8] |= (uint8_t)((field >> i & 1) << to->bit_count % 8);
}

size_t pad_bits(bit_run *to, prng *random) {
    put_bits(to, prng_next(random), (unsigned)(-to->bit_count % 8));
    return to->bit_count / 8;
}

// Splits leaves of a binary tree until it has `leaf_count`. Always splitting the deepest gives
// every length from 1 to 11, and always the shallowest gives a flat code.
static void grow_tree(prng *random, size_t leaf_count, size_t leaves[LONGEST_CODE + 1]) {
    size_t shape = prng_below(random, 3);
    leaves[1] = 2;
    for (size_t count = 2; count < leaf_count; count++) {
        bool deepest = shape == 2 ? prng_below(random, 2) == 0 : shape == 0;
        size_t depth = deepest ? LONGEST_CODE - 1 : 1;
        while (leaves[depth] == 0)
            depth = deepest ? depth - 1 : depth + 1;
        leaves[depth]--;
        leaves[depth + 1] += 2;
    }
}

// Common symbols get the short codes, or few streams would shrink enough to be coded.
static void choose_lengths(prng *random, const uint8_t *symbols, size_t count,
                           unsigned lengths[ALPHABET]) {
    size_t weights[ALPHABET] = {0}, leaves[LONGEST_CODE + 1] = {0}, used = 0;
    for (size_t i = 0; i < count; i++)
        used += weights[symbols[i]]++ == 0;
    size_t spare = prng_below(random, 3) == 0 ? prng_skewed(random, ALPHABET) : 0;
    for (size_t wanted = MIN(MAX(used + spare, 2), ALPHABET); used < wanted;) {
        size_t symbol = prng_below(random, ALPHABET);
        if (weights[symbol] == 0) {
            weights[symbol] = 1;
            used++;
        }
    }
    grow_tree(random, used, leaves);
    for (unsigned length = 1; length <= LONGEST_CODE; length++) {
        for (size_t i = 0; i < leaves[length]; i++) {
            size_t commonest = 0;
            for (size_t symbol = 1; symbol < ALPHABET; symbol++)
                if (weights[symbol] > weights[commonest])
                    commonest = symbol;
            lengths[commonest] = length;
            weights[commonest] = 0;
        }
    }
}

static void put_unary(bit_run *to, unsigned zeros) {
    put_bits(to, (uint64_t)1 << zeros, zeros + 1);
}

// One gap may follow another, so some are written in pieces.
static void put_gaps(bit_run *to, prng *random, size_t missing) {
    while (missing > 0) {
        size_t gap = prng_below(random, 4) ? missing : prng_between(random, 1, missing);
        unsigned width = 0;
        while (gap >> width > 1)
            width++;
        put_bits(to, 3, 2);
        put_unary(to, width);
        put_bits(to, gap, width);
        missing -= gap;
    }
}

static void put_table(bit_run *to, prng *random, const unsigned lengths[ALPHABET]) {
    unsigned current = 7;
    for (size_t symbol = 0, next = 0; symbol < ALPHABET; symbol++) {
        unsigned length = lengths[symbol];
        if (length == 0)
            continue;
        put_gaps(to, random, symbol - next);
        put_unary(to, MAX(length, current) - MIN(length, current));
        put_bits(to, length < current, 1);
        current = length;
        next = symbol + 1;
    }
}

// Gives each code with its bits reversed, ready for put_bits().
static void assign_codes(const unsigned lengths[ALPHABET], unsigned codes[ALPHABET]) {
    for (unsigned length = 1, code = 0; length <= LONGEST_CODE; length++, code *= 2) {
        for (size_t symbol = 0; symbol < ALPHABET; symbol++) {
            if (lengths[symbol] != length)
                continue;
            for (unsigned bit = 0; bit < length; bit++)
                codes[symbol] = codes[symbol] * 2 + (code >> bit & 1);
            code++;
        }
    }
}

static written_stream write_coded(prng *random, const uint8_t *symbols, size_t count) {
    unsigned lengths[ALPHABET] = {0}, codes[ALPHABET] = {0};
    choose_lengths(random, symbols, count, lengths);
    assign_codes(lengths, codes);

    const size_t room_for_table_and_sizes = 1024;
    bit_run bits = {test_alloc(room_for_table_and_sizes + count * LONGEST_CODE / 8), 0};
    put_table(&bits, random, lengths);
    uint8_t *sizes = bits.bytes + pad_bits(&bits, random);
    size_t part_count = 4 * DIVIDE_UP(count, 8192), share = DIVIDE_UP(count, part_count);
    bits.bit_count += 16 * (part_count - 1);
    for (size_t part = 0; part < part_count; part++) {
        size_t start = bits.bit_count / 8;
        for (size_t i = part * share; i < MIN(count, (part + 1) * share); i++)
            put_bits(&bits, codes[symbols[i]], lengths[symbols[i]]);
        size_t size = pad_bits(&bits, random) - start;
        if (part + 1 < part_count)
            store16(sizes + 2 * part, (uint16_t)size);
    }
    return (written_stream){count, bits.bit_count / 8, bits.bytes};
}

written_stream write_stream(prng *random, const uint8_t *symbols, size_t count) {
    written_stream raw = {count, count, memcpy(test_alloc(count), symbols, count)};
    if (count < 2 || prng_below(random, 8) == 0)
        return raw;
    if (memcmp(symbols, symbols + 1, count - 1) == 0 && prng_below(random, 4) != 0)
        return (written_stream){count, 1, raw.bytes};
    written_stream coded = write_coded(random, symbols, count);
    return coded.size < count ? coded : raw;
}
