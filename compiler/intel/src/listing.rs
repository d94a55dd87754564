//! Writes an allocated program as a listing, with labels for its control flow and comments for its source positions.

use std::collections::BTreeMap;

use cruller_intel_isa::{Label, Listing, Opcode, validate};
use cruller_ir::{Function, Position};

use crate::machine::{Flow, Inst, Program};
use crate::{Error, encode};

/// The texts of source files, by name.
pub type Sources = BTreeMap<String, String>;

/// An `if` or a loop whose end is still to come.
struct Open {
    /// Where the second arm starts, until it has; or where the loop does.
    inner: Option<Label>,
    end: Label,
}

struct Writer<'a> {
    program: &'a Program,
    listing: Listing,
    open: Vec<Open>,
}

/// The listing of a program. With `sources`, each run of instructions follows a comment that says which line it stands
/// for, and quotes that line if its file is among them.
pub fn write(program: &Program, function: &Function, sources: Option<&Sources>) -> Result<Listing, Error> {
    let listing = Listing::new(program.chip.generation(), &function.name);
    let mut writer = Writer { program, listing, open: Vec::new() };
    let text_of = |name: &String| sources.and_then(|sources| sources.get(name));
    let lines: Vec<Vec<&str>> =
        function.files.iter().map(|name| text_of(name).into_iter().flat_map(|text| text.lines()).collect()).collect();
    let mut last = None;
    for inst in &program.insts {
        let Position { file, line, .. } = inst.position;
        let instructions = encode::instructions(program, inst)?;
        let has_code = !instructions.is_empty() || inst.flow().is_some();
        if sources.is_some() && has_code && line > 0 && last.replace((file, line)) != Some((file, line)) {
            let quoted = lines[file as usize].get(line as usize - 1).map(|text| format!(": {}", text.trim()));
            writer.listing.comment(format!("{}:{line}{}", function.files[file as usize], quoted.unwrap_or_default()));
        }
        instructions.into_iter().for_each(|instruction| writer.listing.push(instruction));
        match inst.flow() {
            Some(flow) if inst.channels.masked => writer.structured(inst, flow),
            Some(flow) => writer.jump(inst, flow),
            None => {}
        }
    }
    Ok(writer.listing)
}

/// Checks each instruction against the rules of the program's chip.
pub fn check(program: &Program, listing: &Listing) -> Result<(), Error> {
    for (_, instruction) in listing.instructions().map_err(|error| Error::Internal(error.to_string()))? {
        let text = || instruction.display(program.chip.generation());
        validate(program.chip, &instruction).map_err(|rule| Error::Internal(format!("`{}`: {rule}", text())))?;
    }
    Ok(())
}

impl Writer<'_> {
    fn open(&mut self) -> (Label, Label) {
        let (inner, end) = (self.listing.new_label(), self.listing.new_label());
        self.open.push(Open { inner: Some(inner), end });
        (inner, end)
    }

    fn innermost(&mut self) -> &mut Open {
        self.open.last_mut().expect("markers nest")
    }

    fn branch(&mut self, inst: &Inst, opcode: Opcode, jip: Label, uip: Option<Label>) {
        self.listing.push_branch(encode::branch(self.program, inst, opcode), jip, uip);
    }

    /// Binds the labels that an `if` still has.
    fn bind_rest(&mut self) {
        let Open { inner, end } = self.open.pop().expect("markers nest");
        inner.into_iter().chain([end]).for_each(|label| self.listing.bind(label));
    }

    /// Writes the branch that closes the first arm, or that closes a loop.
    fn close_inner(&mut self, inst: &Inst, flow: Flow, opcode: Opcode) {
        let (inner, end) = (self.innermost().inner.take().expect("markers nest"), self.innermost().end);
        if flow == Flow::Else {
            self.branch(inst, opcode, end, Some(end));
            self.listing.bind(inner);
        } else {
            self.branch(inst, opcode, inner, None);
            self.open.pop();
        }
    }

    /// Control flow under the execution mask.
    fn structured(&mut self, inst: &Inst, flow: Flow) {
        match flow {
            Flow::If => {
                let (second, end) = self.open();
                self.branch(inst, Opcode::If, second, Some(end));
            }
            Flow::Else => self.close_inner(inst, flow, Opcode::Else),
            Flow::While => self.close_inner(inst, flow, Opcode::While),
            Flow::EndIf => {
                // Some lane entered the `if`, so some lane goes on from here.
                let next = self.listing.new_label();
                self.bind_rest();
                self.branch(inst, Opcode::Endif, next, None);
                self.listing.bind(next);
            }
            Flow::Do => self.jump(inst, flow),
        }
    }

    /// Control flow of the whole thread.
    fn jump(&mut self, inst: &Inst, flow: Flow) {
        match flow {
            Flow::If => {
                let (second, _) = self.open();
                self.branch(
                    &Inst { predicate: inst.predicate.map(|holds| !holds), ..*inst },
                    Opcode::Jmpi,
                    second,
                    None,
                );
            }
            Flow::Else | Flow::While => self.close_inner(inst, flow, Opcode::Jmpi),
            Flow::EndIf => self.bind_rest(),
            Flow::Do => {
                let (start, _) = self.open();
                self.listing.bind(start);
            }
        }
    }
}
