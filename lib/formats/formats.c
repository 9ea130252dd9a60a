// The table of file formats.
#include "lib/formats/formats.h"

#include "lib/formats/bgzf.h"
#include "lib/formats/chunks.h"
#include "lib/formats/snappy_framings.h"

#define MAGIC(text) .magic = (text), .magic_size = sizeof(text) - 1
#define SNAPPY_BLOCKS                                                                              \
    .block_size = SNAPPY_PIECE, .codec = CODEC_RAW_SNAPPY, .users_codec = CODEC_SNAPPY

const file_format formats[FORMAT_COUNT] = {
    [FORMAT_GCZ] =
        {
            .name = "gcz",
            .suffix = ".gcz",
            MAGIC(FRAME_MAGIC),
            .frame = frame_batch,
            .next_chunk = chunks_next_in_gcz,
        },
    [FORMAT_GZIP] =
        {
            .name = "gzip",
            .suffix = ".gz",
            .tar_suffix = ".tgz",
            MAGIC(GZIP_MAGIC),
            .block_size = BGZF_BLOCK_SIZE,
            .codec = CODEC_DEFLATE,
            .layout = {BLOCK_GAP - BGZF_GAP, .never_stored = true},
            .frame = bgzf_frame,
            .next_chunk = chunks_next_in_gzip,
            .unpack = chunks_inflate_member,
        },
    [FORMAT_SZ] =
        {
            .name = "sz",
            .suffix = ".sz",
            MAGIC(SZ_MAGIC),
            SNAPPY_BLOCKS,
            .layout = {.gap_cut = BLOCK_GAP - SZ_GAP},
            .frame = sz_frame,
            .next_chunk = chunks_next_in_sz,
        },
    [FORMAT_SNAPPY_RAW] =
        {
            .name = "snappy-raw",
            .suffix = ".rawsnappy",
            .resembles = snappy_raw_resembles,
            SNAPPY_BLOCKS,
            .layout = {BLOCK_GAP, .never_stored = true, .unchecked = true},
            .size_limit = UINT32_MAX,
            .frame = snappy_raw_frame,
            .next_chunk = chunks_next_in_snappy_raw,
        },
    [FORMAT_SNAPPY_HADOOP] =
        {
            .name = "snappy-hadoop",
            .suffix = ".snappy",
            .resembles = snappy_hadoop_resembles,
            .has_vague_suffix = true,
            SNAPPY_BLOCKS,
            .layout = {BLOCK_GAP - SNAPPY_HADOOP_GAP, .never_stored = true, .unchecked = true},
            .frame = snappy_hadoop_frame,
            .next_chunk = chunks_next_in_snappy_hadoop,
        },
    [FORMAT_SNAPPY_JAVA] =
        {
            .name = "snappy-java",
            .suffix = ".snappy",
            MAGIC(SNAPPY_JAVA_MAGIC),
            .has_vague_suffix = true,
            SNAPPY_BLOCKS,
            .layout = {BLOCK_GAP - SNAPPY_JAVA_GAP, .never_stored = true, .unchecked = true},
            .frame = snappy_java_frame,
            .next_chunk = chunks_next_in_snappy_java,
        },
};

task format_encoding_task(format_id id, task wanted) {
    const file_format *format = &formats[id];
    if (!format->block_size)
        return wanted;
    return (task){.params = {.codec = format->codec, .level = wanted.params.level},
                  .block_size = format->block_size,
                  .layout = format->layout};
}
