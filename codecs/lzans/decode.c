// The lzans decoder on the CPU. It takes each section through the stages of the lzss decoder, and
// decodes each modelled stream as soon as its hints are known: the tokens first, then the streams
// that they hint, and the literals once the sequences have been read.
#include "codecs/lzans/hints.h"
#include "codecs/lzans/lzans.h"

enum {
    MAX_LISTS = DIVIDE_UP(LZSS_MAX_SYMBOLS, LZSS_LIST_MAX),
};

_Static_assert(LZANS_MAX_PARTS *LZANS_WORD_SIZE <= CODEC_READ_SLACK, "a step reads unchecked");

typedef struct __attribute__((aligned(16))) {
    lzans_range ranges[LZANS_SYMBOLS];
    uint8_t owners[LZANS_SLOTS];
} lzans_table;

typedef struct {
    lzans_model model;
    lzans_table tables[LZANS_MAX_TABLES];
} decoding_model;

typedef struct {
    lzss_sequences lists[MAX_LISTS];
    uint8_t symbols[LZSS_STREAMS][LZSS_STREAM_ROOM]; // each symbol takes the place of its hint
    decoding_model models[LZSS_STREAMS];
    uint32_t modelled;
} workspace;

size_t lzans_decode_scratch(size_t plain_size) {
    (void)plain_size;
    return sizeof(workspace);
}

static bool read_model(decoding_model *to, const uint8_t *bytes, uint32_t size,
                       uint32_t plain_size) {
    uint8_t levels[LZANS_MAX_TABLES][LZANS_SYMBOLS] = {0};
    uint32_t lists_at = lzans_read_model(bytes, size, lzans_max_tables(plain_size), &to->model);
    if (lists_at == 0)
        return false;
    for (uint32_t list = 0; list < lzans_list_count(to->model.table_count); list++)
        if (!lzans_read_list(bytes + lists_at, size - lists_at, to->model.table_count, list,
                             levels))
            return false;
    for (uint32_t i = 0; i < to->model.table_count; i++) {
        lzans_table *table = &to->tables[i];
        if (!lzans_share_out(levels[i], table->ranges))
            return false;
        for (int symbol = 0; symbol < LZANS_SYMBOLS; symbol++)
            memset(table->owners + table->ranges[symbol].first, symbol,
                   table->ranges[symbol].share);
    }
    return true;
}

// What a model's contexts depend on. The loop is compiled once for each.
typedef enum {
    BY_PREVIOUS,
    BY_HINT,
    BY_BOTH,
} context_source;

typedef struct {
    const lzans_table *by_value[LZANS_SYMBOLS]; // unless contexts go by both
    const lzans_table *by_context[LZANS_MAX_CONTEXTS];
    uint8_t hint_terms[LZANS_SYMBOLS], previous_terms[LZANS_SYMBOLS]; // their sum is the context
} table_finder;

ALWAYS_INLINE const lzans_table *find_table(const table_finder *finder, context_source source,
                                            size_t previous, const uint8_t *hint) {
    if (source == BY_BOTH)
        return finder
            ->by_context[(size_t)finder->hint_terms[*hint] + finder->previous_terms[previous]];
    return finder->by_value[source == BY_HINT ? *hint : previous];
}

// Moves a word into the state if that is low. Nobody can predict that, so it must not be a branch.
// NOLINTNEXTLINE(readability-non-const-parameter): the assembly writes through it.
ALWAYS_INLINE uint32_t refill(uint32_t state, const uint8_t *words, ptrdiff_t *next) {
    uint32_t refilled = state << LZANS_WORD_BITS | load16(words + *next * LZANS_WORD_SIZE);
#ifdef __x86_64__
    __asm__("cmp %3, %0; cmovb %2, %0; adc $0, %1"
            : "+&r"(state), "+&r"(*next)
            : "r"(refilled), "i"(LZANS_LOW_STATE)
            : "cc");
    return state;
#else
    bool is_low = state < LZANS_LOW_STATE;
    *next += is_low;
    return __builtin_expect_with_probability(is_low, 1, 0.5) ? refilled : state;
#endif
}

