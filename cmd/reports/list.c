// -l lists what archives hold. It reads only their headers, unless those do not state the sizes.
#include "cmd/reports/internal.h"

#include <inttypes.h>

#include "cmd/messages/json.h"
#include "cmd/messages/message.h"
#include "cmd/messages/stats.h"
#include "util/size.h"
#include "util/usable.h"

enum {
    CODECS_WIDTH = 14
};

typedef struct {
    uint64_t files, frames, blocks, packed_bytes, plain_bytes;
    const file_format *format; // the total has none
    bool uses[CODEC_COUNT];
    uint64_t window;        // the largest of its frames'
    reference_id reference; // of the first frame that is a patch
} summary;

typedef struct {
    const options *given;
    size_t memory;       // --memory, or 0
    const char *heading; // the one that was printed last
    summary total;
} listing;

static const char file_heading[] =
    "Frames   Blocks  Compressed  Uncompressed    Ratio  Codecs          Name";
static const char block_heading[] =
    " Frame    Block        Offset  Plain offset    Packed     Plain    Ratio  Checksum  Codec";

static void put_under(listing *list, const char *heading) {
    if (list->heading != heading)
        printf("%s%s\n", list->heading ? "\n" : "", heading);
    list->heading = heading;
}

static const char *codec_name(const chunk *listed) {
    return listed->link ? "linked" : codecs[listed->header.codec].name;
}

static void print_block_row(listing *list, const summary *sum, const chunk *listed) {
    put_under(list, block_heading);
    const chunk_header *header = &listed->header;
    char crc[9] = "-";
    if (sum->format->checksum && !listed->lacks_checksum)
        snprintf(crc, sizeof crc, "%08" PRIx32, header->crc);
    printf("%6" PRIu64 " %8" PRIu64 " %13" PRIu64 " %13" PRIu64 " %9" PRIu64 " %9" PRIu64
           " %8.3f  %-8s  %s\n",
           sum->frames, listed->number, listed->offset, sum->plain_bytes, header->packed_size,
           header->plain_size, stats_ratio(header->plain_size, header->packed_size), crc,
           codec_name(listed));
}

static void print_block_json(const char *name, const summary *sum, const chunk *listed) {
    const chunk_header *header = &listed->header;
    json_object line = json_begin(stdout);
    json_text(&line, "kind", "block");
    json_text(&line, "file", name);
    json_integer(&line, "frame", sum->frames);
    json_integer(&line, "block", listed->number);
    json_integer(&line, "offset", listed->offset);
    json_integer(&line, "plain_offset", sum->plain_bytes);
    json_integer(&line, "packed_bytes", header->packed_size);
    json_integer(&line, "plain_bytes", header->plain_size);
    if (sum->format->checksum && !listed->lacks_checksum)
        json_integer(&line, sum->format->checksum, header->crc);
    json_text(&line, "codec", codec_name(listed));
    json_end(&line);
}

static void print_summary_row(const char *name, const summary *sum, const char *const *names,
                              size_t count) {
    printf("%6" PRIu64 " %8" PRIu64 " %11s %13s %8.3f  ", sum->frames, sum->blocks,
           size_format(sum->packed_bytes).text, size_format(sum->plain_bytes).text,
           stats_ratio(sum->plain_bytes, sum->packed_bytes));
    int width = count ? 0 : printf("-");
    for (size_t i = 0; i < count; i++)
        width += printf("%s%s", i ? "," : "", names[i]);
    printf("%*s  ", MAX(CODECS_WIDTH - width, 0), "");
    message_put_escaped(stdout, name ? name : "(total)");
    putchar('\n');
    if (sum->window)
        printf("%8s has far repeats, with a window of %s\n", "", size_format(sum->window).text);
    if (sum->reference.size)
        printf("%8s is a patch, and needs its reference of %" PRIu64 " bytes (--patch-from)\n", "",
               sum->reference.size);
}

static void print_summary_json(const char *name, const summary *sum, const char *const *names,
                               size_t count) {
    json_object line = json_begin(stdout);
    json_text(&line, "kind", name ? "file" : "total");
    if (name)
        json_text(&line, "file", name);
    else
        json_integer(&line, "files", sum->files);
    if (sum->format)
        json_text(&line, "format", sum->format->name);
    json_integer(&line, "frames", sum->frames);
    json_integer(&line, "blocks", sum->blocks);
    json_integer(&line, "packed_bytes", sum->packed_bytes);
    json_integer(&line, "plain_bytes", sum->plain_bytes);
    json_number(&line, "ratio", stats_ratio(sum->plain_bytes, sum->packed_bytes));
    json_texts(&line, "codecs", names, count);
    if (sum->window)
        json_integer(&line, "window_bytes", sum->window);
    if (sum->reference.size) {
        char checksum[17];
        snprintf(checksum, sizeof checksum, "%016" PRIx64, sum->reference.checksum);
        json_integer(&line, "reference_bytes", sum->reference.size);
        json_text(&line, "reference_checksum", checksum);
    }
    json_end(&line);
}

