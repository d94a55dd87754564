//! The launch facts that a command line can give.

use anyhow::{Context, Result, bail};
use cruller_program::{ArgumentFact, Facts, ParameterKind, Signature};

use crate::numbers;

#[derive(clap::Args)]
#[group(id = "facts")]
pub struct Arguments {
    /// The size of every group, such as 256 or 16,16.
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = numbers::size::<u32>)]
    local_size: Option<([u32; 3], u32)>,
    /// The size of the range, which then has no offset.
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = numbers::size::<u64>)]
    global_size: Option<([u64; 3], u32)>,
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

impl Arguments {
    pub fn for_kernel(&self, kernel: &Signature) -> Result<Facts> {
        let mut facts = Facts {
            huge: self.huge,
            local_size: self.local_size.map(|(size, _)| size),
            global_size: self.global_size.map(|(size, _)| size),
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
                (ParameterKind::Value, None) if (1..=8).contains(&parameter.size) => ArgumentFact::Integer(
                    numbers::integer::<i128>(value)? as u64 & u64::MAX >> (64 - 8 * parameter.size),
                ),
                (ParameterKind::Sampler, None) => ArgumentFact::Sampler(numbers::integer(value)?),
                (ParameterKind::Local { .. }, None) => ArgumentFact::Local(numbers::integer(value)?),
                (ParameterKind::Image(..), Some((order, data_type))) => {
                    ArgumentFact::Image { order: numbers::integer(order)?, data_type: numbers::integer(data_type)? }
                }
                _ => bail!("'{value}' does not suit '{name}', of type {}", parameter.type_name),
            };
            facts.arguments.insert(index, fact);
        }
        Ok(facts)
    }
}
