// -l: what archives hold, from their headers alone.
#include "cmd/list.h"

#include <inttypes.h>

#include "cmd/file.h"
#include "cmd/json.h"
#include "cmd/message.h"
#include "cmd/stats.h"
#include "cmd/stream/archive.h"
#include "util/size.h"

enum {
    CODECS_WIDTH = 14
};

typedef struct {
    uint64_t files, frames, blocks, packed_bytes, plain_bytes;
    bool uses[CODEC_COUNT];
} summary;

typedef struct {
    const options *given;
    const char *heading; // the one that the last row stood under
    summary total;
} listing;

static const char file_heading[] =
    "Frames   Blocks  Compressed  Uncompressed    Ratio  Codecs          Name";
static const char block_heading[] =
    " Frame    Block        Offset  Plain offset    Packed     Plain    Ratio  CRC-32C   Codec";

static void put_under(listing *list, const char *heading) {
    if (list->heading != heading)
        printf("%s%s\n", list->heading ? "\n" : "", heading);
    list->heading = heading;
}

static void print_block_row(const archive_reader *reader, const frame_record *block,
                            uint64_t plain_offset) {
    printf("%6" PRIu64 " %8" PRIu64 " %13" PRIu64 " %13" PRIu64 " %9" PRIu32 " %9" PRIu32
           " %8.3f  %08" PRIx32 "  %s\n",
           reader->frames, reader->blocks, reader->header_offset, plain_offset, block->packed_size,
           block->plain_size, stats_ratio(block->plain_size, block->packed_size), block->crc,
           codecs[block->codec].name);
}

static void print_block_json(const char *name, const archive_reader *reader,
                             const frame_record *block, uint64_t plain_offset) {
    json_object line = json_begin(stdout);
    json_text(&line, "kind", "block");
    json_text(&line, "file", name);
    json_integer(&line, "frame", reader->frames);
    json_integer(&line, "block", reader->blocks);
    json_integer(&line, "offset", reader->header_offset);
    json_integer(&line, "plain_offset", plain_offset);
    json_integer(&line, "packed_bytes", block->packed_size);
    json_integer(&line, "plain_bytes", block->plain_size);
    json_integer(&line, "crc32c", block->crc);
    json_text(&line, "codec", codecs[block->codec].name);
    json_end(&line);
}

static void print_block(listing *list, const char *name, const archive_reader *reader,
                        const frame_record *block, uint64_t plain_offset) {
    if (list->given->json) {
        print_block_json(name, reader, block, plain_offset);
    } else {
        put_under(list, block_heading);
        print_block_row(reader, block, plain_offset);
    }
}

static size_t name_codecs(const summary *sum, const char *names[CODEC_COUNT]) {
    size_t count = 0;
    for (size_t id = 0; id < CODEC_COUNT; id++)
        if (sum->uses[id])
            names[count++] = codecs[id].name;
    return count;
}

static void print_summary_row(const char *name, const summary *sum) {
    printf("%6" PRIu64 " %8" PRIu64 " %11s %13s %8.3f  ", sum->frames, sum->blocks,
           size_format(sum->packed_bytes).text, size_format(sum->plain_bytes).text,
           stats_ratio(sum->plain_bytes, sum->packed_bytes));
    const char *names[CODEC_COUNT];
    size_t count = name_codecs(sum, names);
    int width = count ? 0 : printf("-");
    for (size_t i = 0; i < count; i++)
        width += printf("%s%s", i ? "," : "", names[i]);
    printf("%*s  ", MAX(CODECS_WIDTH - width, 0), "");
    message_put_escaped(stdout, name ? name : "(total)");
    putchar('\n');
}

static void print_summary_json(const char *name, const summary *sum) {
    const char *names[CODEC_COUNT] = {0};
    size_t count = name_codecs(sum, names);
    json_object line = json_begin(stdout);
    json_text(&line, "kind", name ? "file" : "total");
    if (name)
        json_text(&line, "file", name);
    else
        json_integer(&line, "files", sum->files);
    json_integer(&line, "frames", sum->frames);
    json_integer(&line, "blocks", sum->blocks);
    json_integer(&line, "packed_bytes", sum->packed_bytes);
    json_integer(&line, "plain_bytes", sum->plain_bytes);
    json_number(&line, "ratio", stats_ratio(sum->plain_bytes, sum->packed_bytes));
    json_texts(&line, "codecs", names, count);
    json_end(&line);
}

// The total has no name.
static void print_summary(listing *list, const char *name, const summary *sum) {
    if (list->given->json) {
        print_summary_json(name, sum);
    } else {
        put_under(list, file_heading);
        print_summary_row(name, sum);
    }
}

static failure walk_archive(listing *list, input_file *input, summary *sum) {
    archive_reader reader = archive_open(&input->bytes);
    for (;;) {
        archive_event event;
        frame_record block;
        failure result = archive_next(&reader, &event, &block);
        if (result.code == STATUS_OK && event == ARCHIVE_BLOCK)
            result = archive_payload(&reader, &block, NULL);
        if (result.code != STATUS_OK || event == ARCHIVE_END) {
            sum->frames = reader.frames;
            sum->packed_bytes = input->bytes.position;
            return result;
        }
        if (event != ARCHIVE_BLOCK)
            continue;
        if (list->given->verbosity > 0)
            print_block(list, input->name, &reader, &block, sum->plain_bytes);
        sum->blocks++;
        sum->plain_bytes += block.plain_size;
        sum->uses[block.codec] = true;
    }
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
    failure result = walk_archive(list, &input, &sum);
    input_close(&input);
    if (result.code != STATUS_OK)
        return message_failure(input.name, result);
    print_summary(list, input.name, &sum);
    add_to_total(&list->total, &sum);
    return true;
}

bool list_files(const options *given) {
    listing list = {.given = given};
    bool succeeded = true;
    for (size_t i = 0; i < given->file_count; i++) {
        succeeded &= list_file(&list, given->files[i]);
    }
    if (list.total.files > 1)
        print_summary(&list, NULL, &list.total);
    return succeeded;
}
