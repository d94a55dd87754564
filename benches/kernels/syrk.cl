// Accumulates in memory, with the row in dimension 0 and sizes that no vector divides.
kernel void syrk(global float *c, global const float *a, float alpha, int n, int m) {
    int i = get_global_id(0), j = get_global_id(1);
    if (i < n && j < n) {
        c[i * n + j] = 0;
        for (int k = 0; k < m; k++) c[i * n + j] += alpha * a[i * m + k] * a[j * m + k];
    }
}
