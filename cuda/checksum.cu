// CRC-32C and CRC-32 at the speed of memory.
//
// A CRC is the message times x^32, modulo the polynomial. That is linear, so each word can be
// multiplied by the power of x that its distance from the end calls for, in any order.
#include "cuda/codec.cuh"

#include "cuda/memory.cuh"
#include "util/crc32c.h"

namespace {

constexpr uint32_t VECTOR = sizeof(uint4);
constexpr uint32_t ROW = WARP * VECTOR; // the bytes that a warp loads at once
constexpr uint32_t SHARE_ROWS = 64;
constexpr uint32_t SHARE = SHARE_ROWS * ROW; // the bytes that one warp sums
constexpr uint32_t SHARES_MAX = BLOCK_SIZE_MAX / SHARE;
// A word is multiplied in digits of this many bits, so that a digit's value can select a lane.
constexpr uint32_t DIGIT_BITS = 5;
constexpr uint32_t DIGITS = DIVIDE_UP(32, DIGIT_BITS);
constexpr uint32_t THREADS = 128;
constexpr uint32_t ONE = 1U << 31; // these CRCs keep the lowest power of x in the top bit
constexpr uint32_t CRC32_POLYNOMIAL = 0xEDB88320;

// Arithmetic modulo a polynomial.
struct Modulus {
    uint32_t polynomial;

    __host__ __device__ constexpr uint32_t times_x(uint32_t value) const {
        return (value >> 1) ^ (value & 1 ? polynomial : 0);
    }

    __host__ __device__ constexpr uint32_t multiply(uint32_t a, uint32_t b) const {
        uint32_t product = 0;
        for (uint32_t term = ONE; term; term >>= 1, b = times_x(b))
            product ^= a & term ? b : 0;
        return product;
    }

    // The power of x by which a remainder is multiplied when `bytes` more bytes follow it.
    constexpr uint32_t past_bytes(uint32_t bytes) const {
        uint32_t power = ONE;
        for (uint32_t square = ONE >> 8; bytes; bytes /= 2, square = multiply(square, square))
            power = bytes & 1 ? multiply(power, square) : power;
        return power;
    }
};

// For each digit of a word and each value of it: its product with past_bytes(bytes).
struct DigitProducts {
    uint32_t of[DIGITS][WARP] = {};

    constexpr DigitProducts(Modulus modulus, uint32_t bytes) {
        uint32_t factor = modulus.past_bytes(bytes);
        for (uint32_t digit = 0; digit < DIGITS; digit++)
            for (uint32_t value = 0; value < WARP; value++)
                of[digit][value] = modulus.multiply(value << (digit * DIGIT_BITS), factor);
    }
};

// `of[i]` is past_bytes(first_bytes + i * step_bytes).
template <uint32_t count> struct Powers {
    uint32_t of[count] = {};

    constexpr Powers(Modulus modulus, uint32_t first_bytes, uint32_t step_bytes) {
        uint32_t power = modulus.past_bytes(first_bytes), step = modulus.past_bytes(step_bytes);
        for (uint32_t i = 0; i < count; i++, power = modulus.multiply(power, step))
            of[i] = power;
    }
};

// The factors that move a remainder past a row, a word, some lanes' vectors, or some shares.
struct Factors {
    DigitProducts past_row, past_word;
    Powers<WARP> past_lanes;
    Powers<SHARES_MAX> past_shares;

    constexpr explicit Factors(Modulus modulus)
        : past_row(modulus, ROW), past_word(modulus, 4), past_lanes(modulus, 4, VECTOR),
          past_shares(modulus, 0, SHARE) {
    }
};

__device__ constexpr Factors crc32c_factors(Modulus{CRC32C_POLYNOMIAL});
__device__ constexpr Factors crc32_factors(Modulus{CRC32_POLYNOMIAL});

// Multiplies by a constant, one digit at a time. Each digit's table is spread over the warp's
// registers, so a lookup is a shuffle, which needs no shared memory and has no bank conflicts.
struct Multiplier {
    uint32_t products[DIGITS];

    DEVICE_INLINE explicit Multiplier(const DigitProducts &table) {
#pragma unroll
        for (uint32_t digit = 0; digit < DIGITS; digit++)
            products[digit] = table.of[digit][lane_id()];
    }

