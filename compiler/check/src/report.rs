//! The code that records a fault.

use std::mem::offset_of;

use cruller_ir::{Builder, Dim, Function, Leaf, Op, Position, Space, System, Type, Value};
use cruller_program::check::{Header, LAST_ITEM, Record, Site, Test};
use rustc_hash::FxHashMap;

use crate::launch::Launch;

pub struct Reporter<'a> {
    launch: Launch<'a>,
    /// Work-items that differ only along the others do the same. To read those ids would mislead the back end.
    dims: Vec<Dim>,
    /// The index of each. Copies of one line of source share a site.
    sites: FxHashMap<Site, usize>,
}

impl<'a> Reporter<'a> {
    pub fn new(function: &Function, launch: Launch<'a>) -> Self {
        let leaves = function.used_leaves();
        let is_used = |&dim: &Dim| {
            let ids =
                [System::GlobalId(dim), System::LocalId(dim), System::GroupId(dim), System::Lane, System::SubGroupId];
            dim == Dim::X || leaves.iter().any(|(_, leaf)| ids.map(Leaf::System).contains(leaf))
        };
        Self { launch, dims: Dim::ALL.into_iter().filter(is_used).collect(), sites: FxHashMap::default() }
    }

    /// Records that `test` failed at the builder's position. The details are 32-bit integers.
    pub fn record(&mut self, builder: &mut Builder, test: Test, details: &[Value]) {
        let (Position { file, line, column }, next) = (builder.position, self.sites.len());
        let site = *self.sites.entry(Site { file, line, column, test }).or_insert(next);
        let records = self.launch.word(builder, Type::Ptr(Space::Global), offset_of!(Header, records));
        let item = self.item(builder);
        let item = builder.with_constant(Op::Shl, item, 32);
        for (index, &detail) in details.iter().enumerate() {
            let detail = builder.resize(detail, Type::I64, false);
            let word = builder.pure(Op::Or, &[item, detail]);
            let address = builder.displace(records, (site * size_of::<Record>() + index * size_of::<u64>()) as i64);
            let lower = builder.append(Op::AtomicUmin, &[address, word], &[Type::I64]);
            builder[lower].align = 8;
        }
    }

    /// The work-item's number in the range.
    fn item(&self, builder: &mut Builder) -> Value {
        let mut number = builder.constant(Type::I64, 0);
        for dim in Dim::ALL.into_iter().rev() {
            let [id, first, size] = [System::GlobalId(dim), System::GlobalOffset(dim), System::GlobalSize(dim)]
                .map(|which| builder.leaf(Type::I64, Leaf::System(which)));
            number = builder.pure(Op::Mul, &[number, size]);
            if self.dims.contains(&dim) {
                let place = builder.pure(Op::Sub, &[id, first]);
                number = builder.pure(Op::Add, &[number, place]);
            }
        }
        builder.with_constant(Op::Umin, number, LAST_ITEM)
    }

    pub fn into_sites(self) -> Vec<Site> {
        let mut sites: Vec<_> = self.sites.into_iter().collect();
        sites.sort_unstable_by_key(|&(_, index)| index);
        sites.into_iter().map(|(site, _)| site).collect()
    }
}
