// The detector on the GPU: it describes the blocks of a launch, and proposes where to cut them.
#pragma once

#include "codecs/choose/cuts.h"
#include "cuda/choose/streams.cuh"
#include "cuda/codec.cuh"

class GpuDetector {
  public:
    // Its lists are in pinned host memory, which the kernels read and write directly. They are
    // small, and the host takes a turn between every two steps.
    void lay_out(Arena &pinned, LaunchLimits limits);

    // Takes the steps of cuts.h, and sets each block's description in `blocks`, the host's list.
    cudaError_t run(Blocks uploaded, DeviceBlock *blocks, const encode_params &params, bool may_cut,
                    const choose::Streams &streams);

    // 1 if the block is not to be cut, and then it has no stretches.
    uint32_t stretch_count(uint32_t block) const {
        return stretch_counts[block];
    }
    stretch *stretches(uint32_t block) const {
        return all_stretches + block * stretches_each;
    }

    // What a kernel is to look at, and what it finds.
    struct Request {
        const uint8_t *bytes;
        uint32_t size;
        description content;
        edge_window window;
        uint32_t edge;
        margins around;
    };

  private:
    enum Which {
        ALL,
        ROUGH
    };

    tiling tiles_of(const DeviceBlock *blocks, uint32_t block, const encode_params &params) const;
    template <typename Visit> uint32_t each_stretch(uint32_t count, Which which, Visit visit);

    size_t tiles_each = 0, stretches_each = 0;
    tile_label *labels = nullptr;
    stretch *all_stretches = nullptr;
    uint32_t *stretch_counts = nullptr;
    Request *requests = nullptr;
};
