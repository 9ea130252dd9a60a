// The table of file formats: gcz's own, and those of other tools that it reads and writes.
#pragma once

#include "lib/formats/chunks.h"
#include "lib/formats/framer.h"

typedef enum {
    FORMAT_GCZ,
    FORMAT_GZIP,
    FORMAT_SZ,
    FORMAT_SNAPPY_RAW,
    FORMAT_SNAPPY_HADOOP,
    FORMAT_SNAPPY_JAVA,
    FORMAT_ZSTD,
    FORMAT_COUNT,
} format_id;

// Whether the output is made of independent pieces, for a format that can be written either way.
typedef enum {
    SEEKABLE_DEFAULT,
    SEEKABLE_YES,
    SEEKABLE_NO,
} seekable_choice;

enum {
    SUFFIXES_MAX = 4,
};

typedef struct {
    const char *name;
    const char *suffixes[SUFFIXES_MAX]; // new files get the first; unused ones are NULL

    // A format has a magic number, or else a test of whether an input could start so.
    const char *magic;
    size_t magic_size;
    bool (*has_other_magic)(const uint8_t *bytes, size_t size); // of that size, or its start
    bool (*resembles)(const uint8_t *bytes, size_t size, bool is_whole);

    const char *checksum;  // the name of the one that each block has, or NULL
    bool has_vague_suffix; // other formats use the same suffix
    bool may_be_empty;     // some programs write no bytes at all for empty input

    // Writing.
    const output_form *form;       // the default
    const output_form *other_form; // seekable if the default is not, and the reverse; or NULL
    const char *codec_option;      // the value of --codec that names its codec, or NULL
    // Not 0 if a stream must begin with its plain size. That size is then at most this, and the
    // file holds only one stream.
    uint64_t size_limit;

    const format_reader *reader;
} file_format;

extern const file_format formats[FORMAT_COUNT];

// The format to assume for an input that has no magic number, and the reason to assume it.
typedef struct {
    format_id format;
    enum {
        HINT_NONE,
        HINT_SUFFIX,
        HINT_OPTION,
    } origin;
} format_hint;

format_hint format_hint_in_name(const char *name);

// Whether the hint leaves open which of several formats is meant.
static inline bool format_hint_is_vague(format_hint hint) {
    return hint.origin == HINT_SUFFIX && formats[hint.format].has_vague_suffix;
}

// The value for `failure.format`: NULL for gcz's own format.
static inline const char *format_foreign_name(format_id id) {
    return id == FORMAT_GCZ ? NULL : formats[id].name;
}

// Sets `*format`, and readies the reader for it. After a failure `*format` is the hint's.
// It consumes nothing if it succeeds, or if the reader takes plain input or recovers.
failure detect_format(chunk_reader *reader, format_hint hint, format_id *format);

// Returns NULL if the format has no such form.
const output_form *format_form(format_id id, seekable_choice seekable);

// The task that codes the blocks of that form, which must exist. It follows `wanted` as far as the
// form allows.
task format_encoding_task(format_id id, seekable_choice seekable, task wanted);
