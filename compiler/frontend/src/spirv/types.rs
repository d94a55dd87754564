//! SPIR-V's types, and their spellings in LLVM and in OpenCL C.

use std::fmt;
use std::rc::Rc;

use spirv::{AccessQualifier, Decoration, Dim, Op, StorageClass};

use super::{Id, Operands, Outcome, Reader, list};
use crate::llvm::AddressSpace;

/// It displays as LLVM spells it.
pub enum Type {
    Void,
    /// An integer of this width; a truth value has width 1.
    Int(u32),
    Float(u32),
    Vector(Rc<Type>, u32),
    /// An array with its id, which names it in LLVM.
    Array(Id, Rc<Type>, u64),
    Structure(Id, Vec<Rc<Type>>),
    /// A pointer to the type of this id, which may be declared later.
    Pointer(AddressSpace, Id),
    Image(Image),
    Sampler,
    SampledImage(Rc<Type>),
    Event,
    Pipe {
        writes: bool,
    },
    /// A reservation, a queue or a device's event: its name in OpenCL C, and its width as a number.
    Handle(&'static str, u32),
}

#[derive(Clone, Copy)]
pub struct Image {
    pub dim: Dim,
    pub depth: bool,
    pub arrayed: bool,
    /// The `AccessQualifier`.
    pub access: u32,
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Void => write!(out, "void"),
            Self::Int(bits) | Self::Handle(_, bits) => write!(out, "i{bits}"),
            Self::Pipe { .. } => write!(out, "ptr addrspace({})", AddressSpace::Global as u32),
            Self::Float(bits) => out.write_str(float_name(*bits)),
            Self::Vector(element, count) => write!(out, "<{count} x {element}>"),
            Self::Array(id, ..) | Self::Structure(id, _) => write!(out, "%type{id}"),
            Self::Pointer(space, _) => write!(out, "ptr addrspace({})", *space as u32),
            Self::Image(Image { dim, depth, arrayed, access }) => {
                let parameters = [*dim as u32, (*depth).into(), (*arrayed).into(), 0, 0, 0, *access];
                write!(out, "target(\"spirv.Image\", void, {})", list(parameters))
            }
            Self::Sampler => write!(out, "target(\"spirv.Sampler\")"),
            Self::SampledImage(image) => write!(out, "{{ {image}, {} }}", Self::Sampler),
            Self::Event => write!(out, "target(\"spirv.Event\")"),
        }
    }
}

fn float_name(bits: u32) -> &'static str {
    match bits {
        16 => "half",
        32 => "float",
        _ => "double",
    }
}

impl Type {
    pub fn is_void(&self) -> bool {
        matches!(self, Self::Void)
    }

    /// The element of a vector, or else the type itself.
    pub fn scalar(self: &Rc<Self>) -> &Rc<Self> {
        if let Self::Vector(element, _) = &**self { element } else { self }
    }

    /// The number of elements of a vector, or else 1.
    pub fn count(&self) -> u32 {
        if let Self::Vector(_, count) = self { *count } else { 1 }
    }

    /// The width of a number, or of each element.
    pub fn bits(&self) -> Outcome<u32> {
        match self {
            Self::Int(bits) | Self::Float(bits) => Ok(*bits),
            Self::Vector(element, _) => element.bits(),
            _ => Err("expected a number".into()),
        }
    }

    /// A scalar, or a vector as long as this one.
    pub fn shaped(&self, element: Self) -> Rc<Self> {
        Rc::new(if let Self::Vector(_, count) = self { Self::Vector(element.into(), *count) } else { element })
    }

    pub fn member(&self, index: u64) -> Outcome<Rc<Self>> {
        match self {
            Self::Vector(element, _) | Self::Array(_, element, _) => Some(element),
            Self::Structure(_, fields) => fields.get(index as usize),
            Self::SampledImage(_) if index == 1 => return Ok(Self::Sampler.into()),
            Self::SampledImage(image) => Some(image),
            _ => None,
        }
        .cloned()
        .ok_or_else(|| format!("there is no member {index}"))
    }
}

pub fn address_space(class: StorageClass) -> Outcome<AddressSpace> {
    Ok(match class {
        StorageClass::Function | StorageClass::Input => AddressSpace::Private,
        StorageClass::CrossWorkgroup => AddressSpace::Global,
        StorageClass::UniformConstant => AddressSpace::Constant,
        StorageClass::Workgroup => AddressSpace::Local,
        StorageClass::Generic => AddressSpace::Generic,
        _ => return Err(format!("the storage class {class:?} is not supported")),
    })
}

