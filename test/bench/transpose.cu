// Measures the gather and scatter kernels on 1 GiB, beside a plain copy, as a Markdown table.
#include "cuda/filters/filters.cuh"
#include "test/bench/device.cuh"

namespace {

constexpr uint32_t BLOCK = BLOCK_SIZE_DEFAULT, BLOCKS = GIB(1) / BLOCK;
constexpr size_t SIZE = size_t{BLOCK} * BLOCKS;

struct Buffers {
    device_array<uint8_t> plain{SIZE + CODEC_READ_SLACK}, filtered{SIZE}, restored{SIZE};
    device_array<uint64_t> sums{filters::sums_for(SIZE, BLOCKS)};
    device_array<uint32_t> differs{1};
};

__global__ void fill(uint64_t *words) {
    uint64_t word = (size_t{blockIdx.x} * blockDim.x + threadIdx.x + 1) * 0x9E3779B97F4A7C15;
    words[size_t{blockIdx.x} * blockDim.x + threadIdx.x] = (word ^ word >> 29) * 0xBF58476D1CE4E5B9;
}

__global__ void compare(const uint64_t *a, const uint64_t *b, uint32_t *differs) {
    size_t at = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (a[at] != b[at])
        *differs = 1;
}

uint64_t *words_of(const device_array<uint8_t> &bytes) {
    return reinterpret_cast<uint64_t *>(bytes.data);
}

template <typename Launch> double gb_per_second(Launch launch) {
    run_times runs = {};
    launch();
    for (int round = 0; round < TIMED_RUNS; round++)
        run_times_add(&runs, time_on_device(launch));
    return run_times_speed(&runs, SIZE) / 1e9;
}

std::vector<filters::Transposition> list(const Buffers &all, uint8_t *plain, filter how) {
    std::vector<filters::Transposition> jobs;
    for (size_t block = 0, at = 0; block < BLOCKS; block++, at += BLOCK)
        jobs.push_back({plain + at, all.filtered.data + at, BLOCK, how,
                        all.sums.data + filters::sums_for(at, block)});
    return jobs;
}

void measure(const Buffers &all, filter how) {
    device_array<filters::Transposition> gathers(list(all, all.plain.data, how));
    device_array<filters::Transposition> scatters(list(all, all.restored.data, how));
    check(cudaMemset(all.restored.data, 0, SIZE));
    double gather = gb_per_second([&] { filters::gather(gathers.data, BLOCKS, BLOCK, nullptr); });
    double scatter =
        gb_per_second([&] { filters::scatter(scatters.data, BLOCKS, BLOCK, nullptr); });
    check(cudaMemset(all.differs.data, 0, sizeof(uint32_t)));
    compare<<<SIZE / 8 / 256, 256>>>(words_of(all.plain), words_of(all.restored), all.differs.data);
    if (all.differs.to_host()[0])
        fail("transpose", "the round trip did not give the input back");
    printf(" %.0f / %.0f |", gather, scatter);
}

} // namespace

int main() {
    Buffers all;
    fill<<<SIZE / 8 / 256, 256>>>(words_of(all.plain));
    printf("Gather / scatter in GB/s. A device copy runs at %.0f.\n\n", gb_per_second([&] {
               check(cudaMemcpyAsync(all.restored.data, all.plain.data, SIZE,
                                     cudaMemcpyDeviceToDevice));
           }));
    printf("| Value bytes | Filter | 2 columns | 3 | 8 | 17 | 64 |\n");
    printf("| ---: | --- | ---: | ---: | ---: | ---: | ---: |\n");
    for (uint32_t size : {1U, 2U, 4U, 8U})
        for (uint32_t flags : {0U, uint32_t{FILTER_DELTA | FILTER_PLANES}}) {
            printf("| %u | %s |", size, flags ? "differences, planes" : "columns");
            for (uint32_t columns : {2U, 3U, 8U, 17U, 64U})
                measure(all, {0, size, columns, flags, 0, CODEC_LZSS});
            printf("\n");
        }
}