    DEVICE_INLINE uint32_t operator()(uint32_t value) const {
        uint32_t product = 0;
#pragma unroll
        for (uint32_t digit = 0; digit < DIGITS; digit++)
            product ^= from_lane(products[digit], value >> (digit * DIGIT_BITS));
        return product;
    }
};

// A warp takes each share, and reads it in rows of 16 bytes a lane. Shares and rows are counted
// back from the block's last whole 16 bytes. So a short share or row comes first, where zeros can
// pad it without changing the sum.
template <uint32_t polynomial>
__global__ void sum_shares(Blocks blocks, uint32_t shares_per_block) {
    constexpr Modulus modulus = {polynomial};
    const Factors &factors = polynomial == CRC32_POLYNOMIAL ? crc32_factors : crc32c_factors;
    uint32_t index = warp_in_grid() / shares_per_block;
    uint32_t shares_after = warp_in_grid() % shares_per_block;
    if (index >= blocks.count)
        return;
    DeviceBlock &item = blocks.items[index];
    uint32_t body = item.plain_size / VECTOR;
    if (shares_after * (SHARE / VECTOR) >= body)
        return;
    uint32_t end = body - shares_after * (SHARE / VECTOR);
    uint32_t rows = min(DIVIDE_UP(end, WARP), SHARE_ROWS);
    const uint4 *vectors = reinterpret_cast<const uint4 *>(in_global(item.plain));

    int at = static_cast<int>(end - rows * WARP + lane_id());
    uint4 sum = at >= 0 ? vectors[at] : uint4{};
    if (at == 0)
        sum.x = ~sum.x; // the CRC's initial value
    Multiplier by_row(factors.past_row);
#pragma unroll 4
    for (uint32_t row = 1; row < rows; row++) {
        uint4 next = vectors[at + static_cast<int>(row * WARP)];
        sum = {by_row(sum.x) ^ next.x, by_row(sum.y) ^ next.y, by_row(sum.z) ^ next.z,
               by_row(sum.w) ^ next.w};
    }
    Multiplier by_word(factors.past_word);
    uint32_t mine = by_word(by_word(by_word(sum.x) ^ sum.y) ^ sum.z) ^ sum.w;
    uint32_t share = warp_xor(modulus.multiply(mine, factors.past_lanes.of[WARP - 1 - lane_id()]));
    if (lane_id() == 0)
        atomicXor(&item.partial_crc, modulus.multiply(share, factors.past_shares.of[shares_after]));
}

// A thread for each block adds the last few bytes, and then sets or checks the CRC.
__global__ void finish_checksums(Blocks blocks, Modulus modulus, bool verify) {
    uint32_t index = blockIdx.x * THREADS + threadIdx.x;
    if (index >= blocks.count)
        return;
    DeviceBlock &item = blocks.items[index];
    uint32_t body = item.plain_size / VECTOR * VECTOR;
    uint32_t remainder = body ? item.partial_crc : ~0U;
    for (uint32_t at = body; at < item.plain_size; at++) {
        remainder ^= item.plain[at];
        for (int bit = 0; bit < 8; bit++)
            remainder = modulus.times_x(remainder);
    }
    if (!verify)
        item.crc = ~remainder;
    else if (item.result == STATUS_OK && item.crc != ~remainder)
        item.result = STATUS_BAD_CHECKSUM;
}

template <uint32_t polynomial>
void checksum_blocks(Blocks blocks, bool verify, cudaStream_t stream) {
    uint32_t shares = DIVIDE_UP(blocks.largest, SHARE);
    sum_shares<polynomial>
        <<<DIVIDE_UP(blocks.count * shares, THREADS / WARP), THREADS, 0, stream>>>(blocks, shares);
    finish_checksums<<<DIVIDE_UP(blocks.count, THREADS), THREADS, 0, stream>>>(blocks, {polynomial},
                                                                               verify);
}

} // namespace

void set_checksums(Blocks blocks, checksum_kind kind, cudaStream_t stream) {
    if (kind == CHECKSUM_CRC32C)
        checksum_blocks<CRC32C_POLYNOMIAL>(blocks, false, stream);
    else if (kind == CHECKSUM_CRC32)
        checksum_blocks<CRC32_POLYNOMIAL>(blocks, false, stream);
}

void verify_checksums(Blocks blocks, cudaStream_t stream) {
    checksum_blocks<CRC32C_POLYNOMIAL>(blocks, true, stream);
}
