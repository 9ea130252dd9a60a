// -b: decides what to measure on which data, for each file, codec and device.
#include "cmd/reports/internal.h"

#include <zlib.h>

#include "cmd/messages/message.h"
#include "cmd/reports/benchmark/measure.h"
#include "cmd/reports/count/keywords.h"

#define CPU_RUN_SECONDS 0.25

// The CPU repeats a file at most this often, which keeps small files quick to measure.
enum {
    CPU_COPIES_MAX = 512
};

static const int zlib_levels[] = {1, 6};

typedef struct {
    const options *chosen;
    const settings *given;  // the library's options
    pipeline_config config; // the same, with the defaults
    bool use_cpu, use_gpu;
    word_list keywords; // with --count-words
    workspace space;
    pipeline *cpu_decoder, *gpu_decoder;
} benchmark;

static bool is_foreign(const benchmark *bench) {
    return bench->config.format != FORMAT_GCZ;
}

// A small file is tiled, that is repeated, to make it long enough to time. Blocks are kept no
// larger than the file, so that a codec cannot find those repeats. The file's own ratio stays the
// same.
static pipeline_config config_for(const benchmark *bench, const sample *file, encode_params params,
                                  device_choice device) {
    pipeline_config config = bench->config;
    config.device = device;
    config.what.decode = bench->chosen->keyword_list; // counting is a kind of decoding
    if (bench->chosen->keyword_list) {
        config.what.keywords = &bench->keywords.table;
        return config;
    }
    config.what.params = params;
    if (!bench->given->block_size_given && !is_foreign(bench))
        config.what.block_size = default_block_size(&params);
    config.what.is_repetition = file->size <= config.what.block_size;
    config.what.block_size = MIN(config.what.block_size, MAX(file->size, BLOCK_SIZE_MIN));
    config.what = format_encoding_task(config.format, config.seekable, config.what);
    return config;
}

static failure measure_gpu(benchmark *bench, const pipeline_config *config, const sample *file,
                           figures *measured) {
    size_t size = sample_tiled_size(file, TILED_SIZE);
    TRY(workspace_fill(&bench->space, file, size));
    TRY(kernels_measure(config, &bench->space, size, measured));
    if (config->what.keywords)
        return (failure){0};
    pipeline **decoder =
        host_leaves_decoding_to_cpu(config) ? &bench->cpu_decoder : &bench->gpu_decoder;
    return host_measure(config, decoder, &bench->space, file->size, size, measured);
}

// Enough whole batches to keep every thread busy for about CPU_RUN_SECONDS, at one core's `speed`.
static size_t cpu_tiled_size(const pipeline_config *config, const sample *file, double speed) {
    size_t capacity = batch_capacity(config->what.block_size);
    size_t batches = 1 + (size_t)(speed * CPU_RUN_SECONDS) / capacity;
    size_t limit = MIN(TILED_SIZE, file->size * CPU_COPIES_MAX);
    return sample_tiled_size(file, MIN(batches * capacity * config->threads, limit));
}

static failure measure_cpu(benchmark *bench, const pipeline_config *config, const sample *file,
                           figures *measured) {
    if (config->what.keywords)
        return measure_counting_on_one_core(&config->what, file, measured);
    TRY(measure_codec_on_one_core(&config->what, file, measured));
    size_t size = cpu_tiled_size(config, file, measured->kernel.encode);
    TRY(workspace_fill(&bench->space, file, size));
    return host_measure(config, &bench->cpu_decoder, &bench->space, file->size, size, measured);
}

static const char *row_name(const benchmark *bench, const encode_params *params) {
    if (bench->chosen->keyword_list)
        return "counting";
    if (is_foreign(bench))
        return formats[bench->config.format].name;
    return params->automatic ? "auto" : codecs[params->codec].name;
}

static bool report_devices(benchmark *bench, const sample *file, encode_params wanted) {
    bool ok = true;
    // The GPU goes first, since what it tiles is enough for the CPU too.
    for (int on_gpu = bench->use_gpu; on_gpu >= !bench->use_cpu; on_gpu--) {
        pipeline_config config = config_for(bench, file, wanted, on_gpu ? DEVICE_GPU : DEVICE_CPU);
        const encode_params *params = &config.what.params;
        if (on_gpu && !config.what.keywords && !codecs[params->codec].gpu_encodes)
            continue;
        report_row row = {.file = file,
                          .tool = "gcz",
                          .codec = row_name(bench, &wanted),
                          .device = on_gpu ? "gpu" : "cpu",
                          .level = codecs[params->codec].has_levels ? params->level : 0,
                          .measured.keywords = bench->keywords.count};
        failure problem = (on_gpu ? measure_gpu : measure_cpu)(bench, &config, file, &row.measured);
        ok &= report_outcome(&row, problem, bench->chosen->json);
    }
    return ok;
}

static bool report_zlib(const benchmark *bench, const sample *file, int level) {
    report_row row = {.file = file,
                      .tool = "zlib",
                      .version = zlibVersion(),
                      .codec = "zlib",
                      .device = "cpu",
                      .level = level};
    failure problem = measure_zlib_on_one_core(level, file, &row.measured);
    return report_outcome(&row, problem, bench->chosen->json);
}

static bool report_codecs(benchmark *bench, const sample *file) {
    bool ok = true;
    bool compares_codecs =
        !is_foreign(bench) && !bench->given->codec_given && !bench->given->auto_given;
    FOR_EACH_CODEC (id) {
        encode_params params = bench->config.what.params;
        params.codec = id;
        params.automatic = false;
        if (compares_codecs && codecs[id].selectable)
            ok &= report_devices(bench, file, params);
    }
    ok &= report_devices(bench, file, bench->config.what.params);
    for (size_t i = 0; i < COUNT_OF(zlib_levels) && !ferror(stdout); i++)
        ok &= report_zlib(bench, file, zlib_levels[i]);
    return ok;
}

static bool report_file(benchmark *bench, const sample *file) {
    bool counts = bench->chosen->keyword_list;
    bench->space.filled = 0;
    if (!bench->chosen->json)
        report_heading(file, counts);
    return counts ? report_devices(bench, file, bench->config.what.params)
                  : report_codecs(bench, file);
}

static bool choose_devices(benchmark *bench) {
    const pipeline_config *config = &bench->config;
    bench->use_cpu = config->device != DEVICE_GPU;
    if (config->device == DEVICE_CPU)
        return true;

    size_t free_memory;
    failure problem = gpu_start(config->gpu_index, &free_memory);
    if (problem.code && !bench->use_cpu)
        return reports_fail(bench->chosen, NULL, problem);
    if (problem.code)
        message_note(NULL, "measuring only the CPU: %s", message_cause(problem).text);
    bench->use_gpu = !problem.code;
    bench->space = (workspace){.pinned = bench->use_gpu, .gpu_index = config->gpu_index};
    return true;
}

bool benchmark_files(const options *chosen) {
    benchmark bench = {.chosen = chosen,
                       .given = context_settings(chosen->context),
                       .config = reports_config(chosen)};
    if (!choose_devices(&bench))
        return false;
    if (chosen->keyword_list && !keywords_load(&bench.keywords, chosen->keyword_list, chosen->fold))
        return false;

    bool ok = true;
    for (size_t i = 0; i < chosen->file_count && !ferror(stdout); i++) {
        sample file;
        ok &= sample_load(&file, chosen->files[i]) && report_file(&bench, &file);
        sample_free(&file);
    }

    pipeline_close(bench.cpu_decoder);
    pipeline_close(bench.gpu_decoder);
    workspace_free(&bench.space);
    word_list_free(&bench.keywords);
    return ok;
}
