// Encodes the blocks of a launch by the methods that win their contests (codecs/choose/contest.h).
// It stands in for a codec if choice_is_wanted().
#pragma once

#include "cuda/choose/detect.cuh"
#include "cuda/choose/round.cuh"

class GpuChooser {
  public:
    // `stretch_limit` is the most stretches of a launch, or 0 if blocks are never cut.
    void lay_out(Arena &arena, LaunchLimits limits, size_t stretch_limit,
                 const encode_params &params);
    void lay_out_pinned(Arena &pinned);
    // It sleeps on `event` while it waits for the stream.
    void open(cudaStream_t stream, cudaEvent_t event);

    // Lists the blocks anew on both devices, each as itself or as the stretches that the detector
    // has proposed, whichever is smaller. Then it calls pack_blocks().
    cudaError_t encode(Blocks *blocks, DeviceBlock *on_host, const GpuDetector &detector,
                       block_layout layout);

  private:
    using Entries = std::vector<choose::Entry *>;
    struct Cutting;

    cudaError_t hold_contests(const Entries &entries) const;
    cudaError_t rehearse(std::vector<Cutting> &blocks) const;
    std::vector<Cutting> start_contests(const DeviceBlock *blocks, uint32_t count,
                                        const GpuDetector &detector);
    cudaError_t encode_or_throw(Blocks *blocks, DeviceBlock *on_host, const GpuDetector &detector,
                                block_layout layout);

    encode_params params = {};
    size_t entry_limit = 0;
    choose::RoundMemory memory = {};
    size_t wholes_size = 0, stretches_size = 0; // the room that this launch's payloads take
    uint8_t *maps = nullptr;
    Piece *pieces = nullptr;
    step_result *fetched = nullptr; // pinned
    cudaStream_t stream = nullptr;
    cudaEvent_t event = nullptr;
};
