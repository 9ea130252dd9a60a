// The Snappy formats of snappy-java and of Hadoop. Both are a series of chunks, each a big-endian
// size and then a Snappy stream, and have no checksum. snappy-java opens with a header. Hadoop puts
// chunks into groups, each of which starts with its plain size.
#include <endian.h>

#include "codecs/snappy/snappy.h"
#include "lib/formats/snappy/framings.h"
#include "util/bytes.h"

enum {
    SIZE_BYTES = 4,
    JAVA_MAGIC_SIZE = sizeof SNAPPY_JAVA_MAGIC - 1,
    JAVA_HEADER_SIZE = 16,
};

static void put_packed_sizes(const batch *work) {
    for (const block *next = work->blocks; next < work->blocks + work->block_count; next++)
        store32(work->packed + next->packed_at - SIZE_BYTES, htobe32(next->packed_size));
}

// In both framings, the last field of a chunk's header is the size of its payload.
static status read_chunk(const uint8_t *bytes, size_t size, size_t header_size,
                         chunk_header *header) {
    if (size < header_size)
        return STATUS_TRUNCATED;
    *header = (chunk_header){.header_size = header_size,
                             .packed_size = be32toh(load32(bytes + header_size - SIZE_BYTES))};
    return snappy_raw_read_size(bytes, size, header);
}

static failure frame_java_chunks(framer *self, batch *work, batch_place place, byte_run *run) {
    (void)self;
    // After the magic number come the format's version and the oldest version that can read it.
    static const char header[] = SNAPPY_JAVA_MAGIC "\0\0\0\1\0\0\0\1";
    if (place.opens)
        run->start = memcpy(run->start - JAVA_HEADER_SIZE, header, JAVA_HEADER_SIZE);
    put_packed_sizes(work);
    return (failure){0};
}

const output_form snappy_java_form = {
    .codec = CODEC_RAW_SNAPPY,
    .block_size = SNAPPY_PIECE,
    .layout = {.gap_cut = BLOCK_GAP - SNAPPY_JAVA_GAP, .never_stored = true},
    .is_seekable = true,
    .frame = frame_java_chunks,
};

// There is only one version, and some writers get its byte order wrong, so it is not looked at.
static status read_java_header(const uint8_t *bytes, size_t size, uint64_t *owed,
                               chunk_header *header) {
    *owed = 0;
    if (memcmp(bytes, SNAPPY_JAVA_MAGIC, MIN(size, JAVA_MAGIC_SIZE)) != 0)
        return read_chunk(bytes, size, SIZE_BYTES, header);
    *header = (chunk_header){.header_size = JAVA_HEADER_SIZE, .opens_frame = true};
    return size < JAVA_HEADER_SIZE ? STATUS_TRUNCATED : STATUS_OK;
}

static failure next_java_chunk(chunk_reader *reader, chunk *next) {
    return snappy_next_chunk(reader, next, read_java_header);
}

const format_reader snappy_java_reader = {.state_size = sizeof(snappy_state),
                                          .next = next_java_chunk};

static failure frame_hadoop_groups(framer *self, batch *work, batch_place place, byte_run *run) {
    put_packed_sizes(work);
    for (const block *next = work->blocks; next < work->blocks + work->block_count; next++)
        store32(work->packed + next->packed_at - SNAPPY_HADOOP_GAP, htobe32(next->plain_size));
    // Hadoop writes an empty file as one empty group, and stops reading at any such group.
    if (place.closes && self->plain_size == 0)
        run->start = memset(run->start - SIZE_BYTES, 0, SIZE_BYTES);
    return (failure){0};
}

const output_form snappy_hadoop_form = {
    .codec = CODEC_RAW_SNAPPY,
    .block_size = SNAPPY_PIECE,
    .layout = {.gap_cut = BLOCK_GAP - SNAPPY_HADOOP_GAP, .never_stored = true},
    .is_seekable = true,
    .joins_inputs = true,
    .frame = frame_hadoop_groups,
};

// Zeros that pad the end of the input count as empty groups, even if their number is no multiple
// of 4.
static size_t empty_groups_size(const uint8_t *bytes, size_t size) {
    if (size < SNAPPY_HEADER_VIEW && all_zero(bytes, size))
        return size;
    return SIZE_BYTES;
}

// A new group starts once the one before is owed no more plain bytes.
static status read_hadoop_header(const uint8_t *bytes, size_t size, uint64_t *owed,
                                 chunk_header *header) {
    if (size < SIZE_BYTES)
        return STATUS_TRUNCATED;
    uint64_t due = *owed ? *owed : be32toh(load32(bytes));
    if (due == 0) {
        *header = (chunk_header){.header_size = empty_groups_size(bytes, size)};
        return STATUS_OK;
    }
    status code = read_chunk(bytes, size, *owed ? SIZE_BYTES : SNAPPY_HADOOP_GAP, header);
    if (code)
        return code;
    if (header->plain_size > due)
        return STATUS_BAD_LENGTH;
    *owed = due - header->plain_size;
    return STATUS_OK;
}

static failure next_hadoop_chunk(chunk_reader *reader, chunk *next) {
    return snappy_next_chunk(reader, next, read_hadoop_header);
}

const format_reader snappy_hadoop_reader = {.state_size = sizeof(snappy_state),
                                            .next = next_hadoop_chunk};

bool snappy_hadoop_resembles(const uint8_t *bytes, size_t size, bool is_whole) {
    size_t at = 0;
    while (size - at >= SIZE_BYTES && load32(bytes + at) == 0)
        at += SIZE_BYTES;
    if (at == size)
        return is_whole;
    chunk_header header;
    if (read_hadoop_header(bytes + at, size - at, &(uint64_t){0}, &header) != STATUS_OK)
        return false;
    at += header.header_size;
    return snappy_trace(bytes + at, MIN(size - at, header.packed_size)) != SNAPPY_BROKEN;
}
