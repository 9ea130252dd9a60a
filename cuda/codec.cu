// The table of codecs on the GPU.
#include "cuda/codec.cuh"

#include "cuda/bitpack/bitpack.cuh"
#include "cuda/deflate/deflate.cuh"
#include "cuda/filters/filters.cuh"
#include "cuda/lzans/lzans.cuh"
#include "cuda/lzss/lzss.cuh"
#include "cuda/numeric/numeric.cuh"
#include "cuda/snappy/snappy.cuh"
#include "cuda/zstd/zstd.cuh"

static size_t no_scratch(LaunchLimits) {
    return 0;
}

static constexpr GpuCodecs make_table() {
    GpuCodecs table = {};
    for (GpuCodec &row : table)
        row.decode_scratch = no_scratch;
    table[CODEC_STORED] = {nullptr, nullptr, nullptr, no_scratch, unpack_stored, true};
    table[CODEC_SNAPPY] = {snappy_gpu_pieces, snappy_gpu_encode_scratch, snappy_gpu_encode,
                           no_scratch, snappy_gpu_decode};
    table[CODEC_LZSS] = {lzss_gpu_pieces,         lzss_gpu_encode_scratch, lzss_gpu_encode,
                         lzss_gpu_decode_scratch, lzss_gpu_decode,         false,
                         lzss_gpu_decode_room};
    table[CODEC_LZANS] = {lzans_gpu_pieces,         lzans_gpu_encode_scratch, lzans_gpu_encode,
                          lzans_gpu_decode_scratch, lzans_gpu_decode,         false,
                          lzans_gpu_decode_room};
    table[CODEC_FL] = {bitpack_gpu_pieces, bitpack_gpu_encode_scratch, bitpack_gpu_encode,
                       bitpack_gpu_decode_scratch, fl_gpu_decode};
    table[CODEC_PAFL] = {bitpack_gpu_pieces, bitpack_gpu_encode_scratch, bitpack_gpu_encode,
                         bitpack_gpu_decode_scratch, pafl_gpu_decode};
    table[CODEC_NUMERIC] = {numeric_gpu_pieces, numeric_gpu_encode_scratch, numeric_gpu_encode,
                            numeric_gpu_decode_scratch, numeric_gpu_decode};
    table[CODEC_FILTERED] = {nullptr, nullptr, nullptr, filters_gpu_decode_scratch,
                             filters_gpu_decode};
    table[CODEC_FILTERED2] = table[CODEC_FILTERED];
    table[CODEC_RAW_SNAPPY] = {snappy_gpu_pieces, snappy_gpu_encode_scratch, snappy_gpu_encode,
                               no_scratch,        snappy_gpu_decode,         true};
    table[CODEC_DEFLATE] = {deflate_gpu_pieces, deflate_gpu_encode_scratch, deflate_gpu_encode,
                            no_scratch, nullptr};
    table[CODEC_DEFLATE_STREAM] = {deflate_stream_gpu_pieces, deflate_gpu_encode_scratch,
                                   deflate_gpu_encode, no_scratch, nullptr};
    table[CODEC_ZSTD] = {zstd_gpu_pieces, zstd_gpu_encode_scratch, zstd_gpu_encode, no_scratch,
                         nullptr};
    return table;
}

const GpuCodecs gpu_codecs = make_table();
