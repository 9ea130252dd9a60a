// Encodes a block as zstd blocks on the CPU.
#include "codecs/entropy/bit_writer.h"
#include "codecs/entropy/symbols.h"
#include "codecs/match/incompressible.h"
#include "codecs/match/parse.h"
#include "codecs/match/spans.h"
#include "codecs/zstd/blocks.h"
#include "codecs/zstd/far_matches.h"
#include "codecs/zstd/literals.h"
#include "codecs/zstd/search.h"
#include "codecs/zstd/sequences.h"

typedef struct {
    uint32_t run, length, offset;
} plain_sequence;

typedef struct {
    uint32_t begin, end; // the bytes that it holds so far
    uint32_t match_end;  // of its last match, or else its begin
    uint32_t first_literal, literal_count, first_sequence, sequence_count; // within the section
    bool is_rle;
} zstd_block;

typedef struct {
    uint32_t weight;
    zstd_block blocks[ZSTD_SECTION_BLOCKS], *last;
    uint8_t literals[ZSTD_SECTION_LITERALS + CODEC_READ_SLACK];
    plain_sequence sequences[ZSTD_SECTION_MATCHES];
} section;

typedef struct {
    const uint8_t *plain;
    uint32_t history_size;
    far_matches far;
    segment_match merged[SEGMENT_MAX_MATCHES];
    section current;
    bool sent_tree, sent_tables;
    zstd_literal_coder literal_coder;
    zstd_field_coder field_coders[ZSTD_FIELDS];
    zstd_sequence coded[ZSTD_SECTION_MATCHES];
    _Alignas(64) uint8_t parser[];
} workspace;

_Static_assert(sizeof(workspace) >= INCOMPRESSIBLE_SCRATCH, "that test borrows the workspace");

static void start_section(section *current, uint32_t begin) {
    current->weight = 0;
    current->last = current->blocks;
    *current->last = (zstd_block){.begin = begin, .end = begin, .match_end = begin};
}

// An RLE block takes no part in the section's tables.
static void finish_block(workspace *work) {
    zstd_block *block = work->current.last;
    const uint8_t *bytes = work->plain + block->begin;
    block->is_rle = block->begin > work->history_size &&
                    memcmp(bytes, bytes + 1, block->end - block->begin - 1) == 0;
    if (block->is_rle)
        block->literal_count = block->sequence_count = 0;
}

static void start_next_block(workspace *work) {
    finish_block(work);
    const zstd_block *before = work->current.last++;
    *work->current.last =
        (zstd_block){.begin = before->end,
                     .end = before->end,
                     .match_end = before->end,
                     .first_literal = before->first_literal + before->literal_count,
                     .first_sequence = before->first_sequence + before->sequence_count};
}

