// CRC-32C by tables, by the processor's instruction, or by carry-less multiplication.
#include "util/crc32c.h"

#include <pthread.h>

#include "util/bytes.h"
#include "util/cpu.h"

// The state is the CRC register: a polynomial, with x^0 in bit 31. The functions below work on it
// as it is, and only crc32c() inverts it before and after.

static uint32_t times_x(uint32_t state) {
    return (state >> 1) ^ (state & 1 ? CRC32C_POLYNOMIAL : 0);
}

// Fills a table of the product of each byte and the polynomial `value`. Bit 7 of a byte is x^0.
// Returns `value` times x^8, from which the table for the preceding byte is made.
static uint32_t fill_table(uint32_t table[256], uint32_t value) {
    for (unsigned bit = 128; bit; bit >>= 1) {
        table[bit] = value;
        value = times_x(value);
    }
    for (unsigned bit = 2; bit < 256; bit <<= 1)
        for (unsigned rest = 1; rest < bit; rest++)
            table[bit + rest] = table[bit] ^ table[rest];
    return value;
}

// For "slicing by 8": slices[n][b] is what byte b adds to the state if n more bytes follow it.
static uint32_t slices[8][256];

static void fill_slices(void) {
    uint32_t value = CRC32C_POLYNOMIAL;
    for (size_t i = 0; i < COUNT_OF(slices); i++)
        value = fill_table(slices[i], value);
}

static uint32_t extend_by_tables(uint32_t state, const uint8_t *data, size_t size) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_slices);
    for (; size >= 8; data += 8, size -= 8) {
        uint64_t word = load64(data) ^ state;
        state = 0;
#pragma GCC unroll 8
        for (unsigned i = 0; i < 8; i++)
            state ^= slices[i][(word >> (56 - 8 * i)) & 0xFF];
    }
    for (; size; data++, size--)
        state = (state >> 8) ^ slices[0][(state ^ *data) & 0xFF];
    return state;
}

#if defined(__x86_64__)
#include <immintrin.h>
#define TARGET_CRC __attribute__((target("sse4.2")))
#define CRC_OF_WORD(state, word) (uint32_t) _mm_crc32_u64(state, word)
#define CRC_OF_BYTE _mm_crc32_u8
#elif defined(__aarch64__) && defined(__clang__)
#define TARGET_CRC __attribute__((target("crc")))
#define CRC_OF_WORD __builtin_arm_crc32cd
#define CRC_OF_BYTE __builtin_arm_crc32cb
#elif defined(__aarch64__)
#include <arm_acle.h>
#define TARGET_CRC __attribute__((target("+crc")))
#define CRC_OF_WORD __crc32cd
#define CRC_OF_BYTE __crc32cb
#endif

#ifdef TARGET_CRC
// Long input is cut into stripes, whose CRCs are computed side by side and then combined.
#define STRIPE KIB(1)
#define X_TO_THE_STRIPE 0xE4172B16U // x^(8 * STRIPE)

// These tables advance a state over STRIPE zero bytes. There is one for each byte of the state,
// starting with the highest.
static uint32_t stripe_shifts[4][256];

static void fill_stripe_shifts(void) {
    uint32_t value = X_TO_THE_STRIPE;
    for (size_t i = 0; i < COUNT_OF(stripe_shifts); i++)
        value = fill_table(stripe_shifts[i], value);
}

static uint32_t shift_by_stripe(uint32_t state) {
    return stripe_shifts[0][state >> 24] ^ stripe_shifts[1][(state >> 16) & 0xFF] ^
           stripe_shifts[2][(state >> 8) & 0xFF] ^ stripe_shifts[3][state & 0xFF];
}

TARGET_CRC static uint32_t extend_serially(uint32_t state, const uint8_t *data, size_t size) {
    for (; size >= 8; data += 8, size -= 8)
        state = CRC_OF_WORD(state, load64(data));
    for (; size; data++, size--)
        state = CRC_OF_BYTE(state, *data);
    return state;
}

