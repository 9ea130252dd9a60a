// The host's side of counting on the GPU. Only counts and the blocks' edges come back.
#include "cuda/words/counter.cuh"

#include "cuda/failure.cuh"

template <typename T>
static cudaError_t upload(T *to, const T *from, size_t count, cudaStream_t stream) {
    return cudaMemcpyAsync(to, from, count * sizeof(T), cudaMemcpyHostToDevice, stream);
}

void CountingEngine::lay_out(Arena &arena) {
    const word_table &table = *what.keywords;
    keys = arena.take<word_key>(table.cell_count);
    pilots = arena.take<uint32_t>(table.bucket_count);
    text = arena.take<uint8_t>(table.text_size);
    words = arena.take<BlockWords>(BATCH_MAX_BLOCKS * batch_limit);
    counts = arena.take<uint32_t>(batch_limit * table.cell_count);
    DecodingEngine::lay_out(arena);
}

cudaError_t CountingEngine::open(cudaStream_t own_stream) {
    CUDA_TRY(DecodingEngine::open(own_stream));
    CUDA_TRY(upload(keys, what.keywords->keys, what.keywords->cell_count, stream));
    CUDA_TRY(upload(pilots, what.keywords->pilots, what.keywords->bucket_count, stream));
    CUDA_TRY(upload(text, what.keywords->text, what.keywords->text_size, stream));
    CUDA_TRY(cudaMallocHost(&host_words, list_limit * sizeof(BlockWords)));
    return cudaMallocHost(&host_counts, counts_size(batch_limit));
}

void CountingEngine::close() {
    DecodingEngine::close();
    cudaFreeHost(host_words);
    cudaFreeHost(host_counts);
}

cudaError_t CountingEngine::copy_in(Launch launch) {
    CUDA_TRY(DecodingEngine::copy_in(launch));
    size_t block_count = 0;
    for (uint32_t number = 0; number < launch.size(); number++)
        for (uint32_t i = 0; i < launch.first[number]->block_count; i++)
            host_words[block_count++] = {number, 0, {}};
    CUDA_TRY(upload(words, host_words, block_count, stream));
    return cudaMemsetAsync(counts, 0, counts_size(launch.size()), stream);
}

cudaError_t CountingEngine::copy_out(Launch launch, cudaEvent_t) {
    CUDA_TRY(cudaMemcpyAsync(host_words, words, blocks.count * sizeof(BlockWords),
                             cudaMemcpyDeviceToHost, stream));
    return cudaMemcpyAsync(host_counts, counts, counts_size(launch.size()), cudaMemcpyDeviceToHost,
                           stream);
}

// The words that cross from block to block within a batch are counted here.
void CountingEngine::take_results(Launch launch) {
    DecodingEngine::take_results(launch);
    const BlockWords *next_block = host_words;
    const uint32_t *next_counts = host_counts;
    for (batch *work : launch) {
        word_counts &result = work->words;
        memcpy(result.counts, next_counts, counts_size(1));
        next_counts += what.keywords->cell_count;
        result.edges = {};
        for (uint32_t i = 0; i < work->block_count; i++, next_block++) {
            word_match completed =
                word_edges_join(&result.edges, &next_block->edges, what.keywords);
            result.counts[completed.cell] += completed.found;
        }
    }
}
