//! What the code at some place in a kernel may refer to.

use super::types::Type;

/// What stands for the index in [`Object::element`].
pub const HOLE: &str = "@";

#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Space {
    Private,
    Global,
    Constant,
    Local,
    #[strum(serialize = "")]
    Generic,
}

/// A variable, or cells that an index chooses among.
#[derive(Clone)]
pub struct Object {
    /// An lvalue, with a [`HOLE`] unless there is only one cell.
    pub element: String,
    pub ty: Type,
    pub space: Space,
    pub count: u64,
    /// No other work-item touches the cells, so they may be written.
    pub is_own: bool,
    /// The cells are adjacent in memory.
    pub is_array: bool,
}

impl Object {
    pub fn variable(name: &str, ty: Type) -> Self {
        Self { element: name.into(), ty, space: Space::Private, count: 1, is_own: true, is_array: false }
    }

    /// All of an array. Only a private one is the work-item's own.
    pub fn array(name: &str, ty: Type, space: Space, count: u64) -> Self {
        Self { element: format!("{name}[{HOLE}]"), ty, space, count, is_own: space == Space::Private, is_array: true }
    }

    pub fn at(&self, index: &str) -> String {
        self.element.replace(HOLE, index)
    }
}

/// An expression of the kernel's index type, with its bounds.
#[derive(Clone)]
pub struct Index {
    pub text: String,
    pub min: i64,
    pub max: i64,
    /// The group agrees on it.
    pub is_uniform: bool,
}

impl Index {
    pub fn below(text: &str, limit: u64, is_uniform: bool) -> Self {
        Self { text: text.into(), min: 0, max: limit.max(1) as i64 - 1, is_uniform }
    }
}

/// A statement that leaves the present block.
#[derive(Clone)]
pub struct Jump {
    pub text: String,
    /// It skips code that the whole group must run together, so all must take it or none.
    pub needs_uniform: bool,
}

/// Memory that all work-items update with one atomic operation.
#[derive(Clone)]
pub struct Counters {
    pub cells: Object,
    /// The operation's name after `atomic_`, and its result for the old value `a` and the operand `b`.
    pub operation: (&'static str, &'static str),
    /// Global cells that sum a function of each change, so that the old values are checked in any order.
    pub audit: Object,
}

#[derive(Clone, Default)]
pub struct Scope {
    pub objects: Vec<Object>,
    /// Ids and loop counters.
    pub indices: Vec<Index>,
    /// For each array that a group shares, its place among the objects and the work-item's own cells of it.
    pub shared: Vec<(usize, Object)>,
    pub counters: Vec<Counters>,
    /// Pointers that may be aimed at any own cell of their type and space.
    pub pointers: Vec<Object>,
    /// Statements that are right anywhere, in which a [`HOLE`] stands for any `uint`.
    pub stock: Vec<String>,
    pub jumps: Vec<Jump>,
    /// The whole group gets here together.
    pub is_uniform: bool,
    /// How much deeper statements may nest.
    pub depth: u32,
}

impl Scope {
    /// The scope of a nested block, which the group enters together only if `is_uniform`.
    pub fn nested(&self, is_uniform: bool) -> Self {
        let mut inner = Self { is_uniform: self.is_uniform && is_uniform, depth: self.depth - 1, ..self.clone() };
        inner.jumps.retain(|jump| inner.is_uniform || !jump.needs_uniform);
        inner
    }

    /// The scope of statements that share out local memory anew. Nothing may leave them, or share it out again.
    pub fn between_barriers(&self) -> Self {
        Self { jumps: Vec::new(), shared: Vec::new(), ..self.nested(true) }
    }

    /// Lets a statement such as `break` lead somewhere new.
    pub fn redirect(&mut self, text: &str) {
        self.jumps.retain(|jump| jump.text != text);
        self.jumps.push(Jump { text: text.into(), needs_uniform: self.is_uniform });
    }
}
