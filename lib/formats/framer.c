// The steps of writing that all formats share.
#include "lib/formats/framer.h"

#include <stdlib.h>

failure framer_open(framer *self, const output_form *form, stream_start start) {
    void *state = form->state_size ? calloc(1, form->state_size) : NULL;
    if (form->state_size && !state)
        return NO_RESOURCES;
    *self = (framer){.form = form, .start = start, .state = state};
    return (failure){0};
}

void form_checksum_blocks(const output_form *form, batch *work) {
    for (block *next = work->blocks; next < work->blocks + work->block_count; next++)
        next->crc = form->block_checksum(work->plain + next->plain_at, next->plain_size);
}

failure framer_add(framer *self, batch *work, bool closes, content_kind content,
                   batch_output *output) {
    *output = (batch_output){0};
    byte_run run = {work->packed, work->packed + batch_packed_size(work)};
    batch_place place = {.opens = !self->has_begun, .closes = closes, .content = content};
    self->plain_size += batch_plain_size(work);
    if (!self->trouble.code)
        self->trouble = self->form->frame(self, work, place, &run);
    TRY(self->trouble);
    self->has_begun = true;
    output->run = run;
    if (closes) {
        *output = (batch_output){run, self->appendix, self->appendix_size, self->new_header};
        self->appendix = NULL;
    }
    return (failure){0};
}

void framer_close(framer *self) {
    free(self->state);
    free(self->appendix);
    *self = (framer){0};
}

failure framer_extend_appendix(framer *self, size_t size, uint8_t **added) {
    size_t needed = self->appendix_size + size;
    if (needed > self->appendix_capacity) {
        uint8_t *larger = realloc(self->appendix, 2 * needed);
        if (!larger)
            return NO_RESOURCES;
        self->appendix = larger;
        self->appendix_capacity = 2 * needed;
    }
    *added = self->appendix + self->appendix_size;
    self->appendix_size = needed;
    return (failure){0};
}
