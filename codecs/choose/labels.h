// Gives each tile of a block a quick description, its label, from one snippet. A team of threads
// does that on either device.
#pragma once

#include "codecs/choose/describe.h"

enum {
    TILE_SIZE = 16 << 10,
};

typedef struct {
    findings found;
    uint32_t distances[SHORT_LAG_MAX];
} tile_workspace;

// Tiles with the same label belong together. A label leaves out whatever one snippet cannot tell
// reliably, such as the columns and the byte order.
typedef uint8_t tile_label;

enum {
    LABEL_BLANK, // suits any neighbour
    LABEL_NO_TABLE,
    LABEL_LINES,         // text in lines of one length
    LABEL_MARGIN,        // only for a stretch
    LABEL_NUMBERS = 32,  // plus their size, plus a position within a value
    LABEL_FLOATS = 16,   // is added to that
    LABEL_BYTES = 64,    // plus their stride, less one
    LABEL_RECORDS = 128, // the same for several fields, whose sizes one snippet cannot tell
};

// 0 if the label is not that of a table.
SHARED_INLINE uint32_t label_value_size(tile_label label) {
    if (label >= LABEL_NUMBERS && label < LABEL_BYTES)
        return 1U << floor_log2(label % LABEL_FLOATS);
    return label >= LABEL_LINES;
}

SHARED_INLINE bool label_is_floats(tile_label label) {
    return label >= LABEL_NUMBERS + LABEL_FLOATS && label < LABEL_BYTES;
}

// Whether integers at this stride are fields of records, and not one array or its few channels.
SHARED_INLINE bool is_record(uint32_t stride, uint32_t value_size) {
    return stride > MAX(value_size, 4U);
}

// The bytes after a block's last whole tile get no label.
SHARED_INLINE uint32_t tile_count(uint32_t block_size) {
    return block_size / TILE_SIZE;
}

SHARED_INLINE tile_label label_tile(const uint8_t *tile, tile_workspace *work) {
    snippets sample = snippets_of(tile, TILE_SIZE, 1, SHORT_LAG_MAX);
    findings_clear(&work->found);
    count_characters(&sample, &work->found);
    measure_lags(&sample, SHORT_LAG_MAX, work->distances, &work->found);
    outline shape = outline_of(&sample, SHORT_LAG_MAX, work->distances, &work->found);
    if (shape.is_blank)
        return LABEL_BLANK;
    if (shape.stride == 0)
        return LABEL_NO_TABLE;
    if (shape.is_text) {
        bool is_table =
            has_even_lines(&sample, shape.stride, &work->found) && work->found.lines > 0;
        return is_table ? LABEL_LINES : LABEL_NO_TABLE;
    }
    description nothing = {DATA_BYTES, 0, 0, 0, 0, false, false};
    description reading = find_reading(&sample, shape.stride, &nothing, &work->found);
    uint32_t size = reading.value_size;
    if (size == 1 && shape.is_sparse)
        return LABEL_BLANK;
    // In one snippet, a multiple of the values' size often comes a little closer by chance.
    bool has_records = is_record(shape.stride, size) &&
                       work->distances[size - 1] > work->distances[shape.stride - 1] / 8 * 9;
    bool is_floats = description_is_floats(&reading);
    if (has_records && !is_floats)
        return (tile_label)(LABEL_RECORDS + shape.stride - 1);
    if (size == 1)
        return (tile_label)(LABEL_BYTES + shape.stride - 1);
    // Readings that are hard to tell apart agree about this byte.
    uint32_t anchor =
        is_floats || size == 2 ? reading_top_byte(&reading) : reading_low_byte(&reading);
    return (tile_label)(LABEL_NUMBERS + size + anchor + (is_floats ? LABEL_FLOATS : 0));
}
