// A lane's means of counting keywords: its copy of the table, and the results on their way back.
#pragma once

#include "cuda/run.cuh"
#include "cuda/words/words.cuh"

// Zeros are a closed one.
class WordCounter {
  public:
    void lay_out(Arena &arena, const word_table &table, size_t block_limit, size_t batch_limit);
    cudaError_t open(cudaStream_t stream);
    void close();

    // The steps of a run, in order. The first three only queue their work.
    cudaError_t copy_in(Run run, cudaStream_t stream) const;
    void count(Blocks blocks, cudaStream_t stream) const;
    cudaError_t copy_out(Run run, Blocks blocks, cudaStream_t stream) const;
    void take_results(Run run) const;

  private:
    size_t counts_size(size_t batch_count) const {
        return batch_count * host_table->slot_count * sizeof *counts;
    }

    const word_table *host_table;
    size_t most_blocks, most_batches;
    word_key *keys;
    uint32_t *pilots;
    uint8_t *text;
    BlockWords *words, *host_words;
    uint32_t *counts, *host_counts;
};
