// Sorts histograms of byte symbols into a few clusters, so that one code table serves all those of
// a cluster well. This is k-means, with a histogram's coded size as its distance from a cluster.
// Clusters are split until there are enough, and then those that do not pay are dropped.
//
// The histograms are called members. The work goes in rounds, each of which visits every member.
// Any thread may make a visit, so a GPU can spread them widely. What lies between the rounds is
// done by all threads of a team (team.h) together, and the first of them is the leader.
#pragma once

#include "codecs/entropy/price.h"
#include "codecs/entropy/team.h"

enum {
    CLUSTER_SYMBOLS = 256,
    CLUSTER_MAX = 32,
    CLUSTER_MAX_TOTAL = 1 << 19, // of one histogram, so that its price fits 32 bits
    CLUSTER_MAX_PRICE = 14 * PRICE_BIT,
    // Each cluster is taken to have so many more symbols, spread as in all the histograms together.
    // Without them, one that has a single histogram would attract no other.
    CLUSTER_PRIOR = 512,
    CLUSTER_SPLITS = 12,
    CLUSTER_SETTLING_ROUNDS = 3, // after each split
    CLUSTER_DROPPING_ROUNDS = 24,
};

// Two counts share a word, because a GPU's atomic additions take 32 bits.
typedef struct __attribute__((aligned(16))) {
    uint32_t pairs[CLUSTER_SYMBOLS / 2];
} histogram;

SHARED_INLINE uint32_t histogram_count(const histogram *counts, uint32_t symbol) {
    return counts->pairs[symbol / 2] >> symbol % 2 * 16 & 0xFFFF;
}

// No count may pass 65,535.
SHARED_INLINE void histogram_add(histogram *counts, uint32_t symbol, uint32_t count) {
    team_add(&counts->pairs[symbol / 2], count << symbol % 2 * 16);
}

typedef struct {
    const histogram *counts;
    uint32_t own_price; // with a table of its own, plus 2 bits for each symbol that it uses
    uint8_t cluster;
    bool is_empty;
} cluster_member;

typedef struct {
    uint32_t most;         // the most clusters that there may be
    uint32_t price;        // of having a cluster
    uint32_t symbol_price; // and of each symbol in it
} cluster_goal;

typedef struct {
    uint16_t prices[CLUSTER_SYMBOLS][CLUSTER_MAX] __attribute__((aligned(16)));
    uint32_t sums[CLUSTER_MAX][CLUSTER_SYMBOLS], overall[CLUSTER_SYMBOLS];
    uint32_t totals[CLUSTER_MAX], used_symbols[CLUSTER_MAX];
    team_total savings[CLUSTER_MAX]; // for its members, over their second best cluster
    team_total misfits[CLUSTER_MAX]; // a member's greatest loss << 32 | that member's index
    uint32_t live;                   // a bit for each cluster
    uint32_t splits_left, settlings_left, drops_left;
    bool has_prices, is_done;
} clustering;

SHARED_INLINE bool cluster_is_live(const clustering *state, uint32_t cluster) {
    return state->live >> cluster & 1;
}

SHARED_INLINE void cluster_move(clustering *state, cluster_member *member, uint32_t to) {
    for (uint32_t symbol = 0; symbol < CLUSTER_SYMBOLS; symbol++) {
        uint32_t count = histogram_count(member->counts, symbol);
        if (count > 0) {
            team_add(&state->sums[member->cluster][symbol], 0 - count);
            team_add(&state->sums[to][symbol], count);
        }
    }
    member->cluster = (uint8_t)to;
}

SHARED_INLINE void cluster_enrol(clustering *state, cluster_member *member) {
    uint32_t total = 0, price = 0;
    for (uint32_t symbol = 0; symbol < CLUSTER_SYMBOLS; symbol++) {
        uint32_t count = histogram_count(member->counts, symbol);
        if (count > 0) {
            total += count;
            price += 2 * PRICE_BIT - count * price_log2(count);
            team_add(&state->sums[0][symbol], count);
            team_add(&state->overall[symbol], count);
        }
    }
    member->own_price = price + total * price_log2(MAX(total, 1));
    member->cluster = 0;
    member->is_empty = total == 0;
}

