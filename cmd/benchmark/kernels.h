// Kernel speed on the GPU: the time between events around all kernels, without the copies.
#pragma once

#include "cmd/benchmark/workspace.h"
#include "cmd/stream/pipeline.h"

// Sets the kernel speeds on the first `size` bytes of the filled workspace.
failure kernels_measure(const pipeline_config *config, workspace *space, size_t size,
                        figures *measured);
