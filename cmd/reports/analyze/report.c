// Prints an analysis.
#include "cmd/reports/analyze/analysis.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cmd/messages/json.h"
#include "cmd/messages/message.h"
#include "util/size.h"

#define MOST 0.9 // a smaller share of the input is stated

enum {
    HISTOGRAM_ROWS = 17, // at most
    BAR_LENGTH = 24,
};

static const struct {
    const char *key, *words;
} kinds[] = {
    [KIND_EMPTY] = {"empty", "nothing"},
    [KIND_TEXT] = {"text", "text"},
    [KIND_NUMBERS] = {"numbers", "numbers"},
    [KIND_INCOMPRESSIBLE] = {"noise", "incompressible: random, compressed or encrypted bytes"},
    [KIND_BINARY] = {"binary", "binary data of no known shape"},
};

static void print_with_commas(uint64_t number) {
    uint64_t unit = 1;
    while (number / unit >= 1000)
        unit *= 1000;
    printf("%" PRIu64, number / unit);
    for (unit /= 1000; unit > 0; unit /= 1000)
        printf(",%03" PRIu64, number / unit % 1000);
}

static void print_traits(const numeric_traits *traits) {
    static const char *const words[] = {"one", "two",   "three", "four", "five",
                                        "six", "seven", "eight", "nine"};
    if (traits->has_decimals && traits->places == 0)
        printf(", whole numbers");
    else if (traits->has_decimals && traits->places <= COUNT_OF(words))
        printf(", %s decimal%s", words[traits->places - 1], traits->places == 1 ? "" : "s");
    else if (traits->has_decimals)
        printf(", %u decimals", traits->places);
    if (traits->factor > 0 && traits->places == 0) {
        printf(", in steps of ");
        print_with_commas(traits->factor);
    }
    if (traits->has_dictionary && !traits->has_decimals)
        printf(", few distinct values");
}

static void print_numbers(const content_summary *content) {
    const description *values = &content->values;
    size_t length = strlen(content->type) - (values->is_big_endian ? strlen("be") : 0);
    printf(": %.*s", (int)length, content->type);
    if (values->columns > 1)
        printf(" in %u columns", values->columns);
    print_traits(&content->traits);
    if (values->is_big_endian)
        printf(", big-endian");
    if (values->row_length > 0) {
        printf(", rows of ");
        print_with_commas(values->row_length);
    }
    if (values->prefix > 0)
        printf(", %u byte%s out of alignment", values->prefix, values->prefix == 1 ? "" : "s");
}

static void print_content(const content_summary *content) {
    printf("  content   %s", kinds[content->kind].words);
    if (content->kind == KIND_NUMBERS)
        print_numbers(content);
    if (content->kind != KIND_EMPTY && content->share < MOST)
        printf(" (%.0f%% of it)", 100 * content->share);
    putchar('\n');
}

static uint64_t sum_of(const uint64_t *counts, size_t first, size_t last) {
    uint64_t sum = 0;
    for (size_t width = first; width <= last; width++)
        sum += counts[width];
    return sum;
}

// The share of the values that have from `first` to `last` bits.
static double share_of(const uint64_t *counts, size_t first, size_t last) {
    return (double)sum_of(counts, first, last) / (double)MAX(sum_of(counts, 0, 64), 1);
}

// Even a tiny share gets a mark, since a few outliers decide between fl and pafl.
static void print_bar(double share, double fullest, bool padded) {
    int length = (int)lround(share / fullest * BAR_LENGTH), marks = MAX(length, share > 0);
    printf("  %5.1f%%%s", 100 * share, padded || marks ? " " : "");
    for (int i = 0; i < (padded ? BAR_LENGTH : marks); i++)
        putchar(i < length ? '#' : i < marks ? '.' : ' ');
}

