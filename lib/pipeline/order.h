// The one step that slots take strictly in order. It frames an encoded batch, or picks the wanted
// bytes of a decoded one, and gives the result its position in the output.
#pragma once

#include "lib/pipeline/config.h"
#include "lib/pipeline/slot.h"

// What the step keeps from one slot to the next. It starts as zeros, but for `config`.
typedef struct {
    const pipeline_config *config;
    framer framer;
    bool source_ended;    // the job's remaining batches are dropped
    uint32_t history_crc; // what the next batch's must be
} order_state;

// A failure is left in the slot's `trouble`. The slot of a job that has failed gets no output.
void order_slot(order_state *self, slot *item, bool job_has_failed);
