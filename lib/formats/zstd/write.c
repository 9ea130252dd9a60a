// Writes zstd frames (RFC 8878), and the seek table of zstd's seekable format.
#include "lib/formats/zstd/zstd.h"

#include "codecs/zstd/format.h"
#include "codecs/zstd/search.h"
#include "lib/formats/zstd/checksum.h"

enum {
    EMPTY_LAST_BLOCK = 1,
    TRAILER_SIZE = ZSTD_BLOCK_HEADER_SIZE + ZSTD_CHECKSUM_SIZE,

    // The gaps between payloads are all alike, so each seekable frame has a size of this width.
    SEEKABLE_SIZE_WIDTH = 4,
    SEEKABLE_GAP = TRAILER_SIZE + FIXED_HEADER_SIZE + SEEKABLE_SIZE_WIDTH,

    SEEK_FRAMES_MAX = 1 << 27, // the reference library reads no more

    FIRST_LEVEL_WITH_HISTORY = 16,
};

typedef struct {
    uint64_t content_size;
    unsigned size_width; // in bytes; 0 if the content's size is left out
    unsigned window_log; // 0 for a single segment
} frame_header;

// Writes the header so that it ends at `end`, and returns its start.
static uint8_t *prepend_header(uint8_t *end, frame_header header) {
    uint64_t size = header.content_size - (header.size_width == 2 ? TWO_BYTE_SIZE_BIAS : 0);
    uint8_t *start = memcpy(end - header.size_width, &size, header.size_width);
    if (header.window_log)
        *--start = (uint8_t)((header.window_log - SMALLEST_WINDOW_LOG) << WINDOW_LOG_SHIFT);
    unsigned width_code = floor_log2(MAX(header.size_width, 1));
    *--start = (uint8_t)(width_code << SIZE_WIDTH_SHIFT | (header.window_log ? 0 : SINGLE_SEGMENT) |
                         HAS_CHECKSUM);
    return memcpy(start - ZSTD_MAGIC_SIZE, ZSTD_FRAME_MAGIC, ZSTD_MAGIC_SIZE);
}

// An empty block ends the frame, because a block from a pipe may be written before it is known to
// be the last.
static uint8_t *append_trailer(uint8_t *at, uint32_t checksum) {
    store32(at, EMPTY_LAST_BLOCK);
    store32(at + ZSTD_BLOCK_HEADER_SIZE, checksum);
    return at + TRAILER_SIZE;
}

static unsigned size_width_for(uint64_t size) {
    if (size == SIZE_UNKNOWN)
        return 0;
    if (size < TWO_BYTE_SIZE_BIAS)
        return 1;
    if (size <= UINT16_MAX + TWO_BYTE_SIZE_BIAS)
        return 2;
    return size <= UINT32_MAX ? 4 : 8;
}

// The window covers a block and its history, as far as the encoder lets a match reach, and the far
// repeats.
static frame_header header_of(const stream_start *start) {
    uint64_t size = start->stated_size;
    size_t reach = MIN(start->history_size + start->block_size, (size_t)zstd_window(start->level));
    reach = MAX(reach, start->window);
    unsigned reach_log = floor_log2((uint32_t)reach - 1) + 1;
    return (frame_header){.content_size = size,
                          .size_width = size_width_for(size),
                          .window_log = size <= reach ? 0 : reach_log};
}

// The source has shrunk since the header went out. Only large sizes are stated ahead of reading,
// and their fields can hold any smaller size.
static failure correct_header(framer *self, batch *work) {
    if (!self->start.can_rewrite_header)
        return (failure){.code = STATUS_SHRANK, .detail = "--seekable"};
    frame_header header = header_of(&self->start);
    header.content_size = self->plain_size;
    self->new_header = (byte_run){prepend_header(work->packed, header), work->packed};
    return (failure){0};
}

static failure frame_as_one(framer *self, batch *work, batch_place place, byte_run *run) {
    zstd_checksum *checksum = self->state;
    if (place.opens) {
        zstd_checksum_begin(checksum);
        run->start = prepend_header(run->start, header_of(&self->start));
    }
    zstd_checksum_add(checksum, work->plain, batch_plain_size(work));
    if (!place.closes)
        return (failure){0};
    run->end = append_trailer(run->end, zstd_checksum_value(checksum));
    uint64_t stated_size = self->start.stated_size;
    bool has_shrunk = stated_size != SIZE_UNKNOWN && stated_size != self->plain_size;
    return has_shrunk ? correct_header(self, work) : (failure){0};
}

