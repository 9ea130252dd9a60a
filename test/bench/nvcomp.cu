// Measures nvCOMP 5's batched interface on 64 KiB chunks: nvcomp CODEC[,CODEC]... FILE...
#include <cstring>
#include <numeric>
#include <sstream>
#include <string>

#include <nvcomp/bitcomp.h>
#include <nvcomp/cascaded.h>
#include <nvcomp/snappy.h>
#include <nvcomp/version.h>
#include <nvcomp/zstd.h>

#include "cmd/reports/benchmark/method.h"
#include "test/bench/device.cuh"

namespace {

using ::check;

constexpr size_t CHUNK_SIZE = KIB(64);
constexpr size_t SLOT_ALIGNMENT = 256; // more than any codec asks for

void check(nvcompStatus_t result) {
    if (result != nvcompSuccess)
        fail("nvCOMP's status", std::to_string(result).c_str());
}

// Threads stride over the bytes side by side, so that their reads coalesce.
__global__ void find_difference(const uint8_t *a, const uint8_t *b, size_t size, int *found) {
    size_t step = size_t{gridDim.x} * blockDim.x;
    for (size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < size; i += step)
        if (a[i] != b[i])
            *found = 1;
}

// The numeric codecs need a type, which the suffix gives. Floats pass as integers of their width.
nvcompType_t type_of(const sample &file) {
    static const struct {
        const char *suffix;
        nvcompType_t type;
        size_t width;
    } types[] = {
        {".i8", NVCOMP_TYPE_CHAR, 1},       {".i16", NVCOMP_TYPE_SHORT, 2},
        {".u16", NVCOMP_TYPE_USHORT, 2},    {".i32", NVCOMP_TYPE_INT, 4},
        {".u32", NVCOMP_TYPE_UINT, 4},      {".f32", NVCOMP_TYPE_UINT, 4},
        {".i64", NVCOMP_TYPE_LONGLONG, 8},  {".u64", NVCOMP_TYPE_ULONGLONG, 8},
        {".f64", NVCOMP_TYPE_ULONGLONG, 8},
    };
    const char *suffix = strrchr(file.name, '.');
    for (const auto &row : types)
        if (suffix && strcmp(suffix, row.suffix) == 0 && file.size % row.width == 0)
            return row.type;
    return NVCOMP_TYPE_UCHAR;
}

// The tiled file on the device, and room for its copy.
struct tiled_file {
    size_t file_size, size;
    nvcompType_t type;
    device_array<uint8_t> plain, restored;

    explicit tiled_file(const sample &file)
        : file_size(file.size), size(sample_tiled_size(&file, TILED_SIZE)), type(type_of(file)),
          plain(size), restored(size) {
        check(cudaMemcpy(plain.data, file.bytes, file.size, cudaMemcpyHostToDevice));
        for (size_t filled = file.size; filled < size; filled *= 2)
            check(cudaMemcpy(plain.data + filled, plain.data, MIN(filled, size - filled),
                             cudaMemcpyDeviceToDevice));
    }

    void spoil_restored() const {
        check(cudaMemset(restored.data, 0xA5, size));
    }

    void require_restored(size_t length) const {
        device_array<int> found(std::vector<int>{0});
        find_difference<<<4096, 256>>>(plain.data, restored.data, length, found.data);
        check(cudaGetLastError());
        if (found.to_host()[0])
            fail("round trip", "the output is not the input");
    }
};

std::vector<void *> slots(uint8_t *base, size_t stride, size_t count) {
    std::vector<void *> pointers(count);
    for (size_t i = 0; i < count; i++)
        pointers[i] = base + i * stride;
    return pointers;
}

std::vector<size_t> chunk_sizes(size_t size) {
    std::vector<size_t> sizes(DIVIDE_UP(size, CHUNK_SIZE), CHUNK_SIZE);
    sizes.back() = size - (sizes.size() - 1) * CHUNK_SIZE;
    return sizes;
}

// The first `size` bytes of a tiled file, as the arrays that nvCOMP takes.
struct chunks {
    size_t count;
    device_array<uint8_t> packed_bytes;
    device_array<void *> plain, packed, restored;
    device_array<size_t> plain_sizes, packed_sizes, restored_sizes;
    device_array<nvcompStatus_t> results;

