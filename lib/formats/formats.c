// The table of file formats.
#include "lib/formats/formats.h"

#include "lib/formats/gcz/archive.h"
#include "lib/formats/gzip/gzip.h"
#include "lib/formats/snappy/framings.h"
#include "lib/formats/zstd/zstd.h"
#include "util/name.h"

#define MAGIC(text) .magic = (text), .magic_size = sizeof(text) - 1

const file_format formats[FORMAT_COUNT] = {
    [FORMAT_GCZ] =
        {
            .name = "gcz",
            .suffixes = {".gcz"},
            MAGIC(FRAME_MAGIC),
            .checksum = "crc32c",
            .form = &gcz_form,
            .reader = &gcz_reader,
        },
    [FORMAT_GZIP] =
        {
            .name = "gzip",
            .suffixes = {".gz", ".tgz", ".bgz", ".bgzf"},
            MAGIC(GZIP_MAGIC),
            .checksum = "crc32",
            .form = &bgzf_form,
            .other_form = &gzip_member_form,
            .reader = &gzip_reader,
        },
    [FORMAT_SZ] =
        {
            .name = "sz",
            .suffixes = {".sz"},
            MAGIC(SZ_MAGIC),
            .checksum = "crc32c",
            .codec_option = "snappy",
            .may_be_empty = true,
            .form = &sz_form,
            .reader = &sz_reader,
        },
    [FORMAT_SNAPPY_RAW] =
        {
            .name = "snappy-raw",
            .suffixes = {".rawsnappy"},
            .resembles = snappy_raw_resembles,
            .codec_option = "snappy",
            .size_limit = UINT32_MAX,
            .form = &snappy_raw_form,
            .reader = &snappy_raw_reader,
        },
    [FORMAT_SNAPPY_HADOOP] =
        {
            .name = "snappy-hadoop",
            .suffixes = {".snappy"},
            .resembles = snappy_hadoop_resembles,
            .has_vague_suffix = true,
            .codec_option = "snappy",
            .may_be_empty = true,
            .form = &snappy_hadoop_form,
            .reader = &snappy_hadoop_reader,
        },
    [FORMAT_SNAPPY_JAVA] =
        {
            .name = "snappy-java",
            .suffixes = {".snappy"},
            MAGIC(SNAPPY_JAVA_MAGIC),
            .has_vague_suffix = true,
            .codec_option = "snappy",
            .form = &snappy_java_form,
            .reader = &snappy_java_reader,
        },
    [FORMAT_ZSTD] =
        {
            .name = "zstd",
            .suffixes = {".zst", ".tzst"},
            MAGIC(ZSTD_FRAME_MAGIC),
            .has_other_magic = zstd_starts_skippable,
            .checksum = "xxh64",
            .form = &zstd_frame_form,
            .other_form = &zstd_seekable_form,
            .reader = &zstd_reader,
        },
};

const output_form *format_form(format_id id, seekable_choice seekable) {
    const file_format *format = &formats[id];
    bool is_default =
        seekable == SEEKABLE_DEFAULT || (seekable == SEEKABLE_YES) == format->form->is_seekable;
    return is_default ? format->form : format->other_form;
}

task format_encoding_task(format_id id, seekable_choice seekable, task wanted) {
    const output_form *form = format_form(id, seekable);
    if (form->takes_any_codec) {
        wanted.params.codec = codec_at_level(wanted.params.codec, wanted.params.level);
        return wanted;
    }
    task what = {.params = {.codec = form->codec,
                            .level = wanted.params.level,
                            .history_size = form->history_size},
                 .block_size = form->block_size ? form->block_size : wanted.block_size,
                 .is_repetition = wanted.is_repetition,
                 .window = wanted.window,
                 .layout = form->layout};
    if (form->suit_level)
        form->suit_level(&what);
    what.layout.unchecked |= !formats[id].checksum;
    return what;
}

format_hint format_hint_in_name(const char *name) {
    for (format_id id = 0; id < FORMAT_COUNT; id++)
        for (size_t i = 0; i < SUFFIXES_MAX && formats[id].suffixes[i]; i++)
            if (name_ends_in(name, formats[id].suffixes[i]))
                return (format_hint){id, HINT_SUFFIX};
    return (format_hint){0};
}
