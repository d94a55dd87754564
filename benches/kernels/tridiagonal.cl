// Solves a tridiagonal system along each row of a grid, with global memory for every temporary.
kernel void tridiagonal(global float *x, global float *scale, global const float *right, int n) {
    int row = get_global_id(0);
    if (row < n) {
        scale[row * n] = 0.25f;
        x[row * n] = right[row * n] / 4;
        for (int i = 1; i < n; i++) {
            scale[row * n + i] = 1 / (4 - scale[row * n + i - 1]);
            x[row * n + i] = (right[row * n + i] - x[row * n + i - 1]) * scale[row * n + i];
        }
        for (int i = n - 2; i >= 0; i--)
            x[row * n + i] -= scale[row * n + i] * x[row * n + i + 1];
    }
}
