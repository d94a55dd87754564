//! Writes the text form. Values are numbered in order of appearance, so equal functions print alike.

use std::fmt::{Display, Formatter, Result};

use super::{TYPES, system_names};
use crate::{Block, Function, Inst, Leaf, Node, Position, SecondaryMap, Type, Value, eval, sign_extend};

impl Display for Type {
    fn fmt(&self, out: &mut Formatter) -> Result {
        TYPES.iter().filter(|(_, ty)| ty == self).try_for_each(|(name, _)| out.write_str(name))
    }
}

/// The alternate form, `{:#}`, leaves the positions out.
impl Display for Function {
    fn fmt(&self, out: &mut Formatter) -> Result {
        writeln!(out, "kernel {} {}", self.name, self.pointer_bits)?;
        if !out.alternate() {
            self.files.iter().try_for_each(|file| writeln!(out, "file \"{file}\""))?;
        }
        for (slot, data) in &self.slots {
            write!(out, "{slot} {} {} align {}", data.space, data.size, data.align)?;
            data.bytes.iter().try_for_each(|byte| write!(out, " {byte}"))?;
            writeln!(out)?;
        }
        Printer { function: self, out, numbers: SecondaryMap::new(), count: 0, depth: 0 }.nodes(&self.body)
    }
}

struct Printer<'a, 'b> {
    function: &'a Function,
    out: &'a mut Formatter<'b>,
    numbers: SecondaryMap<Value, Option<u32>>,
    count: u32,
    depth: usize,
}

impl Printer<'_, '_> {
    fn line(&mut self, words: &[&str], position: Position) -> Result {
        let words: Vec<&str> = words.iter().copied().filter(|word| !word.is_empty()).collect();
        write!(self.out, "{:1$}{2}", "", 2 * self.depth, words.join(" "))?;
        if position.line != 0 && !self.out.alternate() {
            write!(self.out, " @{}:{}:{}", position.file, position.line, position.column)?;
        }
        writeln!(self.out)
    }

    fn nodes(&mut self, block: &Block) -> Result {
        block.nodes.iter().try_for_each(|node| self.node(node))
    }

    fn indented(&mut self, block: &Block, yields: &[Value]) -> Result {
        self.depth += 1;
        self.nodes(block)?;
        if !yields.is_empty() {
            self.line(&["yield", &self.list(yields)], Position::default())?;
        }
        self.depth -= 1;
        Ok(())
    }

    fn node(&mut self, node: &Node) -> Result {
        let results = self.define(node.results(self.function));
        match node {
            Node::Inst(inst) => self.inst(&results, *inst),
            Node::If(node) => {
                self.line(&[&results, "if", &self.value(node.condition)], node.position)?;
                self.indented(&node.arms[0], &node.arms[0].yields)?;
                if node.arms[1] != Block::default() {
                    self.line(&["else"], Position::default())?;
                    self.indented(&node.arms[1], &node.arms[1].yields)?;
                }
                self.line(&["end"], Position::default())
            }
            Node::Loop(node) => {
                let parameters = self.define(&node.parameters);
                self.line(&[&results, "loop", &parameters, &self.list(&node.initial)], node.position)?;
                self.indented(&node.body, &[])?;
                let (next, exits) = (self.list(&node.body.yields), self.list(&node.exits));
                self.line(&["repeat", &self.value(node.repeat), "with", &next, "exit", &exits], Position::default())
            }
        }
    }

    fn inst(&mut self, results: &str, inst: Inst) -> Result {
        let data = &self.function[inst];
        let flags: Vec<String> = data.flags.iter_names().map(|(name, _)| name.to_lowercase()).collect();
        let align = if data.align == 0 { String::new() } else { format!("align {}", data.align) };
        self.line(&[results, &data.op.to_string(), &flags.join(" "), &align, &self.list(&data.operands)], data.position)
    }

    fn define(&mut self, values: &[Value]) -> String {
        let mut names = Vec::new();
        for &value in values {
            self.numbers[value] = Some(self.count);
            names.push(format!("%{}:{}", self.count, self.function.ty(value)));
            self.count += 1;
        }
        if names.is_empty() { String::new() } else { names.join(", ") + " =" }
    }

    fn list(&self, values: &[Value]) -> String {
        values.iter().map(|&value| self.value(value)).collect::<Vec<_>>().join(", ")
    }

    fn value(&self, value: Value) -> String {
        let Some(leaf) = self.function.as_leaf(value) else {
            return self.numbers[value].map_or_else(|| format!("?{value}"), |number| format!("%{number}"));
        };
        let (ty, width) = (self.function.ty(value), self.function.bits(value));
        let name = match leaf {
            Leaf::Constant(bits) if ty == Type::Bool => (bits != 0).to_string(),
            Leaf::Constant(bits) if !ty.is_float() => sign_extend(bits, width).to_string(),
            Leaf::Constant(bits) => match eval::widen(bits, width) {
                number if number.is_nan() => format!("{bits:#x}"),
                number if ty == Type::F64 => format!("{number:?}"),
                number => format!("{:?}", number as f32),
            },
            Leaf::Undefined => "undef".into(),
            Leaf::Argument { index, offset } => format!("arg{index}+{offset}"),
            Leaf::System(system) => system_names().filter(|entry| entry.1 == system).map(|entry| entry.0).collect(),
            Leaf::Slot(slot) => slot.to_string(),
        };
        format!("{name}:{ty}")
    }
}