// The total has no name.
static void print_summary(listing *list, const char *name, const summary *sum) {
    const char *names[CODEC_COUNT] = {0};
    size_t count = 0;
    for (size_t id = 0; id < CODEC_COUNT; id++)
        if (sum->uses[id])
            names[count++] = codecs[id].name;
    if (!list->given->json)
        put_under(list, file_heading);
    (list->given->json ? print_summary_json : print_summary_row)(name, sum, names, count);
}

// A stream tells its true sizes only to a decoder.
static failure decode_stream(chunk_reader *reader, chunk *stream, size_t memory) {
    if (stream->memory > (memory ? memory : usable_memory()))
        return (failure){.code = STATUS_WINDOW_TOO_LARGE,
                         .needed = stream->memory,
                         .stated = stream->window_size};
    return chunks_skip_stream(reader, stream);
}

static void note_codecs(summary *sum, const chunk *listed) {
    const link_header *link = listed->link;
    if (!link) {
        sum->uses[listed->header.codec] = true;
        return;
    }
    for (uint32_t i = 0; i < link->block_count; i++)
        sum->uses[link->blocks[i].codec] = true;
    sum->window = MAX(sum->window, link->terms.window);
    if (sum->reference.size == 0)
        sum->reference = link->terms.reference;
}

static failure walk_chunks(listing *list, const char *name, chunk_reader *reader, summary *sum) {
    for (;;) {
        chunk next;
        failure result = chunks_next(reader, &next);
        if (next.kind == CHUNK_END)
            return result;
        TRY(chunk_fault(&next, next.link ? next.link->damage : STATUS_OK));
        TRY(next.kind == CHUNK_BLOCK ? chunks_skip_block(reader, &next)
                                     : decode_stream(reader, &next, list->memory));
        sum->frames = reader->frames;
        if (list->given->verbosity > 0 && list->given->json)
            print_block_json(name, sum, &next);
        else if (list->given->verbosity > 0)
            print_block_row(list, sum, &next);
        sum->blocks++;
        sum->plain_bytes += next.header.plain_size;
        note_codecs(sum, &next);
    }
}

static failure walk_file(listing *list, input_file *input, summary *sum) {
    chunk_reader reader;
    format_id format;
    source from = reports_source(input);
    // A block of a file is not read, so it may have any size.
    uint64_t largest_block = from.seekable ? INT64_MAX : FAST_BLOCK_SIZE_MAX;
    chunks_open(&reader, &from,
                (reader_options){.largest_block = largest_block, .needs_exact_sizes = true});
    failure result =
        detect_format(&reader, context_hint(list->given->context, input->name), &format);
    sum->format = &formats[format];
    if (!result.code)
        result = walk_chunks(list, input->name, &reader, sum);
    result.format = format_foreign_name(format);
    sum->frames = reader.frames;
    sum->packed_bytes = from.position;
    chunks_close(&reader);
    source_release(&from);
    return result;
}

static void add_to_total(summary *total, const summary *sum) {
    total->files++;
    total->frames += sum->frames;
    total->blocks += sum->blocks;
    total->packed_bytes += sum->packed_bytes;
    total->plain_bytes += sum->plain_bytes;
    for (size_t id = 0; id < CODEC_COUNT; id++)
        total->uses[id] |= sum->uses[id];
}

static bool list_file(listing *list, const char *path) {
    input_file input;
    if (!input_open(&input, path, list->given))
        return false;
    summary sum = {0};
    failure result = walk_file(list, &input, &sum);
    input_close(&input);
    if (result.code != STATUS_OK)
        return reports_fail(list->given, input.name, result);
    print_summary(list, input.name, &sum);
    add_to_total(&list->total, &sum);
    return true;
}

bool list_files(const options *given) {
    listing list = {.given = given, .memory = reports_config(given).memory};
    bool succeeded = true;
    for (size_t i = 0; i < given->file_count; i++)
        succeeded &= list_file(&list, given->files[i]);
    if (list.total.files > 1)
        print_summary(&list, NULL, &list.total);
    return succeeded;
}