SHARED_INLINE void cluster_add_up(clustering *state) {
    TEAM_FOR (cluster, CLUSTER_MAX) {
        uint32_t total = 0, used = 0;
        for (uint32_t symbol = 0; symbol < CLUSTER_SYMBOLS; symbol++) {
            total += state->sums[cluster][symbol];
            used += state->sums[cluster][symbol] > 0;
        }
        state->totals[cluster] = total;
        state->used_symbols[cluster] = used;
    }
    team_wait();
}

SHARED_INLINE void cluster_set_prices(clustering *state) {
    const uint32_t scale = 64; // so that fractions of the added symbols count
    uint32_t everything = 1;
    for (uint32_t cluster = 0; cluster < CLUSTER_MAX; cluster++)
        everything += state->totals[cluster];
    TEAM_FOR (symbol, CLUSTER_SYMBOLS) {
        uint32_t prior =
            (uint32_t)((uint64_t)state->overall[symbol] * scale * CLUSTER_PRIOR / everything);
        for (uint32_t cluster = 0; cluster < CLUSTER_MAX; cluster++) {
            if (!cluster_is_live(state, cluster))
                continue;
            uint32_t price = price_log2((state->totals[cluster] + CLUSTER_PRIOR) * scale) -
                             price_log2(state->sums[cluster][symbol] * scale + MAX(prior, 1));
            state->prices[symbol][cluster] = (uint16_t)MIN(price, (uint32_t)CLUSTER_MAX_PRICE);
        }
    }
    TEAM_FOR (cluster, CLUSTER_MAX)
        state->savings[cluster] = state->misfits[cluster] = 0;
    team_wait();
}

SHARED_INLINE void cluster_place(clustering *state, cluster_member *member, uint32_t index) {
    uint32_t prices[CLUSTER_MAX] = {0};
    for (uint32_t symbol = 0; symbol < CLUSTER_SYMBOLS; symbol++) {
        uint16_t count = (uint16_t)histogram_count(member->counts, symbol);
        if (count > 0)
            for (uint32_t cluster = 0; cluster < CLUSTER_MAX; cluster++)
                prices[cluster] += (uint32_t)count * state->prices[symbol][cluster];
    }
    uint32_t best = 0, lowest = UINT32_MAX, second = UINT32_MAX;
    for (uint32_t cluster = 0; cluster < CLUSTER_MAX; cluster++) {
        uint32_t price = cluster_is_live(state, cluster) ? prices[cluster] : UINT32_MAX;
        second = MIN(second, MAX(lowest, price));
        best = price < lowest ? cluster : best;
        lowest = MIN(lowest, price);
    }
    team_add(&state->savings[best], (team_total)(second - lowest));
    if (lowest > member->own_price)
        team_max(&state->misfits[best], (team_total)(lowest - member->own_price) << 32 | index);
    if (best != member->cluster)
        cluster_move(state, member, best);
}

// The first visit to a member enrols it. Each later one moves it to the live cluster that codes it
// in the fewest bits.
SHARED_INLINE void cluster_visit(clustering *state, cluster_member *members, uint32_t index) {
    if (!state->has_prices)
        cluster_enrol(state, &members[index]);
    else if (!members[index].is_empty)
        cluster_place(state, &members[index], index);
}

