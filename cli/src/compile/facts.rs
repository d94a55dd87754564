//! The launch facts that a command line can give.

use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use cruller_program::{ArgumentFact, Facts, ParameterKind, Signature};

#[derive(clap::Args)]
#[group(id = "facts")]
pub struct Arguments {
    /// The size of every group, such as 256 or 16,16.
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = parse_size::<u32>)]
    local_size: Option<[u32; 3]>,
    /// The size of the range, which then has no offset.
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = parse_size::<u64>)]
    global_size: Option<[u64; 3]>,
    /// An integer's value, a sampler's bits, the bytes of a local array, or an image's ORDER,TYPE as numbers.
    #[arg(long = "arg", value_name = "NAME=VALUE")]
    arguments: Vec<String>,
    /// Every buffer is aligned and overlaps no other.
    #[arg(long)]
    disjoint: bool,
    /// Buffers and ids may need more than 31 bits.
    #[arg(long)]
    huge: bool,
}

fn parse_size<T: FromStr + From<u8> + Copy + PartialEq>(text: &str) -> Result<[T; 3]> {
    let mut size = [T::from(1); 3];
    ensure!(text.split(',').count() <= size.len(), "expected at most three numbers");
    for (length, word) in size.iter_mut().zip(text.split(',')) {
        *length = word.parse().ok().filter(|length| *length != T::from(0)).context("expected a positive number")?;
    }
    Ok(size)
}

/// A decimal number, or a hexadecimal one after `0x`.
fn parse_number<T: TryFrom<i128>>(text: &str) -> Result<T> {
    let number = text.strip_prefix("0x").map_or(text.parse(), |digits| i128::from_str_radix(digits, 16));
    number.ok().and_then(|number| number.try_into().ok()).with_context(|| format!("'{text}' is not a number that fits"))
}

impl Arguments {
    pub fn for_kernel(&self, kernel: &Signature) -> Result<Facts> {
        let mut facts = Facts {
            huge: self.huge,
            local_size: self.local_size,
            global_size: self.global_size,
            zero_offset: self.global_size.is_some(),
            ..Facts::default()
        };
        for (index, parameter) in (0..).zip(&kernel.parameters) {
            if self.disjoint && matches!(parameter.kind, ParameterKind::Global | ParameterKind::Constant) {
                facts.arguments.insert(index, ArgumentFact::Buffer { aligned: true, disjoint: true });
            }
        }
        for argument in &self.arguments {
            let (name, value) = argument.split_once('=').context("--arg takes NAME=VALUE")?;
            let found = (0..).zip(&kernel.parameters).find(|(_, parameter)| parameter.name == name);
            let (index, parameter) = found.with_context(|| format!("'{}' has no parameter '{name}'", kernel.name))?;
            let fact = match (parameter.kind, value.split_once(',')) {
                (ParameterKind::Value, None) if parameter.size <= 8 => {
                    ArgumentFact::Integer(parse_number::<i128>(value)? as u64 & u64::MAX >> (64 - 8 * parameter.size))
                }
                (ParameterKind::Sampler, None) => ArgumentFact::Sampler(parse_number(value)?),
                (ParameterKind::Local { .. }, None) => ArgumentFact::Local(parse_number(value)?),
                (ParameterKind::Image(..), Some((order, data_type))) => {
                    ArgumentFact::Image { order: parse_number(order)?, data_type: parse_number(data_type)? }
                }
                _ => bail!("'{value}' does not suit '{name}', of type {}", parameter.type_name),
            };
            facts.arguments.insert(index, fact);
        }
        Ok(facts)
    }
}
