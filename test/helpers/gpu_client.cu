// A CUDA program that uses libgcz, for test/gpu.bats.
//   gpu-client memory FILE [NAME VALUE]...  takes FILE through the GPU's memory, with those options
//   gpu-client exit MICROSECONDS            returns from main() so long after CUDA began to start
//   gpu-client fork FILE                    uses the GPU, and then the CPU in a child
#include <cuda_runtime.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <string>

#include "lib/gcz.h"

namespace {

gcz_context *context;

#define REQUIRE(condition) ((condition) ? (void)0 : fail(#condition))

void fail(const char *condition) {
    fprintf(stderr, "%s is false: %s\n", condition, gcz_error(context));
    exit(1);
}

std::string read_file(const char *path) {
    std::ifstream file(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
}

// Holds up a stream, so that the library would get ahead of it if it did not wait.
__global__ void linger(long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;)
        continue;
}

gcz_job job_of(gcz_action action, gcz_input from, gcz_output to) {
    gcz_job job = {};
    job.action = action;
    job.from = from;
    job.to = to;
    return job;
}

std::string compress(gcz_input from) {
    std::string packed(gcz_compress_bound(context, from.size), '\0');
    gcz_job job = job_of(GCZ_COMPRESS, from, {GCZ_MEMORY, 0, packed.data(), packed.size(), 0, {}});
    REQUIRE(gcz_run(context, &job) == GCZ_OK);
    return packed.erase(job.bytes_out);
}

gcz_input on_host(const std::string &bytes) {
    return {GCZ_MEMORY, 0, bytes.data(), bytes.size(), nullptr, {}};
}

// The archive goes to standard output. The odd addresses show that no alignment is needed.
void use_gpu_memory(const std::string &plain) {
    constexpr long long CYCLES = 300000000;
    size_t size = plain.size();
    cudaStream_t stream;
    char *staged, *memory;
    REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess);
    REQUIRE(cudaMalloc(&staged, size + 1) == cudaSuccess);
    REQUIRE(cudaMalloc(&memory, size + 2) == cudaSuccess);
    cudaMemcpy(staged, plain.data(), size, cudaMemcpyHostToDevice);
    cudaDeviceSynchronize();
    compress({GCZ_CUDA, 0, memory + 1, size, stream, {}}); // setting up would hide a missing wait

    linger<<<1, 1, 0, stream>>>(CYCLES);
    cudaMemcpyAsync(memory + 1, staged, size, cudaMemcpyDeviceToDevice, stream);
    std::string packed = compress({GCZ_CUDA, 0, memory + 1, size, stream, {}});

    linger<<<1, 1, 0, stream>>>(CYCLES);
    cudaMemsetAsync(memory, '!', size + 2, stream);
    gcz_job job =
        job_of(GCZ_DECOMPRESS, on_host(packed), {GCZ_CUDA, 0, memory + 1, size, stream, {}});
    REQUIRE(gcz_run(context, &job) == GCZ_OK);
    std::string restored(size + 2, '\0');
    cudaMemcpyAsync(restored.data(), memory, size + 2, cudaMemcpyDeviceToHost, stream);
    REQUIRE(cudaStreamSynchronize(stream) == cudaSuccess);
    REQUIRE(restored == "!" + plain + "!");
    fwrite(packed.data(), 1, packed.size(), stdout);

    job.to.size--;
    REQUIRE(gcz_run(context, &job) == GCZ_OUTPUT_FULL);
    job.to.bytes = restored.data();
    REQUIRE(gcz_run(context, &job) == GCZ_BAD_CALL);
    gcz_free(context);
    context = gcz_create();
    REQUIRE(cudaMemset(memory, 0, 1) == cudaSuccess);
}

void use_both_sides_of_fork(const std::string &plain) {
    REQUIRE(gcz_set(context, "device", "gpu") == GCZ_OK);
    std::string packed = compress(on_host(plain));
    pid_t child = fork();
    if (child == 0)
        REQUIRE(gcz_set(context, "device", "auto") == GCZ_OK);
    REQUIRE(compress(on_host(plain)) == packed);
    int outcome = -1;
    REQUIRE(child == 0 || (waitpid(child, &outcome, 0) == child && outcome == 0));
}

} // namespace

int main(int argc, char **argv) {
    context = gcz_create();
    REQUIRE(argc >= 3);
    std::string mode = argv[1];
    for (int i = 3; i + 1 < argc; i += 2)
        REQUIRE(gcz_set(context, argv[i], argv[i + 1]) == GCZ_OK);
    if (mode == "memory") {
        use_gpu_memory(read_file(argv[2]));
    } else if (mode == "fork") {
        use_both_sides_of_fork(read_file(argv[2]));
    } else {
        REQUIRE(gcz_set(context, "device", "gpu") == GCZ_OK);
        REQUIRE(gcz_prepare(context, GCZ_COMPRESS, 0, false) == GCZ_OK);
        usleep(static_cast<useconds_t>(atoi(argv[2])));
    }
}
