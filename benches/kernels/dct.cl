kernel void dct(global float *out, global const float *in, constant float *basis, int w) {
    local float block[8][8], rows[8][8];
    int x = get_local_id(0), y = get_local_id(1), at = get_global_id(1) * w + get_global_id(0);
    block[y][x] = in[at];
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    for (int k = 0; k < 8; k++) sum += block[y][k] * basis[x * 8 + k];
    rows[y][x] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum = 0;
    for (int k = 0; k < 8; k++) sum += rows[k][x] * basis[y * 8 + k];
    out[at] = sum;
}
