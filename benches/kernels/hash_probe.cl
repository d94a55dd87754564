// Looks keys up in a table with open addressing, where 0 marks a free slot.
kernel void hash_probe(global int *steps, global const uint *keys, global const uint *table, uint mask) {
    uint key = keys[get_global_id(0)], slot = key * 0x9e3779b1u >> 8;
    int count = 1;
    while (table[slot & mask] != key && table[slot & mask] != 0)
        slot++, count++;
    steps[get_global_id(0)] = table[slot & mask] == key ? count : -count;
}
