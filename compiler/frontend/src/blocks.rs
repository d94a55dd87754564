//! Makes a kernel of each block that is enqueued.
//!
//! Clang passes a block's captures in a structure, the literal. Here each becomes a parameter of its own, so that a
//! child has buffers, images and launch facts as any kernel has. The parent fills in the child's argument block, as
//! `cruller_program::enqueue` describes it.

use cruller_program::{ParameterKind, Signature, Target};
use rustc_hash::FxHashMap;

use crate::llvm::{AddressSpace, Builder, Convention, Linkage, Module, Opcode, Site, Type, Value, ValueKind};
use crate::signature::signature;
use crate::{Error, Options, Result, spir};

/// The library's function that the calls become. Its last argument is the kernel, until [`number`] has run.
const ENQUEUE: &str = "__enqueue_block";

/// The names of the library's modules that talk to the driver start with this.
const COMMANDS: &str = "enqueue-commands";

/// Clang's names for `enqueue_kernel`, and the SPIR-V reader's. Each has the operands that are marked here, in the
/// order of [`Call`].
const FORMS: [(&str, Form); 5] = [
    ("__enqueue_kernel_basic", Form { events: false, locals: false, size: false }),
    ("__enqueue_kernel_varargs", Form { events: false, locals: true, size: false }),
    ("__enqueue_kernel_basic_events", Form { events: true, locals: false, size: false }),
    ("__enqueue_kernel_events_varargs", Form { events: true, locals: true, size: false }),
    (spir::ENQUEUE_SIZED, Form { events: true, locals: true, size: true }),
];

#[derive(Clone, Copy)]
struct Form {
    events: bool,
    locals: bool,
    size: bool,
}

/// The operands of an `enqueue_kernel`, but for its flags.
struct Call {
    queue: Value,
    range: Value,
    /// The length of the wait list, the list, and the place for the command's own event.
    events: [Value; 3],
    /// The function that takes the literal and the local pointers.
    invoke: Value,
    literal: Value,
    /// The number of local pointers, and the array of their sizes.
    locals: [Value; 2],
    /// The bytes of the literal, where they are given.
    size: Option<u64>,
}

/// Rewrites each `enqueue_kernel` of one source. Needs plain handles. Afterwards no block's address is taken.
pub fn lower(module: &Module, options: &Options) -> Result<()> {
    let mut kernels = FxHashMap::default();
    for (name, form) in FORMS {
        for instruction in module.calls_of(name) {
            let malformed = || Error::at(instruction, "the operands do not suit enqueue_kernel");
            let call = Call::read(module, instruction, form).ok_or_else(malformed)?;
            let literal = call.literal_type(module).ok_or_else(malformed)?;
            let kernel = *kernels.entry((call.invoke, literal)).or_insert_with(|| kernel(module, call.invoke, literal));
            call.rewrite(module, instruction, kernel, literal, options)?;
        }
    }
    for function in module.functions().filter(|function| !function.is_declaration() && takes_literal(*function)) {
        if function.is_kernel() {
            function.set_convention(Convention::LLVMSPIRFUNCCallConv as u32);
            function.set_linkage(Linkage::LLVMInternalLinkage);
        }
        // Blocks are called by name. The address in a literal would only keep the function from being inlined away.
        for cast in function.users().into_iter().filter(|user| user.kind() == ValueKind::LLVMConstantExprValueKind) {
            cast.replace_uses(cast.ty().zero());
        }
    }
    Ok(())
}

fn takes_literal(function: Value) -> bool {
    function.parameters().next().is_some_and(|first| first.ty().space() == Some(AddressSpace::Generic))
}

/// What a pointer is a cast of.
fn origin(pointer: Value) -> Value {
    match pointer.opcode() {
        Some(Opcode::LLVMAddrSpaceCast | Opcode::LLVMBitCast) => origin(pointer.operand(0)),
        _ => pointer,
    }
}

