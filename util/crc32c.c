// CRC-32C by tables, by the processor's instruction, or by carry-less multiplication.
#include "util/crc32c.h"

#include <pthread.h>

#include "util/bytes.h"
#include "util/cpu.h"

// Everything below works on the raw state; only crc32c() inverts it on the way in and out.

static uint32_t times_x(uint32_t state) {
    return (state >> 1) ^ (state & 1 ? CRC32C_POLYNOMIAL : 0);
}

// Fills the table of a linear map on bytes, given its value for the lowest power, bit 7.
// Returns the value for the next power up, which starts the table of the byte before.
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

// slices[n] is the effect of a byte that n more bytes follow.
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
#define STRIPE KIB(1)
#define X_TO_THE_STRIPE 0xE4172B16U // x^(8 * STRIPE)

// What each byte of a state, the top one first, becomes after STRIPE zero bytes.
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

// The instruction takes three cycles but can start on every one, so three stripes go at once.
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
enum {
    FOLD_VECTORS = 4,
    FOLD_SPAN = FOLD_VECTORS * 64,
    FOLD_LEAST = 2 * FOLD_SPAN, // anything shorter has nothing to fold onto
};

// These move the halves of a 128-bit lane on by FOLD_SPAN bytes. A reflected product carries a
// factor of x^33, which they leave out.
#define FOLD_FIRST_HALF 0xDCB17AA4U  // x^(8 * FOLD_SPAN + 64 - 33)
#define FOLD_SECOND_HALF 0xB9E02B86U // x^(8 * FOLD_SPAN - 33)

TARGET_AVX512 ALWAYS_INLINE __m512i fold_onto(__m512i earlier, __m512i later) {
    enum {
        XOR_OF_THREE = 0x96
    };
    __m512i factors = _mm512_broadcast_i32x4(_mm_set_epi64x(FOLD_SECOND_HALF, FOLD_FIRST_HALF));
    return _mm512_ternarylogic_epi64(_mm512_clmulepi64_epi128(earlier, factors, 0x00),
                                     _mm512_clmulepi64_epi128(earlier, factors, 0x11), later,
                                     XOR_OF_THREE);
}

// Folds the data, at least FOLD_SPAN bytes, into one span that has the same CRC.
TARGET_AVX512 static uint32_t extend_by_folding(uint32_t state, const uint8_t *data, size_t size) {
    __m512i span[FOLD_VECTORS];
    for (size_t i = 0; i < FOLD_VECTORS; i++)
        span[i] = _mm512_loadu_si512(data + 64 * i);
    span[0] = _mm512_xor_si512(span[0], _mm512_maskz_set1_epi32(1, (int)state));
    size_t at = FOLD_SPAN;
    for (; size - at >= FOLD_SPAN; at += FOLD_SPAN) {
#pragma GCC unroll 4
        for (size_t i = 0; i < FOLD_VECTORS; i++)
            span[i] = fold_onto(span[i], _mm512_loadu_si512(data + at + 64 * i));
    }
    uint8_t folded[FOLD_SPAN];
    for (size_t i = 0; i < FOLD_VECTORS; i++)
        _mm512_storeu_si512(folded + 64 * i, span[i]);
    return extend_serially(extend_serially(0, folded, FOLD_SPAN), data + at, size - at);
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
