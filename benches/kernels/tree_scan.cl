// An exclusive scan with an up-sweep and a down-sweep.
kernel void tree_scan(global int *out, global const int *in, local int *tree) {
    int me = get_local_id(0), n = 2 * get_local_size(0), base = get_group_id(0) * n, gap = 1;
    tree[2 * me] = in[base + 2 * me];
    tree[2 * me + 1] = in[base + 2 * me + 1];
    for (int active = n / 2; active > 0; active /= 2, gap *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < active) tree[gap * (2 * me + 2) - 1] += tree[gap * (2 * me + 1) - 1];
    }
    if (me == 0) tree[n - 1] = 0;
    for (int active = 1; active < n; active *= 2) {
        gap /= 2;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < active) {
            int left = gap * (2 * me + 1) - 1, right = left + gap, before = tree[left];
            tree[left] = tree[right];
            tree[right] += before;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[base + 2 * me] = tree[2 * me];
    out[base + 2 * me + 1] = tree[2 * me + 1];
}
