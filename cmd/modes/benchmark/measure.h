// What -b measures: the speed of one core, that of the whole pipeline from host memory to host
// memory, and that of the GPU's kernels without the copies.
#pragma once

#include "cmd/modes/benchmark/one_core.h"
#include "cmd/modes/benchmark/workspace.h"
#include "lib/pipeline/pipeline.h"

// The codec alone, without the checksum.
failure measure_codec_on_one_core(const task *what, const sample *file, figures *measured);

failure measure_zlib_on_one_core(int level, const sample *file, figures *measured);

// In bytes a second. `what` has the keywords.
failure measure_counting_on_one_core(const task *what, const sample *file, double *speed);

// Whether the GPU is to encode a format that only the CPU decodes: DEFLATE, or one long stream.
// The CPU then checks the round trip, and no speed of decoding is set.
bool host_leaves_decoding_to_cpu(const pipeline_config *config);

// Sets the ratio on the first `file_size` bytes of the filled workspace, and the host speeds on
// the first `tiled_size`. `*decoder` is opened if it is NULL, and left open: one serves every file
// and codec on its device.
failure host_measure(const pipeline_config *config, pipeline **decoder, const workspace *space,
                     size_t file_size, size_t tiled_size, figures *measured);

// Sets the kernel speeds on the first `size` bytes of the filled workspace.
failure kernels_measure(const pipeline_config *config, workspace *space, size_t size,
                        figures *measured);

// The same for counting the keywords of `config`, in bytes a second.
failure kernels_measure_counting(const pipeline_config *config, workspace *space, size_t size,
                                 double *speed);
