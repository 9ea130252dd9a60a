// Decodes on the CPU what either engine has just encoded, and compares it with the input.
#include "lib/pipeline/queue.h"

size_t verify_scratch_size(const pipeline_config *config) {
    return config->verify && !config->what.decode ? batch_verify_scratch_size(&config->what) : 0;
}

failure verify_slot(const slot *item, const task *what, void *scratch) {
    failure result = batch_verify(&item->work, what, scratch);
    result.offset += item->part.plain_position;
    return result;
}
