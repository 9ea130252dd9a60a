// The engines of the GPU: the steps that a worker takes with each launch. Those for encoding and
// decoding are here, and the one for counting is in words/counter.cuh.
#pragma once

#include "cuda/choose/choose.cuh"

// The batches that a worker codes at once. They agree in `is_plain` and `unchecked`.
struct Launch {
    batch *const *first, *const *last;

    batch *const *begin() const {
        return first;
    }
    batch *const *end() const {
        return last;
    }
    size_t size() const {
        return static_cast<size_t>(last - first);
    }
};

// A worker has one of these, which serves every job of its task. The constructor and lay_out() do
// not call CUDA, so they also serve to measure the memory. `capacity` is the plain bytes of a full
// batch, and `batch_limit` the most batches in a launch.
class GpuEngine {
  public:
    GpuEngine(const task &what, size_t capacity, size_t batch_limit)
        : what(what), capacity(capacity), batch_limit(batch_limit) {
    }
    virtual ~GpuEngine() = default;

    virtual void lay_out(Arena &arena) = 0;
    virtual cudaError_t open(cudaStream_t own_stream);
    virtual void close();

    // Returns as many of the first batches as fit into the memory, and at least one.
    virtual Launch admit(Launch offered) {
        return offered;
    }

    // The steps of a launch, in order. All but the last queue their work on the stream.
    virtual cudaError_t copy_in(Launch launch) = 0;
    virtual cudaError_t code(Launch launch) = 0;
    virtual void checksum(Launch launch) = 0;
    virtual void count() {
    }
    cudaError_t fetch_blocks();
    // `blocks_fetched` is recorded in the stream just after fetch_blocks().
    virtual cudaError_t copy_out(Launch launch, cudaEvent_t blocks_fetched) = 0;
    virtual void take_results(Launch launch) = 0;

  protected:
    size_t packed_limit(size_t batch_count, size_t block_count) const;
    void add_block(const block &item, DeviceBlock on_device);
    cudaError_t upload_blocks();

    task what;
    size_t capacity, batch_limit;
    LaunchLimits limits = {};
    size_t list_limit = 0; // the most blocks of a launch, once they are cut
    cudaStream_t stream = nullptr;
    uint8_t *plain = nullptr, *packed = nullptr;
    void *scratch = nullptr;
    Blocks blocks = {};                 // of the current launch
    DeviceBlock *host_blocks = nullptr; // their copy on the host
};

class EncodingEngine : public GpuEngine {
  public:
    using GpuEngine::GpuEngine;
    void lay_out(Arena &arena) override;
    cudaError_t open(cudaStream_t own_stream) override;
    void close() override;
    cudaError_t copy_in(Launch launch) override;
    cudaError_t code(Launch launch) override;
    void checksum(Launch launch) override;
    cudaError_t copy_out(Launch launch, cudaEvent_t blocks_fetched) override;
    void take_results(Launch launch) override;

  private:
    void lay_out_buffers(Arena &arena, size_t scratch_size);
    void lay_out_pinned(Arena &arena);

    Piece *pieces = nullptr;    // unless choice_is_wanted()
    far_copy *copies = nullptr; // for a codec that takes them, with the same room for each batch
    GpuDetector detector;
    GpuChooser chooser;
    void *pinned = nullptr; // for those two
    choose::Streams streams;
};

// It also takes plain batches, which it only uploads.
//
// The worst payloads need a dozen times their plain size, and most need a quarter of that or less.
// So the buffers and the scratch are cut from one pool for each launch, to suit its payloads.
class DecodingEngine : public GpuEngine {
  public:
    using GpuEngine::GpuEngine;
    // The pool gets what is left of `worker_memory`, so a subclass takes its own arrays first.
    void lay_out(Arena &arena) override;
    Launch admit(Launch offered) override;
    cudaError_t copy_in(Launch launch) override;
    cudaError_t code(Launch launch) override;
    void checksum(Launch launch) override;
    cudaError_t copy_out(Launch launch, cudaEvent_t blocks_fetched) override;
    void take_results(Launch launch) override;

  private:
    size_t worst_pool_size(size_t batch_count);
    size_t lay_out_pool(LaunchLimits needs, size_t packed_extent);

    uint8_t *pool = nullptr;
    size_t pool_size = 0;
};
