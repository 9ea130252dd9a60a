// What -b measures: the speed of one core, that of the whole pipeline from host memory to host
// memory, and that of the GPU's kernels without the copies.
#pragma once

#include "cmd/reports/benchmark/method.h"
#include "lib/private.h"

typedef struct {
    uint8_t *bytes;
    size_t capacity;
} large_buffer;

// The buffers last for the whole command, since faulting them in and pinning them are slow.
typedef struct {
    bool pinned; // whether the buffers are pinned, for this GPU:
    int gpu_index;
    large_buffer plain, packed, restored;
    size_t filled; // how much of `plain` holds the current file, repeated
} workspace;

// Makes `plain` begin with `size` bytes of the repeated file, and gives the other two buffers
// room for their archive and their copy. Set `filled` to 0 when the file changes.
failure workspace_fill(workspace *space, const sample *file, size_t size);

// Gives `packed` at least `size` bytes. Its contents are lost.
failure workspace_reserve_packed(workspace *space, size_t size);

// Call the first before decoding into `restored`, so that the second cannot see an older copy.
void workspace_spoil_restored(const workspace *space, size_t size);
bool workspace_is_restored(const workspace *space, size_t size);

void workspace_free(workspace *space);

// The codec alone, without the checksum.
failure measure_codec_on_one_core(const task *what, const sample *file, figures *measured);

failure measure_zlib_on_one_core(int level, const sample *file, figures *measured);

// `what` has the keywords.
failure measure_counting_on_one_core(const task *what, const sample *file, figures *measured);

// Whether the GPU is to encode a format that only the CPU decodes: DEFLATE, or one long stream.
// The CPU then checks the round trip, and no speed of decoding is set.
bool host_leaves_decoding_to_cpu(const pipeline_config *config);

// Sets the ratio on the first `file_size` bytes of the filled workspace, and the host speeds on
// the first `tiled_size`. `*decoder` is opened if it is NULL, and left open: one serves every file
// and codec on its device.
failure host_measure(const pipeline_config *config, pipeline **decoder, const workspace *space,
                     size_t file_size, size_t tiled_size, figures *measured);

// Sets the kernel speeds on the first `size` bytes of the filled workspace, or the speed of
// counting if `config` has keywords.
failure kernels_measure(const pipeline_config *config, workspace *space, size_t size,
                        figures *measured);