impl Call {
    fn read(module: &Module, call: Value, form: Form) -> Option<Self> {
        let context = module.context();
        let (int, handle) = (context.int(32), context.int(module.layout().pointer_bits()));
        let [private, generic] = [AddressSpace::Private, AddressSpace::Generic].map(|space| context.pointer(space));
        let mut operands = call.arguments();
        let mut next = |present: bool, ty: Type| {
            if present { operands.next().filter(|operand| operand.ty() == ty) } else { Some(ty.zero()) }
        };
        let (queue, _flags, range) = (next(true, handle)?, next(true, int)?, next(true, private)?);
        let events = [next(form.events, int)?, next(form.events, generic)?, next(form.events, generic)?];
        let (invoke, literal) = (origin(next(true, generic)?), next(true, generic)?);
        let locals = [next(form.locals, int)?, next(form.locals, private)?];
        let size = next(form.size, int)?.as_int().filter(|_| form.size);
        let is_block = invoke.kind() == ValueKind::LLVMFunctionValueKind
            && takes_literal(invoke)
            && invoke.parameters().skip(1).all(|parameter| parameter.ty().space() == Some(AddressSpace::Local))
            && locals[0].as_int() == Some(u64::from(invoke.parameter_count()) - 1);
        (is_block && call.ty() == int).then_some(Self { queue, range, events, invoke, literal, locals, size })
    }

    /// The structure of the captures. One that is out of sight has a single field of bytes.
    fn literal_type(&self, module: &Module) -> Option<Type> {
        let (variable, context) = (origin(self.literal), module.context());
        let declared = match (variable.kind(), variable.opcode()) {
            (ValueKind::LLVMGlobalVariableValueKind, _) => Some(variable.value_type()),
            (_, Some(Opcode::LLVMAlloca)) => Some(variable.allocated_type()),
            _ => None,
        };
        let is_whole = |ty: &Type| ty.is_structure() && self.size.is_none_or(|size| size <= module.layout().size(*ty));
        declared.filter(is_whole).or_else(|| Some(context.int(8).array(self.size?).array(1)))
    }

    fn rewrite(&self, module: &Module, call: Value, kernel: Value, literal: Type, options: &Options) -> Result<()> {
        let (context, layout) = (module.context(), module.layout());
        let (int, size_type) = (context.int(32), context.int(layout.pointer_bits()));
        let Signature { parameters, arguments_size, .. } = signature(kernel, layout)?;
        let size = u64::from(arguments_size).next_multiple_of(4);
        let entry = call.block().function().entry().first();
        let arguments = Builder::before(context, entry).variable(context.int(64).array(size.div_ceil(8)));

        let builder = Builder::before(context, call);
        for ((index, parameter), ty) in (0..).zip(&parameters).zip(kernel.parameters().map(|value| value.ty())) {
            let capture = || builder.load(ty, builder.displace(self.literal, layout.member_offset(literal, index)));
            let value = match parameter.kind {
                ParameterKind::Local { .. } => {
                    let offset = (index - literal.member_count()) * u64::from(layout.pointer_size());
                    builder.load(size_type, builder.displace(self.locals[1], offset))
                }
                ParameterKind::Image(kind, access) => {
                    let name = format!("{}parameter_index.{kind}.{access:?}.{}", spir::PRIMITIVE, ty.int_parameter(1));
                    builder.call(module.declare(&name, size_type.function(&[ty])), &[capture()])
                }
                ParameterKind::Sampler => {
                    let name = format!("{}sampler_bits", spir::PRIMITIVE);
                    builder.call(declare(module, &name, int.function(&[ty])), &[capture()])
                }
                _ => capture(),
            };
            builder.store(value, builder.displace(arguments, parameter.offset.into()));
        }
        let block = builder.cast(Opcode::LLVMAddrSpaceCast, kernel, self.literal.ty());
        let rest = [arguments, int.int(size), int.int(options.uniform_groups.into()), block];
        let operands = [&[self.queue, self.range][..], &self.events, &self.locals, &rest].concat();
        let types: Vec<_> = operands.iter().map(Value::ty).collect();
        call.replace(builder.call(declare(module, ENQUEUE, int.function(&types)), &operands));
        Ok(())
    }
}

