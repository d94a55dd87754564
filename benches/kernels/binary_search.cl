kernel void binary_search(global uint *places, global const uint *sorted, global const uint *keys, uint n) {
    uint key = keys[get_global_id(0)], low = 0, high = n;
    while (low < high) {
        uint middle = (low + high) / 2;
        if (sorted[middle] < key) low = middle + 1;
        else high = middle;
    }
    places[get_global_id(0)] = low;
}
