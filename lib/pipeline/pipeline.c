// Hands each job to its planner. The rest of the interface is the queue's, in queue/queue.c.
#include "lib/pipeline/budget.h"
#include "lib/pipeline/far/linker.h"
#include "lib/pipeline/plan.h"

// A higher cap allows a longer lead, so a refusal states what the longest needs. Otherwise the next
// try could fail with a larger figure.
static failure hold_linker_memory(pipeline *self, bool is_pipe) {
    const pipeline_config *config = queue_config(self);
    const linker *links = queue_linker(self);
    size_t for_reference = reference_index_memory(queue_reference(self), config->threads);
    size_t size = linker_memory(links, is_pipe, queue_lead(self));
    failure result = queue_hold_history(self, for_reference + size);
    if (!result.code)
        return result;
    size_t longest = budget_longest_lead(config);
    result.needed += linker_memory(links, is_pipe, longest) - size;
    result.stated = config->what.window;
    if (is_pipe && config->what.window)
        result.code = STATUS_INPUT_NOT_HELD;
    return result;
}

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
        TRY(hold_linker_memory(self, is_pipe));
        TRY(linker_prepare(links, is_pipe));
        TRY(reference_read(base, true, config->threads, self));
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
