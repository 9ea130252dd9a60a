// Device memory, timing and error checks for a benchmark program, which ends at the first error.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <vector>

#include "cmd/reports/benchmark/method.h"

[[noreturn]] inline void fail(const char *what, const char *why) {
    fprintf(stderr, "%s: %s\n", what, why);
    exit(1);
}

inline void check(cudaError_t error) {
    if (error != cudaSuccess)
        fail("CUDA", cudaGetErrorString(error));
}

template <typename T> struct device_array {
    T *data = nullptr;
    size_t count;

    explicit device_array(size_t length) : count(length) {
        check(cudaMalloc(&data, MAX(count, 1) * sizeof(T)));
    }
    explicit device_array(const std::vector<T> &values) : device_array(values.size()) {
        check(cudaMemcpy(data, values.data(), count * sizeof(T), cudaMemcpyHostToDevice));
    }
    device_array(const device_array &) = delete;
    ~device_array() {
        cudaFree(data);
    }

    std::vector<T> to_host() const {
        std::vector<T> values(count);
        check(cudaMemcpy(values.data(), data, count * sizeof(T), cudaMemcpyDeviceToHost));
        return values;
    }
};

// The seconds that the default stream spends on what `launch` puts into it.
template <typename Launch> double time_on_device(Launch launch) {
    cudaEvent_t start, end;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&end));
    check(cudaEventRecord(start));
    launch();
    check(cudaEventRecord(end));
    check(cudaEventSynchronize(end));
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start, end));
    check(cudaEventDestroy(start));
    check(cudaEventDestroy(end));
    return milliseconds / 1e3;
}
