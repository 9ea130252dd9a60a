// Encodes blocks far shorter than the pipeline would cut, and has each format's own code frame
// them.
#include "test/unit/sweep_archives.h"

#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "lib/formats/gcz/frame.h"
#include "test/unit/bitpack_columns.h"
#include "test/unit/forced_filter.h"
#include "util/bytes.h"
#include "util/crc32c.h"

enum {
    MOST_ARCHIVES = 21,
    FRAMING_ROOM = 128, // on either side of a payload
    GZIP_WRAPPER = MAX_WBITS + 16,
};

void byte_string_append(byte_string *to, const uint8_t *bytes, size_t size) {
    uint8_t *joined = test_alloc(to->size + size);
    if (to->size > 0)
        memcpy(joined, to->bytes, to->size);
    memcpy(joined + to->size, bytes, size);
    *to = (byte_string){joined, to->size + size};
}

// `coded` is NULL for the opening or the closing alone.
static void add_framed(sweep_archive *archive, framer *stream, const test_block *coded,
                       bool closes) {
    size_t size = coded ? coded->packed_size : 0;
    batch *work = test_alloc(sizeof *work);
    work->packed = (uint8_t *)test_alloc(FRAMING_ROOM + size + FRAMING_ROOM) + FRAMING_ROOM;
    if (coded) {
        work->blocks[work->block_count++] =
            (block){.plain_size = (uint32_t)coded->plain_size,
                    .packed_at = BLOCK_GAP - stream->form->layout.gap_cut,
                    .packed_size = (uint32_t)size,
                    .crc = coded->crc,
                    .codec = coded->codec};
        memcpy(work->packed + work->blocks[0].packed_at, coded->packed, size);
    }
    batch_output framed;
    CHECK_EQUAL(framer_add(stream, work, closes, CONTENT_WHOLE, &framed).code, STATUS_OK);
    byte_string_append(&archive->packed, framed.run.start,
                       (size_t)(framed.run.end - framed.run.start));
    if (closes)
        framer_close(stream);
}

static framer open_stream(format_id format, const test_block *blocks, size_t count) {
    stream_start start = {.block_size = BLOCK_SIZE_MIN, .level = LEVEL_DEFAULT};
    for (size_t i = 0; i < count; i++)
        start.stated_size += blocks[i].plain_size;
    framer stream;
    CHECK_EQUAL(framer_open(&stream, formats[format].form, start).code, STATUS_OK);
    return stream;
}

static void end_block(sweep_archive *archive, size_t index, const test_block *item) {
    byte_string_append(&archive->plain, item->plain, item->plain_size);
    archive->packed_at[index + 1] = archive->packed.size;
    archive->plain_at[index + 1] = archive->plain.size;
}

static sweep_archive one_frame(const char *name, format_id format, order_guard guard,
                               const test_block *blocks) {
    sweep_archive archive = {.name = name, .format = format, .guard = guard};
    framer stream = open_stream(format, blocks, SWEEP_BLOCKS);
    add_framed(&archive, &stream, NULL, false);
    archive.packed_at[0] = archive.packed.size;
    for (size_t i = 0; i < SWEEP_BLOCKS; i++) {
        add_framed(&archive, &stream, &blocks[i], false);
        end_block(&archive, i, &blocks[i]);
    }
    add_framed(&archive, &stream, NULL, true);
    return archive;
}

static sweep_archive joined_frames(const test_block *blocks) {
    sweep_archive archive = {.name = "joined gcz archives", .format = FORMAT_GCZ};
    for (size_t i = 0; i < SWEEP_BLOCKS; i++) {
        framer stream = open_stream(FORMAT_GCZ, &blocks[i], 1);
        add_framed(&archive, &stream, &blocks[i], true);
        end_block(&archive, i, &blocks[i]);
    }
    return archive;
}

