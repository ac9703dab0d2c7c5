// Count tables: their histograms, their sums, and their passage to and from compressed rows.
// The last three only move cells, so they serve for int and float alike.

// A thread for each cell, as in the next. See engines/histograms.py for the sheets.
KERNEL tally_cells(
    const int *cells, u64 *small, i64 *large, u64 *n_large, i64 n_cells, i64 n_topics,
    i64 n_columns, i64 height
) {
    i64 i = thread_number();
    int count = i < n_cells ? cells[i] : 0;
    if (count == 0) return;
    i64 column = i % n_topics % n_columns;
    if (count < height) {
        atomicAdd(small + count * n_columns + column, 1ULL);
    } else {
        u64 place = atomicAdd(n_large, 1ULL);
        large[2 * place] = column, large[2 * place + 1] = count;
    }
}

KERNEL add_cells(const int *cells, float *sums, i64 n_cells) {
    i64 i = thread_number();
    if (i < n_cells && cells[i]) sums[i] += cells[i];
}

// A warp for each row, as in the next two.
KERNEL measure_rows(const u32 *cells, i64 *lengths, i64 n_rows, i64 n_topics) {
    i64 row = warp_number();
    if (row >= n_rows) return;
    int length = 0;
    for (int k = lane(); k < n_topics; k += WARP) length += cells[row * n_topics + k] != 0;
    length = sum_of_lanes(length);
    if (lane() == 0) lengths[row] = length;
}

KERNEL compress_rows(
    const u32 *cells, const i64 *starts, u16 *topics, u32 *values, i64 n_rows, i64 n_topics
) {
    i64 row = warp_number();
    if (row >= n_rows) return;
    i64 start = starts[row];
    for (int k = lane(); k < n_topics + lane(); k += WARP) {
        u32 value = k < n_topics ? cells[row * n_topics + k] : 0;
        u32 used = __ballot_sync(ALL, value != 0);
        i64 place = start + __popc(used & ((1U << lane()) - 1));
        if (value) topics[place] = k, values[place] = value;
        start += __popc(used);
    }
}

KERNEL expand_rows(
    u32 *cells, const i64 *starts, const u16 *topics, const u32 *values, i64 n_rows, i64 n_topics
) {
    i64 row = warp_number();
    if (row >= n_rows) return;
    for (i64 i = starts[row] + lane(); i < starts[row + 1]; i += WARP)
        cells[row * n_topics + topics[i]] = values[i];
}
