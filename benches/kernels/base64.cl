// Three bytes to four letters.
char letter(uint six) {
    return six < 26 ? 'A' + six : six < 52 ? 'a' + six - 26 : six < 62 ? '0' + six - 52 : six == 62 ? '+' : '/';
}

kernel void base64(global char4 *text, global const uchar *bytes, uint count) {
    uint i = get_global_id(0);
    if (i < count) {
        uint word = bytes[3 * i] << 16 | bytes[3 * i + 1] << 8 | bytes[3 * i + 2];
        text[i] = (char4)(letter(word >> 18), letter(word >> 12 & 63), letter(word >> 6 & 63), letter(word & 63));
    }
}