/// Declares a function as the library has it.
fn declare(module: &Module, name: &str, ty: Type) -> Value {
    let function = module.declare(name, ty);
    function.set_convention(Convention::LLVMSPIRFUNCCallConv as u32);
    function
}

/// Defines a kernel that takes the literal's fields and then the local pointers, and calls `invoke`.
fn kernel(module: &Module, invoke: Value, literal: Type) -> Value {
    let (context, layout) = (module.context(), module.layout());
    let field = |index| match literal.member(index) {
        // These are not kinds of parameter, or would stand for new local memory.
        ty if matches!(ty.space(), Some(AddressSpace::Private | AddressSpace::Local | AddressSpace::Generic)) => {
            context.int(layout.pointer_bits())
        }
        ty => ty,
    };
    let locals = invoke.parameters().skip(1).map(|parameter| parameter.ty());
    let types: Vec<_> = (0..literal.member_count()).map(field).chain(locals).collect();
    let kernel = module.define(spir::BLOCK_KERNEL, context.void().function(&types));
    kernel.set_convention(Convention::LLVMSPIRKERNELCallConv as u32);
    kernel.set_linkage(Linkage::LLVMInternalLinkage);

    let builder = Builder::before(context, kernel.entry().first());
    let (copy, mut parameters) = (builder.variable(literal), kernel.parameters());
    // A literal is packed, so its type does not tell the alignment of its captures.
    copy.set_alignment(spir::MAX_ALIGNMENT);
    for (index, capture) in (0..literal.member_count()).zip(&mut parameters) {
        builder.store(capture, builder.displace(copy, layout.member_offset(literal, index)));
    }
    let copy = builder.cast(Opcode::LLVMAddrSpaceCast, copy, invoke.parameter(0).ty());
    let call = builder.call(invoke, &[copy].into_iter().chain(parameters).collect::<Vec<_>>());
    call.set_call_convention(Convention::LLVMSPIRFUNCCallConv as u32);
    kernel
}

/// Whether [`lower`] made this kernel.
pub fn is_block(function: Value) -> bool {
    function.is_kernel() && function.name().starts_with(spir::BLOCK_KERNEL)
}

/// In a linked program, puts each block's index in the place of its address, and marks the functions that enqueue.
/// Gives the blocks by their index, which they keep if the program is linked again.
pub fn number(module: &Module, target: &Target) -> Result<Vec<Value>> {
    let mut blocks: Vec<_> = module.functions().filter(|&function| is_block(function)).collect();
    blocks.sort_by_key(|kernel| kernel.metadata(spir::BLOCK_INDEX).and_then(|index| index.first()?.as_int()));
    for (index, kernel) in (0..).zip(&blocks) {
        kernel.set_linkage(Linkage::LLVMExternalLinkage);
        let index = module.context().int(target.pointer_bits()).int(index);
        kernel.set_metadata(spir::BLOCK_INDEX, index);
        kernel.users().into_iter().for_each(|cast| cast.replace_uses(index.constant_pointer(cast.ty())));
    }
    let is_command = |function: &Value| {
        let part = cruller_builtins::find(function.name(), target.pointer_bits());
        part.is_some_and(|part| part.name.starts_with(COMMANDS))
    };
    let commands = module.functions().filter(|function| function.is_declaration()).filter(is_command);
    let mut calls: Vec<_> = commands.flat_map(Value::calls).collect();
    if let Some(&call) = calls.first().filter(|_| !target.supports("__opencl_c_device_enqueue")) {
        return Err(Error::at(call, "this device cannot enqueue kernels"));
    }
    while let Some(caller) = calls.pop().map(|call| call.block().function()) {
        if caller.text_attribute(Site::Function, spir::ENQUEUES).is_none() {
            caller.mark(Site::Function, spir::ENQUEUES);
            calls.extend(caller.calls());
        }
    }
    Ok(blocks)
}