typedef struct {
    const uint8_t *words_end;
    ptrdiff_t next_word; // counted from the end, so it is negative
    size_t length;       // of a part
    uint32_t states[LZANS_MAX_PARTS];
} stream_reader;

// Decodes a symbol in each of the first `parts` parts. `out` is the place of the first.
ALWAYS_INLINE void take_step(stream_reader *reader, const table_finder *finder, uint8_t *out,
                             size_t parts, context_source source, bool is_first) {
#pragma GCC unroll 4
    for (size_t part = 0; part < parts; part++, out += reader->length) {
        uint32_t state = reader->states[part];
        const lzans_table *table = find_table(finder, source, is_first ? 0 : out[-1], out);
        uint8_t symbol = table->owners[state % LZANS_SLOTS];
        lzans_range range = table->ranges[symbol];
        *out = symbol;
        state = lzans_take_symbol(state, range.first, range.share);
        reader->states[part] = refill(state, reader->words_end, &reader->next_word);
    }
}

// Takes the steps from `first` up to `end`, or until the words have run out.
ALWAYS_INLINE void take_steps(stream_reader *reader, const table_finder *finder, uint8_t *first,
                              const uint8_t *end, size_t parts, context_source source) {
    stream_reader local = {reader->words_end, reader->next_word, reader->length, {0}};
#pragma GCC unroll 8
    for (size_t part = 0; part < parts; part++)
        local.states[part] = reader->states[part];
    for (uint8_t *out = first; out < end && local.next_word <= 0; out++)
        take_step(&local, finder, out, parts, source, false);
#pragma GCC unroll 8
    for (size_t part = 0; part < parts; part++)
        reader->states[part] = local.states[part];
    reader->next_word = local.next_word;
}

// With four parts, which most streams have, the states stay in registers.
ALWAYS_INLINE void take_steps_by(stream_reader *reader, const table_finder *finder, uint8_t *first,
                                 const uint8_t *end, size_t parts, context_source source) {
    if (parts == 4)
        take_steps(reader, finder, first, end, 4, source);
    else
        take_steps(reader, finder, first, end, parts, source);
}

__attribute__((noinline)) static void take_later_steps(stream_reader *reader,
                                                       const table_finder *finder, uint8_t *first,
                                                       const uint8_t *end, size_t parts,
                                                       context_source source) {
    if (source == BY_PREVIOUS)
        take_steps_by(reader, finder, first, end, parts, BY_PREVIOUS);
    else if (source == BY_HINT)
        take_steps_by(reader, finder, first, end, parts, BY_HINT);
    else
        take_steps_by(reader, finder, first, end, parts, BY_BOTH);
}

static context_source fill_finder(table_finder *finder, const decoding_model *from,
                                  const lzans_stream_header *header) {
    const lzans_model *model = &from->model;
    for (uint32_t context = 0; context < lzans_context_count(model); context++)
        finder->by_context[context] = &from->tables[header->tables[context]];
    context_source source = model->hints.count == 1      ? BY_PREVIOUS
                            : model->previous.count == 1 ? BY_HINT
                                                         : BY_BOTH;
    for (uint32_t value = 0; value < LZANS_SYMBOLS; value++) {
        finder->hint_terms[value] = (uint8_t)(model->hints.of[value] * model->previous.count);
        finder->previous_terms[value] = model->previous.of[value];
        finder->by_value[value] = finder->by_context[lzans_context(model, value, value)];
    }
    return source;
}

// `out` comes with the hints.
static bool decode_stream(const decoding_model *from, const uint8_t *bytes, uint32_t size,
                          uint8_t *out, uint32_t count) {
    lzans_stream_header header;
    if (!lzans_read_stream_header(&from->model, bytes, size, &header))
        return false;
    table_finder finder;
    context_source source = fill_finder(&finder, from, &header);
    size_t length = lzans_part_length(count, header.part_count);
    stream_reader reader = {bytes + size, -(ptrdiff_t)lzans_word_count(&header, size), length, {0}};
    for (size_t part = 0; part < header.part_count; part++)
        reader.states[part] = load32(bytes + header.size + part * LZANS_STATE_SIZE);

    // After the full parts there may be a shorter one, which takes part in the first steps.
    size_t full = count / length, shorter = count % length;
    take_step(&reader, &finder, out, full + (shorter > 0), source, true);
    take_later_steps(&reader, &finder, out + 1, out + shorter, full + (shorter > 0), source);
    take_later_steps(&reader, &finder, out + MAX(shorter, 1), out + length, full, source);
    bool valid = reader.next_word == 0;
    for (size_t part = 0; part < header.part_count; part++)
        valid = valid && reader.states[part] == LZANS_LOW_STATE;
    return valid;
}