// With history the window slides across the blocks, but each byte is indexed twice. A block that is
// repeated for timing would find itself there.
static void set_reach(task *what) {
    what->window = MIN(what->window, ZSTD_DISTANCE_MAX);
    if (what->params.level >= FIRST_LEVEL_WITH_HISTORY && !what->is_repetition)
        what->params.history_size = (uint32_t)what->block_size;
}

const output_form zstd_frame_form = {
    .codec = CODEC_ZSTD,
    .layout = {.gap_cut = BLOCK_GAP, .never_stored = true, .unchecked = true},
    .joins_inputs = true,
    .reads_plain = true,
    .states_known_size = true,
    .default_window = MIB(128), // the most that zstd -d accepts without an option
    .largest_window = GIB(2),
    .suit_level = set_reach,
    .state_size = sizeof(zstd_checksum),
    .frame = frame_as_one,
};

// The seek table grows in the framer's appendix.
static size_t seek_entry_count(const framer *self) {
    return (self->appendix_size - SKIPPABLE_HEADER_SIZE) / SEEK_ENTRY_SIZE;
}

// Puts a frame around the block's payload, enters it in the seek table, and moves `run` past it.
static failure frame_block(framer *self, const batch *work, const block *coded, byte_run *run) {
    if (seek_entry_count(self) == SEEK_FRAMES_MAX)
        return (failure){.code = STATUS_TOO_MANY_FRAMES};
    uint8_t *entry, *payload = work->packed + coded->packed_at;
    TRY(framer_extend_appendix(self, SEEK_ENTRY_SIZE, &entry));
    frame_header header = {.content_size = coded->plain_size, .size_width = SEEKABLE_SIZE_WIDTH};
    const uint8_t *start = prepend_header(payload, header);
    run->end = append_trailer(payload + coded->packed_size, coded->crc);
    store32(entry, (uint32_t)(run->end - start));
    store32(entry + 4, coded->plain_size);
    return (failure){0};
}

static failure finish_seek_table(framer *self) {
    uint32_t frame_count = (uint32_t)seek_entry_count(self);
    uint8_t *footer;
    TRY(framer_extend_appendix(self, SEEK_FOOTER_SIZE, &footer));
    store32(self->appendix, SEEK_TABLE_MAGIC_NUMBER);
    store32(self->appendix + 4, (uint32_t)(self->appendix_size - SKIPPABLE_HEADER_SIZE));
    store32(footer, frame_count);
    footer[4] = 0; // no flags
    store32(footer + 5, SEEK_FOOTER_MAGIC_NUMBER);
    return (failure){0};
}

// A gap holds a trailer and a header, so the first is not used in full.
static failure frame_each_block(framer *self, batch *work, batch_place place, byte_run *run) {
    if (place.opens)
        TRY(framer_extend_appendix(self, SKIPPABLE_HEADER_SIZE, &(uint8_t *){NULL}));
    run->start = run->end = work->packed + TRAILER_SIZE;
    for (uint32_t i = 0; i < work->block_count; i++)
        TRY(frame_block(self, work, &work->blocks[i], run));
    // Empty input gets an empty frame, since some readers refuse a file with only a seek table.
    if (place.closes && self->plain_size == 0) {
        block empty = {.packed_at = SEEKABLE_GAP, .crc = zstd_checksum_of(NULL, 0)};
        TRY(frame_block(self, work, &empty, run));
    }
    return place.closes ? finish_seek_table(self) : (failure){0};
}

const output_form zstd_seekable_form = {
    .codec = CODEC_ZSTD,
    .layout = {.gap_cut = BLOCK_GAP - SEEKABLE_GAP, .never_stored = true, .unchecked = true},
    .is_seekable = true,
    .joins_inputs = true,
    .reads_plain = true,
    .block_checksum = zstd_checksum_of,
    .frame = frame_each_block,
};
