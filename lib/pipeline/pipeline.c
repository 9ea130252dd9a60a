// Hands each job to its planner. The rest of the interface is the queue's, in queue/queue.c.
#include "lib/pipeline/budget.h"
#include "lib/pipeline/far/linker.h"
#include "lib/pipeline/plan.h"

// The lead is shortened until the memory suffices, so a refusal states what one thread needs.
static failure hold_linker_memory(pipeline *self, bool is_pipe, size_t *lead) {
    const pipeline_config *config = queue_config(self);
    failure result;
    for (*lead = queue_lead(self);; *lead /= 2) {
        size_t size = reference_index_memory(queue_reference(self), budget_readers(config, *lead)) +
                      linker_memory(queue_linker(self), is_pipe, *lead);
        result = queue_hold_history(self, size);
        if (!result.code)
            return result;
        if (*lead == 1)
            break;
    }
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
        size_t lead;
        TRY(hold_linker_memory(self, is_pipe, &lead));
        TRY(linker_prepare(links, is_pipe, lead));
        TRY(reference_read(base, true, budget_readers(config, lead), self));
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
