// The host's side of counting on the GPU. Only counts and the blocks' edges come back.
#include "cuda/words/counter.cuh"

#include "cuda/failure.cuh"

template <typename T>
static cudaError_t upload(T *to, const T *from, size_t count, cudaStream_t stream) {
    return cudaMemcpyAsync(to, from, count * sizeof(T), cudaMemcpyHostToDevice, stream);
}

void WordCounter::lay_out(Arena &arena, const word_table &table, size_t block_limit,
                          size_t batch_limit) {
    host_table = &table;
    most_blocks = block_limit;
    most_batches = batch_limit;
    keys = arena.take<word_key>(table.slot_count);
    pilots = arena.take<uint32_t>(table.bucket_count);
    text = arena.take<uint8_t>(table.text_size);
    words = arena.take<BlockWords>(block_limit);
    counts = arena.take<uint32_t>(batch_limit * table.slot_count);
}

cudaError_t WordCounter::open(cudaStream_t stream) {
    CUDA_TRY(upload(keys, host_table->keys, host_table->slot_count, stream));
    CUDA_TRY(upload(pilots, host_table->pilots, host_table->bucket_count, stream));
    CUDA_TRY(upload(text, host_table->text, host_table->text_size, stream));
    CUDA_TRY(cudaMallocHost(&host_words, most_blocks * sizeof(BlockWords)));
    return cudaMallocHost(&host_counts, counts_size(most_batches));
}

void WordCounter::close() {
    cudaFreeHost(host_words);
    cudaFreeHost(host_counts);
}

cudaError_t WordCounter::copy_in(Run run, cudaStream_t stream) const {
    size_t block_count = 0;
    for (uint32_t number = 0; number < run.size(); number++)
        for (uint32_t i = 0; i < run.first[number]->block_count; i++)
            host_words[block_count++] = {number, 0, {}};
    CUDA_TRY(upload(words, host_words, block_count, stream));
    return cudaMemsetAsync(counts, 0, counts_size(run.size()), stream);
}

void WordCounter::count(Blocks blocks, cudaStream_t stream) const {
    word_table table = *host_table;
    table.keys = keys;
    table.pilots = pilots;
    table.text = text;
    find_word_edges(blocks, words, table.fold, stream);
    count_inner_words(blocks, words, table, counts, stream);
}

cudaError_t WordCounter::copy_out(Run run, Blocks blocks, cudaStream_t stream) const {
    CUDA_TRY(cudaMemcpyAsync(host_words, words, blocks.count * sizeof(BlockWords),
                             cudaMemcpyDeviceToHost, stream));
    return cudaMemcpyAsync(host_counts, counts, counts_size(run.size()), cudaMemcpyDeviceToHost,
                           stream);
}

// The words that cross from block to block within a batch are counted here.
void WordCounter::take_results(Run run) const {
    const BlockWords *next_block = host_words;
    const uint32_t *next_counts = host_counts;
    for (batch *work : run) {
        word_counts &result = work->words;
        memcpy(result.counts, next_counts, counts_size(1));
        next_counts += host_table->slot_count;
        result.edges = {};
        for (uint32_t i = 0; i < work->block_count; i++, next_block++) {
            word_match completed = word_edges_join(&result.edges, &next_block->edges, host_table);
            result.counts[completed.slot] += completed.found;
        }
    }
}
