// Runs the detector's shared code on the calling thread.
#include "codecs/choose/detect.h"

#include "util/cpu.h"

// The steps that gain from vector instructions, compiled for one tier.
typedef struct {
    description (*describe)(const uint8_t *bytes, uint32_t size, const description *given,
                            void *scratch);
    tile_label (*label)(const uint8_t *tile, void *scratch);
} detector;

#define DEFINE_DETECTOR(name, target)                                                              \
    static target description name##_describe(const uint8_t *bytes, uint32_t size,                 \
                                              const description *given, void *scratch) {           \
        return describe(bytes, size, given, scratch);                                              \
    }                                                                                              \
    static target tile_label name##_label(const uint8_t *tile, void *scratch) {                    \
        return label_tile(tile, scratch);                                                          \
    }                                                                                              \
    static const detector name = {name##_describe, name##_label}

DEFINE_DETECTOR(portable, );
#ifdef __x86_64__
DEFINE_DETECTOR(avx2, TARGET_AVX2);
#endif

static const detector *best_detector(void) {
#ifdef __x86_64__
    if (cpu_best_tier() >= CPU_AVX2)
        return &avx2;
#endif
    return &portable;
}

static void find_edges(const uint8_t *plain, stretch *stretches, uint32_t count, void *scratch) {
    uint32_t edges[STRETCHES_MAX];
    for (uint32_t i = 1; i < count; i++)
        edges[i] = find_edge(plain, cuts_window(&stretches[i]), scratch);
    for (uint32_t i = 1; i < count; i++)
        cuts_move_edge(&stretches[i], edges[i]);
}

void detect(const uint8_t *plain, uint32_t size, const encode_params *params, bool may_cut,
            detection *found, void *scratch) {
    if (!detection_is_wanted(params)) {
        found->whole = (description){0};
        found->stretch_count = 1;
        return;
    }
    const detector *steps = best_detector();
    description given = given_description(params);
    tile_label labels[TILES_MAX];
    tiling tiles = {labels, tiles_to_label(params, size), size, params->level, {0, 0}};
    for (uint32_t i = 0; i < tiles.count; i++)
        labels[i] = steps->label(plain + (size_t)i * TILE_SIZE, scratch);
    stretch whole = {.size = size, .content = steps->describe(plain, size, &given, scratch)};
    found->whole = cuts_confirm(&tiles, &whole);
    if (may_cut && margins_are_wanted(params, size))
        tiles.around = find_margins(plain, size, &whole.content, scratch);

    stretch *stretches = found->stretches;
    uint32_t count = may_cut ? cuts_propose(&tiles, &found->whole, stretches) : 1;
    if (count > 1) {
        if (!cuts_are_at_margins(stretches))
            find_edges(plain, stretches, count, scratch);
        for (stretch *next = stretches; next < stretches + count; next++)
            next->content = steps->describe(plain + next->at, next->size, &given, scratch);
        count = cuts_settle(&tiles, stretches, count, &found->whole);
    }
    found->stretch_count = count;
}
