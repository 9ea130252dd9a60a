// Encodes the blocks of a launch by the methods that win their contests (codecs/choose/contest.h).
// It stands in for a codec if choice_is_wanted().
#pragma once

#include "cuda/choose/detect.cuh"
#include "cuda/choose/track.cuh"

class GpuChooser {
  public:
    // `stretch_limit` is the most stretches of a launch, or 0 if blocks are never cut.
    // `output_size` is the room for its packed batches.
    void lay_out(Arena &arena, LaunchLimits limits, size_t stretch_limit, size_t output_size,
                 const encode_params &params);
    void lay_out_pinned(Arena &pinned);
    void open(const choose::Streams &streams);

    // Lists the blocks anew on both devices, each as itself or as the stretches that the detector
    // has proposed, whichever is smaller. Then it calls pack_blocks(), and `packed`
    // says where the batches have gone.
    cudaError_t encode(Blocks *blocks, DeviceBlock *on_host, const GpuDetector &detector,
                       block_layout layout);

  private:
    struct Cutting;

    cudaError_t hold_contests(const choose::Entries &entries,
                              const choose::Entries &rehearsals = {}) const;
    cudaError_t hold_all_contests(std::vector<Cutting> &blocks) const;
    std::vector<Cutting> start_contests(const DeviceBlock *blocks, uint32_t count,
                                        const GpuDetector &detector);
    cudaError_t encode_or_throw(Blocks *blocks, DeviceBlock *on_host, const GpuDetector &detector,
                                block_layout layout);

    encode_params params = {};
    size_t entry_limit = 0;
    choose::RoundMemory memory = {}, rehearsal_memory = {};
    size_t stretches_size = 0; // the room that their payloads take in this launch
    uint8_t *maps = nullptr;
    Piece *pieces = nullptr;
    choose::Streams streams;
};
