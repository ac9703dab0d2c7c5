"""Print a digest of what the kernels compute. Every build must print the same one."""

import hashlib

import numpy as np

import lda_fast


def digest():
    # Plain integer arithmetic, so that no random generator's version matters.
    cells = np.arange(1200 * 900, dtype=np.uint64).reshape(1200, 900)
    noise = (cells * cells * np.uint64(2654435761) >> np.uint64(13)) % np.uint64(97)
    related = (np.arange(1200)[:, None] % 7 == np.arange(900) % 7) * 45 + 3
    counts = np.where(noise < related, 1 + noise % np.uint64(3), 0)
    result = hashlib.sha256()
    for kernel, n_topics, exact, rows in [
        ("dense", 20, False, counts),
        ("dense", 100, False, counts),
        ("dense", 140, False, counts[:3] * 400),
        ("dense", 40, True, counts[:100]),
        ("sparse", 300, False, counts),
        ("sparse", 40, True, counts[:100]),
    ]:
        model = lda_fast.LDA(
            n_topics, method=lda_fast.Gibbs(kernel), exact=exact, n_iter=12, random_state=0
        ).fit(rows)
        outputs = (model.topic_word_, model.doc_topic_, model.transform(counts[-10:]))
        for array in (*outputs, np.concatenate(model.token_topics_)):
            result.update(array.tobytes())
    for kernel, n_topics, beta in [("dense", 20, 0.01), ("sparse", 300, 0.01), ("sparse", 5, 40)]:
        for method in (lda_fast.PartialGibbs(kernel), lda_fast.PolyaUrn(kernel=kernel)):
            model = lda_fast.LDA(n_topics, method=method, beta=beta, n_iter=6, random_state=0)
            result.update(np.concatenate(model.fit(counts[:600]).token_topics_).tobytes())
    for method, priors in [("gibbs", "AA"), (lda_fast.Gibbs("sparse"), "SS"), ("polya_urn", "AS")]:
        settings = {"method": method, "priors": priors, "seed_words": {"first": ["0", "7"]}}
        model = lda_fast.LDA(20, n_iter=11, random_state=0, **settings).fit(counts[:600])
        result.update(model.topic_word_.tobytes())
    for method in ("cvb0", "sdm", "scvb0", "vb", "svb"):
        model = lda_fast.LDA(20, method=method, n_iter=11, random_state=0).fit(counts[:400] * 0.7)
        for array in (model.topic_word_, model.partial_fit(counts[-50:]).doc_topic_):
            result.update(array.tobytes())
    result.update(model.log_likelihood(counts[-5:], n_particles=20).round(6).tobytes())
    result.update(model.coherence(counts, per_topic=True).round(6).tobytes())
    texts = (" ".join(f"wörd{n}{'x' * (n % 9)}" for n in row) for row in noise[:50].tolist())
    result.update(lda_fast.Corpus.from_texts(texts).fingerprint.encode())
    return result.hexdigest()


if __name__ == "__main__":
    print(lda_fast.ISA, lda_fast._base.isa.kernels.NATIVE_WIDTH, digest())
