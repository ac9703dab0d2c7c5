# Mini-batches of documents, shared out among threads so that no result depends on their number.
#
# A batch goes through three stages, each of which waits for the one before:
#
#     1. n_tasks stretches of its documents are settled, and its pairs are sorted by word
#     2. n_tasks stretches of its words sum their pairs' shares, in order, and take their step
#     3. the stretches' changes to the topic totals are added up, in order
#
# Threads take numbered tickets, one for each of these tasks.

from libc.stdint cimport int32_t, int64_t, uint16_t, uint64_t
from libc.string cimport memcpy, memset

from lda_fast._kernels.cpu cimport cpu_prefetch, cpu_yield, shared_add, shared_load, shared_swap_if
from lda_fast._kernels.document cimport Document, Pairs, Work, document_at, settle
from lda_fast._kernels.draw cimport draw_index
from lda_fast._kernels.histogram cimport Chances, add_uncertain_row, flush_chances
from lda_fast._kernels.lanes cimport LANES, lanes_add_to, lanes_load, lanes_scale
from lda_fast._kernels.random cimport next_uniform, stream_for
from lda_fast._kernels.special cimport add_chances, add_trials
from lda_fast._kernels.word_rules cimport (
    ALL_WORDS,
    COLLECT,
    MEAN_FIELD,
    NO_STEP,
    Words,
    apply_scale,
    fill_factors,
    refresh_inverse,
    step_word,
)


cdef enum:
    FETCH_AHEAD = 6  # words
    TICKET = 0  # places in `counters`, on different cache lines
    FINISHED = 32
    SPINS = 1000  # before a waiting thread gives up its core


cdef struct Member:
    int32_t row  # of the batch's shares
    float count


cdef struct Batches:
    Pairs pairs
    const int64_t* order  # [position]: the document
    const int64_t* offsets  # [position + 1]: the pairs before it
    const int64_t* cuts  # [batch * n_tasks + task + 1]: the first position
    const double* steps  # [batch, 2]: for ALL_WORDS, the part that is kept and the gain
    Py_ssize_t n_batches
    Py_ssize_t n_tasks
    Py_ssize_t doc_passes
    double alpha_sum
    int32_t* counters
    float* shares  # [pair of the batch, topic]
    float* moved  # [task, topic]
    int32_t* slots  # [word]: zero between batches
    int32_t* batch_words  # [slot]
    int32_t* word_ends  # [slot]: of its members
    int32_t* word_cuts  # [task + 1]: the first slot
    Member* members


cdef struct Outputs:
    # Each can be NULL.
    float* fits  # [pair, 2], in order: a token's leave-one-out probability, and the count
    float* doc_topic  # [document, topic], without padding
    uint16_t* token_topics  # a draw for each of `tokens`, which are the same documents uncounted
    const int32_t* tokens
    const int64_t* token_starts
    uint64_t stream
    int64_t first_doc  # the number of document 0, which names its stream


cdef struct Thread:
    Work work
    Chances chances  # of the documents; left out if its `some` is NULL
    int32_t* places  # [word]: its place in the current document


