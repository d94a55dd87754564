//! Calls of OpenCL C's builtins, each through a function that clang compiles.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Outcome, Reader, Type, Value, list};

/// What the wrappers' names start with.
pub const PREFIX: &str = "__spirv_wrapper_";

/// The functions that have been asked for.
#[derive(Default)]
pub struct Wrappers {
    /// Each one's number, by its text without the name.
    numbers: FxHashMap<String, usize>,
    source: String,
    /// The declarations of the functions that are called without one, by name.
    declarations: FxHashMap<String, String>,
}

impl Wrappers {
    /// Their OpenCL C, if there are any.
    pub fn source(&self) -> Option<String> {
        (!self.source.is_empty()).then(|| format!("{}{}", include_str!("wrappers.h"), self.source))
    }
}

/// An argument, and whether its integers are signed.
pub type Argument<'a> = (&'a Value, bool);

impl Reader<'_> {
    /// Evaluates an expression of OpenCL C, in which the arguments are `a`, `b`, `c` and so on.
    pub(super) fn wrap(&mut self, ty: &Rc<Type>, expression: &str, arguments: &[Argument]) -> Outcome<Value> {
        let result = self.spell(ty, true)?;
        let parameter =
            |(name, (value, signed)): (char, &Argument)| Ok(format!("{} {name}", self.spell(&value.ty, *signed)?));
        let parameters = list(('a'..='z').zip(arguments).map(parameter).collect::<Outcome<Vec<_>>>()?);
        let body = match **ty {
            Type::Void => expression.into(),
            Type::Vector(..) => format!("return as_{result}({expression})"),
            _ => format!("return {expression}"),
        };
        let text = format!("({parameters}) {{ {body}; }}");
        let next = self.wrappers.numbers.len();
        let number = *self.wrappers.numbers.entry(format!("{result}{text}")).or_insert(next);
        if number == next {
            self.wrappers.source += &format!("{result} {PREFIX}{number}{text}\n");
            let types = list(arguments.iter().map(|(value, _)| &value.ty));
            self.text += &format!("declare spir_func {ty} @{PREFIX}{number}({types})\n");
        }
        Ok(self.emit(
            ty,
            format!("call spir_func {ty} @{PREFIX}{number}({})", list(arguments.iter().map(|(value, _)| value))),
        ))
    }

    /// Calls a function by the name that clang makes of a builtin.
    pub(super) fn library_call(&mut self, ty: &Rc<Type>, name: &str, arguments: &[Value]) -> Outcome<Value> {
        let declaration =
            format!("declare spir_func {ty} @{name}({})\n", list(arguments.iter().map(|value| &value.ty)));
        match self.wrappers.declarations.insert(name.into(), declaration.clone()) {
            Some(earlier) if earlier != declaration => return Err("its operands have the wrong types".into()),
            Some(_) => {}
            None => self.text += &declaration,
        }
        Ok(self.emit(ty, format!("call spir_func {ty} @{name}({})", list(arguments))))
    }

    /// Calls a builtin with arguments that are all signed or all unsigned.
    pub(super) fn builtin(&mut self, ty: &Rc<Type>, name: &str, signed: bool, arguments: &[Value]) -> Outcome<Value> {
        let arguments: Vec<_> = arguments.iter().map(|value| (value, signed)).collect();
        self.wrap(ty, &format!("{name}({})", list(('a'..='z').take(arguments.len()))), &arguments)
    }
}
