// Encodes a block as zstd blocks on the CPU.
#include "codecs/entropy/bit_writer.h"
#include "codecs/entropy/symbols.h"
#include "codecs/match/incompressible.h"
#include "codecs/match/parse.h"
#include "codecs/match/spans.h"
#include "codecs/zstd/blocks.h"
#include "codecs/zstd/literals.h"
#include "codecs/zstd/search.h"
#include "codecs/zstd/sequences.h"

typedef struct {
    uint32_t run, length, offset;
} plain_sequence;

typedef struct {
    uint32_t begin, end; // the bytes that it holds so far
    uint32_t match_end;  // of its last match, or else its begin
    uint32_t literal_count, sequence_count;
    uint32_t match_count; // before any were joined
    uint8_t literals[ZSTD_SECTION_LITERALS + CODEC_READ_SLACK];
    plain_sequence sequences[ZSTD_SECTION_MATCHES];
} section;

typedef struct {
    section current;
    zstd_literal_coder literal_coder;
    zstd_field_coder field_coders[ZSTD_FIELDS];
    zstd_sequence coded[ZSTD_SECTION_MATCHES];
    _Alignas(64) uint8_t parser[];
} workspace;

_Static_assert(sizeof(workspace) >= INCOMPRESSIBLE_SCRATCH, "that test borrows the workspace");

static void start_section(section *current, uint32_t begin) {
    current->begin = current->end = current->match_end = begin;
    current->literal_count = current->sequence_count = current->match_count = 0;
}

ALWAYS_INLINE void add_segment(section *current, const uint8_t *plain, parsed_segment segment) {
    uint8_t *literals = current->literals + current->literal_count;
    plain_sequence *next = current->sequences + current->sequence_count;
    uint32_t at = segment.begin, match_end = current->match_end;
    uint32_t offset = current->sequence_count ? next[-1].offset : 0;
    for (uint32_t i = 0; i < segment.count; i++) {
        segment_match match = segment.matches[i];
        uint32_t start = segment.origin + match.start, length = (uint32_t)match.end - match.start;
        literals = copy_literals(literals, plain + at, start - at);
        if (UNLIKELY(((start ^ match_end) | (match.offset ^ offset)) == 0))
            next[-1].length += length;
        else
            *next++ = (plain_sequence){start - match_end, length, match.offset};
        at = match_end = start + length;
        offset = match.offset;
    }
    literals = copy_literals(literals, plain + at, segment.end - at);
    current->end = segment.end;
    current->match_end = match_end;
    current->literal_count = (uint32_t)(literals - current->literals);
    current->sequence_count = (uint32_t)(next - current->sequences);
    current->match_count += segment.count;
}

// A stream ends with a one bit, from which the decoder reads it backwards.
ALWAYS_INLINE uint8_t *end_stream(bit_writer *writer) {
    bits_put(writer, 1, 1);
    return bits_end(writer);
}

ALWAYS_INLINE uint8_t *pack_stream(const zstd_literal_coder *coder, const uint8_t *literals,
                                   size_t count, uint8_t *packed) {
    enum {
        AT_ONCE = 56 / ZSTD_MAX_CODE_LENGTH
    };
    bit_writer writer = bits_start(packed);
    for (; count >= AT_ONCE; count -= AT_ONCE) {
#pragma GCC unroll 8
        for (size_t i = 1; i <= AT_ONCE; i++)
            bits_add(&writer, coder->codes[literals[count - i]],
                     coder->lengths[literals[count - i]]);
        bits_flush(&writer);
    }
    while (count-- > 0)
        bits_put(&writer, coder->codes[literals[count]], coder->lengths[literals[count]]);
    return end_stream(&writer);
}

ALWAYS_INLINE uint8_t *pack_literals(workspace *work, uint8_t *packed) {
    zstd_literal_coder *coder = &work->literal_coder;
    const uint8_t *literals = work->current.literals;
    uint32_t count = work->current.literal_count, keys[256], spare[256], sizes[ZSTD_STREAMS] = {0};
    memset(coder->lengths, 0, sizeof coder->lengths);
    zstd_choose_literals(coder, count, keys, symbols_sort_by_frequency(literals, count, keys),
                         spare);
    uint8_t *end = packed + zstd_literals_header_size(coder, count);
    if (coder->type != ZSTD_LITERALS_HUFFMAN)
        end = mempcpy(end, literals, coder->type == ZSTD_LITERALS_RLE ? 1 : count);
    else
        for (uint32_t stream = 0; stream < zstd_stream_count(count); stream++) {
            uint32_t first = zstd_stream_start(count, stream);
            uint8_t *start = end;
            end = pack_stream(coder, literals + first, zstd_stream_start(count, stream + 1) - first,
                              start);
            sizes[stream] = (uint32_t)(end - start);
        }
    zstd_write_literals_header(packed, coder, count, sizes);
    return end;
}

ALWAYS_INLINE void code_sequences(workspace *work) {
    zstd_field_coder *coders = work->field_coders;
    for (size_t field = 0; field < ZSTD_FIELDS; field++)
        memset(coders[field].counts, 0, sizeof coders[field].counts);
    zstd_repeats repeats = {0};
    for (size_t i = 0, count = work->current.sequence_count; i < count; i++) {
        plain_sequence next = work->current.sequences[i];
        zstd_sequence coded = zstd_code_sequence(next.run, next.length,
                                                 zstd_offset_value(repeats, next.offset, next.run));
        repeats = zstd_repeats_after(repeats, next.offset);
        work->coded[i] = coded;
#pragma GCC unroll 3
        for (size_t field = 0; field < ZSTD_FIELDS; field++)
            coders[field].counts[coded.symbols[field]]++;
    }
}

