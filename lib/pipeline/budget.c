// The arithmetic of the cap on host memory.
#include "lib/pipeline/budget.h"

#include "codecs/lzss/search.h"
#include "lib/pipeline/slot.h"
#include "util/usable.h"

// Without --memory, the cap is at most this much, plus a share for each thread. At the slow levels
// the thread's scratch comes on top, because it is several times that share.
#define CAP_BASE GIB(1)
#define CAP_PER_THREAD MIB(64)
#define LEAD_MAX 16U

budget budget_of(const pipeline_config *config) {
    const task *what = &config->what;
    if (what->decode)
        return (budget){config, usable_memory(), 0};
    bool codes_on_gpu = config->device == DEVICE_GPU && codecs[what->params.codec].gpu_encodes;
    size_t coding = codes_on_gpu ? 0 : batch_scratch_size(what);
    size_t verifying = config->verify ? batch_verify_scratch_size(what) : 0;
    return (budget){config, usable_memory(), MAX(coding, verifying)};
}

// To count words, the CPU decodes every linked block, whatever the device.
size_t budget_scratch_size(const budget *self, size_t capacity) {
    bool spares_cpu = self->config->device == DEVICE_GPU && !self->config->what.keywords;
    return self->config->what.decode ? batch_decode_scratch_size(capacity, spares_cpu)
                                     : self->encode_scratch_size;
}

static size_t least_memory(const budget *self, size_t capacity) {
    const task *what = &self->config->what;
    return slot_memory(what, capacity) + budget_scratch_size(self, capacity) +
           slot_carry_size(what);
}

// By default half of a tight limit is left to stacks, CUDA and the other end of a pipe, unless the
// job cannot do with less than `needed`. What is mapped already is not subtracted, because CUDA
// reserves far more addresses than it uses.
static size_t nominal_cap(const budget *self, size_t needed) {
    if (self->config->memory)
        return self->config->memory;
    size_t room = self->usable - MIN(self->usable, USABLE_OVERHEAD);
    size_t share = MAX(room / 2, MIN(needed, room));
    size_t per_thread =
        CAP_PER_THREAD + (task_is_slow(&self->config->what) ? self->encode_scratch_size : 0);
    return MIN(share, CAP_BASE + per_thread * self->config->threads);
}

// Every cap that was enough for gcz 1.0.0 must stay enough. Its lzss had no table of distant
// matches, which cannot be left out without changing the output. So the table of a lone thread may
// pass the cap, by at most 2 MiB.
static size_t tolerated_excess(const task *what) {
    const encode_params *params = &what->params;
    if (!params->saves_memory || params->automatic || params->codec != CODEC_LZSS ||
        !search_effort_for(lzss_search(params->level)).has_distant)
        return 0;
    return codec_encode_scratch(CODEC_LZSS, what->block_size, params) -
           codec_encode_scratch(CODEC_LZSS, BLOCK_SIZE_MIN, params);
}

static size_t cap(const budget *self, size_t needed) {
    size_t nominal = nominal_cap(self, needed);
    bool is_near = needed > nominal && needed - nominal <= tolerated_excess(&self->config->what);
    return is_near ? needed : nominal;
}

// An archive shows its block size only as it is read, and each frame may have another. So a failure
// to decode names what the largest blocks need, or the next try could fail with a larger figure.
failure budget_check(const budget *self, size_t capacity, size_t extra) {
    size_t needed = least_memory(self, capacity) + extra;
    if (needed <= cap(self, needed))
        return (failure){0};
    if (self->config->what.decode)
        needed = MAX(needed, least_memory(self, BLOCK_SIZE_MAX));
    return (failure){.code = STATUS_MEMORY_LIMIT, .needed = needed};
}

// Unless --memory allows more, a quarter of the machine is left to others.
failure budget_check_history(const budget *self, size_t capacity, size_t size, size_t *counted) {
    size_t least = least_memory(self, capacity), slots = cap(self, least);
    size_t room = self->usable - MIN(self->usable, USABLE_OVERHEAD);
    size_t most = self->config->memory ? MIN(slots, room) : MAX(room / 4 * 3, slots);
    if (size > 0 && least + size > most)
        return (failure){.code = STATUS_MEMORY_LIMIT, .needed = least + size};
    *counted = size - MIN(size, most - MIN(most, slots));
    return (failure){0};
}

// Some jobs hold more than their slots: a history of far repeats, or a whole pipe. What they may
// hold must not shrink as the cap grows, so they never save memory. Nor does a format whose header
// depends on whether the first batch is the last.
bool budget_must_save(const budget *self) {
    const pipeline_config *config = self->config;
    const task *what = &config->what;
    if (what->decode || config->device == DEVICE_GPU || task_links_blocks(what) ||
        formats[config->format].size_limit ||
        format_form(config->format, config->seekable)->states_known_size)
        return false;
    return budget_check(self, batch_capacity_for(what), 0).code;
}

size_t budget_lead(const budget *self, size_t capacity) {
    size_t affordable = cap(self, 0) / 8 / capacity;
    return MAX(MIN(MIN(self->config->threads + IO_WORKERS, LEAD_MAX), affordable), 1);
}

unsigned budget_readers(const pipeline_config *config, size_t lead) {
    return (unsigned)MIN(config->threads, lead);
}

// Each coding thread needs a slot and scratch. What is left buys slots that wait in the queue.
allowance budget_share(const budget *self, size_t capacity) {
    const task *what = &self->config->what;
    size_t each = slot_memory(what, capacity), scratch = budget_scratch_size(self, capacity);
    size_t memory = cap(self, least_memory(self, capacity)) - slot_carry_size(what);
    size_t coders = MIN(self->config->threads, memory / (each + scratch));
    size_t slots = MIN((memory - coders * scratch) / each, SLOTS_MAX);
    size_t cpu_depth = MIN(2 * coders + IO_WORKERS, slots);
    return (allowance){(unsigned)coders, slots, cpu_depth,
                       MIN(MAX(cpu_depth, CAP_BASE / each), slots)};
}