static bool is_pending(const workspace *work, const lzss_section *section, lzss_stream stream) {
    return lzans_is_coded(work->modelled, &section->entry, stream);
}

static bool needs_hints(const workspace *work, const lzss_section *section, lzss_stream stream) {
    return is_pending(work, section, stream) && work->models[stream].model.hints.count > 1;
}

static bool finish_stream(workspace *work, const lzss_section *section, lzss_stream stream) {
    const lzss_entry *entry = &section->entry;
    return !is_pending(work, section, stream) ||
           decode_stream(&work->models[stream], section->bytes + lzss_stream_at(entry, stream),
                         entry->sizes[stream], work->symbols[stream], entry->counts[stream]);
}

// If the tokens want another number of symbols than a stream has, the sequences will show it.
static bool decode_sequence_streams(workspace *work, const lzss_section *section) {
    if (needs_hints(work, section, LZSS_TOKENS))
        memset(work->symbols[LZSS_TOKENS], 0, section->entry.counts[LZSS_TOKENS]);
    for (lzss_stream i = LZSS_TOKENS; i < LZSS_STREAMS; i++) {
        if (i != LZSS_TOKENS && needs_hints(work, section, i))
            lzans_hint_by_tokens(work->symbols[i], section->streams[LZSS_TOKENS], i);
        if (!finish_stream(work, section, i))
            return false;
    }
    return true;
}

static bool decode_section(lzss_directory *directory, uint8_t *plain, workspace *work) {
    lzss_section section;
    if (!lzss_open_section(directory, &section) ||
        !lzss_decode_streams(&section, work->modelled, work->symbols,
                             lzss_upcoming_of(directory, &section, plain)) ||
        !decode_sequence_streams(work, &section))
        return false;
    uint8_t *hints =
        needs_hints(work, &section, LZSS_LITERALS) ? work->symbols[LZSS_LITERALS] : NULL;
    lzss_sequences *end = work->lists;
    for (; lzss_symbols_left(&section, LZSS_TOKENS); end++) {
        if (!lzss_read_sequences(&section, end))
            return false;
        if (hints)
            hints = lzans_hint_runs(hints, end);
    }
    if (hints)
        lzans_hint_last_run(hints, &section);
    if (!finish_stream(work, &section, LZSS_LITERALS))
        return false;
    for (const lzss_sequences *list = work->lists; list < end; list++)
        lzss_copy_sequences(list, plain, directory->plain_size);
    return lzss_close_section(&section, plain);
}

status lzans_decode(const uint8_t *packed, size_t packed_size, uint8_t *plain, size_t plain_size,
                    void *scratch) {
    workspace *work = scratch;
    lzans_header header;
    status result = lzans_read_header(packed, (uint32_t)packed_size, &header);
    if (result != STATUS_OK)
        return result;
    work->modelled = header.modelled;
    for (size_t i = 0; i < LZSS_STREAMS; i++)
        if (header.model_sizes[i] > 0 && !read_model(&work->models[i], packed + header.model_at[i],
                                                     header.model_sizes[i], (uint32_t)plain_size))
            return STATUS_BAD_PAYLOAD;
    lzss_directory directory;
    if (!lzss_open_directory(&directory, packed + header.directory_at,
                             packed_size - header.directory_at, plain_size))
        return STATUS_BAD_PAYLOAD;
    while (lzss_has_sections(&directory))
        if (!decode_section(&directory, plain, work))
            return STATUS_BAD_PAYLOAD;
    return lzss_took_everything(&directory) ? STATUS_OK : STATUS_BAD_PAYLOAD;
}
