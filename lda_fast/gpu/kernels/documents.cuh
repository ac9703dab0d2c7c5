// The second half of a sweep: each token's topic, given the topics' word probabilities phi.
//
// A warp takes a document, and one token after another. Topic k has the weight
//
//     count[k] * phi[k] + alpha[k] * phi[k]
//
// The first terms are zero but for the few topics in the document, and the sum of the second is
// known for each word. So most draws cost the same at any number of topics.
//
// A long document would keep one warp busy while the others had nothing left. Its topic
// proportions are drawn instead, given which its tokens are independent, and many warps share it.

// A warp's task.
struct Piece {
    i64 doc, first, length;
    i64 mixture;  // the row of a long document's proportions; NOTHING if the piece is all of one
};

// The topics of a document, with their counts. An entry belongs to one lane, and keeps its place.
struct TopicList {
    static constexpr u32 ONE = 1 << 16, UNUSED = ONE - 1;  // the count is above the topic
    u32 head;
    u32 *rest;  // this lane's further entries, WARP apart
    int n_rest;

    template <typename Visit>
    INLINE void each(Visit visit) {
        visit(head);
#pragma unroll 1
        for (int i = 0; i < n_rest; i++) visit(rest[i * WARP]);
    }

    INLINE void add(u32 topic, u32 count) {
        auto raise = [&](u32 &entry) {
            bool found = entry % ONE == topic;
            if (found) entry += count * ONE;
            return __any_sync(ALL, found);
        };
        if (raise(head)) return;
#pragma unroll 1
        for (int i = 0; i < n_rest; i++)
            if (raise(rest[i * WARP])) return;
        bool has_room = false;
        each([&](u32 &entry) { has_room |= entry < ONE; });
        u32 lanes = __ballot_sync(ALL, has_room);
        if (!lanes) rest[n_rest++ * WARP] = UNUSED, lanes = 1;
        bool mine = lane() == __ffs(lanes) - 1;
        each([&](u32 &entry) {
            if (mine && entry < ONE) entry = count * ONE + topic, mine = false;
        });
    }

    // Take a token out, and weigh what is left.
    INLINE Choice without(u32 topic, const float *phi, Stream &stream) {
        auto weigh = [&](u32 &entry) {
            if (entry % ONE == topic) entry -= ONE;
            float probability = 0;
            if (entry >= ONE) probability = __ldg(phi + entry % ONE);
            return entry / ONE * probability;
        };
        Choice choice{(int)(head % ONE), weigh(head)};
#pragma unroll 1
        for (int i = 0; i < n_rest; i++)
            choice.offer(rest[i * WARP] % ONE, weigh(rest[i * WARP]), stream);
        return choice;
    }
};

// Calls visit(topic, count) on all lanes, so that the counts add up to those of the tokens.
template <typename Visit>
INLINE void count_topics(const u16 *topics, int length, Visit visit) {
    for (int done = 0; done < length; done += WARP) {
        int own = done + lane() < length ? topics[done + lane()] : NOTHING;
        for (u32 left = __ballot_sync(ALL, own != NOTHING); left;) {
            int topic = __shfl_sync(ALL, own, __ffs(left) - 1);
            u32 same = __ballot_sync(ALL, own == topic);
            visit(topic, __popc(same));
            left &= ~same;
        }
    }
}

struct alignas(16) Token {
    const float *phi;
    float uniform, mass;
};

struct Sweep {
    const int *words;
    u16 *topics;
    const float *weights, *masses;
    int *word_topic;
    i64 n_topics, width;

    // Give each token the topic draw(token, old), on which all lanes must agree.
    template <typename Draw>
    INLINE void redraw(Piece piece, Stream &stream, Draw draw) const {
        __shared__ Token stages[BLOCK / WARP][WARP];
        Token *staged = stages[warp_in_block()];
        for (int done = 0; done < (int)piece.length; done += WARP) {
            int n = min((int)piece.length - done, WARP), word = 0, old = 0;
            i64 place = piece.first + done + lane();
            if (lane() < n) {
                word = words[place], old = topics[place];
                staged[lane()] = {weights + word * width, stream.uniform(), masses[word]};
            }
            __syncwarp();
            int own = old;
#pragma unroll 1
            for (int i = 0; i < n; i++) {
                int topic = draw(staged[i], __shfl_sync(ALL, old, i));
                if (i == lane()) own = topic;
            }
            __syncwarp();
            if (own != old) {
                topics[place] = own;
                atomicAdd(word_topic + word * n_topics + old, -1);
                atomicAdd(word_topic + word * n_topics + own, 1);
            }
        }
    }
};

// A warp for each piece. `spill` has an entry for each token, for the lists.
KERNEL sample_documents(
    const Piece *pieces, const int *words, u16 *topics, u32 *spill, const float *weights,
    const float *masses, const float *alpha, const float *mixtures, int *word_topic, i64 n_pieces,
    i64 n_topics, i64 width, u64 seed, i64 sweep
) {
    i64 number = warp_number();
    if (number >= n_pieces) return;
    Piece piece = pieces[number];
    Stream stream = stream_for(seed, sweep, TOKENS, piece.first * WARP + lane());
    Sweep all{words, topics, weights, masses, word_topic, n_topics, width};

    if (piece.mixture != NOTHING) {
        const float *mixture = mixtures + piece.mixture * width;
        all.redraw(piece, stream, [&](Token token, int old) {
            return draw_from_rows(mixture, token.phi, width, old, stream);
        });
        return;
    }
    TopicList list{TopicList::UNUSED, spill + piece.first + lane(), 0};
    count_topics(topics + piece.first, piece.length, [&](int k, int n) { list.add(k, n); });
    all.redraw(piece, stream, [&](Token token, int old) {
        int topic = list.without(old, token.phi, stream).of_warp(token.uniform, token.mass);
        if (topic == NOTHING) topic = draw_from_rows(alpha, token.phi, width, old, stream);
        list.add(topic, 1);
        return topic;
    });
}

// A thread for each topic of each long document. It leaves their counts at zero.
KERNEL draw_mixtures(
    const i64 *docs, int *doc_topic, const float *alpha, float *mixtures, i64 n_docs, i64 n_topics,
    i64 width, u64 seed, i64 sweep
) {
    i64 row = thread_number() / n_topics, k = thread_number() % n_topics;
    if (row >= n_docs) return;
    int &count = doc_topic[docs[row] * n_topics + k];
    Stream stream = stream_for(seed, sweep, MIXTURES, thread_number());
    mixtures[row * width + k] = stream.gamma(count + alpha[k]);
    count = 0;
}

// A warp for each piece.
KERNEL count_documents(
    const Piece *pieces, const u16 *topics, int *doc_topic, i64 n_pieces, i64 n_topics
) {
    i64 number = warp_number();
    if (number >= n_pieces) return;
    Piece piece = pieces[number];
    count_topics(topics + piece.first, piece.length, [&](int k, int n) {
        if (lane() == 0) atomicAdd(doc_topic + piece.doc * n_topics + k, n);
    });
}

// A thread for each token, as in the next.
KERNEL count_words(const int *words, const u16 *topics, int *word_topic, i64 n_tokens, i64 n_topics) {
    i64 i = thread_number();
    if (i < n_tokens) atomicAdd(word_topic + words[i] * n_topics + topics[i], 1);
}

KERNEL draw_first_topics(u16 *topics, i64 n_tokens, i64 n_topics, u64 seed) {
    i64 i = thread_number();
    if (i < n_tokens) topics[i] = stream_for(seed, 0, FIRST_TOPICS, i).bits() * n_topics >> 32;
}
