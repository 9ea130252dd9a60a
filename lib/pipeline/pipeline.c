// Hands each job to its planner. The rest of the interface is the queue's, in queue/queue.c.
#include "lib/pipeline/far/linker.h"
#include "lib/pipeline/plan.h"

// Earlier jobs use the reference and the linker's memory, so they end before either changes.
static failure prepare_linker(pipeline *self, job *next) {
    const pipeline_config *config = queue_config(self);
    reference *base = queue_reference(self);
    linker *links = queue_linker(self);
    bool is_pipe = !next->from->seekable;
    bool is_stale = config->reference_path &&
                    !(base->is_read && reference_is_current(base, config->reference_path));
    if (is_stale || !linker_is_ready(links, is_pipe)) {
        pipeline_drain(self);
        if (is_stale)
            TRY(reference_open(base, config->reference_path));
        size_t for_reference = reference_index_memory(base, config->threads);
        TRY(queue_hold_history(self, for_reference + linker_memory(links, false)));
        failure holding = queue_hold_history(self, for_reference + linker_memory(links, is_pipe));
        if (holding.code)
            return (failure){.code = STATUS_INPUT_NOT_HELD,
                             .needed = holding.needed,
                             .stated = config->what.window};
        TRY(linker_prepare(links, is_pipe));
        TRY(reference_read(base, true, config->threads));
    }
    next->linker = links;
    next->reference = base->id;
    return (failure){0};
}

void pipeline_submit(pipeline *self, job *next) {
    const pipeline_config *config = queue_config(self);
    // What is read from a pipe cannot be put back, so a GPU that was asked for must work first.
    next->result = next->from->seekable ? (failure){0} : pipeline_await_gpu(self);
    next->bytes_in = next->bytes_out = 0;
    next->format = config->format;
    next->stated_size = SIZE_UNKNOWN;
    next->parts = (part_chain){0};
    next->lacks_end_mark = next->source_changed = false;
    next->linker = NULL;
    next->reference = (reference_id){0};
    if (!next->result.code && queue_linker(self))
        next->result = prepare_linker(self, next);
    queue_announce(self, next);
    if (config->what.decode)
        plan_decoding(self, next);
    else
        plan_encoding(self, next);
}

failure pipeline_run(pipeline *self, job *next) {
    next->is_awaited = true;
    pipeline_submit(self, next);
    pipeline_drain(self);
    return next->result;
}