// The instruction has a latency of three cycles and a throughput of one a cycle, so three stripes
// keep it busy.
TARGET_CRC static uint32_t extend_by_stripes(uint32_t state, const uint8_t *data, size_t size) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (size >= 3 * STRIPE)
        pthread_once(&once, fill_stripe_shifts);
    for (; size >= 3 * STRIPE; data += 3 * STRIPE, size -= 3 * STRIPE) {
        uint32_t second = 0, third = 0;
#pragma GCC unroll 4
        for (size_t at = 0; at < STRIPE; at += 8) {
            state = CRC_OF_WORD(state, load64(data + at));
            second = CRC_OF_WORD(second, load64(data + STRIPE + at));
            third = CRC_OF_WORD(third, load64(data + 2 * STRIPE + at));
        }
        state = shift_by_stripe(shift_by_stripe(state) ^ second) ^ third;
    }
    return extend_serially(state, data, size);
}
#endif

#ifdef __x86_64__
// Folding multiplies data by a power of x, modulo the polynomial, and XORs it into later data. That
// shortens the input and leaves its CRC the same.
enum {
    FOLD_VECTORS = 4,
    FOLD_WIDTH = FOLD_VECTORS * 64,
    FOLD_LEAST = 2 * FOLD_WIDTH, // anything shorter has nothing to fold onto
};

// These factors move the two halves of a 128-bit lane forward by FOLD_WIDTH bytes. Multiplying
// bit-reflected values adds a factor of x^33, so the exponents are 33 less.
#define FOLD_FIRST_HALF 0xDCB17AA4U  // x^(8 * FOLD_WIDTH + 64 - 33)
#define FOLD_SECOND_HALF 0xB9E02B86U // x^(8 * FOLD_WIDTH - 33)

TARGET_AVX512 ALWAYS_INLINE __m512i fold_onto(__m512i earlier, __m512i later) {
    enum {
        XOR_OF_THREE = 0x96
    };
    __m512i factors = _mm512_broadcast_i32x4(_mm_set_epi64x(FOLD_SECOND_HALF, FOLD_FIRST_HALF));
    return _mm512_ternarylogic_epi64(_mm512_clmulepi64_epi128(earlier, factors, 0x00),
                                     _mm512_clmulepi64_epi128(earlier, factors, 0x11), later,
                                     XOR_OF_THREE);
}

// Folds the data, at least FOLD_WIDTH bytes, into FOLD_WIDTH bytes that have the same CRC.
TARGET_AVX512 static uint32_t extend_by_folding(uint32_t state, const uint8_t *data, size_t size) {
    __m512i vectors[FOLD_VECTORS];
    for (size_t i = 0; i < FOLD_VECTORS; i++)
        vectors[i] = _mm512_loadu_si512(data + 64 * i);
    vectors[0] = _mm512_xor_si512(vectors[0], _mm512_maskz_set1_epi32(1, (int)state));
    size_t at = FOLD_WIDTH;
    for (; size - at >= FOLD_WIDTH; at += FOLD_WIDTH) {
#pragma GCC unroll 4
        for (size_t i = 0; i < FOLD_VECTORS; i++)
            vectors[i] = fold_onto(vectors[i], _mm512_loadu_si512(data + at + 64 * i));
    }
    uint8_t folded[FOLD_WIDTH];
    for (size_t i = 0; i < FOLD_VECTORS; i++)
        _mm512_storeu_si512(folded + 64 * i, vectors[i]);
    return extend_serially(extend_serially(0, folded, FOLD_WIDTH), data + at, size - at);
}
#endif

uint32_t crc32c(uint32_t crc, const void *data, size_t size) {
#ifdef __x86_64__
    if (size >= FOLD_LEAST && cpu_best_tier() >= CPU_AVX512)
        return ~extend_by_folding(~crc, data, size);
#endif
#ifdef TARGET_CRC
    if (cpu_best_tier() >= CPU_CRC)
        return ~extend_by_stripes(~crc, data, size);
#endif
    return ~extend_by_tables(~crc, data, size);
}
