// Writes and reads the headers and trailers of BGZF's members.
#include "lib/formats/bgzf.h"

#include "codecs/deflate/deflate.h"
#include "util/bytes.h"

enum {
    FIXED_FIELDS = 4, // magic number, method and flags: an extra field and nothing else
    EXTRA_SIZE = 10,
    EXTRA = 12,
    SUBFIELD_HEADER_SIZE = 4,
    SIZE_SUBFIELD_SIZE = 6,
    LAST_OFFSET = 16, // within the member, of its last byte
};

_Static_assert((int)BGZF_BLOCK_SIZE <= DEFLATE_PLAIN_LIMIT, "a block fits the encoder");
_Static_assert(BGZF_BLOCK_SIZE + DEFLATE_GROWTH_LIMIT + BGZF_GAP <= BGZF_MEMBER_MAX,
               "any block fits a member");

// The empty member that ends a file. The header of every other member starts with the same bytes.
static const uint8_t end_member[BGZF_END_SIZE] = {0x1F, 0x8B, 8,   4,   0, 0, 0,  0, 0, 0xFF,
                                                  6,    0,    'B', 'C', 2, 0, 27, 0, 3};

static uint8_t *frame_member(uint8_t *payload, const block *coded) {
    uint8_t *header = payload - BGZF_HEADER_SIZE, *trailer = payload + coded->packed_size;
    memcpy(header, end_member, LAST_OFFSET);
    store16(header + LAST_OFFSET, (uint16_t)(coded->packed_size + BGZF_GAP - 1));
    store32(trailer, coded->crc);
    store32(trailer + 4, coded->plain_size);
    return trailer + GZIP_TRAILER_SIZE;
}

// Each gap has room for a trailer and the next header, so the output starts inside the first gap.
static failure frame_members(framer *self, batch *work, batch_place place, byte_run *run) {
    (void)self;
    run->start = run->end = work->packed + GZIP_TRAILER_SIZE;
    for (const block *next = work->blocks; next < work->blocks + work->block_count; next++)
        run->end = frame_member(work->packed + next->packed_at, next);
    if (place.closes)
        run->end = mempcpy(run->end, end_member, sizeof end_member);
    return (failure){0};
}

const output_form bgzf_form = {
    .codec = CODEC_DEFLATE,
    .block_size = BGZF_BLOCK_SIZE,
    .layout = {.gap_cut = BLOCK_GAP - BGZF_GAP, .never_stored = true},
    .is_seekable = true,
    .frame = frame_members,
};

bool bgzf_is_end(const uint8_t *bytes, size_t size) {
    return size >= sizeof end_member && memcmp(bytes, end_member, sizeof end_member) == 0;
}

// 0 if no subfield states it.
static size_t stated_member_size(const uint8_t *extra, size_t size) {
    size_t stated = 0, at = 0;
    for (; at + SUBFIELD_HEADER_SIZE <= size; at += SUBFIELD_HEADER_SIZE + load16(extra + at + 2))
        if (at + SIZE_SUBFIELD_SIZE <= size &&
            memcmp(extra + at, end_member + EXTRA, SUBFIELD_HEADER_SIZE) == 0)
            stated = (size_t)load16(extra + at + SUBFIELD_HEADER_SIZE) + 1;
    return at == size ? stated : 0;
}

// No member is shorter than the empty one.
bool bgzf_header_is_cut(const uint8_t *bytes, size_t size) {
    return memcmp(bytes, end_member, MIN(size, FIXED_FIELDS)) == 0 &&
           (size < BGZF_END_SIZE || size < EXTRA + (size_t)load16(bytes + EXTRA_SIZE));
}

bool bgzf_read_header(const uint8_t *bytes, size_t size, chunk_header *member) {
    if (size < BGZF_HEADER_SIZE || memcmp(bytes, end_member, FIXED_FIELDS) != 0)
        return false;
    size_t header_size = EXTRA + (size_t)load16(bytes + EXTRA_SIZE);
    size_t whole = header_size <= size ? stated_member_size(bytes + EXTRA, header_size - EXTRA) : 0;
    if (whole <= header_size + GZIP_TRAILER_SIZE)
        return false;
    *member = (chunk_header){.header_size = header_size,
                             .trailer_size = GZIP_TRAILER_SIZE,
                             .packed_size = whole - header_size - GZIP_TRAILER_SIZE,
                             .codec = CODEC_DEFLATE};
    return true;
}

// gzip itself ignores the stated size, so that is trusted only if it leads to another member.
bool bgzf_read_trailer(const uint8_t *bytes, size_t size, chunk_header *member) {
    if (size < GZIP_TRAILER_SIZE)
        return false;
    member->crc = load32(bytes);
    member->plain_size = load32(bytes + 4);
    size_t following = MIN(size - GZIP_TRAILER_SIZE, GZIP_MAGIC_SIZE);
    return member->plain_size > 0 && member->plain_size <= BGZF_MEMBER_MAX &&
           memcmp(bytes + GZIP_TRAILER_SIZE, GZIP_MAGIC, following) == 0;
}
