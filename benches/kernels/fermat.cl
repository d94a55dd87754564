// Fermat's test of 63-bit numbers, by Montgomery multiplication.
ulong product(ulong a, ulong b, ulong modulus, ulong inverse) {
    ulong high = mul_hi(a, b), less = mul_hi(a * b * inverse, modulus);
    return high < less ? high - less + modulus : high - less;
}

kernel void fermat(global ulong *residues, ulong start) {
    ulong modulus = start + 2 * get_global_id(0), inverse = modulus;
    for (int i = 0; i < 5; i++)
        inverse *= 2 - modulus * inverse;
    ulong power = -modulus % modulus;
    for (int bit = 63 - clz(modulus); bit >= 0; bit--) {
        power = product(power, power, modulus, inverse);
        if (modulus - 1 >> bit & 1)
            power = 2 * power >= modulus ? 2 * power - modulus : 2 * power;
    }
    residues[get_global_id(0)] = product(power, 1, modulus, inverse);
}
