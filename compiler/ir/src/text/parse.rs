//! Reads the text form.

use std::collections::VecDeque;
use std::str::FromStr;

use rustc_hash::FxHashMap;

use super::{TYPES, system_names};
use crate::{
    Block, Flags, Function, If, InstData, Leaf, Loop, Node, Position, Slot, SlotData, Type, Value, Values, eval,
};

/// Text that is not a function.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: expected {expected}")]
pub struct ParseError {
    line: usize,
    expected: &'static str,
}

impl FromStr for Function {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let lines = (1..).zip(text.lines().map(str::trim));
        let mut parser = Parser {
            lines: lines.filter(|(_, line)| !line.is_empty() && !line.starts_with(';')).collect(),
            line: 0,
            words: VecDeque::new(),
            position: Position::default(),
            names: FxHashMap::default(),
            function: Function::new("", 64),
        };
        parser.kernel().map_err(|expected| ParseError { line: parser.line, expected })?;
        Ok(parser.function)
    }
}

type Parsed<T> = Result<T, &'static str>;

struct Parser<'t> {
    lines: VecDeque<(usize, &'t str)>,
    line: usize,
    /// What is left of the present line, without its position.
    words: VecDeque<&'t str>,
    position: Position,
    names: FxHashMap<&'t str, Value>,
    function: Function,
}

impl<'t> Parser<'t> {
    /// Moves to the next line. Past the last there are no words.
    fn advance(&mut self) -> Parsed<()> {
        if !self.words.is_empty() {
            return Err("the end of the line");
        }
        let text;
        (self.line, text) = self.lines.pop_front().unwrap_or((self.line, ""));
        let (text, position) = text.split_once(" @").unwrap_or((text, "0:0:0"));
        let numbers: Vec<u32> = position.split(':').map_while(|number| number.parse().ok()).collect();
        let [file, line, column] = numbers[..] else { return Err("a position") };
        self.position = Position { file, line, column };
        self.words = text.split([' ', ',']).filter(|word| !word.is_empty()).collect();
        Ok(())
    }

    fn accept(&mut self, word: &str) -> bool {
        self.words.pop_front_if(|first| *first == word).is_some()
    }

    fn expect(&mut self, word: &'static str) -> Parsed<()> {
        if self.accept(word) { Ok(()) } else { Err(word) }
    }

    fn word<T: FromStr>(&mut self, what: &'static str) -> Parsed<T> {
        self.words.pop_front().and_then(|word| word.parse().ok()).ok_or(what)
    }

    fn kernel(&mut self) -> Parsed<()> {
        self.advance()?;
        self.expect("kernel")?;
        self.function.name = self.word("a name")?;
        self.function.pointer_bits =
            self.word("32 or 64").ok().filter(|bits| [32, 64].contains(bits)).ok_or("32 or 64")?;
        while let Some((_, line)) = self.lines.pop_front_if(|(_, line)| line.starts_with("file \"")) {
            self.function.files.push(line["file \"".len()..].strip_suffix('"').ok_or("a quoted name")?.into());
        }
        self.advance()?;
        while self.accept(&self.function.slots.next_key().to_string()) {
            let (space, size) = (self.word("a space")?, self.word("a size")?);
            self.expect("align")?;
            let align = self.word("an alignment")?;
            let bytes = (0..self.words.len()).map(|_| self.word("a byte")).collect::<Parsed<_>>()?;
            self.function.slots.push(SlotData { space, size, align, bytes });
            self.advance()?;
        }
        self.function.body = self.block()?;
        if self.words.is_empty() { Ok(()) } else { Err("an instruction") }
    }

    fn block(&mut self) -> Parsed<Block> {
        let mut block = Block::default();
        while self.words.front().is_some_and(|word| !["else", "end", "repeat"].contains(word)) {
            if self.accept("yield") {
                block.yields = self.values()?;
            } else {
                block.nodes.push(self.node()?);
            }
            self.advance()?;
        }
        Ok(block)
    }

