//! The rules of regions, and of how operands lie in registers.

use cruller_program::Generation::{Gen7, Gen8, Gen9};

use super::{Subject, Verdict, direct_offset, rule};
use crate::{Form, Opcode, Place, REGISTER_BYTES, REGISTER_COUNT, Region, RegisterSource, Type};

pub fn check(subject: &Subject) -> Verdict {
    let instruction = subject.instruction;
    let widest = subject.types().map(|ty| subject.element_size(ty)).max().unwrap_or(1);
    let bytes = widest * usize::from(instruction.exec_size);
    rule(bytes <= 2 * REGISTER_BYTES, "the channels of the widest type fill at most two registers")?;
    let destination = instruction.destination;
    let is_aligned = |place, ty: Type| direct_offset(place).is_none_or(|offset| offset.is_multiple_of(ty.size()));
    let sources_aligned = subject.register_sources().all(|source| is_aligned(source.place, source.ty));
    rule(sources_aligned && is_aligned(destination.place, destination.ty), "an operand is aligned to its type")?;
    if subject.is_align16() {
        rule(bytes <= REGISTER_BYTES || subject.generation > Gen7, "on Gen7 an Align16 operand fills one register")?;
        return align16(subject);
    }
    rule(destination.stride != 0 || subject.writes_null(), "the stride of a destination is not zero")?;
    let written = Footprint::new(subject, destination.place, destination.ty, Region::strided(destination.stride));
    written.check_span()?;
    for (index, source) in subject.register_sources().enumerate() {
        let read = Footprint::new(subject, source.place, source.ty, source.region);
        if source.region.vertical == Region::ADDRESS_PER_ROW {
            address_per_row(subject, index, source, &written)?;
        } else if !matches!(instruction.opcode, Opcode::Line | Opcode::Pln) {
            parameters(source.region, instruction.exec_size)?;
            read.check_span()?;
            read.check_rows(source.region.width)?;
            if !subject.writes_null() && source.place.register().is_some() {
                register_pairs(subject, source, &read, &written)?;
            }
        }
    }
    let must_split = subject.generation <= Gen8 || instruction.opcode == Opcode::Math;
    let is_even = !written.spans_two() || written.is_split_evenly(REGISTER_BYTES);
    rule(is_even || !must_split, "a destination in two registers has half of its channels in each")
}

/// The byte offset of each channel's element from the start of the operand's first register.
struct Footprint {
    place: Place,
    offsets: Vec<usize>,
}

impl Footprint {
    fn new(subject: &Subject, place: Place, ty: Type, region: Region) -> Self {
        let start = usize::from(direct_offset(place).unwrap_or(0));
        let offset = |channel| start + region.element(channel) * subject.element_size(ty);
        Self { place, offsets: (0..subject.instruction.exec_size.into()).map(offset).collect() }
    }

    fn last_register(&self) -> usize {
        self.offsets.iter().max().map_or(0, |offset| offset / REGISTER_BYTES)
    }

    fn spans_two(&self) -> bool {
        self.last_register() > 0
    }

    /// Whether half of the channels lie below a boundary.
    fn is_split_evenly(&self, boundary: usize) -> bool {
        self.offsets.iter().filter(|&&offset| offset < boundary).count() * 2 == self.offsets.len()
    }

    fn check_span(&self) -> Verdict {
        rule(self.last_register() < 2, "an operand spans at most two registers")?;
        let first = self.place.general_address().map_or(0, |address| address / REGISTER_BYTES);
        rule(first + self.last_register() < REGISTER_COUNT, "an operand ends within the register file")
    }

    fn check_rows(&self, width: u8) -> Verdict {
        let stays = |row: &[usize]| row.iter().all(|offset| offset / REGISTER_BYTES == row[0] / REGISTER_BYTES);
        rule(self.offsets.chunks(width.into()).all(stays), "only the vertical stride crosses into another register")
    }
}

