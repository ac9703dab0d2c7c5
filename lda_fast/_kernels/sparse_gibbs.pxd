# Collapsed Gibbs on topic lists, for many topics. The conditional is symmetric in the document
# and the word, so call one of them the major and the other the minor. Tokens come in runs that
# share their major, whose factor `weight` is then at hand for every topic (runs.pxd):
#
#     p(topic k) ~ minor_count[k] * weight[k] + minor_prior[k] * weight[k]
#
# The first term costs only the length of the minor's list. The second is the smoothing, whose sum
# the run keeps. Up to RUNS runs, from far-apart stretches of the block, advance together.

from libc.stdint cimport uint64_t

from lda_fast._kernels.cpu cimport cpu_prefetch, shared_load
from lda_fast._kernels.draw cimport (
    Draw,
    lands_on,
    pick_in_lane,
    pick_lane,
    prepare_draws,
    sum_lanes,
    total_weight,
    weigh_list,
)
from lda_fast._kernels.grid cimport Block, Model
from lda_fast._kernels.lanes cimport LANES, lanes
from lda_fast._kernels.random cimport next_uniform
from lda_fast._kernels.runs cimport (
    ROWS_PER_RUN,
    SHARED_ROWS,
    STEPS_PER_WIDTH,
    Run,
    Shared,
    Side,
    close_run,
    count_in_run,
    draw_in_sixteen,
    draw_sixteen,
    open_run,
    refresh,
    run_in,
    shared_in,
    total_smoothing,
)
from lda_fast._kernels.tokens cimport Field, field_of, ids_at, set_topic, topic_of, with_topic
from lda_fast._kernels.topic_lists cimport (
    Row,
    Span,
    find_topic,
    lower_count,
    prefetch_row,
    raise_count,
    row_at,
)


cdef enum:
    RUNS = 4  # more gain nothing, as their rows crowd the first-level cache
    SPARSE_SCRATCH_ROWS = SHARED_ROWS + RUNS * ROWS_PER_RUN
    MOST_STEPS = 2048  # between refreshes
    LEAST_STRETCH = 256  # tokens worth a refresh to share out


cdef struct Flight:
    # A token between its removal and its return.
    Row row  # of its minor
    Span* span
    Py_ssize_t topic
    Py_ssize_t place  # in the row
    Py_ssize_t width  # of the partial sums
    float total
    bint listed  # the new topic came from the list, not from the smoothing


cdef inline void take_token(Shared* shared, Run* run, Flight* flight) noexcept nogil:
    """Look up the run's next token, and fetch what the ones after it will need."""
    cdef const Side* minor = &shared.minor
    cdef Py_ssize_t major = field_of(run.token[0], shared.major.field)
    cpu_prefetch(run.token + 32)
    cpu_prefetch(minor.lists.spans + field_of(ids_at(run.token + 3), minor.field))
    prefetch_row(row_at(minor.lists, field_of(ids_at(run.token + 1), minor.field)))
    if major != run.major:
        close_run(shared, run)
        open_run(shared, run, major)
    flight.span = minor.lists.spans + field_of(run.token[0], minor.field)
    flight.row = row_at(minor.lists, field_of(run.token[0], minor.field))
    flight.topic = topic_of(run.token[0])


cdef inline void remove_from_list(Flight* flight) noexcept nogil:
    if flight.span.length != flight.row.length:  # another token in flight has moved the entries
        flight.row.length = flight.span.length
        flight.place = find_topic(flight.row, flight.topic)
    lower_count(&flight.row, flight.place, flight.topic)
    flight.span.length = flight.row.length


cdef inline void add_to_list(Flight* flight) noexcept nogil:
    cdef Row row = flight.row
    row.length = flight.span.length
    raise_count(&row, find_topic(row, flight.topic), flight.topic)
    flight.span.length = row.length


cdef inline void weigh_minor(const Run* run, Flight* flight, float* lane_totals) noexcept nogil:
    flight.row.length = flight.span.length
    flight.width = weigh_list(
        flight.row.topics, flight.row.counts, flight.row.length, run.weight, run.partial,
        lane_totals,
    )


cdef inline void pick_listed(const Run* run, Flight* flight, const Draw* draw) noexcept nogil:
    flight.listed = draw.target < total_weight(draw)
    flight.place = pick_in_lane(draw, run.partial, flight.width, max(flight.row.length, 1))
    flight.topic = flight.row.topics[flight.place]


cdef inline void write_topics(
    const Shared* shared, Run* run, Flight* flight, Draw* draw, uint64_t* stream
) noexcept nogil:
    """Give the token its topic and move on.

    Adding a token and then removing its equal changes nothing. So while the next token is the
    same word in the same document and has the topic just drawn, the weights serve for it too.
    """
    cdef uint64_t token
    cdef float target
    while True:
        token = with_topic(run.token[0], flight.topic)
        set_topic(run.token, flight.topic)
        run.token += 1
        if run.token == run.end or run.token[0] != token:
            return
        target = next_uniform(stream) * flight.total
        if flight.listed and lands_on(draw, run.partial, flight.place, target):
            continue
        pick_lane(draw, target)
        pick_listed(run, flight, draw)
        if not flight.listed:
            flight.topic = draw_in_sixteen(shared, run, draw_sixteen(shared, run, stream), stream)


