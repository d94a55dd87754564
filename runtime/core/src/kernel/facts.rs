//! Finding the [`Facts`] of a launch, and comparing them with a variant's. Each launch does both, so neither allocates.

use std::sync::Arc;

use cruller_program::{ArgumentFact, BUFFER_ALIGNMENT, Code, Facts, Parameter, ParameterKind, SMALL_LIMIT, Target};
use smallvec::SmallVec;

use super::launch::Slot;
use super::variants::Variants;
use crate::device::{Binding, MEMORY_ALIGNMENT, NdRange};

/// All that is true of one launch.
pub(super) struct Observation {
    /// The facts of the range, without any of the arguments'.
    general: Facts,
    /// By the index of the argument.
    arguments: SmallVec<Option<ArgumentFact>, 16>,
    /// The work-items in the range.
    pub items: u64,
    /// The work-items in a full group.
    pub group_size: u32,
}

impl Observation {
    pub fn new(
        variants: &Variants,
        generic: &Code,
        range: &NdRange,
        block: &[u8],
        slots: &[Slot],
        bindings: &[Binding],
    ) -> Self {
        let unbounded = slots.iter().any(|slot| matches!(slot, Slot::Unbounded));
        // Gen reaches a buffer through a surface that starts at the pointer, so what lies before it is out of reach.
        // Checks take it to start there too.
        let is_gen = matches!(variants.processor.info().target, Target::Gen(_));
        let inside = (is_gen || variants.is_checked()) && slots.iter().any(|slot| matches!(slot, Slot::Memory(_, 1..)));
        // A surface must be aligned too, and a buffer over shared virtual memory need not be.
        let unaligned = is_gen && bindings.iter().any(|binding| !binding.bytes.start.is_multiple_of(MEMORY_ALIGNMENT));
        let huge = unbounded
            || inside
            || unaligned
            || bindings.iter().any(|binding| binding.image.is_some() && variants.processor.driver.is_unusual(binding))
            || (0..3).any(|d| range.offset[d] + range.global_size[d] > SMALL_LIMIT)
            || bindings.iter().any(|binding| binding.bytes.len() as u64 > SMALL_LIMIT);

        let argument = |(index, (parameter, slot)): (usize, (&Parameter, &Slot))| {
            let bits =
                || cruller_program::little_endian(&block[parameter.offset as usize..][..parameter.size as usize]);
            match (slot, parameter.kind) {
                (Slot::Local(size), _) => Some(ArgumentFact::Local(*size as u32)),
                (Slot::Memory(..), _) => {
                    let own = bindings.iter().find(|binding| binding.parameter == Some(index))?;
                    Some(memory_fact(own, bits(), (!unbounded).then_some(bindings)))
                }
                (_, ParameterKind::Sampler) => Some(ArgumentFact::Sampler(bits() as u32)),
                (_, ParameterKind::Value) if generic.shaping_arguments.contains(&(index as u32)) => {
                    Some(ArgumentFact::Integer(bits()))
                }
                _ => None,
            }
        };
        Self {
            general: Facts {
                huge,
                local_size: range.is_uniform().then_some(range.local_size),
                global_size: Some(range.global_size),
                zero_offset: range.offset == [0; 3],
                ..Facts::default()
            },
            arguments: variants.signature.parameters.iter().zip(slots).enumerate().map(argument).collect(),
            items: range.items(),
            group_size: range.local_size.iter().product(),
        }
    }

    pub fn is_huge(&self) -> bool {
        self.general.huge
    }

    /// The strongest promises that the launch keeps.
    pub fn facts(&self) -> Facts {
        let known = (0..).zip(&self.arguments).filter_map(|(index, fact)| Some((index, fact.clone()?)));
        let mut facts = Facts { arguments: known.collect(), ..self.general.clone() };
        self.weaken(&mut facts);
        facts
    }

    /// Whether the launch keeps these promises.
    pub fn keeps(&self, facts: &Facts) -> bool {
        let seen = &self.general;
        (facts.huge || !seen.huge)
            && (seen.zero_offset || !facts.zero_offset)
            && facts.local_size.is_none_or(|size| seen.local_size == Some(size))
            && facts.global_size.is_none_or(|size| seen.global_size == Some(size))
            && facts.arguments.iter().all(|(&index, fact)| self.common(index, fact).as_ref() == Some(fact))
    }

    /// Takes from `facts` all that the launch does not keep.
    pub fn weaken(&self, facts: &mut Facts) {
        let seen = &self.general;
        facts.huge |= seen.huge;
        facts.zero_offset &= seen.zero_offset;
        facts.local_size.take_if(|size| seen.local_size != Some(*size));
        facts.global_size.take_if(|size| seen.global_size != Some(*size));
        facts.arguments.retain(|&index, fact| self.common(index, fact).map(|common| *fact = common).is_some());
    }

    /// The part of `fact` that holds of an argument, if any does.
    fn common(&self, index: u32, fact: &ArgumentFact) -> Option<ArgumentFact> {
        use ArgumentFact::Buffer;
        match (fact, self.arguments.get(index as usize)?.as_ref()?) {
            (Buffer { aligned, disjoint }, Buffer { aligned: is_aligned, disjoint: is_disjoint }) => {
                let (aligned, disjoint) = (aligned & is_aligned, disjoint & is_disjoint);
                (aligned || disjoint).then_some(Buffer { aligned, disjoint })
            }
            (fact, seen) => (fact == seen).then(|| fact.clone()),
        }
    }

    #[cfg(test)]
    pub fn of_integer(items: u64, value: u64) -> Self {
        let general = Facts { local_size: Some([1; 3]), global_size: Some([items, 1, 1]), ..Facts::default() };
        Self { general, arguments: SmallVec::from([Some(ArgumentFact::Integer(value))]), items, group_size: 1 }
    }
}

/// How much a variant knows. Of two that suit a launch, the one that knows more is taken to be faster.
pub(super) fn strength(facts: &Facts) -> usize {
    let argument = |fact: &ArgumentFact| match fact {
        ArgumentFact::Buffer { aligned, disjoint } => usize::from(*aligned) + usize::from(*disjoint),
        _ => 1,
    };
    let general = [!facts.huge, facts.zero_offset, facts.local_size.is_some(), facts.global_size.is_some()];
    general.into_iter().map(usize::from).chain(facts.arguments.values().map(argument)).sum()
}

/// `all` is all memory that the launch reaches, if that is known.
fn memory_fact(own: &Binding, address: u64, all: Option<&[Binding]>) -> ArgumentFact {
    match own.image {
        Some(image) => {
            ArgumentFact::Image { order: image.format.order as u32, data_type: image.format.data_type as u32 }
        }
        None => ArgumentFact::Buffer {
            aligned: address != 0 && address.is_multiple_of(BUFFER_ALIGNMENT),
            disjoint: all.is_some_and(|all| all.iter().all(|other| std::ptr::eq(own, other) || !overlap(own, other))),
        },
    }
}

/// Two allocations can share bytes too, when both use the application's memory in place.
fn overlap(one: &Binding, other: &Binding) -> bool {
    let (first, second) = match (one.memory.host(), other.memory.host()) {
        (Some(first), Some(second)) => (first.address(), second.address()),
        _ if Arc::ptr_eq(one.memory, other.memory) => (0, 0),
        _ => return false,
    };
    first + one.bytes.start < second + other.bytes.end && second + other.bytes.start < first + one.bytes.end
}
