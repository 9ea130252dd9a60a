// The section LZSS of man/gcz.5, with the order of decoding and the hints of LZANS.
#include <string.h>

#include "test/reference/lzans.h"

enum {
    ENTRY_SIZE = 28,
    LONGEST_CODE = 11,
    MOST_SYMBOLS = 65535,
    REMEMBERED_OFFSETS = 9,
};

enum {
    LITERALS,
    TOKENS,
    RUNS,
    LENGTHS,
    OFFSETS,
    STREAM_COUNT,
};

static void read_code_lengths(ref_input *stream, unsigned lengths[256]) {
    const unsigned whole = 1U << LONGEST_CODE;
    unsigned sum = 0;
    int64_t length = 7;
    for (uint64_t symbol = 0; sum < whole;) {
        require(symbol < 256, "a code table is incomplete");
        int64_t z = (int64_t)ref_count_zero_bits(stream);
        uint64_t s = ref_take_bits(stream, 1);
        if (z == 0 && s == 1) {
            size_t w = ref_count_zero_bits(stream);
            require(w < 8, "a code table is incomplete");
            symbol += (1U << w) + ref_take_bits(stream, (unsigned)w);
        } else {
            length += s == 0 ? z : -z;
            require(length >= 1 && length <= LONGEST_CODE, "a code length is out of range");
            lengths[symbol++] = (unsigned)length;
            sum += whole >> length;
        }
    }
    require(sum == whole, "a code table is over-subscribed");
    ref_skip_padding(stream);
}

// Indexed by a code with a one bit put in front, which tells codes of different lengths apart.
typedef struct {
    bool is_code;
    uint8_t symbol;
} code_book[2 << LONGEST_CODE];

static void assign_codes(const unsigned lengths[256], code_book book) {
    unsigned code = 0;
    for (unsigned length = 1; length <= LONGEST_CODE; length++, code *= 2) {
        for (unsigned symbol = 0; symbol < 256; symbol++) {
            if (lengths[symbol] == length) {
                book[(1U << length) + code].is_code = true;
                book[(1U << length) + code].symbol = (uint8_t)symbol;
                code++;
            }
        }
    }
}

// The code is complete, so any bits lead to a symbol.
static uint8_t read_symbol(ref_input *part, code_book book) {
    uint64_t code = 1;
    while (!book[code].is_code)
        code = 2 * code + ref_take_bits(part, 1);
    return book[code].symbol;
}

static void read_coded_stream(ref_input stream, uint8_t *symbols, size_t count) {
    unsigned lengths[256] = {0};
    code_book book = {0};
    read_code_lengths(&stream, lengths);
    assign_codes(lengths, book);

    size_t part_count = 4 * ref_divide_up(count, 8192), q = ref_divide_up(count, part_count);
    ref_input sizes = ref_take_bytes(&stream, 2 * (part_count - 1), "");
    for (size_t i = 0; i < part_count; i++) {
        size_t size = i + 1 < part_count ? ref_take_number(&sizes, 2) : stream.left;
        ref_input part = ref_take_bytes(&stream, size, "a part is cut off");
        for (size_t at = i * q; at < (i + 1) * q && at < count; at++)
            symbols[at] = read_symbol(&part, book);
        ref_skip_padding(&part);
        require(part.left == 0, "a part has bytes left over");
    }
}

// `symbols` comes with the hints.
static void read_stream(ref_input stream, uint8_t *symbols, size_t count, const ref_model *model) {
    if (stream.left == count) {
        memcpy(symbols, stream.next, count);
        return;
    }
    require(stream.left > 0 && stream.left < count, "a stream's size does not suit its count");
    if (stream.left == 1)
        memset(symbols, *stream.next, count);
    else if (model)
        ref_read_modelled_stream(stream, symbols, count, model);
    else
        read_coded_stream(stream, symbols, count);
}

typedef struct {
    ref_input streams[STREAM_COUNT], extra_bits;
    uint64_t earlier_offsets[REMEMBERED_OFFSETS]; // the latest first
} section;

static unsigned take_symbol(section *from, unsigned stream) {
    return (unsigned)ref_take_number(&from->streams[stream], 1);
}

static uint64_t take_number(section *from, unsigned stream) {
    unsigned s = take_symbol(from, stream);
    if (s < 64)
        return s;
    require(s <= 207, "a number's symbol is too high");
    unsigned w = s / 8 - 5;
    return ((uint64_t)(8 + s % 8) << w) + ref_take_bits(&from->extra_bits, w);
}

static uint64_t take_offset(section *from) {
    unsigned s = take_symbol(from, OFFSETS);
    if (s < 8)
        return from->earlier_offsets[s + 1];
    require(s <= 183, "an offset's symbol is too high");
    unsigned w = s / 8 - 1;
    uint64_t e = ref_take_bits(&from->extra_bits, w);
    return (((uint64_t)(2 + s / 4 % 2) << w) + e - 2) * 4 + s % 4;
}

typedef struct {
    uint64_t run, length, offset;
} sequence;