    fn node(&mut self) -> Parsed<Node> {
        let (declared, position) = (self.declarations()?, self.position);
        if self.accept("if") {
            let mut node = If { condition: self.value()?, arms: Default::default(), results: vec![], position };
            self.advance()?;
            node.arms[0] = self.block()?;
            if self.accept("else") {
                self.advance()?;
                node.arms[1] = self.block()?;
            }
            self.expect("end")?;
            node.results = self.merges(&declared);
            return Ok(Node::If(Box::new(node)));
        }
        if self.accept("loop") {
            let parameters = self.declarations()?;
            let (initial, parameters) = (self.values()?, self.merges(&parameters));
            self.advance()?;
            let mut body = self.block()?;
            self.expect("repeat")?;
            let repeat = self.value()?;
            self.expect("with")?;
            body.yields = self.values()?;
            self.expect("exit")?;
            let (exits, results) = (self.values()?, self.merges(&declared));
            return Ok(Node::Loop(Box::new(Loop { parameters, initial, body, repeat, exits, results, position })));
        }
        let (op, mut flags) = (self.word("an operation")?, Flags::empty());
        while let Some(flag) = self.words.front().and_then(|word| Flags::from_name(&word.to_uppercase())) {
            flags |= flag;
            self.words.pop_front();
        }
        let align = if self.accept("align") { self.word("an alignment")? } else { 0 };
        let data = InstData { op, flags, align, operands: self.values()?.into(), results: Values::new(), position };
        let inst = self.function.add_inst(data, &declared.iter().map(|&(_, ty)| ty).collect::<Vec<_>>());
        self.names.extend(declared.iter().map(|&(name, _)| name).zip(self.function[inst].results.clone()));
        Ok(Node::Inst(inst))
    }

    /// Reads `%a:type, %b:type =`, if that is next.
    fn declarations(&mut self) -> Parsed<Vec<(&'t str, Type)>> {
        let mut declared = Vec::new();
        while let Some(word) = self.words.pop_front_if(|word| word.starts_with('%')) {
            declared.push(typed(word)?);
        }
        if !declared.is_empty() {
            self.expect("=")?;
        }
        Ok(declared)
    }

    fn merges(&mut self, declared: &[(&'t str, Type)]) -> Vec<Value> {
        let values: Vec<Value> = declared.iter().map(|&(_, ty)| self.function.merge(ty)).collect();
        self.names.extend(declared.iter().map(|&(name, _)| name).zip(values.iter().copied()));
        values
    }

    fn values(&mut self) -> Parsed<Vec<Value>> {
        let count = self.words.iter().take_while(|&&word| word != "exit").count();
        (0..count).map(|_| self.value()).collect()
    }

    fn value(&mut self) -> Parsed<Value> {
        let word = self.words.pop_front().ok_or("a value")?;
        if word.starts_with('%') {
            return self.names.get(word).copied().ok_or("a value that is defined");
        }
        let (name, ty) = typed(word)?;
        match constant(name, ty) {
            Some(bits) => Ok(self.function.constant(ty, bits)),
            None => self.leaf(name).map(|leaf| self.function.leaf(ty, leaf)).ok_or("a leaf"),
        }
    }

    fn leaf(&self, name: &str) -> Option<Leaf> {
        if let Some((index, offset)) = name.strip_prefix("arg").and_then(|rest| rest.split_once('+')) {
            return Some(Leaf::Argument { index: index.parse().ok()?, offset: offset.parse().ok()? });
        }
        let slot = self.function.slots.keys().find(|slot: &Slot| slot.to_string() == name).map(Leaf::Slot);
        let system = || system_names().find(|entry| entry.0 == name).map(|entry| Leaf::System(entry.1));
        slot.or_else(system).or((name == "undef").then_some(Leaf::Undefined))
    }
}

fn typed(word: &str) -> Parsed<(&str, Type)> {
    let (name, ty) = word.split_once(':').ok_or("a type")?;
    Ok((name, TYPES.iter().find(|entry| entry.0 == ty).ok_or("a type")?.1))
}

fn constant(text: &str, ty: Type) -> Option<u64> {
    match (text.strip_prefix("0x"), ty) {
        (Some(digits), _) => u64::from_str_radix(digits, 16).ok(),
        (_, Type::Bool) => text.parse::<bool>().ok().map(u64::from),
        (_, Type::F32) => text.parse::<f32>().ok().map(|number| number.to_bits().into()),
        (_, Type::F16 | Type::F64) => text.parse().ok().map(|number| eval::narrow(number, ty.bits(0))),
        _ => text.parse::<i64>().ok().map(|number| number as u64),
    }
}