cdef inline Py_ssize_t find_unlisted(
    const Flight* flights, Py_ssize_t n, Py_ssize_t* unlisted
) noexcept nogil:
    """One loop over these is mispredicted less often than a branch for each token."""
    cdef Py_ssize_t i, n_unlisted = 0
    for i in range(n):
        unlisted[n_unlisted] = i
        n_unlisted += not flights[i].listed
    return n_unlisted


cdef inline void sample_step(
    Shared* shared, Run* runs, Draw* draws, Py_ssize_t n, uint64_t* stream
) noexcept nogil:
    """Resample the next token of each of n runs."""
    cdef Flight flights[RUNS]
    cdef lanes lane_totals[RUNS]
    cdef Py_ssize_t unlisted[RUNS]
    cdef Py_ssize_t i, n_unlisted
    for i in range(n):
        take_token(shared, runs + i, flights + i)
    for i in range(n):
        flights[i].place = find_topic(flights[i].row, flights[i].topic)
    for i in range(n):
        remove_from_list(flights + i)
    for i in range(n):
        count_in_run(shared, runs, n, runs + i, flights[i].topic, -1)
    for i in range(n):
        weigh_minor(runs + i, flights + i, <float*>(lane_totals + i))
    sum_lanes(draws, <float*>lane_totals, LANES, n)
    for i in range(n):
        flights[i].total = total_weight(draws + i) + total_smoothing(shared, runs + i)
        pick_lane(draws + i, next_uniform(stream) * flights[i].total)
    for i in range(n):
        pick_listed(runs + i, flights + i, draws + i)
    n_unlisted = find_unlisted(flights, n, unlisted)
    for i in unlisted[:n_unlisted]:
        flights[i].topic = draw_sixteen(shared, runs + i, stream)
    for i in unlisted[:n_unlisted]:
        flights[i].topic = draw_in_sixteen(shared, runs + i, flights[i].topic, stream)
    for i in range(n):
        write_topics(shared, runs + i, flights + i, draws + i, stream)
    for i in range(n):
        flights[i].row.counts[flights[i].place] += flights[i].listed
    n_unlisted = find_unlisted(flights, n, unlisted)
    for i in unlisted[:n_unlisted]:
        add_to_list(flights + i)
    for i in range(n):
        count_in_run(shared, runs, n, runs + i, flights[i].topic, 1)


cdef inline void count_step(Shared* shared, Run* runs, Py_ssize_t n) noexcept nogil:
    """Add the next token of each of n runs to the counts."""
    cdef Flight flight
    cdef Py_ssize_t i
    for i in range(n):
        take_token(shared, runs + i, &flight)
        add_to_list(&flight)
        count_in_run(shared, runs, n, runs + i, flight.topic, 1)
        runs[i].token += 1


cdef inline Py_ssize_t share_out(const Shared* shared, Run* runs, Py_ssize_t n) noexcept nogil:
    """Give each idle run half of the longest stretch, cut between majors. Returns the new n."""
    cdef Field field = shared.major.field
    cdef Run* longest
    cdef uint64_t* cut
    cdef Py_ssize_t i
    while 0 < n < RUNS and not shared.model.exact:
        longest = runs
        for i in range(1, n):
            if runs[i].end - runs[i].token > longest.end - longest.token:
                longest = runs + i
        if longest.end - longest.token < max(shared.model.width, <Py_ssize_t>LEAST_STRETCH):
            break
        cut = longest.token + (longest.end - longest.token) // 2
        while cut < longest.end and field_of(cut[0], field) == field_of((cut - 1)[0], field):
            cut += 1
        if cut == longest.end:
            break
        runs[n].token, runs[n].end, longest.end = cut, longest.end, cut
        n += 1
    return n


cdef inline bint all_have_tokens(const Run* runs, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i
    cdef bint result = True
    for i in range(n):
        result &= runs[i].token < runs[i].end
    return result


cdef inline void visit_sparse(
    const Model* model, Side major, Side minor, Block* block, float* scratch, bint counting,
    bint flat,
) noexcept nogil:
    """Resample the block's tokens or, when `counting`, add them to the counts."""
    cdef Shared shared = shared_in(scratch, model, major, minor, block.totals, flat)
    cdef Run runs[RUNS]
    cdef Draw draws[RUNS]
    cdef Py_ssize_t i, steps, n, width = model.width
    cdef uint64_t stream = block.stream
    prepare_draws(draws, RUNS)
    for i in range(RUNS):
        runs[i] = run_in(scratch + (SHARED_ROWS + i * ROWS_PER_RUN) * width, width)
    runs[0].token, runs[0].end = block.tokens, block.tokens + block.n_tokens
    n = share_out(&shared, runs, block.n_tokens > 0)
    while n > 0 and not shared_load(model.cancelled):
        refresh(&shared, runs, n)
        steps = min(STEPS_PER_WIDTH * width, <Py_ssize_t>MOST_STEPS)
        while steps > 0 and all_have_tokens(runs, n):
            steps -= 1
            if counting:
                count_step(&shared, runs, n)
            elif n == RUNS:
                sample_step(&shared, runs, draws, RUNS, &stream)
            else:
                sample_step(&shared, runs, draws, n, &stream)
        for i in range(n):
            close_run(&shared, runs + i)
        if not all_have_tokens(runs, n):
            for i in reversed(range(n)):
                if runs[i].token == runs[i].end:
                    n -= 1
                    runs[i], runs[n] = runs[n], runs[i]
            n = share_out(&shared, runs, n)