static sequence take_sequence(section *from) {
    unsigned token = take_symbol(from, TOKENS);
    uint64_t run = token % 4, length = 2 + token / 4 % 32;
    if (run == 3)
        run += take_number(from, RUNS);
    if (length == 33)
        length += take_number(from, LENGTHS);
    uint64_t offset = token < 128 ? from->earlier_offsets[0] : take_offset(from);
    for (size_t i = REMEMBERED_OFFSETS - 1; i > 0; i--)
        from->earlier_offsets[i] = from->earlier_offsets[i - 1];
    from->earlier_offsets[0] = offset;
    return (sequence){run, length, offset};
}

static void hint_by_tokens(uint8_t *hints, unsigned stream, ref_input tokens) {
    while (tokens.left > 0) {
        uint64_t token = ref_take_number(&tokens, 1);
        if (stream == RUNS      ? token % 4 == 3
            : stream == LENGTHS ? token / 4 % 32 == 31
                                : token >= 128)
            *hints++ = (uint8_t)token;
    }
}

// It reads the sequences from a copy of the section, so that they can be read again.
static void hint_literals(uint8_t *hints, section from, uint64_t position) {
    for (size_t left = from.streams[LITERALS].left; left > 0;) {
        sequence next =
            from.streams[TOKENS].left > 0 ? take_sequence(&from) : (sequence){left, 0, 0};
        require(next.run <= left, "a symbol is missing");
        for (uint64_t i = 0; i < next.run; i++)
            *hints++ = (uint8_t)((position + i) % 8 + 8 * (i < 3 ? i : 3) +
                                 32 * ((next.run < 8 ? next.run : 8) - 1));
        position += next.run + next.length;
        left -= next.run;
    }
}

static void decode_section(ref_input entry, ref_input *payload, ref_output *block,
                           const ref_model *const *models) {
    static uint8_t symbols[STREAM_COUNT][MOST_SYMBOLS];
    uint64_t plain_size = ref_take_number(&entry, 4), extra_size = ref_take_number(&entry, 4);
    require(plain_size >= 1, "a section is empty");
    require(plain_size <= block->limit - block->size, "the sections are larger than the block");

    section from;
    ref_input packed[STREAM_COUNT];
    for (unsigned i = 0; i < STREAM_COUNT; i++) {
        size_t count = ref_take_number(&entry, 2), size = ref_take_number(&entry, 2);
        packed[i] = ref_take_bytes(payload, size, "a stream is cut off");
        from.streams[i] =
            (ref_input){memset(symbols[i], 0, count), count, "a symbol is missing", 0};
    }
    from.extra_bits = ref_take_bytes(payload, extra_size, "extra bits are missing");
    for (size_t i = 0; i < REMEMBERED_OFFSETS; i++)
        from.earlier_offsets[i] = 1;
    for (unsigned i = TOKENS; i < STREAM_COUNT; i++) {
        if (models[i] && i != TOKENS)
            hint_by_tokens(symbols[i], i, from.streams[TOKENS]);
        read_stream(packed[i], symbols[i], from.streams[i].left, models[i]);
    }
    if (models[LITERALS])
        hint_literals(symbols[LITERALS], from, block->size);
    read_stream(packed[LITERALS], symbols[LITERALS], from.streams[LITERALS].left, models[LITERALS]);

    ref_output to = {block->bytes, block->size, block->size + plain_size};
    while (from.streams[TOKENS].left > 0) {
        sequence next = take_sequence(&from);
        ref_append_bytes(&to, &from.streams[LITERALS], next.run);
        ref_append_copy(&to, next.offset, next.length);
    }
    ref_append_bytes(&to, &from.streams[LITERALS], from.streams[LITERALS].left);

    require(to.size == to.limit, "too few plain bytes");
    for (unsigned i = 0; i < STREAM_COUNT; i++)
        require(from.streams[i].left == 0, "a symbol is left over");
    ref_skip_padding(&from.extra_bits);
    require(from.extra_bits.left == 0, "extra bits are left over");
    block->size = to.size;
}

static void decode_sections(ref_input *payload, ref_output *block, const ref_model *const *models) {
    size_t count = ref_take_number(payload, 2);
    require(count >= 1 && count <= ref_divide_up(block->limit, 16384),
            "the count of sections is out of range");
    ref_input directory = ref_take_bytes(payload, count * ENTRY_SIZE, "");
    for (size_t i = 0; i < count; i++)
        decode_section(ref_take_bytes(&directory, ENTRY_SIZE, ""), payload, block, models);
}

void ref_decode_lzss(ref_input *payload, ref_output *block) {
    decode_sections(payload, block, (const ref_model *[STREAM_COUNT]){0});
}

void ref_decode_lzans(ref_input *payload, ref_output *block) {
    static ref_model room[STREAM_COUNT];
    const ref_model *models[STREAM_COUNT] = {0};
    uint64_t kinds = ref_take_number(payload, 1);
    require_known(kinds < 32, "a reserved bit of lzans");
    for (unsigned i = 0; i < STREAM_COUNT; i++) {
        if (kinds >> i & 1) {
            ref_read_model(payload, block->limit, &room[i]);
            models[i] = &room[i];
        }
    }
    decode_sections(payload, block, models);
}