static void print_histogram(const width_counts *widths) {
    size_t lowest = 0, highest = 64;
    if (sum_of(widths->values, lowest, highest) == 0) // the file is shorter than one value
        return;
    while (widths->values[lowest] + widths->differences[lowest] == 0)
        lowest++;
    while (widths->values[highest] + widths->differences[highest] == 0)
        highest--;
    size_t each = DIVIDE_UP(highest + 1 - lowest, HISTOGRAM_ROWS);
    double fullest = 0;
    for (size_t first = lowest; first <= highest; first += each) {
        size_t last = MIN(first + each - 1, highest);
        fullest = fmax(fullest, fmax(share_of(widths->values, first, last),
                                     share_of(widths->differences, first, last)));
    }

    printf("\n  %5s  %-*s  %s\n", "bits", BAR_LENGTH + 7, "values", "differences");
    for (size_t first = lowest; first <= highest; first += each) {
        size_t last = MIN(first + each - 1, highest);
        char label[48];
        snprintf(label, sizeof label, first < last ? "%zu-%zu" : "%zu", first, last);
        printf("  %5s", label);
        print_bar(share_of(widths->values, first, last), fullest, true);
        print_bar(share_of(widths->differences, first, last), fullest, false);
        putchar('\n');
    }
}

static void print_advice(const analysis *found) {
    printf("\n  %-7s%10s  %s\n", "codec", "ratio", "command");
    const advice_list *list = &found->codecs;
    for (const advice *next = list->items; next < list->items + list->count; next++) {
        char ratio[32];
        snprintf(ratio, sizeof ratio, "%s%.2f", found->taken->spacing > 1 ? "~" : "", next->ratio);
        printf("  %-7s%10s  gcz", next->codec, ratio);
        for (size_t i = 0; i < next->option_count; i++)
            printf(" %s", next->options[i]);
        putchar('\n');
    }
}

void analysis_print_text(const analysis *found) {
    const excerpt *taken = found->taken;
    message_put_escaped(stdout, found->name);
    printf(": %" PRIu64 " byte%s", taken->stream_size, taken->stream_size == 1 ? "" : "s");
    if (taken->spacing > 1)
        printf(", judged by %s from all over it", size_format(taken->size).text);
    putchar('\n');
    print_content(&found->content);
    if (taken->size == 0)
        return;
    printf("  entropy   %.2f bits a byte\n", found->entropy);
    print_histogram(&found->widths);
    print_advice(found);
}

static void print_json_advice(json_object *list, const advice *one) {
    const char *options[ADVICE_OPTIONS_MAX];
    for (size_t i = 0; i < one->option_count; i++)
        options[i] = one->options[i];
    json_object item = json_begin_item(list);
    json_text(&item, "codec", one->codec);
    json_number(&item, "ratio", one->ratio);
    json_texts(&item, "options", options, one->option_count);
    json_end_item(&item);
}

void analysis_print_json(const analysis *found) {
    const content_summary *content = &found->content;
    json_object line = json_begin(stdout);
    json_text(&line, "file", found->name);
    json_integer(&line, "plain_bytes", found->taken->stream_size);
    json_integer(&line, "sampled_bytes", found->taken->size);
    json_number(&line, "entropy_bits_per_byte", found->entropy);
    json_text(&line, "content", kinds[content->kind].key);
    json_text(&line, "type", content->type);
    json_integer(&line, "columns", content->values.columns);
    json_integer(&line, "row_length", content->values.row_length);
    json_integer(&line, "lead_bytes", content->values.prefix);
    if (content->traits.has_decimals)
        json_integer(&line, "decimals", content->traits.places);
    size_t width_count = 8 * content->values.value_size + 1;
    json_integers(&line, "value_widths", found->widths.values, width_count);
    json_integers(&line, "difference_widths", found->widths.differences, width_count);
    json_object list = json_begin_list(&line, "codecs");
    for (size_t i = 0; i < found->codecs.count; i++)
        print_json_advice(&list, &found->codecs.items[i]);
    json_end_list(&list);
    json_end(&line);
}