cdef inline void prefetch_row(const float* row, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t b
    for b in range(min(width // LANES, 16)):
        cpu_prefetch(row + b * LANES)


cdef inline void prefetch_word(
    const Words* words, const float* table, Py_ssize_t word
) noexcept nogil:
    prefetch_row(table + word * words.width, words.width)
    cpu_prefetch(words.word_totals + word)


cdef inline void tally_document(Thread* thread, Work work, Document doc) noexcept nogil:
    cdef float* present = work.before
    cdef Py_ssize_t i
    memset(present, 0, work.width * sizeof(float))
    for i in range(doc.n_words):
        if doc.counts[i] == 1:
            add_chances(present, work.shares + i * work.width, 1, work.width)
        else:
            memcpy(work.weights, work.shares + i * work.width, work.width * sizeof(float))
            add_trials(present, work.weights, doc.counts[i], work.width)
    add_uncertain_row(&thread.chances, work.expected, present)


cdef inline void leave_one_out(Work work, Document doc, float alpha_sum, float* out) noexcept nogil:
    cdef Py_ssize_t i
    cdef float length = doc.length, count
    for i in range(doc.n_words):
        count = doc.counts[i]
        out[2 * i] = work.norms[i] / (length - min(count, <float>1) + alpha_sum)
        out[2 * i + 1] = count


cdef inline void draw_topics(
    const Outputs* out, int32_t* places, Work work, Document doc, Py_ssize_t d
) noexcept nogil:
    """Draw each token's topic from its word's shares. The factors make way for partial sums."""
    cdef uint64_t stream = stream_for(out.stream, out.first_doc + d)
    cdef Py_ssize_t i, k, width = work.width
    cdef float* partial
    memcpy(work.factors, work.shares, doc.n_words * width * sizeof(float))
    for i in range(doc.n_words):
        places[doc.words[i]] = i
        partial = work.factors + i * width
        for k in range(1, width // LANES):
            lanes_add_to(partial + k * LANES, lanes_load(partial + (k - 1) * LANES))
    for i in range(out.token_starts[d], out.token_starts[d + 1]):
        partial = work.factors + places[out.tokens[i]] * width
        out.token_topics[i] = draw_index(partial, width, work.n_topics, next_uniform(&stream))


cdef inline void gather_factors(
    const Words* words, Document doc, Document following, float* factors
) noexcept nogil:
    cdef Py_ssize_t i, width = words.width
    for i in range(doc.n_words):
        if i + FETCH_AHEAD < doc.n_words:
            prefetch_word(words, words.table, doc.words[i + FETCH_AHEAD])
        fill_factors(words, doc.words[i], factors + i * width)
    for i in range(min(following.n_words, <Py_ssize_t>FETCH_AHEAD)):
        prefetch_word(words, words.table, following.words[i])


cdef inline void prefetch_documents(
    const Batches* run, Py_ssize_t position, Py_ssize_t last
) noexcept nogil:
    cdef int64_t start = run.pairs.starts[run.order[min(position + 3, last)]]
    cdef Py_ssize_t b
    cpu_prefetch(run.pairs.starts + run.order[min(position + 6, last)])
    for b in range(4):
        cpu_prefetch(run.pairs.words + start + b * LANES)
        cpu_prefetch(run.pairs.counts + start + b * LANES)


cdef inline void settle_documents(
    const Batches* run,
    const Words* words,
    const Outputs* out,
    Thread* thread,
    const int64_t* cuts,
    Py_ssize_t task,
) noexcept nogil:
    cdef Work work = thread.work
    cdef Py_ssize_t d, position, last = cuts[task + 1] - 1
    cdef Document doc, following
    if last < cuts[task]:
        return
    following = document_at(run.pairs, run.order[cuts[task]])
    for position in range(cuts[task], last + 1):
        if shared_load(work.cancelled):
            return
        prefetch_documents(run, position, last)
        d, doc = run.order[position], following
        if position < last:
            following = document_at(run.pairs, run.order[position + 1])
        work.shares = run.shares + (run.offsets[position] - run.offsets[cuts[0]]) * work.width
        gather_factors(words, doc, following, work.factors)
        settle(work, doc, run.doc_passes, words.factor_rule == MEAN_FIELD)
        if out.fits:
            leave_one_out(work, doc, run.alpha_sum, out.fits + 2 * run.offsets[position])
        if out.doc_topic:
            memcpy(out.doc_topic + d * work.n_topics, work.expected, work.n_topics * sizeof(float))
        if out.token_topics:
            draw_topics(out, thread.places, work, doc, d)
        if thread.chances.some:
            tally_document(thread, work, doc)
    if thread.chances.some:
        flush_chances(&thread.chances)


cdef inline void sort_by_word(Batches run, const int64_t* cuts) noexcept nogil:
    """A counting sort. `slots` holds each word's number of pairs, and then its next place."""
    cdef Py_ssize_t position, slot, task = 0, n_slots = 0
    cdef int64_t i, n_pairs = run.offsets[cuts[run.n_tasks]] - run.offsets[cuts[0]]
    cdef const int64_t* start
    cdef int32_t word, row = 0
    for position in range(cuts[0], cuts[run.n_tasks]):
        prefetch_documents(&run, position, cuts[run.n_tasks] - 1)
        start = run.pairs.starts + run.order[position]
        for i in range(start[0], start[1]):
            word = run.batch_words[n_slots] = run.pairs.words[i]
            n_slots += run.slots[word] == 0
            run.slots[word] += 1
    for slot in range(n_slots):
        while task * n_pairs <= row * run.n_tasks:
            run.word_cuts[task] = slot
            task += 1
        word = run.batch_words[slot]
        row, run.slots[word] = row + run.slots[word], row
        run.word_ends[slot] = row
    for task in range(task, run.n_tasks + 1):
        run.word_cuts[task] = n_slots
    row = 0
    for position in range(cuts[0], cuts[run.n_tasks]):
        start = run.pairs.starts + run.order[position]
        for i in range(start[0], start[1]):
            word = run.pairs.words[i]
            run.members[run.slots[word]] = Member(row, run.pairs.counts[i])
            run.slots[word] += 1
            row += 1
    for slot in range(n_slots):
        run.slots[run.batch_words[slot]] = 0


cdef inline void step_words(
    Batches run, const Words* words, float* sums, Py_ssize_t batch, Py_ssize_t task
) noexcept nogil:
    cdef Py_ssize_t b, slot, word, width = words.width
    cdef Py_ssize_t first = run.word_cuts[task], end = run.word_cuts[task + 1]
    cdef Py_ssize_t m = run.word_ends[first - 1] if first else 0
    cdef float* moved = run.moved + task * width
    cdef const float* shares
    cdef float count, weight, gain = 1
    if words.step_rule == ALL_WORDS:
        gain = run.steps[2 * batch + 1] / (words.scale * run.steps[2 * batch])
    memset(moved, 0, width * sizeof(float))
    for slot in range(first, end):
        word = run.batch_words[min(slot + FETCH_AHEAD, end - 1)]
        prefetch_word(words, words.target, word)
        cpu_prefetch(words.clocks + word)
        if run.word_ends[slot] == m + 1:  # most words have one pair, which needs no sum
            prefetch_row(run.shares + run.members[m + FETCH_AHEAD].row * width, width)
            shares, weight = run.shares + run.members[m].row * width, run.members[m].count
            count, m = weight, m + 1
        else:
            memset(sums, 0, width * sizeof(float))
            count = 0
            while m < run.word_ends[slot]:
                prefetch_row(run.shares + run.members[m + FETCH_AHEAD].row * width, width)
                shares = run.shares + run.members[m].row * width
                for b in range(width // LANES):
                    lanes_add_to(
                        sums + b * LANES,
                        lanes_scale(lanes_load(shares + b * LANES), run.members[m].count),
                    )
                count += run.members[m].count
                m += 1
            shares, weight = sums, 1
        step_word(words, run.batch_words[slot], shares, weight, count, gain, moved)


cdef inline void close_batch(const Batches* run, Words* words, Py_ssize_t batch) noexcept nogil:
    cdef Py_ssize_t task, k
    for task in range(run.n_tasks):
        for k in range(words.width):
            words.totals[k] += run.moved[task * words.width + k]
    if words.step_rule == ALL_WORDS:
        words.scale *= run.steps[2 * batch]
    if words.scale < 1e-12 or batch == run.n_batches - 1:
        apply_scale(words)
    refresh_inverse(words)


cdef inline Py_ssize_t claim_ticket(const Batches* run, const int32_t* cancelled) noexcept nogil:
    """Wait for a task that can run, and return its ticket; -1 when none is left.

    A thread holds no ticket while it waits, so one that loses its core holds up no other.
    """
    cdef Py_ssize_t n = run.n_tasks, per_batch = 2 * n + 2, task, stage_start, spins = 0
    cdef int32_t ticket
    while not shared_load(cancelled):
        ticket = shared_load(run.counters + <int>TICKET)
        if ticket >= run.n_batches * per_batch:
            break
        task = ticket % per_batch
        stage_start = 0 if task <= n else n + 1 if task <= 2 * n else 2 * n + 1
        if shared_load(run.counters + <int>FINISHED) < ticket - task + stage_start:
            spins += 1
            if spins > SPINS:
                cpu_yield()
        elif shared_swap_if(run.counters + <int>TICKET, ticket, ticket + 1):
            return ticket
    return -1


cdef inline void take_tickets(
    const Batches* run, Words* words, const Outputs* out, Thread* thread
) noexcept nogil:
    """Run tasks until none is left. Any number of threads may call this together."""
    cdef Py_ssize_t ticket, batch, task, n = run.n_tasks
    cdef const int64_t* cuts
    while True:
        ticket = claim_ticket(run, thread.work.cancelled)
        if ticket < 0:
            return
        batch, task = ticket // (2 * n + 2), ticket % (2 * n + 2)
        cuts = run.cuts + batch * n
        if 0 < task <= n:
            settle_documents(run, words, out, thread, cuts, task - 1)
        elif words.step_rule == NO_STEP:
            pass
        elif task == 0:
            sort_by_word(run[0], cuts)
        elif task <= 2 * n:
            step_words(run[0], words, thread.work.weights, batch, task - n - 1)
        elif words.step_rule != COLLECT:
            close_batch(run, words, batch)
        shared_add(run.counters + <int>FINISHED, 1)