ALWAYS_INLINE void put_symbol(bit_writer *writer, const zstd_field_coder *coders, uint32_t *states,
                              const zstd_sequence *sequence, zstd_field field) {
    const fse_table *table = &coders[field].table;
    fse_step step = table->steps[sequence->symbols[field]];
    uint32_t bits = fse_bit_count(step, states[field]);
    bits_add(writer, low_bits(states[field], bits), bits);
    states[field] = fse_next_state(table, step, states[field]);
}

ALWAYS_INLINE uint8_t *pack_sequences(workspace *work, uint8_t *packed) {
    zstd_field_coder *coders = work->field_coders;
    uint32_t count = work->current.sequence_count, states[ZSTD_FIELDS];
    if (count == 0)
        return packed + zstd_write_sequences_header(packed, coders, 0);
    code_sequences(work);
    const zstd_sequence *next = &work->coded[count - 1];
    for (zstd_field field = 0; field < ZSTD_FIELDS; field++)
        zstd_choose_table(&coders[field], field, count);
#pragma GCC unroll 3
    for (zstd_field field = 0; field < ZSTD_FIELDS; field++)
        states[field] =
            fse_first_state(&coders[field].table, coders[field].table.steps[next->symbols[field]]);
    bit_writer writer = bits_start(packed + zstd_write_sequences_header(packed, coders, count));
    bits_put(&writer, next->extra, next->extra_count);
    while (next-- > work->coded) {
        put_symbol(&writer, coders, states, next, ZSTD_OFFSET);
        put_symbol(&writer, coders, states, next, ZSTD_LENGTH);
        put_symbol(&writer, coders, states, next, ZSTD_RUN);
        if (UNLIKELY(next->extra_count > 56 - 3 * FSE_MAX_LOG))
            bits_flush(&writer);
        bits_put(&writer, next->extra, next->extra_count);
    }
#pragma GCC unroll 3
    for (size_t field = ZSTD_FIELDS; field-- > 0;)
        bits_add(&writer, low_bits(states[field], coders[field].table.log),
                 coders[field].table.log);
    return end_stream(&writer);
}

static uint8_t *put_block(uint8_t *packed, zstd_block_type type, const uint8_t *plain,
                          uint32_t size) {
    zstd_write_block_header(packed, type, size);
    return mempcpy(packed + ZSTD_BLOCK_HEADER_SIZE, plain, type == ZSTD_BLOCK_RLE ? 1 : size);
}

ALWAYS_INLINE uint8_t *pack_section(workspace *work, const uint8_t *plain, uint8_t *packed) {
    uint32_t begin = work->current.begin, size = work->current.end - begin;
    if (begin > 0 && memcmp(plain + begin, plain + begin + 1, size - 1) == 0)
        return put_block(packed, ZSTD_BLOCK_RLE, plain + begin, size);
    uint8_t *body = packed + ZSTD_BLOCK_HEADER_SIZE;
    uint8_t *end = pack_sequences(work, pack_literals(work, body));
    if (end >= body + size)
        return put_block(packed, ZSTD_BLOCK_RAW, plain + begin, size);
    zstd_write_block_header(packed, ZSTD_BLOCK_COMPRESSED, (uint32_t)(end - body));
    return end;
}

ALWAYS_INLINE uint8_t *encode_sections(workspace *work, const uint8_t *plain, uint32_t size,
                                       search_params params, uint8_t *packed) {
    section *current = &work->current;
    match_parser parser = match_parser_start(plain, size, params, work->parser);
    start_section(current, 0);
    for (bool goes_on = true; goes_on;) {
        parsed_segment next;
        goes_on = match_parser_next(&parser, &next);
        uint32_t weight = section_weight(current->literal_count, current->match_count);
        if (!goes_on || !section_has_room(params.sections, weight, next.end - current->begin)) {
            packed = pack_section(work, plain, packed);
            start_section(current, current->end);
        }
        if (goes_on)
            add_segment(current, plain, next);
    }
    return packed;
}

#ifdef __x86_64__
TARGET_AVX2 static uint8_t *encode_sections_avx2(workspace *work, const uint8_t *plain,
                                                 uint32_t size, search_params params,
                                                 uint8_t *packed) {
    return encode_sections(work, plain, size, params, packed);
}
#endif

size_t zstd_encode(const uint8_t *plain, size_t plain_size, uint8_t *packed,
                   const encode_params *params, void *scratch) {
    uint32_t size = (uint32_t)plain_size;
    search_params search = zstd_search(params->level);
    uint8_t *end = packed;
    if (is_incompressible(plain, size, scratch))
        for (uint32_t at = 0; at < size; at += ZSTD_BLOCK_MAX)
            end = put_block(end, ZSTD_BLOCK_RAW, plain + at,
                            MIN(size - at, (uint32_t)ZSTD_BLOCK_MAX));
    else
        end = IF_WIDE(cpu_best_tier() >= CPU_AVX2,
                      encode_sections_avx2(scratch, plain, size, search, end),
                      encode_sections(scratch, plain, size, search, end));
    return (size_t)(end - packed);
}

size_t zstd_encode_scratch(size_t plain_size, const encode_params *params) {
    (void)plain_size;
    return sizeof(workspace) + match_parser_scratch(zstd_search(params->level));
}
