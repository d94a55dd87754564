//! What comes before the functions: capabilities, names, decorations, constants and variables.

use std::mem;
use std::rc::Rc;

use cruller_program::spirv::{EXTENSIONS, INSTRUCTION_SET, capabilities};
use spirv::{AddressingModel, BuiltIn, Capability, Decoration, LinkageType, Op, StorageClass};

use super::{Id, Operands, Outcome, Reader, Type, Value, list, quote};
use crate::limits::MAX_SOURCE_SIZE;
use crate::llvm::{Context, Unrolling};
use crate::prepare::{division, unspecified};
use crate::spir;

/// More than there are kinds. Groups that are applied to groups would otherwise multiply.
const MAX_DECORATIONS: usize = 256;

/// A value that is global in SPIR-V, and takes instructions in LLVM.
#[derive(Clone)]
pub enum Deferred {
    /// A sampler with these `CLK_` bits.
    Sampler(u32),
    /// A pointer of this type to the value of a work-item function.
    BuiltIn(Rc<Type>, BuiltIn),
}

fn null(ty: &Rc<Type>) -> Value {
    let text = match **ty {
        // The library's `NO_HANDLE`. Zero is the reservation of a pipe's first packet.
        Type::Handle("reserve_id_t" | "clk_event_t", _) => "-1",
        Type::Int(_) => "0",
        _ => "zeroinitializer",
    };
    Value::new(ty, text)
}

/// A number of this type with these bits.
fn number(ty: &Rc<Type>, bits: u64) -> Outcome<Value> {
    Ok(match **ty {
        Type::Int(_) => Value::new(ty, bits.to_string()),
        Type::Float(width) => Value::new(ty, format!("bitcast (i{width} {bits} to {ty})")),
        _ => return Err("expected a scalar".into()),
    })
}

