// The shop's columns of numbers, little-endian and with nothing between them.
#pragma once

#include "data/records.h"

// Each writes one number, and returns its size.
int write_sorted_order_id(FILE *out, shop *state);       // u32, rising by small gaps
int write_skewed_product_id(FILE *out, shop *state);     // u32, mostly low
int write_latency_with_outliers(FILE *out, shop *state); // u32, narrow but for one in a hundred
int write_even_timestamp(FILE *out, shop *state);        // u64, evenly spaced
