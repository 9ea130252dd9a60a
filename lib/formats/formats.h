// The table of file formats: gcz's own, and those of other tools that it reads and writes.
#pragma once

#include "lib/formats/framing.h"

typedef enum {
    FORMAT_GCZ,
    FORMAT_GZIP,
    FORMAT_SZ,
    FORMAT_SNAPPY_RAW,
    FORMAT_SNAPPY_HADOOP,
    FORMAT_SNAPPY_JAVA,
    FORMAT_COUNT,
} format_id;

// Whether the output is made of independent pieces, for a format that can be written either way.
typedef enum {
    SEEKABLE_DEFAULT,
    SEEKABLE_YES,
    SEEKABLE_NO,
} seekable_choice;

typedef struct chunk chunk;
typedef struct chunk_reader chunk_reader;

typedef struct {
    const char *name;
    const char *suffix;
    const char *tar_suffix; // short for ".tar" and the suffix, or NULL

    // A format has a magic number, or else a test of whether an input could start so.
    const char *magic;
    size_t magic_size;
    bool (*resembles)(const uint8_t *bytes, size_t size, bool is_whole);
    bool has_vague_suffix; // other formats go by it too

    // Writing. Where the block size is 0, that and the codec are the user's to choose.
    size_t block_size;
    codec_id codec;
    codec_id users_codec; // the same for --codec, or CODEC_STORED if that has no name for it
    block_layout layout;
    // If not 0: the plain size comes first and is at most this, and nothing may follow the stream.
    uint64_t size_limit;
    batch_framer *frame;

    // Reading, as chunks.h describes it.
    failure (*next_chunk)(chunk_reader *reader, chunk *next);
    failure (*unpack)(chunk_reader *reader, chunk *stream, uint8_t *plain, size_t room,
                      size_t *got);
} file_format;

extern const file_format formats[FORMAT_COUNT];

// What an input is taken for if it has no magic number.
typedef struct {
    format_id format;
    enum {
        HINT_NONE,
        HINT_SUFFIX,
        HINT_OPTION,
    } origin;
} format_hint;

// Whether the hint leaves open which of several formats is meant.
static inline bool format_hint_is_vague(format_hint hint) {
    return hint.origin == HINT_SUFFIX && formats[hint.format].has_vague_suffix;
}

// For `failure.format`.
static inline const char *format_foreign_name(format_id id) {
    return id == FORMAT_GCZ ? NULL : formats[id].name;
}

// The task that writes the format, at the level of `wanted`.
task format_encoding_task(format_id id, task wanted);
