// The linker takes the far repeats out of each block before it is encoded, in three steps. A batch
// has only one block then. One linker serves all the jobs of a pipeline.
#pragma once

#include "lib/pipeline/config.h"
#include "lib/pipeline/far/reference.h"
#include "lib/pipeline/slot.h"

linker *linker_open(const pipeline_config *config, const reference *base);
void linker_close(linker *self); // `self` may be NULL

// The block must not take its second step until the one so much earlier has ended its third.
size_t linker_lead(const slot *item);

// A pipe cannot be read again, so its history needs memory. The linker keeps that once it has it.
size_t linker_memory(const linker *self, bool for_pipe, size_t lead);
bool linker_is_ready(const linker *self, bool for_pipe);
failure linker_prepare(linker *self, bool for_pipe, size_t lead); // while it serves no job

// Finds the anchors and the checksums.
failure linker_scan(slot *item);
// Looks the anchors up, and adds the block to the history. This is taken once for each shard of the
// index, and the blocks come to each shard one at a time, in order.
failure linker_index(slot *item);
// Finds the copies, and leaves the batch with its link and what the codec is to get.
failure linker_match(slot *item);
