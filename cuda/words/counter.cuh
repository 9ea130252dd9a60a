// The engine that counts keywords. It decodes, and brings back counts in place of the plain bytes.
#pragma once

#include "cuda/engine.cuh"

struct BlockWords {
    uint32_t batch;      // set by the host: whose counts the block adds to
    uint32_t last_space; // or 0 if there is none
    word_edges edges;
};

class CountingEngine : public DecodingEngine {
  public:
    using DecodingEngine::DecodingEngine;
    void lay_out(Arena &arena) override;
    cudaError_t open(cudaStream_t own_stream) override;
    void close() override;
    cudaError_t copy_in(Launch launch) override;
    void count() override; // in count.cu
    cudaError_t copy_out(Launch launch, cudaEvent_t blocks_fetched) override;
    void take_results(Launch launch) override;

  private:
    size_t counts_size(size_t batch_count) const {
        return batch_count * what.keywords->cell_count * sizeof *counts;
    }

    // The device's copy of the keyword table.
    word_key *keys = nullptr;
    uint32_t *pilots = nullptr;
    uint8_t *text = nullptr;

    BlockWords *words = nullptr, *host_words = nullptr;
    uint32_t *counts = nullptr, *host_counts = nullptr; // `cell_count` of them for each batch
};
