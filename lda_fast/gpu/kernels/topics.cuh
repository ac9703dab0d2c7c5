// The first half of a sweep: each topic's word probabilities, drawn as normalised Gamma variates.
// Every sum has a fixed order, so a run repeats itself.

// As in _kernels/word_prior.pxd.
struct WordPrior {
    const float *betas;
    const int *slots;
    const float *extras;
    i64 width;

    INLINE float at(i64 word, i64 k) const { return betas[word] + extras[slots[word] * width + k]; }
};

// A thread for each topic and part. Part p has the words p, p + n_parts, and so on.
KERNEL draw_weights(
    const int *word_topic, const float *betas, const int *slots, const float *extras,
    float *weights, double *sums, int *used, i64 n_words, i64 n_topics, i64 width, i64 n_parts,
    u64 seed, i64 sweep
) {
    i64 part = thread_number() / n_topics, k = thread_number() % n_topics;
    if (part >= n_parts) return;
    WordPrior prior{betas, slots, extras, width};
    Stream stream = stream_for(seed, sweep, WORDS, part * n_topics + k);
    double sum = 0;
    bool has_tokens = false;
    for (i64 word = part; word < n_words; word += n_parts) {
        int count = word_topic[word * n_topics + k];
        sum += weights[word * width + k] = stream.gamma(count + prior.at(word, k));
        has_tokens |= count > 0;
    }
    sums[k * n_parts + part] = sum;
    if (has_tokens) used[k] = 1;
}

// A warp for each topic. All the weights of an empty one could underflow, but a Dirichlet is the
// same as one with a count on a word drawn from its mean.
KERNEL total_weights(
    const float *betas, const int *slots, const float *extras, float *weights, const double *sums,
    int *used, float *inverses, i64 n_words, i64 n_topics, i64 width, i64 n_parts, u64 seed,
    i64 sweep
) {
    i64 k = warp_number();
    if (k >= n_topics) return;
    bool empty = !used[k];
    double sum = 0;
    for (i64 part = lane(); part < n_parts; part += WARP) sum += sums[k * n_parts + part];
    sum = sum_of_lanes(sum);
    if (empty) {
        WordPrior prior{betas, slots, extras, width};
        Stream stream = stream_for(seed, sweep, ANCHORS, k * WARP + lane());
        Choice choice{0, 0};
        for (i64 word = lane(); word < n_words; word += WARP)
            choice.offer(word, prior.at(word, k), stream);
        i64 word = choice.of_warp(__shfl_sync(ALL, stream.uniform(), 0));
        float gain = stream.exponential();
        if (lane() == 0) weights[word * width + k] += gain;
        sum += gain;
    }
    if (lane() == 0) inverses[k] = 1 / sum, used[k] = 0;
}

// A warp for each word. Its mass is the sum over the topics of alpha times its probability.
KERNEL normalise_weights(
    float *weights, const float *inverses, const float *alpha, float *masses, i64 n_words, i64 width
) {
    i64 word = warp_number();
    if (word >= n_words) return;
    float mass = 0;
    for (int k = lane(); k < width; k += WARP)
        mass += alpha[k] * (weights[word * width + k] *= inverses[k]);
    mass = sum_of_lanes(mass);
    if (lane() == 0) masses[word] = mass;
}
