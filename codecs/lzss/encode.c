// Encodes an lzss block on the CPU: parses it segment by segment, and lays out the sections.
#include "codecs/lzss/encode.h"

#include "codecs/lzss/encode_section.h"
#include "codecs/lzss/lzss.h"

typedef struct {
    lzss_section section;
    lzss_match matches[LZSS_SEGMENT_MATCHES];
    _Alignas(64) uint8_t parser[];
} workspace;

_Static_assert(sizeof(workspace) >= LZSS_NOISE_SCRATCH, "the test for noise borrows the workspace");

size_t lzss_encode_scratch(size_t plain_size, const encode_params *params) {
    (void)plain_size;
    return sizeof(workspace) + lzss_parser_size(params->level);
}

static size_t directory_end(uint32_t sections) {
    return LZSS_COUNT_SIZE + (size_t)sections * LZSS_ENTRY_SIZE;
}

size_t lzss_encode(const uint8_t *plain, size_t plain_size, uint8_t *packed,
                   const encode_params *params, void *scratch) {
    uint32_t size = (uint32_t)plain_size;
    if (lzss_is_noise(plain, size, scratch))
        return plain_size;

    workspace *work = scratch;
    lzss_section *section = &work->section;
    lzss_parser parser = {plain, size, params->level, work->parser};
    lzss_parser_start(&parser);
    // The sections follow room for the longest directory, until its size is known.
    uint8_t *body = packed + directory_end(lzss_max_sections(size)), *body_end = body;
    uint32_t sections = 0;
    lzss_section_start(section, 0);
    for (uint32_t start = 0; section->start < size; start += LZSS_SEGMENT) {
        uint32_t count = lzss_parse_segment(&parser, start, work->matches);
        lzss_section_add(section, plain, start, MIN(start + LZSS_SEGMENT, size), work->matches,
                         count);
        if (lzss_section_is_full(section) || section->end == size) {
            body_end = lzss_section_pack(section, packed + directory_end(sections++), body_end,
                                         body + size);
            if (!body_end)
                return plain_size;
            lzss_section_start(section, section->end);
        }
    }
    size_t body_size = (size_t)(body_end - body);
    store16(packed, (uint16_t)sections);
    memmove(packed + directory_end(sections), body, body_size);
    return directory_end(sections) + body_size;
}
