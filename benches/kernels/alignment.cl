// The score of the best alignment of two sequences for each group, filled in along anti-diagonals.
#define N 32

kernel void alignment(global int *scores, global const uchar *first, global const uchar *second, int gap) {
    local int table[(N + 1) * (N + 1)];
    int t = get_local_id(0), pair = get_group_id(0);
    table[t + 1] = table[(t + 1) * (N + 1)] = -gap * (t + 1);
    if (t == 0)
        table[0] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int diagonal = 0; diagonal < 2 * N - 1; diagonal++) {
        int row = diagonal - t;
        if (row >= 0 && row < N) {
            int at = (row + 1) * (N + 1) + t + 1;
            int match = (first[pair * N + row] & 3) == (second[pair * N + t] & 3) ? 5 : -3;
            table[at] = max(table[at - N - 2] + match, max(table[at - 1], table[at - N - 1]) - gap);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    scores[pair * N + t] = table[N * (N + 1) + t + 1];
}
