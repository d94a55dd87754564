kernel void collatz(global ushort *steps) {
    ulong n = get_global_id(0) + 1;
    ushort count = 0;
    for (; n != 1; count++) n = n & 1 ? 3 * n + 1 : n / 2;
    steps[get_global_id(0)] = count;
}
