// The data of an imaginary web shop: its access log, orders, events and columns of numbers.
#pragma once

#include <stdio.h>

#include "data/random.h"

// The state that carries over from one record to the next.
typedef struct {
    random_source random;
    uint64_t milliseconds; // since the epoch
    uint32_t serial;
} shop;

#define ORDER_COLUMNS "order,time,customer,city,country,product,quantity,price,state\n"

// Each prints one line, and returns what fprintf() does.
int print_log_line(FILE *out, shop *state);
int print_csv_order(FILE *out, shop *state);
int print_json_event(FILE *out, shop *state);

// Each writes one little-endian number of a column, and returns its size. The columns have the
// shapes that the fl and pafl codecs are for.
int write_sorted_order_id(FILE *out, shop *state);       // u32, rising by small gaps
int write_skewed_product_id(FILE *out, shop *state);     // u32, mostly low
int write_latency_with_outliers(FILE *out, shop *state); // u32, narrow but for one in a hundred
int write_even_timestamp(FILE *out, shop *state);        // u64, evenly spaced