impl Reader<'_> {
    /// Gives whether the instruction is one that declares a type.
    pub(super) fn declare_type(&mut self, op: Op, mut operands: Operands) -> Outcome<bool> {
        if !(Op::TypeVoid..=Op::TypeForwardPointer).contains(&op) {
            return Ok(false);
        }
        let id = operands.word()?;
        let ty = match op {
            Op::TypeVoid | Op::TypeFunction => Type::Void,
            Op::TypeBool => Type::Int(1),
            Op::TypeInt | Op::TypeFloat => match operands.word()? {
                bits @ (8 | 16 | 32 | 64) if op == Op::TypeInt => Type::Int(bits),
                bits @ (16 | 32 | 64) => Type::Float(bits),
                bits => return Err(format!("there are no numbers of {bits} bits")),
            },
            Op::TypeVector => match (self.ty(operands.word()?)?, operands.word()?) {
                (element, count @ (2 | 3 | 4 | 8 | 16)) if matches!(*element, Type::Int(_) | Type::Float(_)) => {
                    Type::Vector(element, count)
                }
                _ => return Err("there is no such vector".into()),
            },
            Op::TypeArray => {
                let (element, count) = (self.ty(operands.word()?)?, self.value(operands.word()?)?.number()?);
                self.name_type(id, format!("[{count} x {element}]"));
                Type::Array(id, element, count)
            }
            Op::TypeStruct | Op::TypeOpaque => {
                let ids = if op == Op::TypeStruct { operands.0 } else { &[] };
                let fields = ids.iter().map(|&id| self.ty(id)).collect::<Outcome<Vec<_>>>()?;
                self.name_type(id, self.braces(id, list(&fields)));
                Type::Structure(id, fields)
            }
            Op::TypePointer => Type::Pointer(address_space(operands.named(StorageClass::from_u32)?)?, operands.word()?),
            // No type has the id 0. The pointer's own declaration follows, and takes this one's place.
            Op::TypeForwardPointer => Type::Pointer(address_space(operands.named(StorageClass::from_u32)?)?, 0),
            Op::TypeImage => {
                let [_, dim, depth, arrayed, multisampled, _, _, access] = operands.words()?;
                let dim = Dim::from_u32(dim).filter(|_| multisampled == 0).ok_or("there is no such image")?;
                Type::Image(Image { dim, depth: depth == 1, arrayed: arrayed == 1, access })
            }
            Op::TypeSampler => Type::Sampler,
            Op::TypeSampledImage => match self.ty(operands.word()?)? {
                image if matches!(*image, Type::Image(_)) => Type::SampledImage(image),
                _ => return Err("expected an image".into()),
            },
            Op::TypeEvent => Type::Event,
            Op::TypePipe => Type::Pipe { writes: operands.word()? == AccessQualifier::WriteOnly as u32 },
            Op::TypeReserveId => Type::Handle("reserve_id_t", self.target.pointer_bits()),
            Op::TypeQueue => Type::Handle("queue_t", self.target.pointer_bits()),
            Op::TypeDeviceEvent => Type::Handle("clk_event_t", self.target.pointer_bits()),
            _ => return Err("it is not supported".into()),
        };
        match self.types.insert(id, ty.into()) {
            Some(before) if !matches!(*before, Type::Pointer(_, 0)) => Err(format!("%{id} is defined twice")),
            _ => Ok(true),
        }
    }

    fn name_type(&mut self, id: Id, definition: String) {
        let line = format!("%type{id} = type {definition}\n");
        self.prelude += &line;
        self.text += &line;
    }

    /// The fields of a structure, or of a constant of its type, in their brackets.
    pub(super) fn braces(&self, structure: Id, fields: String) -> String {
        match self.decoration(structure, Decoration::CPacked) {
            Some(_) => format!("<{{ {fields} }}>"),
            None => format!("{{ {fields} }}"),
        }
    }

    pub(super) fn pointee(&self, pointer: &Type) -> Outcome<Rc<Type>> {
        if let Type::Pointer(_, id) = pointer { self.ty(*id) } else { Err("expected a pointer".into()) }
    }

    /// A type in OpenCL C, with integers signed or not. Pointers to what it cannot name point to `void`.
    pub(super) fn spell(&self, ty: &Type, signed: bool) -> Outcome<String> {
        Ok(match ty {
            Type::Void => "void".into(),
            Type::Int(1) => "bool".into(),
            Type::Int(bits) => {
                format!(
                    "{}{}",
                    if signed { "" } else { "u" },
                    ["char", "short", "int", "long"][bits.ilog2() as usize - 3]
                )
            }
            Type::Float(bits) => float_name(*bits).into(),
            Type::Vector(element, count) => format!("{}{count}", self.spell(element, signed)?),
            Type::Pointer(space, _) => {
                let pointee = self.pointee(ty).ok().filter(|pointee| !matches!(**pointee, Type::Pointer(..)));
                let pointee = pointee.and_then(|pointee| self.spell(&pointee, signed).ok());
                format!("{} {}*", format!("{space:?}").to_lowercase(), pointee.as_deref().unwrap_or("void"))
            }
            Type::Image(Image { dim, depth, arrayed, access }) => {
                let access = ["read_only", "write_only", "read_write"].get(*access as usize).ok_or("no such access")?;
                let dim = match dim {
                    Dim::Dim1D => "1d",
                    Dim::Dim2D => "2d",
                    Dim::Dim3D => "3d",
                    _ => "1d_buffer",
                };
                format!(
                    "{access} image{dim}{}{}_t",
                    if *arrayed { "_array" } else { "" },
                    if *depth { "_depth" } else { "" }
                )
            }
            Type::Sampler => "sampler_t".into(),
            Type::Event => "event_t".into(),
            Type::Handle(name, _) => (*name).into(),
            Type::Pipe { .. } => return Err("expected no pipe".into()),
            Type::Array(..) | Type::Structure(..) | Type::SampledImage(_) => return Err("expected no aggregate".into()),
        })
    }
}
