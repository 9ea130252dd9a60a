// Orders the rounds of a track.
#include "cuda/choose/track.cuh"

namespace choose {
namespace {

constexpr int SEARCHING_RANK = CODEC_COUNT + int{STEP_ENCODE}, DONE_RANK = INT_MAX;

// Steps with a lower rank go first. The slow ones thus wait until the most contests can share them.
// An estimate that opens a contest is the first of all, since the codecs for numbers may follow it.
int rank_of(const contest &each) {
    if (each.step == STEP_DONE)
        return DONE_RANK;
    if (each.step == STEP_ESTIMATE && !each.encoding)
        return -1;
    if (each.step != STEP_ENCODE)
        return CODEC_COUNT + static_cast<int>(each.step);
    codec_id id = each.current.how.inner;
    return codecs[id].estimate == ESTIMATE_BY_ENCODING ? id : SEARCHING_RANK;
}

} // namespace

// Starts none if all contests have ended.
cudaError_t Track::start_round() {
    rank = DONE_RANK;
    int level = 0; // a small block may have a level of its own
    for (const Entry *each : entries) {
        if (rank_of(each->state) < rank) {
            rank = rank_of(each->state);
            level = each->state.params.level;
        }
    }
    if (rank == DONE_RANK)
        return cudaSuccess;
    round.emplace(memory, stream);
    for (Entry *each : entries)
        if (rank_of(each->state) == rank && each->state.params.level == level && !round->add(each))
            break;
    return round->start();
}

cudaError_t Track::finish_round() {
    CUDA_TRY(streams.wait_for(stream, rank != SEARCHING_RANK));
    round->finish();
    round.reset();
    return start_round();
}

cudaError_t Track::start_searching() {
    CUDA_TRY(start_round());
    while (round && rank != SEARCHING_RANK)
        CUDA_TRY(finish_round());
    return cudaSuccess;
}

cudaError_t Track::finish() {
    if (!round)
        CUDA_TRY(start_round());
    while (round)
        CUDA_TRY(finish_round());
    return cudaSuccess;
}

} // namespace choose
