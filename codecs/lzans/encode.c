// The lzans encoder on the CPU. It lets lzss encode the block, takes the streams back out of that
// payload, and recodes each kind of stream for which a model pays.
#include "codecs/lzans/hints.h"
#include "codecs/lzans/lzans.h"
#include "codecs/lzans/model.h"
#include "codecs/lzss/lzss.h"

enum {
    MAX_SECTIONS = BLOCK_SIZE_MAX / LZSS_BYTES_PER_SECTION,
};

// A section, and where its streams now are. Stream LZSS_STREAMS is the extra bits.
typedef struct {
    lzss_entry entry;
    const uint8_t *streams[LZSS_STREAMS + 1];
} draft_section;

typedef struct {
    lzss_sequences list;
    uint8_t rooms[LZSS_STREAMS][LZSS_STREAM_ROOM];
    lzans_workspace training;
    uint32_t section_count;
    draft_section sections[MAX_SECTIONS];
    lzans_source sources[LZSS_STREAMS][MAX_SECTIONS];
    cluster_member members[MAX_SECTIONS * LZANS_MAX_CONTEXTS];
    uint8_t *unused; // the rest of the scratch, after the histograms
    histogram counts[];
} workspace;

// No parse takes more than this, so lzss never gives up a block that a model could still shrink.
// The worst is a match for every two bytes, with two symbols and 21 extra bits.
static size_t draft_limit(size_t plain_size) {
    return ROUND_UP(plain_size * 5 / 2 + LZSS_ENTRY_SIZE, 64);
}

static size_t histogram_count_for(size_t plain_size) {
    return (size_t)lzss_max_sections((uint32_t)plain_size) * LZANS_MAX_CONTEXTS;
}

// The scratch holds lzss's payload, and after it first lzss's own scratch and then the workspace.
// There are at most six symbols for five plain bytes, and as many hints.
size_t lzans_encode_scratch(size_t plain_size, const encode_params *params) {
    size_t recoding = sizeof(workspace) + histogram_count_for(plain_size) * sizeof(histogram) +
                      draft_limit(plain_size) + CODEC_READ_SLACK;
    return draft_limit(plain_size) + CODEC_WRITE_SLACK +
           MAX(lzss_encode_scratch(plain_size, params), recoding);
}

static uint8_t *hint_literals(uint8_t *hints, lzss_section section, lzss_sequences *list) {
    while (lzss_symbols_left(&section, LZSS_TOKENS) && lzss_read_sequences(&section, list))
        hints = lzans_hint_runs(hints, list);
    return lzans_hint_last_run(hints, &section);
}

static void add_section(workspace *work, const lzss_section *section) {
    size_t index = work->section_count++;
    draft_section *draft = &work->sections[index];
    draft->entry = section->entry;
    draft->streams[LZSS_STREAMS] = section->extra;
    for (lzss_stream i = 0; i < LZSS_STREAMS; i++) {
        uint32_t count = section->entry.counts[i];
        uint8_t *symbols = memcpy(work->unused, section->streams[i].next, count);
        uint8_t *hints = symbols + count;
        work->unused = i == LZSS_LITERALS ? hint_literals(hints, *section, &work->list)
                       : i == LZSS_TOKENS
                           ? hints
                           : lzans_hint_by_tokens(hints, section->streams[LZSS_TOKENS], i);
        draft->streams[i] = section->bytes + lzss_stream_at(&section->entry, i);
        work->sources[i][index] =
            (lzans_source){symbols, i == LZSS_TOKENS ? NULL : hints, count, section->entry.sizes[i],
                           work->counts + index * LZANS_MAX_CONTEXTS};
    }
}

// The payload is lzss's own work, so none of the checks can fail.
static void take_apart(workspace *work, const uint8_t *draft, size_t draft_size,
                       size_t plain_size) {
    work->section_count = 0;
    work->unused = (uint8_t *)(work->counts + histogram_count_for(plain_size));
    lzss_directory directory;
    lzss_section section;
    lzss_upcoming nothing = {{draft, draft}, {draft, draft}};
    lzss_open_directory(&directory, draft, draft_size, plain_size);
    while (lzss_has_sections(&directory) && lzss_open_section(&directory, &section) &&
           lzss_decode_streams(&section, 0, work->rooms, nothing))
        add_section(work, &section);
}

