// Reads zstd's patches. libzstd needs the whole reference in memory, as a prefix of each frame. A
// frame does not identify its reference, so a wrong one shows only as damage does.
#include "lib/pipeline/walk.h"
#include "util/pages.h"

failure plan_blame_prefix(const chunk_reader *reader, failure result) {
    if (reader->prefix.size > 0 &&
        (result.code == STATUS_BAD_PAYLOAD || result.code == STATUS_BAD_CHECKSUM))
        result.code = STATUS_WRONG_REFERENCE;
    return result;
}

// A pipe cannot be read twice, so all of it goes into the reader's lookahead.
static failure hold_patch(walk *self, source *held) {
    view seen = {0};
    for (size_t wanted = 0; seen.size == wanted; self->held_size = seen.size) {
        wanted += MAX(wanted / 4, LOOKAHEAD_STEP);
        TRY(queue_hold_history(self->queue, self->reader->prefix.size + wanted));
        TRY(lookahead_peek(&self->reader->input, 0, wanted, &seen));
    }
    *held = source_from_memory(seen.bytes, seen.size);
    return (failure){0};
}

// Decodes the input once without output. Any other failure is left to the walk, which meets it too.
static failure rehearse(walk *self) {
    source from = *self->owner->from;
    failure result = from.seekable ? (failure){0} : hold_patch(self, &from);
    queue_set_aside(self->queue, 0);
    TRY(result);
    chunk_reader reader;
    chunks_open(&reader, &from, (reader_options){0});
    reader.prefix = self->reader->prefix;
    result = chunks_set_format(&reader, self->reader->format);
    for (chunk next; !result.code && !(result = chunks_next(&reader, &next)).code &&
                     next.kind == CHUNK_STREAM;) {
        result = queue_hold_history(self->queue, next.memory + self->held_size);
        if (!result.code)
            result = plan_blame_prefix(&reader, chunks_skip_stream(&reader, &next));
    }
    chunks_close(&reader);
    queue_set_aside(self->queue, 0);
    return result.code == STATUS_WRONG_REFERENCE ? result : (failure){0};
}

static failure read_prefix(walk *self, const reference *given) {
    size_t size = given->id.size;
    TRY(queue_hold_history(self->queue, size));
    queue_set_aside(self->queue, 0); // from here on it counts as part of each stream's memory
    uint8_t *bytes = pages_allocate(size);
    if (!bytes)
        return NO_RESOURCES;
    pages_prefer_huge(bytes, size);
    self->reader->prefix = (view){bytes, size};
    TRY(reference_get(given, 0, bytes, size));
    return reference_check_unchanged(given);
}

// A file that gcz writes itself is dropped after a failure, but a stream's bytes cannot be taken
// back.
failure plan_load_prefix(walk *self) {
    const char *path = queue_config(self->queue)->reference_path;
    if (!path || !self->reader->format->takes_prefix)
        return (failure){0};
    reference given = {0};
    failure result = reference_open(&given, path);
    if (!result.code && given.id.size > 0)
        result = read_prefix(self, &given);
    reference_close(&given);
    const job *owner = self->owner;
    bool must_know_first = self->reader->prefix.size > 0 && owner->to && !owner->to->positioned;
    return !result.code && must_know_first ? rehearse(self) : result;
}

void plan_free_prefix(chunk_reader *reader) {
    pages_free((void *)reader->prefix.bytes, reader->prefix.size);
}
