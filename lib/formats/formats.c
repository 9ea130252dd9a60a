// The table of file formats.
#include "lib/formats/formats.h"

#include "lib/formats/bgzf.h"
#include "lib/formats/chunks.h"
#include "lib/formats/snappy_framings.h"
#include "lib/formats/zstd_write.h"

#define MAGIC(text) .magic = (text), .magic_size = sizeof(text) - 1

static failure refer_to_zstd(chunk_reader *reader, chunk *next) {
    (void)reader, (void)next;
    return (failure){.code = STATUS_FOREIGN, .detail = "zstd"};
}

const file_format formats[FORMAT_COUNT] = {
    [FORMAT_GCZ] =
        {
            .name = "gcz",
            .suffix = ".gcz",
            MAGIC(FRAME_MAGIC),
            .form = &gcz_form,
            .next_chunk = chunks_next_in_gcz,
        },
    [FORMAT_GZIP] =
        {
            .name = "gzip",
            .suffix = ".gz",
            .tar_suffix = ".tgz",
            MAGIC(GZIP_MAGIC),
            .form = &bgzf_form,
            .other_form = &gzip_member_form,
            .next_chunk = chunks_next_in_gzip,
            .unpack = chunks_inflate_member,
        },
    [FORMAT_SZ] =
        {
            .name = "sz",
            .suffix = ".sz",
            MAGIC(SZ_MAGIC),
            .codec_option = "snappy",
            .may_be_empty = true,
            .form = &sz_form,
            .next_chunk = chunks_next_in_sz,
        },
    [FORMAT_SNAPPY_RAW] =
        {
            .name = "snappy-raw",
            .suffix = ".rawsnappy",
            .resembles = snappy_raw_resembles,
            .codec_option = "snappy",
            .lacks_checksums = true,
            .size_limit = UINT32_MAX,
            .form = &snappy_raw_form,
            .next_chunk = chunks_next_in_snappy_raw,
        },
    [FORMAT_SNAPPY_HADOOP] =
        {
            .name = "snappy-hadoop",
            .suffix = ".snappy",
            .resembles = snappy_hadoop_resembles,
            .has_vague_suffix = true,
            .codec_option = "snappy",
            .lacks_checksums = true,
            .may_be_empty = true,
            .form = &snappy_hadoop_form,
            .next_chunk = chunks_next_in_snappy_hadoop,
        },
    [FORMAT_SNAPPY_JAVA] =
        {
            .name = "snappy-java",
            .suffix = ".snappy",
            MAGIC(SNAPPY_JAVA_MAGIC),
            .has_vague_suffix = true,
            .codec_option = "snappy",
            .lacks_checksums = true,
            .form = &snappy_java_form,
            .next_chunk = chunks_next_in_snappy_java,
        },
    [FORMAT_ZSTD] =
        {
            .name = "zstd",
            .suffix = ".zst",
            .form = &zstd_frame_form,
            .other_form = &zstd_seekable_form,
            .next_chunk = refer_to_zstd,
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
    if (form->takes_any_codec)
        return wanted;
    task what = {.params = {.codec = form->codec,
                            .level = wanted.params.level,
                            .history_size = form->history_size},
                 .block_size = form->block_size ? form->block_size : wanted.block_size,
                 .layout = form->layout};
    what.layout.unchecked |= formats[id].lacks_checksums;
    return what;
}
