// Takes the steps of a contest on the CPU.
#include "codecs/choose/choose.h"

#include "codecs/filters/filters.h"

static size_t input_room(size_t size) {
    return ROUND_UP(size + CODEC_READ_SLACK, 64);
}

static size_t output_room(size_t size) {
    return ROUND_UP(size + CODEC_WRITE_SLACK, 64);
}

static size_t rival_room(size_t size, const encode_params *params) {
    return params->saves_memory ? 0 : output_room(size);
}

size_t choosing_encode_scratch(size_t plain_size, const encode_params *params) {
    if (!choice_is_wanted(params))
        return codec_encode_scratch(params->codec, plain_size, params);
    encode_params probing = choice_probe_params(params), quick = choice_quick_params(params);
    size_t step = input_room(SAMPLE_BYTES_MAX) + output_room(SAMPLE_BYTES_MAX) +
                  codec_encode_scratch(probing.codec, SAMPLE_BYTES_MAX, &probing);
    step = MAX(step, CENSUS_TABLE_WORDS * sizeof(uint32_t));
    if (choice_tries_branches(params))
        step = MAX(step, choose_branches_scratch(plain_size));
    step = MAX(step, codec_encode_scratch(quick.codec, MIN(plain_size, QUICK_BLOCK_LIMIT), &quick));
    FOR_EACH_CODEC (id) {
        if (choice_may_use(params, id))
            step = MAX(step, codec_encode_scratch(id, plain_size, params));
    }
    return rival_room(plain_size, params) + input_room(plain_size) + step;
}

// Returns the bytes as the filter leaves them.
static const uint8_t *apply(chooser *self, const filter *how, const uint8_t *plain, uint32_t size) {
    if (filter_is_none(how))
        return plain;
    if (filter_has_branches(how))
        branches_convert(memcpy(self->filtered, plain, size), size, self->map, false);
    else
        filter_gather(how, plain, size, self->filtered);
    return self->filtered;
}

// This returns false if a codec runs out of memory.
static bool estimate(chooser *self, step_result *result) {
    const contest *state = &self->state;
    const table_sample *sample = &state->sample;
    uint8_t *taken = self->scratch, *payload = taken + input_room(SAMPLE_BYTES_MAX);
    uint8_t *scratch = payload + output_room(SAMPLE_BYTES_MAX);
    size_t span_size = sample_span_size(sample);
    for (uint32_t span = 0; span < sample->spans; span++)
        memcpy(taken + span * span_size, self->plain + sample_span_at(sample, span), span_size);
    encode_params params = choice_probe_params(&state->params);
    for (uint32_t index = 0; index < state->sampled; index++) {
        filter how = sample_filter(&state->methods[index]);
        const uint8_t *bytes = apply(self, &how, taken, sample_size(sample));
        probe probes[PROBES_MAX];
        for (uint32_t i = 0, count = contest_probes(state, index, probes); i < count; i++) {
            params.literal_tail = probes[i].literal_tail;
            size_t size = codecs[params.codec].encode(bytes + probes[i].at, probes[i].size, payload,
                                                      &params, scratch);
            if (size == CODEC_OUT_OF_MEMORY)
                return false;
            result->probe_sizes[index][i] = (uint32_t)size;
        }
    }
    return true;
}

// Returns the payload's size, or CODEC_OUT_OF_MEMORY. The payload is complete only if that size is
// below `limit`, which is at most the plain size.
static size_t write_payload(chooser *self, const filter *how, const encode_params *params,
                            uint8_t *payload, uint32_t limit) {
    uint32_t size = self->state.plain_size, header_size = filter_header_size(how);
    uint32_t coded_size = filter_coded_size(how, size),
             trailer_size = filter_trailer_size(how, size);
    const uint8_t *bytes = apply(self, how, self->plain, size);
    size_t inner_size =
        codecs[how->inner].encode(bytes, coded_size, payload + header_size, params, self->scratch);
    if (inner_size == CODEC_OUT_OF_MEMORY)
        return inner_size;
    size_t payload_size = inner_size < coded_size ? header_size + inner_size + trailer_size : size;
    if (payload_size >= limit)
        return payload_size;
    if (header_size > 0)
        filter_write_header(payload, how, codecs[how->inner].number);
    memcpy(payload + header_size + inner_size,
           filter_has_branches(how) ? self->map : bytes + coded_size, trailer_size);
    return payload_size;
}

static bool encode(chooser *self, step_result *result) {
    const contest *state = &self->state;
    bool has_best = state->best_size < state->plain_size;
    uint8_t *payload = has_best ? self->rival : self->packed;
    encode_params params = contest_codec_params(state);
    size_t size = write_payload(self, &state->current.how, &params, payload, state->best_size);
    if (size == CODEC_OUT_OF_MEMORY)
        return false;
    result->size = (uint32_t)size;
    if (size >= state->best_size) {
        self->best_is_lost = has_best && payload == self->packed;
        return true;
    }
    if (payload != self->packed)
        memcpy(self->packed, payload, size);
    self->best_filter = state->current.how;
    self->best_params = params;
    self->best_is_lost = false;
    return true;
}

void chooser_start(chooser *self, const uint8_t *plain, size_t plain_size, uint8_t *packed,
                   const encode_params *params, void *scratch) {
    self->plain = plain;
    self->packed = packed;
    self->rival = params->saves_memory ? packed : scratch;
    self->filtered = (uint8_t *)scratch + rival_room(plain_size, params);
    self->scratch = self->filtered + input_room(plain_size);
    self->best_is_lost = false;
    contest_start(&self->state, params, (uint32_t)plain_size);
}

bool chooser_take_step(chooser *self) {
    contest *state = &self->state;
    uint32_t size = state->plain_size;
    step_result result;
    if (state->step == STEP_CENSUS)
        result.counted = take_census(apply(self, &state->current.how, self->plain, size), size,
                                     state->census_shift, self->scratch);
    else if (state->step == STEP_BRANCHES)
        result.votes = choose_branches(self->plain, size, self->map, self->scratch);
    else if (!(state->step == STEP_ESTIMATE ? estimate : encode)(self, &result))
        return false;
    contest_advance(state, &result);
    return true;
}

size_t choosing_encode(const uint8_t *plain, size_t plain_size, uint8_t *packed,
                       const encode_params *params, void *scratch, codec_id *used) {
    *used = params->codec;
    if (!choice_is_wanted(params))
        return codecs[params->codec].encode(plain, plain_size, packed, params, scratch);
    chooser self;
    chooser_start(&self, plain, plain_size, packed, params, scratch);
    while (self.state.step != STEP_DONE && monitor_report(params->monitor, 0))
        if (!chooser_take_step(&self))
            return CODEC_OUT_OF_MEMORY;
    *used = self.state.best_codec;
    if (self.best_is_lost)
        return write_payload(&self, &self.best_filter, &self.best_params, packed,
                             self.state.plain_size);
    return self.state.best_size;
}