    chunks(const tiled_file &data, size_t size, size_t slot_size)
        : count(DIVIDE_UP(size, CHUNK_SIZE)), packed_bytes(count * slot_size),
          plain(slots(data.plain.data, CHUNK_SIZE, count)),
          packed(slots(packed_bytes.data, slot_size, count)),
          restored(slots(data.restored.data, CHUNK_SIZE, count)), plain_sizes(chunk_sizes(size)),
          packed_sizes(count), restored_sizes(count),
          results(std::vector<nvcompStatus_t>(count, nvcompSuccess)) {
    }

    void require_success() const {
        for (nvcompStatus_t result : results.to_host())
            check(result);
    }

    size_t packed_size() const {
        std::vector<size_t> sizes = packed_sizes.to_host();
        return std::accumulate(sizes.begin(), sizes.end(), size_t{0});
    }
};

// Every codec has the same functions under its own name.
#define DEFINE_API(api, Name)                                                                      \
    struct api {                                                                                   \
        static constexpr auto slot_size = nvcompBatched##Name##CompressGetMaxOutputChunkSize;      \
        static constexpr auto encode_scratch = nvcompBatched##Name##CompressGetTempSizeAsync;      \
        static constexpr auto decode_scratch = nvcompBatched##Name##DecompressGetTempSizeAsync;    \
        static constexpr auto encode = nvcompBatched##Name##CompressAsync;                         \
        static constexpr auto decode = nvcompBatched##Name##DecompressAsync;                       \
        static constexpr auto &decode_options = nvcompBatched##Name##DecompressDefaultOpts;        \
    }

DEFINE_API(snappy_api, Snappy);
DEFINE_API(zstd_api, Zstd);
DEFINE_API(cascaded_api, Cascaded);
DEFINE_API(bitcomp_api, Bitcomp);

template <typename Api, typename Options>
size_t scratch_size(const Options &options, size_t count, size_t size) {
    size_t encoding = 0, decoding = 0;
    check(Api::encode_scratch(count, CHUNK_SIZE, options, &encoding, size));
    check(Api::decode_scratch(count, CHUNK_SIZE, Api::decode_options, &decoding, size));
    return MAX(encoding, decoding);
}

// One round trip of the first `size` bytes for the ratio, then `timed_runs` more for the speeds.
template <typename Api, typename Options>
figures round_trips(const tiled_file &data, const Options &options, size_t size, int timed_runs) {
    size_t slot_size = 0;
    check(Api::slot_size(CHUNK_SIZE, options, &slot_size));
    chunks all(data, size, ROUND_UP(slot_size, SLOT_ALIGNMENT));
    device_array<uint8_t> scratch(scratch_size<Api>(options, all.count, size));
    auto encode = [&] {
        check(Api::encode(all.plain.data, all.plain_sizes.data, CHUNK_SIZE, all.count, scratch.data,
                          scratch.count, all.packed.data, all.packed_sizes.data, options,
                          all.results.data, nullptr));
    };
    auto decode = [&] {
        check(Api::decode(all.packed.data, all.packed_sizes.data, all.plain_sizes.data,
                          all.restored_sizes.data, all.count, scratch.data, scratch.count,
                          all.restored.data, Api::decode_options, all.results.data, nullptr));
    };

    run_times encodes{}, decodes{};
    for (int round = 0; round <= timed_runs; round++) {
        data.spoil_restored();
        double encode_seconds = time_on_device(encode);
        all.require_success();
        double decode_seconds = time_on_device(decode);
        all.require_success();
        data.require_restored(size);
        if (round > 0) {
            run_times_add(&encodes, encode_seconds);
            run_times_add(&decodes, decode_seconds);
        }
    }
    figures measured{};
    measured.ratio = static_cast<double>(size) / static_cast<double>(all.packed_size());
    if (timed_runs > 0)
        measured.kernel = {run_times_speed(&encodes, size), run_times_speed(&decodes, size)};
    return measured;
}

template <typename Api, typename Options>
figures measure(const tiled_file &data, const Options &options) {
    figures measured = round_trips<Api>(data, options, data.size, TIMED_RUNS);
    if (data.file_size < data.size)
        measured.ratio = round_trips<Api>(data, options, data.file_size, 0).ratio;
    return measured;
}

figures measure_snappy(const tiled_file &data) {
    return measure<snappy_api>(data, nvcompBatchedSnappyCompressDefaultOpts);
}

figures measure_zstd(const tiled_file &data) {
    return measure<zstd_api>(data, nvcompBatchedZstdCompressDefaultOpts);
}

// Bit packing, after `deltas` passes of differences and no run-length coding.
template <int deltas> figures measure_cascaded(const tiled_file &data) {
    auto options = nvcompBatchedCascadedCompressDefaultOpts;
    options.type = data.type;
    options.num_RLEs = 0;
    options.num_deltas = deltas;
    options.use_bp = 1;
    return measure<cascaded_api>(data, options);
}

figures measure_bitcomp(const tiled_file &data) {
    auto options = nvcompBatchedBitcompCompressDefaultOpts;
    options.data_type = data.type;
    return measure<bitcomp_api>(data, options);
}

// No codec, but the yardstick for those that memory bandwidth limits.
figures measure_copy(const tiled_file &data) {
    auto copy = [&] {
        check(cudaMemcpyAsync(data.restored.data, data.plain.data, data.size,
                              cudaMemcpyDeviceToDevice));
    };
    data.spoil_restored();
    copy();
    run_times runs{};
    for (int round = 0; round < TIMED_RUNS; round++)
        run_times_add(&runs, time_on_device(copy));
    data.require_restored(data.size);
    figures measured{};
    measured.ratio = 1;
    measured.kernel.encode = measured.kernel.decode = run_times_speed(&runs, data.size);
    return measured;
}

const struct method {
    const char *tool, *name;
    figures (*measure)(const tiled_file &);
} methods[] = {
    {"nvCOMP", "snappy", measure_snappy},        {"nvCOMP", "zstd", measure_zstd},
    {"nvCOMP", "cascaded", measure_cascaded<0>}, {"nvCOMP", "cascaded-delta", measure_cascaded<1>},
    {"nvCOMP", "bitcomp", measure_bitcomp},      {"CUDA", "copy", measure_copy},
};

const method &method_named(const std::string &name) {
    for (const method &row : methods)
        if (name == row.name)
            return row;
    fail(name.c_str(), "no such codec");
}

std::vector<method> parse_methods(const char *list) {
    std::vector<method> chosen;
    std::istringstream names(list);
    for (std::string name; std::getline(names, name, ',');)
        chosen.push_back(method_named(name));
    return chosen;
}

bool report_file(const sample &file, const std::vector<method> &chosen) {
    const std::string version = std::to_string(NVCOMP_VER_MAJOR) + '.' +
                                std::to_string(NVCOMP_VER_MINOR) + '.' +
                                std::to_string(NVCOMP_VER_PATCH);
    tiled_file data(file);
    for (const method &one : chosen) {
        const char *own_version = one.measure == measure_copy ? nullptr : version.c_str();
        report_row row{&file, one.tool, one.name, "gpu", own_version, 0, one.measure(data)};
        if (!report_outcome(&row, failure{}, true))
            return false;
    }
    return true;
}

} // namespace

int main(int argc, char **argv) {
    if (argc < 3)
        fail("usage", "nvcomp CODEC[,CODEC]... FILE...");
    std::vector<method> chosen = parse_methods(argv[1]);
    bool ok = true;
    for (int i = 2; i < argc; i++) {
        sample file;
        ok &= sample_load(&file, argv[i]) && report_file(file, chosen);
        sample_free(&file);
    }
    return ok ? 0 : 1;
}
