// Random variates, and a warp's draw from weights that are spread over its lanes.

// As in _kernels/random.pxd. A stream is named by a cell or a token, and never by a thread.
struct Stream {
    u64 state;

    INLINE Stream named(u64 name) const {
        u64 x = state + (name + 1) * 0x9E3779B97F4A7C15ULL;
        x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9ULL;
        x = (x ^ (x >> 27)) * 0x94D049BB133111EBULL;
        return {x ^ (x >> 31)};
    }

    INLINE u32 bits() {
        state = state * 6364136223846793005ULL + 1442695040888963407ULL;
        return state >> 32;
    }

    INLINE float uniform() { return (bits() >> 8) * 0x1p-24f; }  // never 1
    INLINE float open() { return (bits() + 0.5f) * 0x1p-32f; }   // never 0, and fine near it
    INLINE float exponential() { return -log1pf(-open() * (1 - 0x1p-24f)); }

    INLINE float normal() {
        float radius = sqrtf(-2 * logf(open()));
        return radius * cospif(2 * uniform());
    }

    // Marsaglia and Tsang (2000). A shape below 1 is drawn one higher, and then shrunk.
    INLINE float gamma(float shape) {
        float scale = shape < 1 ? expf(-exponential() / shape) : 1;
        float d = shape + (shape < 1) - 1.0f / 3, c = rsqrtf(9 * d);
        while (true) {
            float x = normal(), y = c * x, u = open();
            if (y <= -1) continue;
            if (u < 1 - 0.0331f * (x * x) * (x * x) ||
                logf(u) < x * x / 2 + d * (3 * log1pf(y) - y * (3 + y * (3 + y))))
                return scale * d * (1 + y) * (1 + y) * (1 + y);
        }
    }
};

enum Purpose { FIRST_TOPICS, WORDS, ANCHORS, MIXTURES, TOKENS };

INLINE Stream stream_for(u64 seed, i64 sweep, Purpose purpose, i64 name) {
    return Stream{seed}.named(sweep).named(purpose).named(name);
}

constexpr int NOTHING = -1;

// One lane's choice among the items that it has been offered, in proportion to their weights.
struct Choice {
    int item;
    float total;

    INLINE void offer(int other, float weight, Stream &stream) {
        total += weight;
        if (stream.open() * total <= weight && weight > 0) item = other;
    }

    // The warp's choice. NOTHING has the weight `beyond`. All lanes must have the same `uniform`.
    INLINE int of_warp(float uniform, float beyond = 0) const {
        float end = total;
        for (int step = 1; step < WARP; step *= 2) {
            float before = __shfl_up_sync(ALL, end, step);
            if (lane() >= step) end += before;
        }
        float sum = __shfl_sync(ALL, end, WARP - 1), goal = uniform * (sum + beyond);
        if (goal >= sum) return NOTHING;
        u32 lanes = __ballot_sync(ALL, total > 0 && end > goal);
        // The lanes round their sums differently, so the goal can lie past every end.
        int chosen = lanes ? __ffs(lanes) - 1 : 31 - __clz(__ballot_sync(ALL, total > 0));
        return __shfl_sync(ALL, item, chosen);
    }
};

// A topic k in proportion to a[k] * b[k]; `old` if they have all underflowed.
INLINE int draw_from_rows(const float *a, const float *b, int width, int old, Stream &stream) {
    Choice fours{0, 0};
#pragma unroll 2
    for (int k = 4 * lane(); k < width; k += 4 * WARP) {
        float4 x = __ldg((const float4 *)(a + k)), y = __ldg((const float4 *)(b + k));
        fours.offer(k, x.x * y.x + x.y * y.y + x.z * y.z + x.w * y.w, stream);
    }
    int k = fours.of_warp(__shfl_sync(ALL, stream.uniform(), 0));
    if (k == NOTHING) return old;
    float4 x = __ldg((const float4 *)(a + k)), y = __ldg((const float4 *)(b + k));
    float one = x.x * y.x, two = one + x.y * y.y, three = two + x.z * y.z;
    float goal = __shfl_sync(ALL, stream.uniform(), 0) * (three + x.w * y.w);
    return k + (goal < one ? 0 : goal < two ? 1 : goal < three ? 2 : x.w * y.w > 0 ? 3 : old - k);
}
