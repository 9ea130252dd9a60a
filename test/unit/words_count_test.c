// Both engines count what a naive counter does, wherever the text is cut.
#include "test/unit/samples.h"
#include "test/unit/words_engine.h"

typedef struct {
    uint8_t *bytes;
    size_t size, capacity;
} buffer;

static buffer buffer_of(size_t capacity) {
    return (buffer){test_alloc(capacity), 0, capacity};
}

// What does not fit is dropped.
static void add_bytes(buffer *to, const void *bytes, size_t size) {
    size = MIN(size, to->capacity - to->size);
    memcpy(to->bytes + to->size, bytes, size);
    to->size += size;
}

static void add_text(buffer *to, const char *text) {
    add_bytes(to, text, strlen(text));
}

static void add_random(buffer *to, prng *random, const char *alphabet, size_t letters,
                       size_t count) {
    while (count-- > 0)
        add_bytes(to, alphabet + prng_below(random, letters), 1);
}

#define ADD_RANDOM(to, random, alphabet, count)                                                    \
    add_random(to, random, alphabet, sizeof(alphabet) - 1, count)

#define SPACES "    \n\t\r\v\f"
// The neighbours of every range, with and without the top bit.
#define NO_LETTERS "\0\b\x0E\x1F!.0@[`{\x7F\x80\x89\xA0\xC1\xE1\xFF"

// A few letters, so that many keywords differ in one byte or only in their length.
static const word_list *random_keywords(prng *random, size_t count, size_t longest, bool fold) {
    buffer lines = buffer_of(count * (longest + 1));
    for (size_t i = 0; i < count; i++) {
        size_t size = i == 0 ? longest : prng_skewed(random, longest);
        if (fold)
            ADD_RANDOM(&lines, random, "abzAZ", size);
        else
            ADD_RANDOM(&lines, random, "abA!\x01\xA0\xFF", size);
        add_text(&lines, "\n");
    }
    return parse_keywords(lines.bytes, lines.size, fold);
}

// A keyword, at times cut short, in another case, or with something before or after it.
static void add_token(buffer *to, prng *random, const word_list *list) {
    const keyword *word = &list->keywords[prng_below(random, list->count)];
    if (prng_below(random, 6) == 0)
        ADD_RANDOM(to, random, NO_LETTERS, prng_skewed(random, prng_skewed(random, 1200)));
    add_bytes(to, list->table.text + word->at, word->size - (prng_below(random, 8) == 0));
    if (to->size > 0 && prng_below(random, 6) == 0)
        to->bytes[to->size - 1] ^= 'a' ^ 'A';
    if (prng_below(random, 6) == 0)
        ADD_RANDOM(to, random, "aaaaabZ" NO_LETTERS, prng_skewed(random, 20));
}

static buffer random_text(prng *random, const word_list *list, size_t size) {
    buffer text = buffer_of(size);
    while (text.size < size) {
        add_token(&text, random, list);
        ADD_RANDOM(&text, random, SPACES, prng_below(random, 8) ? 1 : prng_skewed(random, 40));
    }
    return text;
}

typedef struct {
    test_block *blocks;
    size_t count;
} cut_text;

static cut_text cut(prng *random, buffer text, size_t largest) {
    cut_text parts = {test_alloc((text.size / (largest / 2 + 1) + 1) * sizeof(test_block)), 0};
    for (size_t at = 0; at < text.size;) {
        size_t size = prng_between(random, largest / 2 + 1, largest);
        size = MIN(size, text.size - at);
        parts.blocks[parts.count++] = (test_block){.plain = text.bytes + at, .plain_size = size};
        at += size;
    }
    return parts;
}

static void check_counts(const engine *const *engines, const word_list *list, buffer text,
                         cut_text parts) {
    const uint64_t *expected = count_naively(list, text.bytes, text.size);
    uint64_t total = 0;
    for (size_t i = 0; i < list->count; i++)
        total += expected[i];
    CHECK(total > 0);
    for (const engine *const *on = engines; *on; on++) {
        const uint64_t *counts = count_on_engine(*on, list, parts.blocks, parts.count);
        CHECK(counts);
        size_t i = 0;
        while (i + 1 < list->count && counts[i] == expected[i])
            i++;
        test_context("keyword %zu of %u, of %u bytes, fold %d, in %zu blocks on the %s", i,
                     list->count, list->keywords[i].size, list->table.fold, parts.count,
                     (*on)->name);
        CHECK_EQUAL(counts[i], expected[i]);
    }
}

