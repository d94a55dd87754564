// The smoothed density at each particle, from those in the nine cells around it. Particles are sorted by cell.
kernel void density(global float *out, global const float2 *places, global const uint *starts, int side, uint n) {
    uint i = get_global_id(0);
    if (i >= n)
        return;
    float2 own = places[i];
    int2 cell = convert_int2(own);
    float sum = 0;
    for (int y = max(cell.y - 1, 0); y <= min(cell.y + 1, side - 1); y++)
        for (int x = max(cell.x - 1, 0); x <= min(cell.x + 1, side - 1); x++)
            for (uint j = starts[y * side + x]; j < starts[y * side + x + 1]; j++) {
                float2 apart = places[j] - own;
                float left = 1 - dot(apart, apart);
                if (left > 0)
                    sum += left * left * left;
            }
    out[i] = sum;
}
