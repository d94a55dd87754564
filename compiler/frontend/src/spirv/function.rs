//! Functions, their control flow, and the kernels that call them.

use std::mem;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use spirv::{Decoration, ExecutionMode, ExecutionModel, FunctionParameterAttribute as Attribute, Op};

use super::{Id, Operands, Outcome, Reader, Type, Value, list, quote};
use crate::spir;

pub struct EntryPoint {
    function: Id,
    pub name: String,
}

/// A phi, which is written last because its operands may come later than it does.
struct Phi<'a> {
    line: usize,
    block: Id,
    value: Value,
    incoming: Operands<'a>,
}

/// The function that is being read.
#[derive(Default)]
pub struct Body<'a> {
    /// Its id and its result.
    head: Option<(Id, Rc<Type>)>,
    parameters: Vec<(Id, Value)>,
    /// What comes before the first block.
    pub prologue: Vec<String>,
    pub lines: Vec<String>,
    pub materialised: FxHashMap<Id, Value>,
    block: Id,
    /// How many edges lead from one block to another. A phi of LLVM's has an operand for each.
    edges: FxHashMap<(Id, Id), usize>,
    phis: Vec<Phi<'a>>,
    temporaries: usize,
}

impl Body<'_> {
    pub fn is_open(&self) -> bool {
        self.head.is_some()
    }

    /// A number for a new value.
    pub fn fresh(&mut self) -> usize {
        self.temporaries += 1;
        self.temporaries
    }

    fn edge(&mut self, to: Id) -> String {
        *self.edges.entry((self.block, to)).or_default() += 1;
        format!("label %b{to}")
    }
}

impl<'a> Reader<'a> {
    pub(super) fn entry_point(&mut self, mut operands: Operands) -> Outcome {
        if operands.word()? != ExecutionModel::Kernel as u32 {
            return Err("it is not a kernel".into());
        }
        self.entry_points.push(EntryPoint { function: operands.word()?, name: operands.string()? });
        Ok(())
    }

    pub(super) fn begin_function(&mut self, result: Rc<Type>, id: Id) -> Outcome {
        self.body.head.replace((id, result)).map_or(Ok(()), |_| Err("the function before has no end".into()))
    }

    pub(super) fn parameter(&mut self, ty: Rc<Type>, id: Id) -> Value {
        let value = Value::new(&ty, format!("%p{id}"));
        self.body.parameters.push((id, value.clone()));
        value
    }

    pub(super) fn phi(&mut self, ty: Rc<Type>, id: Id, incoming: Operands<'a>) -> Value {
        let value = Value::new(&ty, format!("%p{id}"));
        self.body.phis.push(Phi {
            line: self.body.lines.len(),
            block: self.body.block,
            value: value.clone(),
            incoming,
        });
        self.line(String::new());
        value
    }

    pub(super) fn call(&mut self, ty: &Rc<Type>, mut operands: Operands) -> Outcome<Value> {
        let (_, name, _) = self.linkage(operands.word()?)?;
        let arguments = list(self.all(operands)?);
        Ok(self.emit(ty, format!("call spir_func {ty} {name}({arguments})")))
    }

    /// Gives whether the instruction is one in a function that gives no value.
    pub(super) fn statement(&mut self, op: Op, mut operands: Operands) -> Outcome<bool> {
        let line = match op {
            _ if !self.body.is_open() => return Ok(false),
            Op::Label => {
                self.body.block = operands.word()?;
                format!("b{}:", self.body.block)
            }
            Op::Branch => format!("br {}", self.body.edge(operands.word()?)),
            Op::BranchConditional => {
                let [condition] = self.take(&mut operands)?;
                format!("br {condition}, {}", list(operands.words::<2>()?.map(|block| self.body.edge(block))))
            }
            Op::Switch => {
                let [selector] = self.take(&mut operands)?;
                let mut line = format!("switch {selector}, {} [", self.body.edge(operands.word()?));
                while !operands.0.is_empty() {
                    let case = operands.literal(selector.ty.bits()?)?;
                    line += &format!(" {} {case}, {}", selector.ty, self.body.edge(operands.word()?));
                }
                line + "]"
            }
            Op::Return => "ret void".into(),
            Op::ReturnValue => format!("ret {}", self.value(operands.word()?)?),
            Op::Unreachable => "unreachable".into(),
            Op::FunctionEnd => return self.end_function().map(|()| true),
            Op::LoopMerge | Op::SelectionMerge | Op::LifetimeStart | Op::LifetimeStop | Op::AssumeTrueKHR => {
                return Ok(true);
            }
            Op::ImageWrite => return self.write_image(operands).map(|()| true),
            _ => {
                return Ok(self.write(op, operands)?
                    || self.synchronise(op, operands)?
                    || self.commit(op, operands)?
                    || self.change_event(op, operands)?);
            }
        };
        self.line(line);
        Ok(true)
    }

