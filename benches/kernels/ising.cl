// Updates the spins of one colour of a chequerboard, with random numbers from a hash.
kernel void ising(global char *next, global const char *spins, int n, float coupling, uint seed) {
    int y = get_global_id(1), x = 2 * get_global_id(0) + (y & 1), own = spins[y * n + x];
    int around = spins[y * n + (x + 1) % n] + spins[y * n + (x + n - 1) % n] + spins[(y + 1) % n * n + x] +
                 spins[(y + n - 1) % n * n + x];
    uint random = (y * n + x) * 0x85ebca6bu ^ seed;
    random = (random ^ random >> 15) * 0xc2b2ae35u;
    next[y * n + x] = (random >> 8) * 0x1p-24f < exp(-2 * coupling * own * around) ? -own : own;
}
