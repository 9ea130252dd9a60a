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

size_t lzss_encode_within(const uint8_t *plain, uint32_t size, uint8_t *packed, size_t limit,
                          const encode_params *params, void *scratch) {
    if (is_incompressible(plain, size, scratch))
        return 0;

    workspace *work = scratch;
    lzss_section *section = &work->section;
    match_parser parser =
        match_parser_start(plain, 0, size, lzss_search(params->level), work->parser);
    parser.monitor = params->monitor;
    // The directory's size is not known yet, so the sections go behind room for the longest one.
    uint8_t *body = packed + directory_end(lzss_max_sections(size)), *body_end = body;
    uint32_t sections = 0;
    lzss_section_start(section, 0);
    for (bool goes_on = true; goes_on;) {
        parsed_segment next;
        goes_on = match_parser_next(&parser, &next);
        if (!goes_on || match_parser_starts_section(&parser, lzss_section_weight(section),
                                                    next.end - section->start)) {
            body_end = lzss_section_pack(section, packed + directory_end(sections++), body_end,
                                         body + limit);
            if (!body_end)
                return 0;
            lzss_section_start(section, section->end);
        }
        if (goes_on)
            lzss_section_add(section, plain, &next);
    }
    size_t body_size = (size_t)(body_end - body);
    store16(packed, (uint16_t)sections);
    memmove(packed + directory_end(sections), body, body_size);
    return directory_end(sections) + body_size;
}

size_t lzss_encode(const uint8_t *plain, size_t plain_size, uint8_t *packed,
                   const encode_params *params, void *scratch) {
    size_t size =
        lzss_encode_within(plain, (uint32_t)plain_size, packed, plain_size, params, scratch);
    return size > 0 ? size : plain_size;
}
