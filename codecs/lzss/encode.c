// Encodes an lzss block on the CPU: parses it segment by segment, and lays out the sections.
#include "codecs/lzss/encode_section.h"
#include "codecs/lzss/lzss.h"
#include "codecs/match/incompressible.h"

typedef struct {
    lzss_section section;
    _Alignas(64) uint8_t parser[];
} workspace;

_Static_assert(sizeof(workspace) >= INCOMPRESSIBLE_SCRATCH, "that test borrows the workspace");

size_t lzss_encode_scratch(size_t plain_size, const encode_params *params) {
    return sizeof(workspace) + match_parser_scratch(lzss_search(params->level), plain_size);
}

static size_t directory_end(uint32_t sections) {
    return LZSS_COUNT_SIZE + (size_t)sections * LZSS_ENTRY_SIZE;
}

// The directory's size is not known until the end, so the sections go behind room for the longest.
typedef struct {
    uint8_t *start, *end;
    const uint8_t *limit;
    uint32_t sections;
} payload;

// Returns false if the payload passes its limit.
static bool finish_section(lzss_section *section, payload *out) {
    out->end = lzss_section_pack(section, out->start + directory_end(out->sections++), out->end,
                                 out->limit);
    lzss_section_start(section, section->end);
    return out->end;
}

static bool write_parsed(workspace *work, const uint8_t *plain, uint32_t size,
                         const encode_params *params, payload *out) {
    lzss_section *section = &work->section;
    match_parser parser =
        match_parser_start(plain, 0, size, lzss_search(params->level), work->parser);
    parser.monitor = params->monitor;
    for (parsed_segment next; match_parser_next(&parser, &next);) {
        if (parser.is_abandoned)
            return false;
        if (match_parser_starts_section(&parser, lzss_section_weight(section),
                                        next.end - section->start) &&
            !finish_section(section, out))
            return false;
        lzss_section_add(section, plain, &next);
    }
    return finish_section(section, out);
}

size_t lzss_encode_within(const uint8_t *plain, uint32_t size, uint8_t *packed, size_t limit,
                          const encode_params *params, void *scratch) {
    if (is_incompressible(plain, size, scratch))
        return 0;

    workspace *work = scratch;
    uint8_t *body = packed + directory_end(lzss_max_sections(size));
    payload out = {packed, body, body + limit, 0};
    uint32_t parsed_size = search_parsed_size(size, params->literal_tail);
    lzss_section_start(&work->section, 0);
    if (parsed_size > 0 && !write_parsed(work, plain, parsed_size, params, &out))
        return 0;
    for (uint32_t at = parsed_size; at < size; at += LZSS_LITERAL_SECTION) {
        parsed_segment literals = {at, at, MIN(at + LZSS_LITERAL_SECTION, size), NULL, 0};
        lzss_section_add(&work->section, plain, &literals);
        if (!finish_section(&work->section, &out))
            return 0;
    }
    size_t body_size = (size_t)(out.end - body);
    store16(packed, (uint16_t)out.sections);
    memmove(packed + directory_end(out.sections), body, body_size);
    return directory_end(out.sections) + body_size;
}

size_t lzss_encode(const uint8_t *plain, size_t plain_size, uint8_t *packed,
                   const encode_params *params, void *scratch) {
    size_t size =
        lzss_encode_within(plain, (uint32_t)plain_size, packed, plain_size, params, scratch);
    return size > 0 ? size : plain_size;
}
