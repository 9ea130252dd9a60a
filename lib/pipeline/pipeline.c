// Hands each job to its planner. The rest of the interface is the queue's, in queue/queue.c.
#include "lib/pipeline/plan.h"

void pipeline_submit(pipeline *self, job *next) {
    const pipeline_config *config = queue_config(self);
    // What is read from a pipe cannot be put back, so a GPU that was asked for must work first.
    next->result = next->from->seekable ? (failure){0} : pipeline_await_gpu(self);
    next->bytes_in = next->bytes_out = 0;
    next->format = config->format;
    next->stated_size = SIZE_UNKNOWN;
    next->parts = (part_chain){0};
    next->lacks_end_mark = next->source_changed = false;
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
