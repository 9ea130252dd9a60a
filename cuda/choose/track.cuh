// A track takes some contests to their end, round after round, on one stream and in one part of the
// memory. A round takes milliseconds however little it has to encode, so all share as few as they
// can.
#pragma once

#include <optional>

#include "cuda/choose/round.cuh"
#include "cuda/choose/streams.cuh"

namespace choose {

using Entries = std::vector<Entry *>;

class Track {
  public:
    Track(const Entries &entries, RoundMemory memory, const Streams &streams, cudaStream_t stream)
        : entries(entries), memory(memory), streams(streams), stream(stream) {
    }

    // Returns as soon as a round that searches for matches is under way. That is the longest kind.
    cudaError_t start_searching();
    cudaError_t finish();

  private:
    cudaError_t start_round();
    cudaError_t finish_round();

    const Entries &entries;
    RoundMemory memory;
    const Streams &streams;
    cudaStream_t stream;
    std::optional<Round> round; // the one that is under way
    int rank = 0;               // of its step
};

} // namespace choose
