// Kernel speed on the GPU: the time between events around all kernels, without the copies.
#pragma once

#include "cmd/modes/benchmark/workspace.h"
#include "lib/pipeline/pipeline.h"

// Sets the kernel speeds on the first `size` bytes of the filled workspace.
failure kernels_measure(const pipeline_config *config, workspace *space, size_t size,
                        figures *measured);

// The same for counting the keywords of `config`, in bytes a second.
failure kernels_measure_counting(const pipeline_config *config, workspace *space, size_t size,
                                 double *speed);
