// A byte-wise stream cipher for each key, with a private permutation that the data indexes.
kernel void stream_cipher(global uint *digests, global const uchar *keys) {
    uchar state[256], j = 0;
    for (int i = 0; i < 256; i++)
        state[i] = i;
    for (int i = 0; i < 256; i++) {
        uchar held = state[i];
        j += held + keys[8 * get_global_id(0) + i % 8];
        state[i] = state[j], state[j] = held;
    }
    uint digest = j = 0;
    for (int i = 1; i <= 64; i++) {
        uchar a = state[i], b = state[j += a];
        state[i] = b, state[j] = a;
        digest = 31 * digest + state[(uchar)(a + b)];
    }
    digests[get_global_id(0)] = digest;
}
