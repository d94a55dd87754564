kernel void life(global int *next, global const int *cells, int n) {
    int id = get_global_id(0), x = id % n, y = id / n, around = 0;
    if (y >= n) return;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            if (dx || dy) around += cells[(y + dy + n) % n * n + (x + dx + n) % n];
    next[id] = around == 3 || (around == 2 && cells[id]);
}
