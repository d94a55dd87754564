// A lattice Boltzmann step with nine speeds in a structure, periodic edges, and obstacles.
typedef struct {
    float speeds[9];
} Cell;

constant int DX[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, DY[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
constant int OPPOSITE[9] = {0, 3, 4, 1, 2, 7, 8, 5, 6};

kernel void lattice(global Cell *out, global const Cell *in, global const int *ground, int n, float omega) {
    int x = get_global_id(0), y = get_global_id(1);
    float f[9], density = 0, ux = 0, uy = 0;
    for (int k = 0; k < 9; k++) {
        f[k] = in[(y - DY[k] + n) % n * n + (x - DX[k] + n) % n].speeds[k];
        density += f[k], ux += DX[k] * f[k], uy += DY[k] * f[k];
    }
    if (ground[y * n + x] == 0) {
        for (int k = 0; k < 9; k++)
            out[y * n + x].speeds[k] = f[OPPOSITE[k]];
        return;
    }
    ux /= density, uy /= density;
    for (int k = 0; k < 9; k++) {
        float u = DX[k] * ux + DY[k] * uy, weight = k == 0 ? 4.f / 9 : k < 5 ? 1.f / 9 : 1.f / 36;
        float balance = weight * density * (1 + 3 * u + 4.5f * u * u - 1.5f * (ux * ux + uy * uy));
        out[y * n + x].speeds[k] = f[k] + omega * (balance - f[k]);
    }
}
