// The ratio, and the speed from host memory to host memory, of the real pipeline.
#pragma once

#include "cmd/modes/benchmark/workspace.h"
#include "lib/pipeline/pipeline.h"

// Whether the GPU is to encode a format that only the CPU decodes: DEFLATE, or one long stream.
// The CPU then checks the round trip, and no speed of decoding is set.
bool host_leaves_decoding_to_cpu(const pipeline_config *config);

// Sets the ratio on the first `file_size` bytes of the filled workspace, and the host speeds on
// the first `tiled_size`. `*decoder` is opened if it is NULL, and left open: one serves every file
// and codec on its device.
failure host_measure(const pipeline_config *config, pipeline **decoder, const workspace *space,
                     size_t file_size, size_t tiled_size, figures *measured);