fn parameters(Region { vertical, width, horizontal }: Region, exec_size: u8) -> Verdict {
    rule(width <= exec_size, "a row is no wider than the execution size")?;
    let is_one_row = width == exec_size && horizontal != 0;
    rule(!is_one_row || vertical == width * horizontal, "the vertical stride of a single row is its length")?;
    rule(width > 1 || horizontal == 0, "rows of one element have no horizontal stride")?;
    rule(exec_size > 1 || vertical == 0, "a single channel has no vertical stride")?;
    rule(vertical != 0 || horizontal != 0 || width == 1, "a scalar has rows of one element")
}

fn address_per_row(subject: &Subject, index: usize, source: &RegisterSource, written: &Footprint) -> Verdict {
    let Place::Indirect { address, .. } = source.place else {
        return rule(false, "only an indirect source has an address for each row");
    };
    rule(index == 0, "only the first source has an address for each row")?;
    let rows = subject.instruction.exec_size.div_ceil(source.region.width);
    let addresses = if subject.generation < Gen8 { 8 } else { 16 };
    rule(address + rows <= addresses, "the address register has an address for each row")?;
    rule(
        !written.spans_two() || subject.generation >= Gen8,
        "before Gen8, rows with their own addresses fill one register",
    )
}

/// Before Gen9 an instruction that spans two registers runs as two halves, which step all operands alike.
fn register_pairs(subject: &Subject, source: &RegisterSource, read: &Footprint, written: &Footprint) -> Verdict {
    if subject.generation >= Gen9 {
        return Ok(());
    }
    if read.spans_two() && !written.spans_two() {
        let oword = REGISTER_BYTES / 2;
        let in_one = written.offsets.iter().all(|offset| offset / oword == written.offsets[0] / oword);
        rule(
            in_one || written.is_split_evenly(oword),
            "two source registers fill one oword of the destination, or both evenly",
        )?;
    }
    if subject.generation >= Gen8 || !written.spans_two() {
        return Ok(());
    }
    if read.spans_two() {
        let in_step =
            read.offsets.iter().zip(&written.offsets).all(|(from, to)| from / REGISTER_BYTES == to / REGISTER_BYTES);
        rule(in_step, "before Gen8 each destination register comes from one source register")?;
        let second_start = read.offsets[read.offsets.len() / 2];
        return rule(
            second_start == read.offsets[0] + REGISTER_BYTES,
            "before Gen8 both source registers are read at one offset",
        );
    }
    let (exec_size, destination) = (subject.instruction.exec_size, subject.instruction.destination);
    let stride = source.region.stride(exec_size);
    let widens_words = matches!(source.ty, Type::W | Type::UW) && stride == Some(1) && destination.ty.size() == 4;
    let is_excepted = stride == Some(0) || widens_words && destination.stride == 1;
    rule(is_excepted, "before Gen8 a destination in two registers needs a source in two, a scalar or packed words")
}

fn align16(subject: &Subject) -> Verdict {
    let instruction = subject.instruction;
    if instruction.opcode.latest_form() != Form::Ternary {
        let is_known = |vertical| matches!(vertical, 0 | 4) || vertical == 2 && subject.generation > Gen7;
        let are_known = subject.register_sources().all(|source| is_known(source.region.vertical));
        return rule(are_known, "the vertical stride of Align16 is 0 or 4, or from Gen7.5 also 2");
    }
    let group_bytes = |ty: Type| (ty.size() * 4).min(16);
    let starts_group = |place, ty| direct_offset(place).is_some_and(|offset| offset.is_multiple_of(group_bytes(ty)));
    let destination = instruction.destination;
    rule(starts_group(destination.place, destination.ty), "the destination of three sources starts a group of four")?;
    for source in subject.register_sources() {
        if source.region == Region::SCALAR {
            rule(source.ty != Type::DF, "a double cannot be replicated")?;
        } else {
            rule(starts_group(source.place, source.ty), "each of three sources is a scalar or starts a group of four")?;
            Footprint::new(subject, source.place, source.ty, source.region).check_span()?;
        }
    }
    Footprint::new(subject, destination.place, destination.ty, Region::QUADS).check_span()
}
