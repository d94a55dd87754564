//! Program-scope variables and constants as bytes.
//!
//! Variables live in the program's data, which all kernels share. So do constants that hold pointers or that such
//! pointers reach, since the driver relocates only that memory. Any other constant is copied into each kernel that
//! uses it, unless one kernel can pass its address to another.

use cruller_program::{ProgramData, little_endian};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::limits::MAX_PROGRAM_DATA;
use crate::llvm::{AddressSpace, Layout, Module, Opcode, Value, ValueKind};
use crate::{Error, Result, spir};

/// A constant's bytes.
#[derive(Default)]
pub struct Image {
    pub bytes: Vec<u8>,
    /// The pointers among them: where each lies, and the global that the number there is an offset into.
    pub pointers: Vec<(u64, Value)>,
}

/// The alignment of a global variable.
pub fn alignment(global: Value, layout: Layout) -> u32 {
    global.alignment().max(layout.align(global.value_type()))
}

/// The first contents of a global variable.
pub fn image(global: Value, layout: Layout) -> Result<Image> {
    let mut image = Image { bytes: vec![0; layout.size(global.value_type()) as usize], pointers: Vec::new() };
    global
        .initializer()
        .and_then(|value| image.write(value, 0, layout))
        .ok_or_else(|| Error::program(format!("the initialiser of '{}' is not supported", global.name())))?;
    Ok(image)
}

impl Image {
    fn write(&mut self, constant: Value, at: u64, layout: Layout) -> Option<()> {
        let ty = constant.ty();
        if constant.is_zero() || constant.is_undefined() {
        } else if let Some(bytes) = constant.raw_data() {
            self.bytes[at as usize..][..bytes.len()].copy_from_slice(bytes);
        } else if ty.has_members() {
            for index in 0..ty.member_count() {
                self.write(constant.member(index as u32)?, at + layout.member_offset(ty, index), layout)?;
            }
        } else {
            let (base, bits) = evaluate(constant, layout)?;
            self.pointers.extend(base.map(|global| (at, global)));
            let size = layout.bits(ty).div_ceil(8) as usize;
            self.bytes[at as usize..][..size].copy_from_slice(bits.to_le_bytes().get(..size)?);
        }
        Some(())
    }
}

/// A scalar constant as a number, and the global whose address is added to it.
pub fn evaluate(constant: Value, layout: Layout) -> Option<(Option<Value>, u64)> {
    match (constant.kind(), constant.opcode()) {
        (ValueKind::LLVMConstantIntValueKind, _) => Some((None, constant.as_int()?)),
        (ValueKind::LLVMConstantFPValueKind, _) => Some((None, constant.float_bits())),
        (ValueKind::LLVMGlobalVariableValueKind, _) => Some((Some(constant), 0)),
        // Only blocks take a function's address, and they are called by name.
        (ValueKind::LLVMConstantPointerNullValueKind | ValueKind::LLVMFunctionValueKind, _) => Some((None, 0)),
        (_, Some(Opcode::LLVMAddrSpaceCast | Opcode::LLVMPtrToInt | Opcode::LLVMIntToPtr | Opcode::LLVMBitCast)) => {
            evaluate(constant.operand(0), layout)
        }
        (_, Some(Opcode::LLVMGetElementPtr)) => {
            let (base, start) = evaluate(constant.operand(0), layout)?;
            let offset = Offset::of(constant, layout);
            offset.terms.is_empty().then_some((base, start.wrapping_add(offset.constant)))
        }
        _ => None,
    }
}

/// What a `getelementptr` adds to its pointer, in bytes that wrap.
pub struct Offset {
    /// The variable indices, which are signed, each with its stride.
    pub terms: Vec<(Value, u64)>,
    pub constant: u64,
}

impl Offset {
    /// Steps through the type at each index. The instruction and the constant expression are alike.
    pub fn of(address: Value, layout: Layout) -> Self {
        let mut offset = Self { terms: Vec::new(), constant: 0 };
        let mut ty = address.indexed_type();
        for (depth, index) in address.operands().skip(1).enumerate() {
            if depth > 0 && ty.is_structure() {
                offset.constant = offset.constant.wrapping_add(layout.member_offset(ty, index.unsigned()));
                ty = ty.member(index.unsigned());
                continue;
            }
            if depth > 0 {
                ty = ty.element();
            }
            match index.as_int() {
                Some(_) => {
                    offset.constant =
                        offset.constant.wrapping_add((index.signed() as u64).wrapping_mul(layout.size(ty)));
                }
                None => offset.terms.push((index, layout.size(ty))),
            }
        }
        offset
    }
}

