// A matrix product as it is tuned for GPUs: tiles in local memory, and a block of 4 by 4 results in registers.
#define TILE 64
#define DEPTH 16
#define EACH 4
#define SIDE (TILE / EACH)

kernel __attribute__((reqd_work_group_size(SIDE, SIDE, 1))) void
sgemm_blocked(global float *c, global const float4 *a, global const float4 *b, int n) {
    local float left[DEPTH][TILE + 1], right[DEPTH][TILE];
    int tx = get_local_id(0), ty = get_local_id(1), t = ty * SIDE + tx;
    int x0 = TILE * get_group_id(0), y0 = TILE * get_group_id(1);
    float sum[EACH][EACH] = {{0}};
    for (int k0 = 0; k0 < n; k0 += DEPTH) {
        float4 v = a[((y0 + t / 4) * n + k0) / 4 + t % 4];
        int k = t % 4 * 4;
        left[k][t / 4] = v.x, left[k + 1][t / 4] = v.y, left[k + 2][t / 4] = v.z, left[k + 3][t / 4] = v.w;
        vstore4(b[((k0 + ty) * n + x0) / 4 + tx], tx, right[ty]);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (k = 0; k < DEPTH; k++)
            for (int i = 0; i < EACH; i++)
                for (int j = 0; j < EACH; j++)
                    sum[i][j] += left[k][ty * EACH + i] * right[k][tx * EACH + j];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = 0; i < EACH; i++)
        for (int j = 0; j < EACH; j++)
            c[(y0 + ty * EACH + i) * n + x0 + tx * EACH + j] = sum[i][j];
}