// The leader starts new clusters from the members that lose the most against their `own_price`, at
// most one from each old cluster.
SHARED_INLINE bool cluster_split(clustering *state, cluster_member *members, uint32_t most) {
    uint32_t old = state->live;
    for (uint32_t fresh = 0; fresh < most; fresh++) {
        if (cluster_is_live(state, fresh))
            continue;
        team_total *worst = state->misfits;
        for (uint32_t cluster = 1; cluster < most; cluster++)
            worst = state->misfits[cluster] > *worst ? &state->misfits[cluster] : worst;
        if (*worst == 0)
            break;
        cluster_move(state, &members[(uint32_t)*worst], fresh);
        state->live |= 1U << fresh;
        *worst = 0;
    }
    return state->live != old;
}

// The leader drops the empty clusters, and the one that pays least if that does not pay at all.
SHARED_INLINE bool cluster_drop(clustering *state, cluster_goal goal) {
    uint32_t dropped = 0;
    team_total greatest_loss = 0;
    for (uint32_t cluster = 0; cluster < CLUSTER_MAX; cluster++) {
        team_total price = goal.price + goal.symbol_price * state->used_symbols[cluster];
        if (state->totals[cluster] == 0) {
            state->live &= ~(1U << cluster);
        } else if (price > state->savings[cluster] + greatest_loss) {
            greatest_loss = price - state->savings[cluster];
            dropped = 1U << cluster;
        }
    }
    if (state->live == dropped)
        return false;
    state->live &= ~dropped;
    return dropped != 0;
}

SHARED_INLINE void cluster_start(clustering *state) {
    TEAM_FOR (symbol, CLUSTER_SYMBOLS) {
        state->overall[symbol] = 0;
        for (uint32_t cluster = 0; cluster < CLUSTER_MAX; cluster++)
            state->sums[cluster][symbol] = state->prices[symbol][cluster] = 0;
    }
    if (team_leads()) {
        state->live = state->settlings_left = 1;
        state->splits_left = CLUSTER_SPLITS;
        state->drops_left = CLUSTER_DROPPING_ROUNDS;
        state->has_prices = state->is_done = false;
    }
    team_wait();
}

// Prepares the next round, or sets `is_done`.
SHARED_INLINE void cluster_end_round(clustering *state, cluster_member *members,
                                     cluster_goal goal) {
    if (team_leads() && state->settlings_left == 0 && state->splits_left > 0) {
        bool has_split = cluster_split(state, members, goal.most);
        state->splits_left = has_split ? state->splits_left - 1 : 0;
        state->settlings_left = has_split ? (uint32_t)CLUSTER_SETTLING_ROUNDS : 0;
    }
    team_wait();
    cluster_add_up(state);
    if (team_leads()) {
        state->has_prices = true;
        if (state->settlings_left > 0)
            state->settlings_left--;
        else
            state->is_done = state->drops_left-- == 0 || !cluster_drop(state, goal);
    }
    team_wait();
    if (!state->is_done)
        cluster_set_prices(state);
}

// Each split adds a cluster, and each drop takes one away.
SHARED_INLINE uint32_t cluster_max_rounds(uint32_t most) {
    return 2 + CLUSTER_SETTLING_ROUNDS * MIN(most - 1, (uint32_t)CLUSTER_SPLITS) +
           MIN(most - 1, (uint32_t)CLUSTER_DROPPING_ROUNDS);
}

// Does all of it with one team. Each member comes with its `counts`, which add up to at most 2^25
// in all. Afterwards the clusters in use are those whose `totals` are not 0.
SHARED_INLINE void cluster_histograms(clustering *state, cluster_member *members, uint32_t count,
                                      cluster_goal goal) {
    for (cluster_start(state); !state->is_done; cluster_end_round(state, members, goal)) {
        TEAM_FOR (i, count)
            cluster_visit(state, members, i);
        team_wait();
    }
}

// Numbers the clusters in use from 0. Given CLUSTER_MAX, it counts them.
SHARED_INLINE uint32_t cluster_number(const clustering *state, uint32_t cluster) {
    uint32_t number = 0;
    for (uint32_t below = 0; below < cluster; below++)
        number += state->totals[below] > 0;
    return number;
}
