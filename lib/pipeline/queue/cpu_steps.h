// The steps that CPU workers take with a slot.
#pragma once

#include "lib/pipeline/queue/state.h"

// Takes the slot's next step, and leaves the lock for as long as the work lasts.
void queue_take_step(queue *self, entry *item);

// A CPU worker's thread. Its argument is the queue, and it takes the lock itself.
void *queue_cpu_main(void *argument);
