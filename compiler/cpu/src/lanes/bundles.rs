//! Puts a work-item's own vectors together again, when it runs alone and so has the vector registers to itself.
//!
//! LLVM's vectoriser works back from stores and loops, and finds nothing where a vector ends in a sum of its
//! elements. This works forward from the loads, and leaves the rest to it.

use cruller_export::Val;
use cruller_ir::{InstData, Loop, Node, Value};
use cruller_program::Effort;

use super::{Lanes, Mask};
use crate::plan::bundle_length;

/// Fewer parameters that change alike are more often counters than a vector.
const LEAST_CARRIED: usize = 4;

impl Lanes<'_> {
    pub fn has_bundles(&self) -> bool {
        self.tile().items() == 1 && self.plan.effort == Effort::Full
    }

    pub fn nodes(&mut self, mut nodes: &[Node], mask: &Mask) {
        while let [first, ..] = nodes {
            let length = if self.has_bundles() { bundle_length(self.function, nodes, self.plan.simd) } else { 1 };
            let is_bundled = length > 1 && self.bundle(&nodes[..length]).is_some();
            if !is_bundled {
                self.node(first, mask);
            }
            nodes = &nodes[if is_bundled { length } else { 1 }..];
        }
    }

    /// Writes a loop, with one vector for the parameters whose next values are a bundle.
    pub(super) fn bundled_loop(&mut self, node: &Loop, mask: &Mask) {
        let (w, function) = (self.writer, self.function);
        let mut groups: Vec<Vec<usize>> = Vec::new();
        let mut nodes = &node.body.nodes[..];
        while !nodes.is_empty() {
            let (bundle, rest) = nodes.split_at(bundle_length(function, nodes, self.plan.simd));
            let parameter = |inner: &Node| node.body.yields.iter().position(|next| inner.results(function) == [*next]);
            let group: Option<Vec<usize>> = bundle.iter().map(parameter).collect();
            groups.extend(group.filter(|group| group.len() >= LEAST_CARRIED));
            nodes = rest;
        }
        let bundled = groups.concat();
        groups.extend((0..node.parameters.len()).filter(|index| !bundled.contains(index)).map(|index| vec![index]));
        let pack = |this: &Self, values: &[Value]| -> Vec<Val> {
            let each = |group: &Vec<usize>| match group.iter().map(|&at| this.first(values[at])).collect::<Vec<_>>() {
                scalars if scalars.len() == 1 => scalars[0],
                scalars => w.reassemble(&scalars).unwrap_or_else(|| w.assemble(&scalars)),
            };
            groups.iter().map(each).collect()
        };
        w.repeat(&pack(self, &node.initial), |carried| {
            for (group, &whole) in groups.iter().zip(carried) {
                for (lane, &index) in group.iter().enumerate() {
                    let part = if group.len() == 1 { whole } else { w.lane(whole, lane) };
                    self.define(node.parameters[index], [part].as_slice().into());
                }
            }
            self.nodes(&node.body.nodes, mask);
            for (&result, &exit) in node.results.iter().zip(&node.exits) {
                self.define(result, self.fetch(exit, self.layout(result)));
            }
            (self.first(node.repeat), pack(self, &node.body.yields))
        });
    }

    /// Writes like instructions as one, if some of their operands are a vector already.
    fn bundle(&mut self, nodes: &[Node]) -> Option<()> {
        let (w, function) = (self.writer, self.function);
        let members: Vec<&InstData> = nodes.iter().map(|node| node.as_inst(function)).collect::<Option<_>>()?;
        let column = |index: usize| members.iter().map(|data| self.first(data.operands[index])).collect();
        let columns: Vec<Vec<Val>> = (0..members[0].operands.len()).map(column).collect();
        let vectors: Vec<Option<Val>> = columns.iter().map(|column| w.reassemble(column)).collect();
        vectors.iter().flatten().next()?;
        let operands: Vec<Val> =
            vectors.iter().zip(&columns).map(|(vector, column)| vector.unwrap_or_else(|| w.assemble(column))).collect();
        let result = self.operation(members[0].op, &operands, function.ty(members[0].results[0]));
        for (lane, data) in members.iter().enumerate() {
            self.define(data.results[0], [w.lane(result, lane)].as_slice().into());
        }
        Some(())
    }
}
