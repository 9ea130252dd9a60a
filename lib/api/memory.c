// The calls from memory to memory, and the sizes that their buffers need.
#include "lib/api/context.h"

#include <zstd.h>

enum {
    // No format has blocks that are much shorter than BLOCK_SIZE_MIN.
    BOUND_STEP = BLOCK_SIZE_MIN - BLOCK_SIZE_MIN / 64,
    // A block's header, its entry in a seek table, and what a payload that is not stored may grow.
    BOUND_PER_STEP = 2 * BLOCK_GAP + BLOCK_GROWTH_MAX,
    BOUND_PER_FRAME = 256,
};

size_t gcz_compress_bound(gcz_context *context, size_t size) {
    size_t extra = (size / BOUND_STEP + 1) * BOUND_PER_STEP + BOUND_PER_FRAME;
    if (context_check_options(context))
        return 0;
    if (size <= SIZE_MAX - extra)
        return size + extra;
    context_misuse(context, "the size is too large");
    return 0;
}

static gcz_status run_in_memory(gcz_context *context, gcz_action action, const void *input,
                                size_t size, void *output, size_t capacity, size_t *written) {
    gcz_job wanted = {.action = action,
                      .from = {.kind = GCZ_MEMORY, .bytes = input, .size = size},
                      .to = {.kind = GCZ_MEMORY, .bytes = output, .size = capacity}};
    gcz_status result = gcz_run(context, &wanted);
    if (written)
        *written = result ? 0 : wanted.bytes_out;
    return result;
}

gcz_status gcz_compress(gcz_context *context, const void *input, size_t size, void *output,
                        size_t capacity, size_t *written) {
    return run_in_memory(context, GCZ_COMPRESS, input, size, output, capacity, written);
}

gcz_status gcz_decompress(gcz_context *context, const void *input, size_t size, void *output,
                          size_t capacity, size_t *written) {
    return run_in_memory(context, GCZ_DECOMPRESS, input, size, output, capacity, written);
}

// An empty zstd frame is a stream too, but it states its size, and others may follow it.
static bool skip_empty_frame(chunk_reader *reader, const chunk *next) {
    source *from = reader->input.from;
    const uint8_t *frame = from->memory + next->offset;
    size_t left = from->size - next->offset;
    if (next->header.codec != CODEC_ZSTD_FRAME || ZSTD_getFrameContentSize(frame, left) != 0)
        return false;
    size_t size = ZSTD_findFrameCompressedSize(frame, left);
    from->position = ZSTD_isError(size) ? from->position : next->offset + size;
    return !ZSTD_isError(size);
}

static failure add_up_sizes(chunk_reader *reader, uint64_t *total) {
    for (;;) {
        chunk next;
        TRY(chunks_next(reader, &next));
        if (next.kind == CHUNK_END)
            return (failure){0};
        if (next.kind == CHUNK_BLOCK) {
            *total += MIN(next.header.plain_size, GCZ_SIZE_UNKNOWN - *total);
            TRY(chunks_skip_block(reader, &next));
        } else if (!skip_empty_frame(reader, &next)) {
            *total = GCZ_SIZE_UNKNOWN;
            return (failure){0};
        }
    }
}

gcz_status gcz_content_size(gcz_context *context, const void *input, size_t size,
                            uint64_t *content_size) {
    if ((size && !input) || !content_size)
        return context_misuse(context, "a pointer is NULL");
    source from = source_from_memory(size ? input : "", size);
    chunk_reader reader;
    chunks_open(&reader, &from,
                (reader_options){.largest_block = INT64_MAX, .needs_exact_sizes = true});
    format_id format;
    *content_size = 0;
    failure result = detect_format(&reader, context_hint(context, NULL), &format);
    if (!result.code)
        result = add_up_sizes(&reader, content_size);
    chunks_close(&reader);
    result.format = format_foreign_name(format);
    return context_report(context, result);
}