// Writes a stream so that it ends at `end`, and returns its size. If that is its count, it is to
// stay raw.
static uint32_t code_stream(const lzans_training *training, uint32_t index, uint8_t *end) {
    const lzans_model *model = &training->work->model;
    const lzans_source *source = &training->sources[index];
    lzans_stream_header header = lzans_header_of(training, index);
    uint32_t length = lzans_part_length(source->count, header.part_count);
    uint32_t states[LZANS_MAX_PARTS];
    for (uint32_t part = 0; part < LZANS_MAX_PARTS; part++)
        states[part] = LZANS_LOW_STATE;
    int32_t words_left = lzans_word_limit(&header, source->count);
    uint8_t *start = end;
    for (uint32_t step = length; step-- > 0 && words_left >= 0;) {
        for (uint32_t part = DIVIDE_UP(source->count - step, length); part-- > 0;) {
            uint32_t at = part * length + step;
            uint32_t table = header.tables[lzans_context_at(model, source, at, step == 0)];
            lzans_range range = training->work->ranges[table][source->symbols[at]];
            if (lzans_state_is_full(states[part], range) && --words_left >= 0) {
                store16(start -= LZANS_WORD_SIZE, (uint16_t)states[part]);
                states[part] >>= LZANS_WORD_BITS;
            }
            states[part] = lzans_put_symbol(states[part], range);
        }
    }
    if (words_left < 0)
        return source->count;
    start -= lzans_words_at(&header);
    lzans_write_stream_header(model, &header, start);
    for (size_t part = 0; part < header.part_count; part++)
        store32(start + header.size + part * LZANS_STATE_SIZE, states[part]);
    return (uint32_t)(end - start);
}

// Returns the bytes of the model that it wrote, or 0 if it left the streams as they were.
static uint32_t recode(workspace *work, lzss_stream stream, uint32_t max_tables, uint8_t *model) {
    lzans_training training = {
        stream,        max_tables,     work->section_count, work->sources[stream],
        work->members, &work->training};
    lzans_choose_classes(&training);
    for (uint32_t i = 0; i < training.source_count; i++)
        lzans_count(&training, i);
    cluster_histograms(&work->training.clusters, work->members, lzans_member_count(&training),
                       lzans_table_goal(&training));
    uint32_t model_size = lzans_make_tables(&training, model);
    for (uint32_t i = 0; i < training.source_count && model_size > 0; i++) {
        const lzans_source *source = &training.sources[i];
        if (!lzans_is_modelled(source))
            continue;
        uint8_t *end = work->rooms[0] + source->count;
        uint32_t size = work->sections[i].entry.sizes[stream] = code_stream(&training, i, end);
        // The symbols are in the workspace, and have now been read for the last time.
        if (size < source->count)
            memcpy((uint8_t *)source->symbols, end - size, size);
        work->sections[i].streams[stream] = source->symbols;
    }
    return model_size;
}

// Writes the directory and the sections at `at`. Gives up as a block_encoder does.
static size_t put_together(const workspace *work, uint8_t *packed, size_t at, size_t plain_size) {
    size_t size = at + LZSS_COUNT_SIZE + (size_t)work->section_count * LZSS_ENTRY_SIZE;
    store16(packed + at, (uint16_t)work->section_count);
    for (size_t index = 0; index < work->section_count; index++) {
        const draft_section *section = &work->sections[index];
        if (size + lzss_section_size(&section->entry) >= plain_size)
            return plain_size;
        lzss_write_entry(packed + at + LZSS_COUNT_SIZE + index * LZSS_ENTRY_SIZE, &section->entry);
        for (size_t i = 0; i <= LZSS_STREAMS; i++) {
            size_t part = i < LZSS_STREAMS ? section->entry.sizes[i] : section->entry.extra_size;
            memcpy(packed + size, section->streams[i], part);
            size += part;
        }
    }
    return size;
}

_Static_assert(LZSS_STREAMS *LZANS_MODEL_ROOM < CODEC_WRITE_SLACK, "models are written unchecked");

size_t lzans_encode(const uint8_t *plain, size_t plain_size, uint8_t *packed,
                    const encode_params *params, void *scratch) {
    uint8_t *draft = scratch;
    workspace *work = (void *)(draft + draft_limit(plain_size) + CODEC_WRITE_SLACK);
    size_t draft_size = lzss_encode_within(plain, (uint32_t)plain_size, draft,
                                           draft_limit(plain_size), params, work);
    if (draft_size == 0)
        return plain_size;
    take_apart(work, draft, draft_size, plain_size);
    uint32_t max_tables = lzans_max_tables((uint32_t)plain_size);
    size_t at = 1;
    packed[0] = 0;
    for (lzss_stream i = 0; i < LZSS_STREAMS && max_tables > 0; i++) {
        uint32_t model_size = recode(work, i, max_tables, packed + at);
        packed[0] |= (uint8_t)((model_size > 0) << i);
        at += model_size;
    }
    return put_together(work, packed, at, plain_size);
}
