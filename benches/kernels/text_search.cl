// Counts the places where each of some words occurs in a text.
kernel void text_search(global uint *counts, global const char *text, constant char *words, uint length, uint count) {
    size_t at = get_global_id(0);
    for (uint w = 0; w < count; w++) {
        uint same = 0;
        while (same < 6 && at + same < length && text[at + same] == words[6 * w + same])
            same++;
        if (same == 6)
            atomic_inc(&counts[w]);
    }
}