// The first block of `texts` comes again and again, with a few bytes of noise between. The last
// block has no residue.
static sweep_archive linked_frame(const test_block *texts) {
    static const far_copy copies[SWEEP_BLOCKS][2] = {
        {{700, 300, 650}}, {{5, 400, 900}, {410, 100, 900}}, {{0, 64, 1200}, {64, 200, 30}}};
    sweep_archive archive = {.name = "linked blocks", .format = FORMAT_GCZ, .guard = GUARD_RECORDS};
    framer stream;
    stream_start start = {.block_size = BLOCK_SIZE_MIN, .window = 1200};
    CHECK_EQUAL(framer_open(&stream, formats[FORMAT_GCZ].form, start).code, STATUS_OK);
    const uint32_t sizes[] = {1000, 520, 264};
    uint8_t *content = test_alloc(2000);
    memcpy(content, texts[0].plain, 700);
    memcpy(content + 1000, texts[2].plain, 5);
    for (uint32_t i = 0, at = 0; i < SWEEP_BLOCKS; at += sizes[i++]) {
        uint32_t count = i ? 2 : 1;
        for (const far_copy *next = copies[i]; next < copies[i] + count; next++)
            for (size_t to = at + next->at; to < at + next->at + next->size; to++)
                content[to] = content[to - next->distance];
        batch *work = test_alloc(sizeof *work);
        work->plain = memcpy(test_alloc(sizes[i] + CODEC_READ_SLACK), content + at, sizes[i]);
        work->packed = (uint8_t *)test_alloc(HEADER_ROOM + sizes[i] + BATCH_SLACK) + HEADER_ROOM;
        work->link = (far_link){.plain_size = sizes[i], .crc = crc32c(0, work->plain, sizes[i])};
        CHECK(far_pack_list(copies[i], count, 0, &work->link));
        task what = {.params = {.codec = CODEC_LZSS, .level = 1}, .block_size = BLOCK_SIZE_MIN};
        batch_cut(work, far_gather_residue(work->plain, sizes[i], copies[i], count),
                  BLOCK_SIZE_MIN);
        uint8_t *scratch = test_alloc(batch_scratch_size(&what) + 64);
        CHECK_EQUAL(batch_run(work, &what, scratch + -(uintptr_t)scratch % 64).code, STATUS_OK);
        batch_output framed;
        CHECK_EQUAL(framer_add(&stream, work, false, CONTENT_WHOLE, &framed).code, STATUS_OK);
        free(work->link.list);
        byte_string_append(&archive.packed, framed.run.start, run_size(framed.run));
        end_block(&archive, i, &(test_block){.plain = content + at, .plain_size = sizes[i]});
    }
    archive.packed_at[0] = FRAME_HEADER_SIZE;
    add_framed(&archive, &stream, NULL, true);
    return archive;
}

// The first member has a name, and the second a CRC of its header too.
static sweep_archive ordinary_gzip(const test_block *blocks) {
    sweep_archive archive = {.name = "ordinary gzip", .format = FORMAT_GZIP};
    for (size_t i = 0; i < SWEEP_BLOCKS; i++) {
        uint8_t name[] = "name", member[2048];
        gz_header header = {.name = i < 2 ? name : NULL, .hcrc = i == 1};
        z_stream stream = {.next_in = blocks[i].plain,
                           .avail_in = (uInt)blocks[i].plain_size,
                           .next_out = member,
                           .avail_out = sizeof member};
        CHECK_EQUAL(deflateInit2(&stream, 6, Z_DEFLATED, GZIP_WRAPPER, 8, Z_DEFAULT_STRATEGY),
                    Z_OK);
        deflateSetHeader(&stream, &header);
        CHECK_EQUAL(deflate(&stream, Z_FINISH), Z_STREAM_END);
        byte_string_append(&archive.packed, member, stream.total_out);
        deflateEnd(&stream);
        end_block(&archive, i, &blocks[i]);
    }
    return archive;
}

// The second frame does not state its size.
static sweep_archive zstd_frames(const test_block *blocks) {
    sweep_archive archive = {.name = "zstd frames", .format = FORMAT_ZSTD};
    for (size_t i = 0; i < SWEEP_BLOCKS; i++) {
        size_t room = ZSTD_compressBound(blocks[i].plain_size);
        uint8_t *frame = test_alloc(room);
        ZSTD_CCtx *encoder = ZSTD_createCCtx();
        ZSTD_CCtx_setParameter(encoder, ZSTD_c_checksumFlag, true);
        ZSTD_CCtx_setParameter(encoder, ZSTD_c_contentSizeFlag, i != 1);
        size_t size = ZSTD_compress2(encoder, frame, room, blocks[i].plain, blocks[i].plain_size);
        ZSTD_freeCCtx(encoder);
        CHECK(!ZSTD_isError(size));
        byte_string_append(&archive.packed, frame, size);
        end_block(&archive, i, &blocks[i]);
    }
    return archive;
}

