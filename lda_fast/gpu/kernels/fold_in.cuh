// Topic proportions of new documents, to the same bits as _kernels/fold_in.pxd and document.pxd.
//
// Half a warp takes a document, and stands for the CPU's sixteen lanes. Every operation must stay
// as it is there, in the same order, and is compiled without fused multiply-adds.

constexpr int LANES = 16, IN_FLIGHT = 4, SHORT_DOCUMENT = 16;
constexpr int MOST_PASSES = 100, TOKENS_PER_CHANGE = 1000;

// A thread for each cell of `phi`, whose rows are padded with zeros.
KERNEL spread_words(
    const float *counts, const float *betas, const float *inverses, float *phi, i64 n_words,
    i64 n_topics, i64 width
) {
    i64 word = thread_number() / width, k = thread_number() % width;
    if (word >= n_words) return;
    float count = k < n_topics ? counts[word * n_topics + k] : 0;
    phi[thread_number()] = (count + betas[word]) * inverses[k];
}

// Of each row, a lane touches only every sixteenth cell.
struct Document {
    const int *words;
    const float *counts, *phi, *alpha;
    float *__restrict__ shares, *__restrict__ expected;
    i64 width;

    INLINE u32 mask() const { return 0xFFFFU << lane() / LANES * LANES; }
    INLINE float sum(float x) const { return sum_of_lanes(x, LANES, mask()); }

    template <int N>
    INLINE void plain_step(i64 first, float even) {
        const float *factors[N];
        float scales[N] = {}, gains[N];
        for (int j = 0; j < N; j++) factors[j] = phi + words[first + j] * width;
        for (int k = lane() % LANES; k < width; k += LANES)
            for (int j = 0; j < N; j++) scales[j] += (even + alpha[k]) * __ldg(factors[j] + k);
        for (int j = 0; j < N; j++)
            scales[j] = 1 / sum(scales[j]), gains[j] = counts[first + j] * scales[j];
        for (int k = lane() % LANES; k < width; k += LANES) {
            float common = even + alpha[k], gained = 0;
            for (int j = 0; j < N; j++) {
                float factor = __ldg(factors[j] + k);
                gained += factor * gains[j];
                shares[(first + j) * width + k] = common * factor * scales[j];
            }
            expected[k] += common * gained;
        }
    }

    template <int N>
    INLINE void collapsed_step(i64 first) {
        const float *factors[N];
        float scales[N] = {}, gains[N], *rows = shares + first * width;
        for (int j = 0; j < N; j++)
            factors[j] = phi + words[first + j] * width, gains[j] = counts[first + j];
        auto weight = [&](int j, int k, float total, float share) {
            float others = fmaxf(total - share * fminf(gains[j], 1), 0);
            return (others + __ldg(alpha + k)) * __ldg(factors[j] + k);
        };
        for (int k = lane() % LANES; k < width; k += LANES)
            for (int j = 0; j < N; j++) scales[j] += weight(j, k, expected[k], rows[j * width + k]);
        for (int j = 0; j < N; j++) scales[j] = 1 / sum(scales[j]);
        for (int k = lane() % LANES; k < width; k += LANES) {
            float before = expected[k], after = before, old[N];
            for (int j = 0; j < N; j++) old[j] = rows[j * width + k];
            for (int j = 0; j < N; j++) {
                float share = weight(j, k, before, old[j]) * scales[j];
                after += (share - old[j]) * gains[j];
                rows[j * width + k] = share;
            }
            expected[k] = after;
        }
    }
};

// `rows` has one for each pair, and two for each document.
KERNEL infer_documents(
    const i64 *order, const i64 *starts, const int *words, const float *counts, const float *phi,
    const float *alpha, float *rows, double *proportions, i64 n_docs, i64 n_topics, i64 width
) {
    if (thread_number() / LANES >= n_docs) return;
    i64 d = order[thread_number() / LANES], start = starts[d], n = starts[d + 1] - start, i;
    float *expected = rows + (start + 2 * d) * width, *before = expected + width;
    Document doc{words + start, counts + start, phi, alpha, before + width, expected, width};
    int own = lane() % LANES;
    double length = 0, total = 0;
    for (i = 0; i < n; i++) length += doc.counts[i];
    for (int k = own; k < width; k += LANES) expected[k] = 0;

    float even = length / n_topics;
    for (i = 0; i + IN_FLIGHT <= n; i += IN_FLIGHT) doc.plain_step<IN_FLIGHT>(i, even);
    for (; i < n; i++) doc.plain_step<1>(i, even);
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        for (int k = own; k < width; k += LANES) before[k] = expected[k];
        for (i = 0; n >= SHORT_DOCUMENT && i + IN_FLIGHT <= n; i += IN_FLIGHT)
            doc.collapsed_step<IN_FLIGHT>(i);
        for (; i < n; i++) doc.collapsed_step<1>(i);
        float moved = 0;
        for (int k = own; k < width; k += LANES) moved += fabsf(expected[k] - before[k]);
        if (doc.sum(moved) * TOKENS_PER_CHANGE <= length) break;
    }

    __syncwarp(doc.mask());
    auto weight = [&](int k) { return (double)fmaxf(expected[k], 0) + alpha[k]; };
    for (int k = 0; k < n_topics; k++) total += weight(k);
    for (int k = own; k < n_topics; k += LANES) proportions[d * n_topics + k] = weight(k) / total;
}
