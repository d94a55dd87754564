// Merges pairs of sorted runs: each key finds its place by a search of the other run.
kernel void merge_runs(global uint *out, global const uint *in, uint length) {
    uint i = get_global_id(0), own = i & (length - 1), other = (i - own) ^ length, key = in[i], place = 0;
    bool is_second = i & length;
    for (uint step = length; step > 0; step >>= 1)
        if (place + step <= length) {
            uint probe = in[other + place + step - 1];
            if (probe < key || (probe == key && is_second))
                place += step;
        }
    out[(i & ~(2 * length - 1)) + own + place] = key;
}