/// Whether this declares a variable that is only ever read and written as the type that it has.
fn is_plain_variable(variable: Value) -> bool {
    let is_plain = |user: Value| match user.opcode() {
        Some(Opcode::LLVMLoad) => user.ty() == variable.allocated_type(),
        Some(Opcode::LLVMStore) => user.operand(0) != variable && user.operand(0).ty() == variable.allocated_type(),
        _ => false,
    };
    variable.opcode() == Some(Opcode::LLVMAlloca) && variable.users().into_iter().all(is_plain)
}

/// Whether a constant's address may get into memory or into an integer, either of which can take it to another kernel.
fn escapes(constant: Value) -> bool {
    use Opcode::*;
    let is_distance = |value: Value| {
        value.opcode() == Some(LLVMSub) && value.operands().all(|side| side.opcode() == Some(LLVMPtrToInt))
    };
    let (mut pending, mut seen) = (vec![constant], FxHashSet::default());
    while let Some(pointer) = pending.pop() {
        for user in pointer.users() {
            let copies = match user.opcode() {
                Some(LLVMLoad | LLVMICmp) => continue,
                Some(LLVMPtrToInt) if user.users().into_iter().all(is_distance) => continue,
                Some(LLVMGetElementPtr | LLVMBitCast | LLVMSelect | LLVMPHI) => vec![user],
                Some(LLVMStore) if is_plain_variable(user.operand(1)) => {
                    user.operand(1).users().into_iter().filter(|access| access.opcode() == Some(LLVMLoad)).collect()
                }
                Some(LLVMRet) => user.block().function().calls(),
                // A builtin only reads through a pointer, and nothing uses the parameters of its declaration.
                _ if let Some(callee) = user.callee() => {
                    let pairs = user.arguments().zip(callee.parameters());
                    pairs.filter(|&(argument, _)| argument == pointer).map(|(_, parameter)| parameter).collect()
                }
                _ => return true,
            };
            pending.extend(copies.into_iter().filter(|&copy| seen.insert(copy)));
        }
    }
    false
}

/// Lays out the program's data, and marks each global in it with its offset.
pub fn place(module: &Module) -> Result<ProgramData> {
    let layout = module.layout();
    let globals: Vec<_> = module
        .globals()
        .filter(|global| !global.is_declaration() && global.ty().space() != Some(AddressSpace::Local))
        .filter(|global| !global.name().starts_with("llvm."))
        .collect();
    let sizes = globals.iter().map(|&global| layout.size(global.value_type()) + u64::from(alignment(global, layout)));
    if sizes.fold(0, u64::saturating_add) > MAX_PROGRAM_DATA {
        let limit = MAX_PROGRAM_DATA >> 20;
        return Err(Error::program(format!("the program's variables take more than the limit of {limit} MiB")));
    }
    let images = globals.iter().map(|&global| image(global, layout)).collect::<Result<Vec<_>>>()?;
    let reached: FxHashSet<_> = images.iter().flat_map(|image| &image.pointers).map(|(_, global)| *global).collect();

    let mut data = ProgramData::default();
    let mut offsets = FxHashMap::default();
    let mut pointers = Vec::new();
    for (&global, image) in globals.iter().zip(images) {
        if global.ty().space() == Some(AddressSpace::Constant)
            && image.pointers.is_empty()
            && !reached.contains(&global)
            && !escapes(global)
        {
            continue;
        }
        let (wanted, limit) = (alignment(global, layout) as usize, ProgramData::ALIGNMENT);
        if wanted > limit {
            let name = global.name();
            return Err(Error::program(format!("the alignment of '{name}' is above the limit of {limit} bytes")));
        }
        let offset = data.bytes.len().next_multiple_of(wanted);
        data.bytes.resize(offset, 0);
        data.bytes.extend(image.bytes);
        pointers.extend(image.pointers.into_iter().map(|(at, target)| (offset as u64 + at, target)));
        offsets.insert(global, offset as u64);
        global.set_metadata(spir::DATA_OFFSET, module.context().int(64).int(offset as u64));
    }
    for (at, target) in pointers {
        let offset = offsets
            .get(&target)
            .ok_or_else(|| Error::program(format!("an initialiser cannot take the address of '{}'", target.name())))?;
        let field = &mut data.bytes[at as usize..][..layout.pointer_size() as usize];
        let pointer = little_endian(field).wrapping_add(*offset);
        field.copy_from_slice(&pointer.to_le_bytes()[..field.len()]);
        data.relocations.push(at);
    }
    Ok(data)
}
