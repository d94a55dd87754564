//! A cursor over the words of one instruction.

use super::Outcome;

#[derive(Clone, Copy)]
pub struct Operands<'a>(pub &'a [u32]);

impl<'a> Operands<'a> {
    /// The next `count` words.
    pub fn split(&mut self, count: usize) -> Outcome<Self> {
        self.0.split_off(..count).map(Self).ok_or_else(|| "it has too few operands".into())
    }

    pub fn word(&mut self) -> Outcome<u32> {
        Ok(self.split(1)?.0[0])
    }

    pub fn words<const N: usize>(&mut self) -> Outcome<[u32; N]> {
        let words = self.split(N)?.0;
        Ok(std::array::from_fn(|index| words[index]))
    }

    /// A value of one of SPIR-V's enumerations.
    pub fn named<T>(&mut self, from_u32: fn(u32) -> Option<T>) -> Outcome<T> {
        let word = self.word()?;
        from_u32(word).ok_or_else(|| format!("the operand {word} is unknown"))
    }

    /// A number of this width.
    pub fn literal(&mut self, bits: u32) -> Outcome<u64> {
        let words = self.split(bits.div_ceil(32) as usize)?.0;
        Ok(cruller_ir::truncate(words.iter().rev().fold(0, |high, &word| high << 32 | u64::from(word)), bits))
    }

    pub fn string(&mut self) -> Outcome<String> {
        let bytes: Vec<_> = self.0.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
        self.split(bytes.len() / 4 + 1)?;
        String::from_utf8(bytes).map_err(|_| "a string is not UTF-8".into())
    }
}
