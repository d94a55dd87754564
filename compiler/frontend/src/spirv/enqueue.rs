//! Device-side enqueue.

use std::rc::Rc;

use spirv::Op;

use super::{Id, Operands, Outcome, Reader, Type, Value};
use crate::llvm::AddressSpace;
use crate::spir;

/// The library's name for a question about a block.
fn query(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::GetKernelWorkGroupSize => "work_group_size",
        Op::GetKernelPreferredWorkGroupSizeMultiple => "preferred_work_group_size_multiple",
        Op::GetKernelNDrangeSubGroupCount => "sub_group_count_for_ndrange",
        Op::GetKernelNDrangeMaxSubGroupSize => "max_sub_group_size_for_ndrange",
        _ => return None,
    })
}

fn pointer(space: AddressSpace) -> Rc<Type> {
    Type::Pointer(space, 0).into()
}

impl Reader<'_> {
    pub(super) fn enqueue(&mut self, op: Op, ty: &Rc<Type>, _: Id, mut operands: Operands) -> Outcome<Option<Value>> {
        let name = match op {
            Op::EnqueueKernel => return self.enqueue_kernel(ty, operands).map(Some),
            Op::BuildNDRange => return self.build_range(ty, operands).map(Some),
            Op::EnqueueMarker => "enqueue_marker",
            Op::GetDefaultQueue => "get_default_queue",
            Op::CreateUserEvent => "create_user_event",
            Op::IsValidEvent => "is_valid_event",
            _ => {
                let Some(name) = query(op) else { return Ok(None) };
                let range = name.ends_with("ndrange").then(|| self.range(&mut operands)).transpose()?;
                let null = Value::new(&pointer(AddressSpace::Generic), "null");
                let arguments: Vec<_> = range.into_iter().chain([null.clone(), null]).collect();
                return self.library_call(ty, &format!("__get_kernel_{name}_impl"), &arguments).map(Some);
            }
        };
        let arguments = self.all(operands)?;
        self.builtin(ty, name, true, &arguments).map(Some)
    }

    /// Gives whether the instruction is one that changes an event.
    pub(super) fn change_event(&mut self, op: Op, operands: Operands) -> Outcome<bool> {
        let name = match op {
            Op::RetainEvent => "retain_event",
            Op::ReleaseEvent => "release_event",
            Op::SetUserEventStatus => "set_user_event_status",
            Op::CaptureEventProfilingInfo => "capture_event_profiling_info",
            _ => return Ok(false),
        };
        let arguments = self.all(operands)?;
        self.builtin(&Type::Void.into(), name, true, &arguments).map(|_| true)
    }

    /// A new variable of the function, of a type as LLVM spells it.
    fn local_variable(&mut self, ty: &str) -> Value {
        let variable = Value::new(&pointer(AddressSpace::Private), format!("%t{}", self.body.fresh()));
        self.body.prologue.push(format!("{} = alloca {ty}", variable.text));
        variable
    }

    /// The next operand as a pointer to a range. Producers pass the structure itself, or a pointer to it.
    fn range(&mut self, operands: &mut Operands) -> Outcome<Value> {
        let [range] = self.take(operands)?;
        if matches!(*range.ty, Type::Pointer(..)) {
            return Ok(range);
        }
        let variable = self.local_variable(&range.ty.to_string());
        self.line(format!("store {range}, {variable}"));
        Ok(variable)
    }

    fn build_range(&mut self, ty: &Rc<Type>, mut operands: Operands) -> Outcome<Value> {
        let [global_size, local_size, offset] = self.take(&mut operands)?;
        let dimensions = if let Type::Array(_, _, count) = *global_size.ty { count.min(3) as u32 } else { 1 };
        let mut range = self.emit(ty, format!("insertvalue {ty} zeroinitializer, i32 {dimensions}, 0"));
        for (field, sizes) in (1..).zip([offset, global_size, local_size]) {
            for dimension in 0..dimensions {
                let is_list = matches!(*sizes.ty, Type::Array(..));
                let size = if is_list { self.extract(&sizes, dimension)? } else { sizes.clone() };
                range = self.emit(ty, format!("insertvalue {range}, {size}, {field}, {dimension}"));
            }
        }
        Ok(range)
    }

    fn enqueue_kernel(&mut self, ty: &Rc<Type>, mut operands: Operands) -> Outcome<Value> {
        let generic = pointer(AddressSpace::Generic);
        let [queue, flags] = self.take(&mut operands)?;
        let range = self.range(&mut operands)?;
        let [count, list, event] = self.take(&mut operands)?;
        let (_, invoke, _) = self.linkage(operands.word()?)?;
        let invoke = Value::new(&generic, format!("addrspacecast (ptr {invoke} to {generic})"));
        let [literal, size, _] = self.take(&mut operands)?;
        let [list, event, literal] = [list, event, literal].map(|value| self.cast_pointer(&value, &generic));

        let (locals, size_type) = (self.all(operands)?, Rc::new(Type::Int(self.target.pointer_bits())));
        let sizes = self.local_variable(&format!("[{} x {size_type}]", locals.len()));
        for (index, local) in locals.iter().enumerate() {
            // Khronos's translator passes the address of each size.
            let local = match self.pointee(&local.ty) {
                Ok(content) => self.emit(&content, format!("load {content}, {local}")),
                Err(_) => local.clone(),
            };
            let local = self.resize(&local, &size_type, false)?;
            let place = self.emit(&sizes.ty, format!("getelementptr {size_type}, {sizes}, i32 {index}"));
            self.line(format!("store {local}, {place}"));
        }
        let local_count = Value::new(&Type::Int(32).into(), locals.len().to_string());
        let arguments = [queue, flags, range, count, list, event, invoke, literal, local_count, sizes, size];
        self.library_call(ty, spir::ENQUEUE_SIZED, &arguments)
    }
}