impl<'a> Reader<'a> {
    /// Gives whether the instruction is one that only describes the module or its ids.
    pub(super) fn annotation(&mut self, op: Op, mut operands: Operands<'a>) -> Outcome<bool> {
        match op {
            Op::Capability => {
                let capability = operands.named(Capability::from_u32)?;
                let has = capabilities(self.target).any(|known| known == capability as u32);
                has.ok_or_else(|| format!("the device lacks {capability:?}"))?;
            }
            Op::Extension => {
                let name = operands.string()?;
                EXTENSIONS.contains(&name.as_str()).ok_or_else(|| format!("{name} is not supported"))?;
            }
            Op::ExtInstImport => {
                let (id, name) = (operands.word()?, operands.string()?);
                let is_debug = name.contains("DebugInfo") || name.starts_with("NonSemantic.") || name == "SPIRV.debug";
                (is_debug || name == INSTRUCTION_SET).ok_or_else(|| format!("{name} is not supported"))?;
                self.ignored_sets.extend(is_debug.then_some(id));
            }
            Op::ExtInst if operands.0.get(2).is_some_and(|set| self.ignored_sets.contains(set)) => {}
            Op::MemoryModel => {
                let bits = self.target.pointer_bits();
                let model = if bits == 32 { AddressingModel::Physical32 } else { AddressingModel::Physical64 };
                (operands.word()? == model as u32).ok_or_else(|| format!("the device has {bits}-bit pointers"))?;
            }
            Op::EntryPoint => self.entry_point(operands)?,
            Op::ExecutionMode | Op::ExecutionModeId => self.execution_modes.push(operands),
            Op::Name => drop(self.names.insert(operands.word()?, operands.string()?)),
            Op::Decorate | Op::DecorateId => self.decorations.entry(operands.word()?).or_default().push(operands),
            Op::GroupDecorate => {
                let group = self.decorations.get(&operands.word()?).cloned().unwrap_or_default();
                for &id in operands.0 {
                    let decorations = self.decorations.entry(id).or_default();
                    decorations.extend(&group);
                    (decorations.len() <= MAX_DECORATIONS).ok_or_else(|| format!("%{id} has too many decorations"))?;
                }
            }
            Op::Nop | Op::Source | Op::SourceContinued | Op::SourceExtension | Op::String | Op::ModuleProcessed => {}
            Op::Line | Op::NoLine | Op::MemberName | Op::DecorationGroup | Op::DecorateString => {}
            Op::MemberDecorate | Op::MemberDecorateString | Op::GroupMemberDecorate => {}
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub(super) fn global(&mut self, op: Op, ty: Rc<Type>, id: Id, mut operands: Operands) -> Outcome {
        let given = self.decoration(id, Decoration::SpecId).and_then(|key| self.constants.get(&key));
        let given = given.map(|bytes| cruller_program::little_endian(bytes));
        let value = match op {
            Op::ConstantTrue | Op::ConstantFalse | Op::SpecConstantTrue | Op::SpecConstantFalse => {
                let truth = given.map_or(matches!(op, Op::ConstantTrue | Op::SpecConstantTrue), |bits| bits != 0);
                number(&ty, truth.into())?
            }
            Op::Constant | Op::SpecConstant => number(&ty, given.unwrap_or(operands.literal(ty.bits()?)?))?,
            Op::ConstantNull => null(&ty),
            Op::ConstantComposite | Op::SpecConstantComposite => self.constant_composite(&ty, operands)?,
            Op::SpecConstantOp => self.fold(operands.named(Op::from_u32)?, &ty, id, operands)?,
            Op::ConstantSampler => {
                let [addressing, normalised, filter] = operands.words()?;
                let bits = (addressing & 7) << 1 | normalised & 1 | 0x10 << (filter & 1);
                self.deferred.insert(id, Deferred::Sampler(bits));
                return Ok(());
            }
            Op::Variable if let Some(which) = self.decoration(id, Decoration::BuiltIn) => {
                self.deferred.insert(id, Deferred::BuiltIn(ty, Operands(&[which]).named(BuiltIn::from_u32)?));
                return Ok(());
            }
            Op::Variable => self.variable(&ty, id, operands)?,
            _ => return Err("it is not in a function".into()),
        };
        self.define(id, value)
    }

    fn constant_composite(&mut self, ty: &Rc<Type>, operands: Operands) -> Outcome<Value> {
        let members = self.all(operands)?;
        self.constant_size += members.iter().map(|member| member.text.len() as u64).sum::<u64>();
        (self.constant_size <= 4 * MAX_SOURCE_SIZE).ok_or("the constants are too large")?;
        let members = list(members);
        let text = match **ty {
            Type::Vector(..) => format!("<{members}>"),
            Type::Structure(id, _) => self.braces(id, members),
            _ => format!("[{members}]"),
        };
        Ok(Value::new(ty, text))
    }

    /// Has LLVM compute an instruction whose operands are constants.
    fn fold(&mut self, op: Op, ty: &Rc<Type>, id: Id, operands: Operands) -> Outcome<Value> {
        let value = self.expression(op, ty, id, operands)?;
        let code = mem::take(&mut self.body).lines.join("\n");
        let context = Context::new();
        let module = context.read_text(&format!("{}define {ty} @fold() {{\n{code}\nret {value}\n}}", self.prelude))?;
        division::guard(&module);
        unspecified::saturate_casts(&module);
        module.run_passes("instsimplify", Unrolling::default());
        let result = module.function("fold").map(|function| function.entry().terminator().operand(0));
        let result = result.filter(|result| result.is_constant()).ok_or("its value cannot be computed")?;
        Ok(Value::new(ty, result.as_int().map_or_else(|| result.operand_text(), |bits| bits.to_string())))
    }

    /// LLVM's linkage and name for a function or variable, and whether another module defines it.
    pub(super) fn linkage(&self, id: Id) -> Outcome<(&'static str, String, bool)> {
        let Some(mut operands) = self.decorated(id, Decoration::LinkageAttributes).next() else {
            return Ok(("internal", format!("@\".{id}\""), false));
        };
        let (name, kind) = (operands.string()?, operands.named(LinkageType::from_u32)?);
        // The kernel itself takes the name of an entry point.
        if self.entry_points.iter().any(|entry| entry.name == name) {
            return Ok(("weak_odr", format!("@{}", quote(&format!("{}{name}", spir::KERNEL_BODY))), false));
        }
        let linkage = if kind == LinkageType::LinkOnceODR { "weak_odr" } else { "" };
        Ok((linkage, format!("@{}", quote(&name)), kind == LinkageType::Import))
    }

    fn variable(&mut self, ty: &Rc<Type>, id: Id, mut operands: Operands) -> Outcome<Value> {
        let class = operands.named(StorageClass::from_u32)?;
        let (space, content) = (super::types::address_space(class)? as u32, self.pointee(ty)?);
        let (linkage, name, is_imported) = self.linkage(id)?;
        let kind = if class == StorageClass::UniformConstant { "constant" } else { "global" };
        let declaration = format!("{name} = external addrspace({space}) {kind} {content}\n");
        let initial = match operands.word() {
            _ if class == StorageClass::Workgroup => "undef".into(),
            Ok(initial) => self.value(initial)?.text,
            Err(_) => "zeroinitializer".into(),
        };
        let definition =
            format!("{name} = {linkage} addrspace({space}) {kind} {content} {initial}{}\n", self.alignment(id));
        self.text += if is_imported { &declaration } else { &definition };
        self.prelude += &declaration;
        Ok(Value::new(ty, name))
    }

    /// The `align` clause for a variable, if it has one.
    pub(super) fn alignment(&self, id: Id) -> String {
        let by_constant = || self.values.get(&self.decoration(id, Decoration::AlignmentId)?)?.number().ok();
        let align = self.decoration(id, Decoration::Alignment).map(u64::from).or_else(by_constant);
        align.map_or_default(|align| format!(", align {align}"))
    }

    /// Makes a deferred value at the start of the current function.
    pub(super) fn materialise(&mut self, id: Id) -> Outcome<Value> {
        if let Some(value) = self.body.materialised.get(&id) {
            return Ok(value.clone());
        }
        let deferred = self.deferred.get(&id).cloned().ok_or_else(|| format!("%{id} is not a value"))?;
        mem::swap(&mut self.body.lines, &mut self.body.prologue);
        let value = match deferred {
            Deferred::Sampler(bits) => self.emit(
                &Type::Sampler.into(),
                format!("call spir_func {} @{}(i32 {bits})", Type::Sampler, spir::MAKE_SAMPLER),
            ),
            Deferred::BuiltIn(ty, which) => self.built_in(&ty, which)?,
        };
        mem::swap(&mut self.body.lines, &mut self.body.prologue);
        self.body.materialised.insert(id, value.clone());
        Ok(value)
    }

    fn built_in(&mut self, ty: &Rc<Type>, which: BuiltIn) -> Outcome<Value> {
        let name = match which {
            BuiltIn::GlobalInvocationId => "global_id",
            BuiltIn::LocalInvocationId => "local_id",
            BuiltIn::WorkgroupId => "group_id",
            BuiltIn::GlobalSize => "global_size",
            BuiltIn::WorkgroupSize => "local_size",
            BuiltIn::EnqueuedWorkgroupSize => "enqueued_local_size",
            BuiltIn::NumWorkgroups => "num_groups",
            BuiltIn::GlobalOffset => "global_offset",
            BuiltIn::GlobalLinearId => "global_linear_id",
            BuiltIn::LocalInvocationIndex => "local_linear_id",
            BuiltIn::WorkDim => "work_dim",
            BuiltIn::SubgroupSize => "sub_group_size",
            BuiltIn::SubgroupMaxSize => "max_sub_group_size",
            BuiltIn::NumSubgroups => "num_sub_groups",
            BuiltIn::NumEnqueuedSubgroups => "enqueued_num_sub_groups",
            BuiltIn::SubgroupId => "sub_group_id",
            BuiltIn::SubgroupLocalInvocationId => "sub_group_local_id",
            BuiltIn::SubgroupEqMask => "sub_group_eq_mask",
            BuiltIn::SubgroupGeMask => "sub_group_ge_mask",
            BuiltIn::SubgroupGtMask => "sub_group_gt_mask",
            BuiltIn::SubgroupLeMask => "sub_group_le_mask",
            BuiltIn::SubgroupLtMask => "sub_group_lt_mask",
            _ => return Err(format!("the built-in {which:?} is not supported")),
        };
        let content = self.pointee(ty)?;
        let expression = match content.count() {
            3 => format!("({})(get_{name}(0), get_{name}(1), get_{name}(2))", self.spell(&content, false)?),
            _ => format!("get_{name}()"),
        };
        let value = self.wrap(&content, &expression, &[])?;
        let slot = self.emit(&Type::Pointer(crate::llvm::AddressSpace::Private, 0).into(), format!("alloca {content}"));
        self.line(format!("store {value}, {slot}"));
        Ok(self.cast_pointer(&slot, ty))
    }
}