ALWAYS_INLINE void add_segment(section *current, const uint8_t *plain, parsed_segment segment) {
    zstd_block *block = current->last;
    uint8_t *first_literal = current->literals + block->first_literal + block->literal_count;
    uint8_t *literals = first_literal;
    plain_sequence *sequences = current->sequences + block->first_sequence;
    plain_sequence *next = sequences + block->sequence_count;
    uint32_t at = segment.begin, match_end = block->match_end;
    uint32_t offset = block->sequence_count ? next[-1].offset : 0;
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
    uint32_t added =
        (uint32_t)(copy_literals(literals, plain + at, segment.end - at) - first_literal);
    block->end = segment.end;
    block->match_end = match_end;
    block->literal_count += added;
    block->sequence_count = (uint32_t)(next - sequences);
    current->weight += section_weight(added, segment.count);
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

static void choose_literal_code(workspace *work) {
    const section *current = &work->current;
    uint32_t count = current->last->first_literal + current->last->literal_count;
    uint32_t keys[256], spare[256],
        used = symbols_sort_by_frequency(current->literals, count, keys);
    memset(work->literal_coder.lengths, 0, sizeof work->literal_coder.lengths);
    zstd_choose_literals(&work->literal_coder, count, keys, used, spare, &(prefix_tally){0});
    work->sent_tree = false;
}

ALWAYS_INLINE uint8_t *pack_literals(workspace *work, const zstd_block *block, uint8_t *packed) {
    const zstd_literal_coder *coder = &work->literal_coder;
    const uint8_t *literals = work->current.literals + block->first_literal;
    uint32_t count = block->literal_count, sizes[ZSTD_STREAMS] = {0};
    zstd_literals_type type = zstd_literals_type_of(coder, count, work->sent_tree);
    work->sent_tree |= count > 0;
    uint8_t *end = packed + zstd_literals_header_size(coder, type, count);
    if (!zstd_has_streams(type)) {
        end = mempcpy(end, literals, type == ZSTD_LITERALS_RLE ? 1 : count);
    } else {
        for (uint32_t stream = 0; stream < zstd_stream_count(count); stream++) {
            uint32_t first = zstd_stream_start(count, stream);
            uint8_t *start = end;
            end = pack_stream(coder, literals + first, zstd_stream_start(count, stream + 1) - first,
                              start);
            sizes[stream] = (uint32_t)(end - start);
        }
    }
    zstd_write_literals_header(packed, coder, type, count, sizes);
    return end;
}

ALWAYS_INLINE void code_sequences(workspace *work, const zstd_block *block) {
    repeat_offsets repeats = {0};
    for (size_t i = block->first_sequence, end = i + block->sequence_count; i < end; i++) {
        plain_sequence next = work->current.sequences[i];
        zstd_sequence coded = zstd_code_sequence(next.run, next.length,
                                                 zstd_offset_value(repeats, next.offset, next.run));
        repeats = repeats_after(repeats, next.offset);
        work->coded[i] = coded;
#pragma GCC unroll 3
        for (size_t field = 0; field < ZSTD_FIELDS; field++)
            work->field_coders[field].counts[coded.symbols[field]]++;
    }
}

ALWAYS_INLINE void choose_tables(workspace *work) {
    const section *current = &work->current;
    for (size_t field = 0; field < ZSTD_FIELDS; field++)
        memset(work->field_coders[field].counts, 0, sizeof work->field_coders[field].counts);
    for (const zstd_block *block = current->blocks; block <= current->last; block++)
        code_sequences(work, block);
    uint32_t count = current->last->first_sequence + current->last->sequence_count;
    for (zstd_field field = 0; count > 0 && field < ZSTD_FIELDS; field++)
        zstd_choose_table(&work->field_coders[field], field, count);
    work->sent_tables = false;
}

ALWAYS_INLINE void put_symbol(bit_writer *writer, const zstd_field_coder *coders, uint32_t *states,
                              const zstd_sequence *sequence, zstd_field field) {
    const fse_table *table = &coders[field].table;
    fse_step step = table->steps[sequence->symbols[field]];
    uint32_t bits = fse_bit_count(step, states[field]);
    bits_add(writer, low_bits(states[field], bits), bits);
    states[field] = fse_next_state(table, step, states[field]);
}

// With a far offset, the extra bits can be more than a writer takes at once.
ALWAYS_INLINE void put_many_bits(bit_writer *writer, uint64_t value, uint32_t count) {
    bits_flush(writer);
    bits_put(writer, value & ((UINT64_C(1) << count / 2) - 1), count / 2);
    bits_put(writer, value >> count / 2, count - count / 2);
}

ALWAYS_INLINE uint8_t *pack_sequences(workspace *work, const zstd_block *block, uint8_t *packed) {
    const zstd_field_coder *coders = work->field_coders;
    uint32_t count = block->sequence_count, states[ZSTD_FIELDS];
    packed += zstd_write_sequences_header(packed, coders, count, work->sent_tables);
    if (count == 0)
        return packed;
    work->sent_tables = true;
    const zstd_sequence *first = &work->coded[block->first_sequence], *next = first + count - 1;
#pragma GCC unroll 3
    for (zstd_field field = 0; field < ZSTD_FIELDS; field++)
        states[field] =
            fse_first_state(&coders[field].table, coders[field].table.steps[next->symbols[field]]);
    bit_writer writer = bits_start(packed);
    put_many_bits(&writer, next->extra, next->extra_count);
    while (next > first) {
        next--;
        put_symbol(&writer, coders, states, next, ZSTD_OFFSET);
        put_symbol(&writer, coders, states, next, ZSTD_LENGTH);
        put_symbol(&writer, coders, states, next, ZSTD_RUN);
        if (UNLIKELY(next->extra_count > 56 - 3 * FSE_MAX_LOG))
            put_many_bits(&writer, next->extra, next->extra_count);
        else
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

ALWAYS_INLINE uint8_t *pack_block(workspace *work, const zstd_block *block, uint8_t *packed) {
    const uint8_t *plain = work->plain + block->begin;
    uint32_t size = block->end - block->begin;
    if (block->is_rle)
        return put_block(packed, ZSTD_BLOCK_RLE, plain, size);
    uint8_t *body = packed + ZSTD_BLOCK_HEADER_SIZE;
    uint8_t *end = pack_sequences(work, block, pack_literals(work, block, body));
    if (end >= body + size)
        return put_block(packed, ZSTD_BLOCK_RAW, plain, size);
    zstd_write_block_header(packed, ZSTD_BLOCK_COMPRESSED, (uint32_t)(end - body));
    return end;
}

ALWAYS_INLINE uint8_t *pack_section(workspace *work, uint8_t *packed) {
    finish_block(work);
    choose_literal_code(work);
    choose_tables(work);
    for (const zstd_block *block = work->current.blocks; block <= work->current.last; block++)
        packed = pack_block(work, block, packed);
    return packed;
}

static void merge_far_matches(workspace *work, parsed_segment *segment) {
    segment->count = far_merge_matches(work->far, segment->origin, segment->begin, segment->end,
                                       segment->matches, segment->count, work->merged);
    segment->matches = work->merged;
}

ALWAYS_INLINE uint8_t *encode_sections(workspace *work, match_parser *parser, uint8_t *packed) {
    section *current = &work->current;
    start_section(current, work->history_size);
    for (bool goes_on = true; goes_on;) {
        parsed_segment next;
        goes_on = match_parser_next(parser, &next);
        if (goes_on && far_reaches_segment(work->far, next.begin, next.end))
            merge_far_matches(work, &next);
        if (!goes_on || match_parser_starts_section(parser, current->weight,
                                                    next.end - current->blocks->begin)) {
            packed = pack_section(work, packed);
            start_section(current, current->last->end);
        } else if (next.end - current->last->begin > ZSTD_BLOCK_MAX) {
            start_next_block(work);
        }
        if (goes_on)
            add_segment(current, work->plain, next);
    }
    return packed;
}

#ifdef __x86_64__
TARGET_AVX2 static uint8_t *encode_sections_avx2(workspace *work, match_parser *parser,
                                                 uint8_t *packed) {
    return encode_sections(work, parser, packed);
}
#endif

static uint8_t *put_raw_blocks(const uint8_t *plain, uint32_t size, uint8_t *packed) {
    for (uint32_t at = 0; at < size; at += ZSTD_BLOCK_MAX)
        packed =
            put_block(packed, ZSTD_BLOCK_RAW, plain + at, MIN(size - at, (uint32_t)ZSTD_BLOCK_MAX));
    return packed;
}

size_t zstd_encode(const uint8_t *plain, size_t plain_size, uint8_t *packed,
                   const encode_params *params, void *scratch) {
    uint32_t size = (uint32_t)plain_size;
    if (zstd_tests_for_incompressible(params) && params->copy_count == 0 &&
        is_incompressible(plain, size, scratch))
        return (size_t)(put_raw_blocks(plain, size, packed) - packed);
    workspace *work = scratch;
    work->history_size = search_history(params->history_size);
    work->plain = plain - work->history_size;
    work->far = (far_matches){params->copies, params->copy_count, work->history_size};
    match_parser parser = match_parser_start(work->plain, work->history_size, size,
                                             zstd_search(params->level), work->parser);
    parser.monitor = params->monitor;
    uint8_t *end = IF_WIDE(cpu_best_tier() >= CPU_AVX2, encode_sections_avx2(work, &parser, packed),
                           encode_sections(work, &parser, packed));
    return (size_t)(end - packed);
}

size_t zstd_encode_scratch(size_t plain_size, const encode_params *params) {
    return sizeof(workspace) +
           match_parser_scratch(zstd_search(params->level), params->history_size + plain_size);
}