TEST_ON_ENGINE_LIST(words_are_what_the_manual_says) {
    static const char keywords[] = "the\ndon\ncat\nt\n";
    static char sentence[] = "the The\t\"the\" don't\r\n42cat9the\vthe\0 cat\xC3\xA9 -- cats\fthe";
    const uint64_t expected[2][4] = {{2, 0, 0, 0}, {5, 1, 2, 0}};
    buffer text = {(uint8_t *)sentence, sizeof sentence - 1, 0};
    for (int fold = 0; fold < 2; fold++) {
        const word_list *list = parse_keywords(keywords, sizeof keywords - 1, fold);
        CHECK_BYTES(count_naively(list, text.bytes, text.size), expected[fold], sizeof *expected);
        check_counts(engines, list, text, cut(&(prng){1}, text, KIB(1)));
    }
}

TEST_ON_ENGINE_LIST(words_count_once_wherever_the_cuts_are) {
    static const size_t block_sizes[] = {1, 3, 20, 700, 20000, 600000};
    prng random = {2};
    for (size_t round = 0; round < 2 * COUNT_OF(block_sizes); round++) {
        size_t largest = block_sizes[round / 2];
        const word_list *list = random_keywords(&random, 200, KEYWORD_SIZE_MAX, round % 2);
        buffer text = random_text(&random, list, MIN(4000 * largest, MIB(1)));
        check_counts(engines, list, text, cut(&random, text, largest));
    }
}

// The sizes lie on both sides of what fits in a GPU's shared memory, and of a short word.
TEST_ON_ENGINE_LIST(words_count_with_lists_of_any_size) {
    static const size_t shapes[][2] = {{1, 1},     {2, 15},    {30, 16},          {512, 17},
                                       {2500, 40}, {9000, 15}, {KEYWORDS_MAX, 60}};
    prng random = {3};
    for (size_t round = 0; round < 2 * COUNT_OF(shapes); round++) {
        const size_t *shape = shapes[round / 2];
        const word_list *list = random_keywords(&random, shape[0], shape[1], round % 2);
        buffer text = random_text(&random, list, KIB(300));
        check_counts(engines, list, text, cut(&random, text, KIB(200)));
    }
}

TEST_ON_ENGINE_LIST(words_are_found_in_tokens_of_any_length) {
    prng random = {4};
    buffer text = buffer_of(MIB(2));
    while (text.size < text.capacity) {
        ADD_RANDOM(&text, &random, NO_LETTERS, prng_skewed(&random, 300000) - 1);
        add_text(&text, prng_below(&random, 4) ? "Cat" : "");
        ADD_RANDOM(&text, &random, "s", prng_below(&random, 4) ? 0 : prng_skewed(&random, 70000));
        ADD_RANDOM(&text, &random, "s.", prng_skewed(&random, 100000) - 1);
        add_text(&text, prng_below(&random, 2) ? " " : " cats ");
    }
    for (int fold = 0; fold < 2; fold++) {
        const word_list *list = parse_keywords("cat\ncats\ns", 10, fold);
        check_counts(engines, list, text, cut(&random, text, 5000));
        check_counts(engines, list, text, cut(&random, text, MIB(1)));
    }
}

TEST_ON_ENGINE_LIST(words_may_be_as_dense_as_can_be) {
    buffer text = buffer_of(KIB(400) + 1);
    while (text.size < text.capacity)
        add_text(&text, "a ");
    for (int fold = 0; fold < 2; fold++)
        check_counts(engines, parse_keywords("a", 1, fold), text, cut(&(prng){5}, text, KIB(300)));
}

static cut_text pack_most(prng *random, cut_text parts) {
    static const codec_id choices[] = {CODEC_SNAPPY, CODEC_LZSS, CODEC_PAFL};
    for (size_t i = 0; i < parts.count; i++) {
        encode_params params = {.codec = choices[i % COUNT_OF(choices)], .level = LEVEL_MIN};
        if (i == 0 || prng_below(random, 4))
            parts.blocks[i] = *engine_encode(engine_cpu(), params, &parts.blocks[i], 1);
    }
    return parts;
}

TEST_ON_ENGINE_LIST(words_count_in_packed_blocks_among_plain_ones) {
    prng random = {6};
    for (int fold = 0; fold < 2; fold++) {
        const word_list *list = random_keywords(&random, 100, 30, fold);
        buffer text = random_text(&random, list, MIB(1));
        check_counts(engines, list, text, pack_most(&random, cut(&random, text, KIB(50))));
    }
}

TEST_ON_ENGINES(words_are_not_counted_without_checking_the_block) {
    prng random = {7};
    const word_list *list = random_keywords(&random, 100, 30, false);
    cut_text parts =
        pack_most(&random, cut(&random, random_text(&random, list, KIB(200)), KIB(50)));
    parts.blocks[0].crc++;
    CHECK(!count_on_engine(on, list, parts.blocks, parts.count));
    for (size_t i = 0; i < parts.count; i++)
        CHECK_EQUAL(parts.blocks[i].result, i == 0 ? STATUS_BAD_CHECKSUM : STATUS_OK);
}