// Text that is worth a code table, long copies, and noise that is stored where it can be.
static const test_block *make_bytes(prng *random) {
    static const sample_kind kinds[SWEEP_BLOCKS] = {SAMPLE_TEXT, SAMPLE_PERIODS, SAMPLE_RANDOM};
    static const size_t sizes[SWEEP_BLOCKS] = {700, 1500, 20};
    test_block *blocks = test_alloc(SWEEP_BLOCKS * sizeof *blocks);
    for (size_t i = 0; i < SWEEP_BLOCKS; i++)
        blocks[i] =
            (test_block){.plain = sample_make(kinds[i], random, sizes[i]), .plain_size = sizes[i]};
    return blocks;
}

static const test_block *make_numbers(prng *random, unsigned outliers) {
    test_block *blocks = test_alloc(SWEEP_BLOCKS * sizeof *blocks);
    for (unsigned i = 0; i < SWEEP_BLOCKS; i++) {
        blocks[i] = make_column(random, (column){.pattern = i ? COLUMN_SORTED : COLUMN_UNIFORM,
                                                 .value_size = 4,
                                                 .width = i < 2,
                                                 .outliers = outliers,
                                                 .outlier_width = 12,
                                                 .count = VECTOR - 100 * i,
                                                 .tail = i});
    }
    return blocks;
}

static sweep_archive of_codec(codec_id id, const test_block *plain) {
    encode_params params = {.codec = id, .level = LEVEL_DEFAULT, .value_size = 4};
    const test_block *blocks = engine_encode(engine_cpu(), params, plain, SWEEP_BLOCKS);
    CHECK_EQUAL(blocks[0].codec, id);
    return one_frame(codecs[id].name, FORMAT_GCZ, GUARD_RECORDS, blocks);
}

// The four archives have each inner codec and each size of value between them.
static sweep_archive of_filter(prng *random, uint32_t flags) {
    static const char *const names[] = {"columns", "delta", "planes", "delta and planes"};
    test_block blocks[SWEEP_BLOCKS];
    for (uint32_t i = 0; i < SWEEP_BLOCKS; i++) {
        filter how = {.prefix = i, .value_size = 1U << (flags + i) % 4, .columns = 1 + i};
        how.flags = flags;
        how.raw_planes = flags & FILTER_PLANES && how.value_size == 8;
        how.inner = inner_codec(2 * flags + i);
        blocks[i] = make_filtered_block(random, how, 700);
    }
    return one_frame(names[flags], FORMAT_GCZ, GUARD_RECORDS, blocks);
}

static sweep_archive of_format(format_id id, const test_block *plain) {
    static const order_guard guards[FORMAT_COUNT] = {
        [FORMAT_GZIP] = GUARD_END_MARK, [FORMAT_SNAPPY_RAW] = GUARD_TOTAL_SIZE};
    task what = format_encoding_task(id, SEEKABLE_DEFAULT, (task){.params.level = LEVEL_DEFAULT});
    return one_frame(formats[id].name, id, guards[id],
                     engine_encode_task(engine_cpu(), what, plain, SWEEP_BLOCKS));
}

const sweep_archive *sweep_archives(void) {
    prng random = {1};
    sweep_archive *list = test_alloc(MOST_ARCHIVES * sizeof *list), *next = list;
    const test_block *bytes = make_bytes(&random);
    *next++ = of_codec(CODEC_SNAPPY, bytes);
    *next++ = of_codec(CODEC_LZSS, bytes);
    *next++ = of_codec(CODEC_FL, make_numbers(&random, 0));
    *next++ = of_codec(CODEC_PAFL, make_numbers(&random, 5));
    for (uint32_t flags = 0; flags <= (FILTER_DELTA | FILTER_PLANES); flags++)
        *next++ = of_filter(&random, flags);
    encode_params lzss = {.codec = CODEC_LZSS, .level = LEVEL_MIN};
    *next++ = joined_frames(engine_encode(engine_cpu(), lzss, bytes, SWEEP_BLOCKS));
    *next++ = linked_frame(bytes);
    *next++ = ordinary_gzip(bytes);
    *next++ = zstd_frames(bytes);
    for (format_id id = FORMAT_GCZ + 1; id < FORMAT_COUNT; id++)
        if (formats[id].form->block_size > 0)
            *next++ = of_format(id, bytes);
    CHECK(next < list + MOST_ARCHIVES);
    return list;
}