    fn end_function(&mut self) -> Outcome {
        for phi in mem::take(&mut self.body.phis) {
            let mut incoming = Vec::new();
            for &[value, from] in phi.incoming.0.as_chunks().0 {
                let edges = *self.body.edges.get(&(from, phi.block)).ok_or("a phi names a block that is no parent")?;
                incoming.extend(vec![format!("[{}, %b{from}]", self.value(value)?.text); edges]);
            }
            self.body.lines[phi.line] = format!("{} = phi {} {}", phi.value.text, phi.value.ty, list(incoming));
        }
        let mut body = mem::take(&mut self.body);
        let (id, result) = body.head.take().ok_or("it is not in a function")?;
        let (linkage, name, _) = self.linkage(id)?;
        let parameters = body.parameters.iter().map(|(id, value)| self.declare_parameter(*id, value));
        let parameters = list(parameters.collect::<Outcome<Vec<_>>>()?);
        if body.lines.is_empty() {
            self.text += &format!("declare spir_func {result} {name}({parameters})\n");
            return Ok(());
        }
        // The variables of the first block must stay in the first block.
        body.lines.splice(1..1, body.prologue);
        self.text +=
            &format!("define {linkage} spir_func {result} {name}({parameters}) {{\n{}\n}}\n", body.lines.join("\n"));
        let kernels: Vec<_> =
            self.entry_points.iter().filter(|entry| entry.function == id).map(|entry| quote(&entry.name)).collect();
        for kernel in kernels {
            let uniform = self.options.uniform_groups;
            let metadata = self.kernel_metadata(id, &body.parameters)?;
            self.text += &format!(
                "define spir_kernel void @{kernel}({parameters}) \"uniform-work-group-size\"=\"{uniform}\" {metadata} {{\n\
                 call spir_func void {name}({})\nret void\n}}\n",
                list(body.parameters.iter().map(|(_, value)| value))
            );
            self.kernels_defined += 1;
        }
        Ok(())
    }

    fn has_attribute(&self, id: Id, attribute: Attribute) -> bool {
        self.decorated(id, Decoration::FuncParamAttr).any(|operands| operands.0 == [attribute as u32])
    }

    fn is_restrict(&self, id: Id) -> bool {
        self.has_attribute(id, Attribute::NoAlias) || self.decoration(id, Decoration::Restrict).is_some()
    }

    fn declare_parameter(&self, id: Id, value: &Value) -> Outcome<String> {
        let attribute = if self.has_attribute(id, Attribute::ByVal) {
            format!("byval({})", self.pointee(&value.ty)?)
        } else if self.is_restrict(id) {
            "noalias".into()
        } else {
            String::new()
        };
        let align = self.decoration(id, Decoration::Alignment).map_or_default(|align| format!("align {align}"));
        Ok(format!("{} {attribute} {align} {}", value.ty, value.text))
    }

    /// What clang would say of the kernel.
    fn kernel_metadata(&mut self, function: Id, parameters: &[(Id, Value)]) -> Outcome<String> {
        let strings = |text: &dyn Fn(Id, &Value) -> String| {
            list(parameters.iter().map(|(id, value)| format!("!{}", quote(&text(*id, value)))))
        };
        let type_name = |_, value: &Value| {
            let spelling = self.spell(&value.ty, true).unwrap_or_default();
            spelling.rsplit(' ').next().unwrap_or_default().into()
        };
        let access =
            |_, value: &Value| if let Type::Pipe { writes: true } = *value.ty { "write_only" } else { "" }.into();
        let qualifiers = |id, value: &Value| {
            let is_volatile = self.decoration(id, Decoration::Volatile).is_some();
            let all = [
                ("const", self.has_attribute(id, Attribute::NoWrite)),
                ("restrict", self.is_restrict(id)),
                ("volatile", is_volatile),
                ("pipe", matches!(*value.ty, Type::Pipe { .. })),
            ];
            list(all.into_iter().filter(|(_, has)| *has).map(|(name, _)| name))
        };
        let mut nodes = vec![
            ("kernel_arg_name", strings(&|id, _| self.names.get(&id).cloned().unwrap_or_default())),
            ("kernel_arg_type", strings(&type_name)),
            ("kernel_arg_base_type", strings(&type_name)),
            ("kernel_arg_type_qual", strings(&qualifiers)),
            ("kernel_arg_access_qual", strings(&access)),
        ];
        for mut operands in self.execution_modes.clone() {
            if operands.word()? != function {
                continue;
            }
            let mode = operands.named(ExecutionMode::from_u32)?;
            let name = match mode {
                ExecutionMode::LocalSize | ExecutionMode::LocalSizeId => "reqd_work_group_size",
                ExecutionMode::LocalSizeHint | ExecutionMode::LocalSizeHintId => "work_group_size_hint",
                ExecutionMode::SubgroupSize => "intel_reqd_sub_group_size",
                _ => continue,
            };
            let numbers = match mode {
                ExecutionMode::LocalSizeId | ExecutionMode::LocalSizeHintId => list(self.all(operands)?),
                _ => list(operands.0.iter().map(|number| format!("i32 {number}"))),
            };
            nodes.push((name, numbers));
        }
        Ok(nodes.into_iter().map(|(name, operands)| format!("!{name} !{{{operands}}} ")).collect())
    }

    /// Whether a multiplication and an addition may be fused.
    pub(super) fn may_contract(&self) -> bool {
        !self.execution_modes.iter().any(|mode| mode.0.get(1) == Some(&(ExecutionMode::ContractionOff as u32)))
    }

    pub(super) fn finish(&mut self) -> Outcome {
        if self.body.is_open() || self.kernels_defined != self.entry_points.len() {
            return Err("the module ends too soon".into());
        }
        self.text += &format!("declare spir_func {} @{}(i32)\n", Type::Sampler, spir::MAKE_SAMPLER);
        self.text += "declare spir_func i32 @printf(ptr addrspace(2), ...)\n";
        Ok(())
    }
}
