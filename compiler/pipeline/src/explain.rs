//! What the compiler makes of each line of a kernel, for its author.

use std::collections::{BTreeMap, BTreeSet};

use cruller_ir::shapes::{Shapes, Tile};
use cruller_ir::{Dim, Function, InstData, Node, Op, Space, Value, passes};
use cruller_program::{Code, Portable};

use crate::{Dump, Result, Variant, backend};

/// A kernel's code, and remarks on its source.
pub struct Explanation {
    /// What the back end made.
    pub code: Code,
    /// The remarks on each line of each file. They compare the neighbours along dimension 0 in a full sub-group.
    pub remarks: BTreeMap<String, BTreeMap<u32, BTreeSet<String>>>,
}

/// Compiles a kernel, and tells which branches diverge and how each access lies in memory.
pub fn explain(program: &Portable, variant: Variant) -> Result<Explanation> {
    let mut dump = Dump::from_environment();
    let kernel = crate::lower(program, variant, &mut dump)?;
    let mut function = kernel.function.clone();
    let code = backend::compile(kernel, variant, &mut dump)?;

    passes::narrow_addresses(&mut function, variant.facts);
    passes::simplify(&mut function);
    let row = variant.facts.local_size.map_or(code.sub_group_size, |[width, ..]| width);
    let tile = Tile { extent: [1 << row.trailing_zeros().min(code.sub_group_size.ilog2()), 1, 1], is_sub_group: false };
    let shapes = Shapes::new(&function, variant.facts, tile);
    let mut remarks = BTreeMap::<_, BTreeMap<_, BTreeSet<_>>>::new();
    function.body.for_each_node(&mut |node| {
        let position = node.position(&function);
        if let Some(remark) = remark(&function, &shapes, node).filter(|_| position.line != 0) {
            let file = remarks.entry(function.files[position.file as usize].clone()).or_default();
            file.entry(position.line).or_default().insert(remark);
        }
    });
    Ok(Explanation { code, remarks })
}

fn remark(function: &Function, shapes: &Shapes, node: &Node) -> Option<String> {
    let agreement = |condition: Value| if shapes[condition].is_uniform() { "uniform" } else { "divergent" };
    match node {
        Node::If(node) => Some(format!("{} branch", agreement(node.condition))),
        Node::Loop(node) => Some(format!("{} loop", agreement(node.repeat))),
        Node::Inst(inst) => function[*inst].op.is_access().then(|| access(function, shapes, &function[*inst]))?,
    }
}

fn access(function: &Function, shapes: &Shapes, data: &InstData) -> Option<String> {
    let (address, space) = (&shapes[data.operands[0]], function.ty(data.operands[0]).space()?);
    let size = function.access_size(data) as i64;
    let pattern = match address.stride(shapes.tile(), Dim::X) {
        _ if address.is_uniform() => if space == Space::Private { "uniform index" } else { "one address" }.into(),
        Some(stride) if stride == size && space != Space::Private => "contiguous".into(),
        Some(stride) if space != Space::Private => format!("stride of {stride} bytes"),
        _ => if data.op == Op::Load { "gather" } else { "scatter" }.into(),
    };
    let kind = if data.op.is_atomic() { "atomic".into() } else { data.op.to_string() };
    Some(format!("{space} {kind}: {pattern}"))
}
