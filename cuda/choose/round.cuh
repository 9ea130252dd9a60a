// A round takes one kind of step for several contests at once. So a codec is launched only for the
// inputs that need it.
#pragma once

#include <vector>

#include "cuda/choose/steps.cuh"

namespace choose {

// The contest of a block or a stretch, and its memory on the GPU.
struct Entry {
    contest state;
    uint8_t *plain;
    uint8_t *best; // payload so far
    uint8_t *map;  // for the branch filter
};

// What a round may use until its stream is done.
struct RoundMemory {
    step_result *results; // one for each entry, in the order in which they joined
    step_result *fetched; // their copy in pinned memory
    uint8_t *list;        // for a kernel of steps.cuh or of the filters
    // Filtered inputs take up to `filtered_limit` at its start, and the step has all the rest.
    uint8_t *scratch;
    size_t scratch_size, filtered_limit;
};

// The bytes of `list` for each entry, and of filtered input for one of this plain size.
size_t list_room();
size_t filtered_room(size_t plain_size);
// The scratch with which any step can take so many entries, and encode them in one call.
size_t round_scratch(size_t count, size_t largest, const encode_params &params);

class Round {
  public:
    Round(RoundMemory memory, cudaStream_t stream) : memory(memory), stream(stream) {
    }

    // Returns false if there is no room. All entries must wait for the same step, codec and level.
    bool add(Entry *entry);
    // Queues the step's kernels, and the copy of their results to the host.
    cudaError_t start() const;
    // Advances the contests, once the stream is done.
    void finish() const;

    size_t size() const {
        return members.size();
    }

  private:
    struct Member {
        Entry *entry;
        uint8_t *filtered; // the input, or its sample by each method
        step_result *result;

        // The input's bytes after apply_filters().
        uint8_t *coded() const {
            return filter_is_none(&entry->state.current.how) ? entry->plain : filtered;
        }
    };
    struct Input;

    size_t step_scratch_at() const {
        return ROUND_UP(filtered_used, 256);
    }
    uint8_t *step_scratch() const {
        return memory.scratch + step_scratch_at();
    }

    template <typename T, typename Launch>
    cudaError_t with_list(const std::vector<T> &items, Launch launch) const;
    cudaError_t apply_filters() const;
    cudaError_t run_codec(std::vector<Input> inputs, const encode_params &options,
                          bool keeps) const;
    cudaError_t call_codec(const Input *inputs, uint32_t count, const encode_params &options,
                           bool keeps) const;

    cudaError_t estimate() const;
    cudaError_t count() const;
    cudaError_t choose_maps() const;
    cudaError_t encode() const;

    RoundMemory memory;
    cudaStream_t stream;
    std::vector<Member> members;
    size_t filtered_used = 0;
    uint32_t largest = 0; // plain size
};

// The call has read the items when it returns, since their memory is not pinned.
template <typename T>
cudaError_t upload(void *to, const std::vector<T> &items, cudaStream_t stream) {
    return cudaMemcpyAsync(to, items.data(), items.size() * sizeof(T), cudaMemcpyHostToDevice,
                           stream);
}

} // namespace choose
