//! A kernel's record of a failed check, put into words.

use std::fmt::{self, Display, Formatter};

use cruller_program::ParameterKind;
use cruller_program::check::{Bounds, LAST_ITEM, MIDDLE, Object, Record, Site, Test, Transfer};
use serde::{Deserialize, Serialize};

use super::Watch;
use crate::device::NdRange;
use crate::program::SOURCE_NAME;

/// A failed check, as the first work-item that failed it met it.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Fault {
    /// The kernel's name.
    pub kernel: String,
    /// `read`, `write` or `barrier`.
    pub kind: String,
    /// The source file, if the program has positions.
    pub file: Option<String>,
    /// The line in it.
    pub line: u32,
    /// The column.
    pub column: u32,
    /// The text of the line, if the file can be read.
    pub source: Option<String>,
    /// The global id, unless it is past the first 2³² work-items.
    pub work_item: Option<Vec<u64>>,
    /// The id of its group, likewise.
    pub work_group: Option<Vec<u64>>,
    /// The name of the parameter or the variable that an access missed.
    pub buffer: Option<String>,
    /// The bytes that this has.
    pub buffer_size: Option<u64>,
    /// The access's offset in it, unless that is 2 GiB or more outside.
    pub offset: Option<i64>,
    /// What the work-item does.
    pub message: String,
}

impl Fault {
    pub(super) fn new(watch: &Watch, range: &NdRange, site: &Site, record: Record) -> Self {
        let (item, [first, second]) = (record[0] >> 32, record.map(|word| word as u32));
        let place = |d: usize| item / range.global_size[..d].iter().product::<u64>() % range.global_size[d];
        let ids =
            |id: &dyn Fn(usize) -> u64| (item < LAST_ITEM).then(|| (0..range.dimensions as usize).map(id).collect());
        let mut fault = Self {
            kernel: watch.signature.name.clone(),
            file: watch.table.files.get(site.file as usize).filter(|_| site.line > 0).cloned(),
            line: site.line,
            column: site.column,
            work_item: ids(&|d| range.offset[d] + place(d)),
            work_group: ids(&|d| place(d) / u64::from(range.local_size[d])),
            ..Self::default()
        };
        let mut barrier = |whole: &str| {
            fault.kind = "barrier".into();
            format!("waits at a barrier that only {first} of the {second} work-items of its {whole} reach")
        };
        fault.message = match site.test {
            Test::Barrier => barrier("group"),
            Test::SubGroupBarrier => barrier("sub-group"),
            Test::Anywhere(transfer) => {
                let address = u64::from(second) << 32 | u64::from(first);
                format!("{} at the address {address:#x}, which is in none of the launch's memory", fault.does(transfer))
            }
            Test::Within(transfer, object) => {
                let object = &watch.table.objects[object.unwrap_or(second) as usize];
                let (does, place) = (fault.does(transfer), fault.overrun(watch, object, transfer, first.into()));
                format!("{does} {place}")
            }
        };
        fault
    }

    fn does(&mut self, Transfer { writes, size }: Transfer) -> String {
        self.kind = if writes { "write" } else { "read" }.into();
        format!("{}s {}", self.kind, bytes(size.into()))
    }

    /// Where an access is that has missed its object.
    fn overrun(&mut self, watch: &Watch, object: &Object, transfer: Transfer, detail: i64) -> String {
        let (what, name, bounds) = match object {
            Object::Null => return "through a pointer that is null or was never set".into(),
            Object::ProgramData => ("program's data".into(), "", Bounds::whole(watch.reach.program_data)),
            Object::Variable { space, name, size } => {
                (format!("{space} variable"), &**name, Bounds::whole((*size).into()))
            }
            &Object::Parameter(index) => {
                let parameter = &watch.signature.parameters[index as usize];
                let what =
                    if matches!(parameter.kind, ParameterKind::Local { .. }) { "local buffer" } else { "buffer" };
                (what.into(), &*parameter.name, watch.reach.arguments[index as usize])
            }
        };
        let (distance, limit) = (detail - MIDDLE, if transfer.writes { bounds.writable } else { bounds.readable });
        let offset = if distance < 0 { distance } else { distance + limit as i64 - i64::from(transfer.size) };
        self.offset = (1 - MIDDLE..MIDDLE - 1).contains(&distance).then_some(offset);
        self.buffer = (!name.is_empty()).then(|| name.into());
        self.buffer_size = Some(bounds.readable);
        let place = match self.offset {
            Some(offset) => format!("at offset {offset} of"),
            None => format!("2 GiB or more {}", if distance < 0 { "before" } else { "beyond" }),
        };
        let state = match bounds.readable {
            0 => "is null".into(),
            _ if limit == 0 => "was made with CL_MEM_READ_ONLY".into(),
            size => format!("has {}", bytes(size)),
        };
        let name = self.buffer.as_ref().map_or_default(|name| format!(" `{name}`"));
        format!("{place} the {what}{name}, which {state}")
    }

    /// Is the same for the faults that are one mistake.
    pub(super) fn identity(&self) -> String {
        format!("{:?}", (&self.kernel, &self.file, self.line, self.column, &self.kind, &self.buffer))
    }

    pub(super) fn quote_source(&mut self) {
        let text = self.file.as_ref().filter(|&file| file != SOURCE_NAME).and_then(|file| std::fs::read(file).ok());
        let line =
            |text: Vec<u8>| Some(String::from_utf8_lossy(&text).lines().nth(self.line as usize - 1)?.trim().into());
        self.source = text.and_then(line);
    }
}

fn bytes(count: u64) -> String {
    format!("{count} byte{}", if count == 1 { "" } else { "s" })
}

impl Display for Fault {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "fault in the kernel {}", self.kernel)?;
        self.file.iter().try_for_each(|file| write!(out, ", at {file}:{}:{}", self.line, self.column))?;
        self.source.iter().try_for_each(|source| write!(out, "\n  | {source}"))?;
        match self.work_item.as_ref().zip(self.work_group.as_ref()) {
            Some((item, group)) => write!(out, "\n  Work-item {item:?}, in group {group:?}, {}.", self.message),
            None => write!(out, "\n  A work-item past the first 2³² {}.", self.message),
        }
    }
}
