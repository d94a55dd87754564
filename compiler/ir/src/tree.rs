//! Structured control flow.

use crate::{EntitySet, Function, Inst, InstData, Position, SecondaryMap, Value, Values};

/// Nodes that run in order. Values defined in a block are in scope to its end.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Block {
    /// The nodes.
    pub nodes: Vec<Node>,
    /// What the block hands to the node that owns it.
    pub yields: Vec<Value>,
}

/// One step of a block.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Node {
    /// An instruction.
    Inst(Inst),
    /// A choice.
    If(Box<If>),
    /// A repetition.
    Loop(Box<Loop>),
}

/// Runs one of two blocks. Work-items that enter together leave together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct If {
    /// A `Bool`.
    pub condition: Value,
    /// The block for true, and the block for false.
    pub arms: [Block; 2],
    /// What the block that ran yields.
    pub results: Vec<Value>,
    /// The branch that it stands for.
    pub position: Position,
}

/// Runs a block once, and again while a condition holds at its end. Work-items that enter together leave together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loop {
    /// In scope in the body: at first `initial`, then what the body last yielded.
    pub parameters: Vec<Value>,
    /// The first value of each parameter.
    pub initial: Vec<Value>,
    /// One iteration.
    pub body: Block,
    /// A `Bool` that is read at the end of the body.
    pub repeat: Value,
    /// Values that are read at the end of the work-item's last iteration.
    pub exits: Vec<Value>,
    /// The exits, in scope after the loop.
    pub results: Vec<Value>,
    /// The branch that repeats it.
    pub position: Position,
}

impl Node {
    /// The instruction that the node is, if it is one.
    pub fn as_inst<'a>(&self, function: &'a Function) -> Option<&'a InstData> {
        if let Self::Inst(inst) = self { Some(&function[*inst]) } else { None }
    }

    /// The blocks directly inside the node.
    pub fn blocks(&self) -> &[Block] {
        match self {
            Self::Inst(_) => &[],
            Self::If(node) => &node.arms,
            Self::Loop(node) => std::slice::from_ref(&node.body),
        }
    }

    /// The blocks directly inside the node.
    pub fn blocks_mut(&mut self) -> &mut [Block] {
        match self {
            Self::Inst(_) => &mut [],
            Self::If(node) => &mut node.arms,
            Self::Loop(node) => std::slice::from_mut(&mut node.body),
        }
    }

    /// The values that are in scope after the node.
    pub fn results<'a>(&'a self, function: &'a Function) -> &'a [Value] {
        match self {
            Self::Inst(inst) => &function[*inst].results,
            Self::If(node) => &node.results,
            Self::Loop(node) => &node.results,
        }
    }

    /// What the node stands for in the source.
    pub fn position(&self, function: &Function) -> Position {
        match self {
            Self::Inst(inst) => function[*inst].position,
            Self::If(node) => node.position,
            Self::Loop(node) => node.position,
        }
    }

    /// The values that the node reads before its blocks run.
    pub fn inputs<'a>(&'a self, function: &'a Function) -> &'a [Value] {
        match self {
            Self::Inst(inst) => &function[*inst].operands,
            Self::If(node) => std::slice::from_ref(&node.condition),
            Self::Loop(node) => &node.initial,
        }
    }

    /// Visits the node and then each node inside it, in program order.
    pub fn for_each_node<'a>(&'a self, visit: &mut impl FnMut(&'a Node)) {
        visit(self);
        self.blocks().iter().for_each(|block| block.for_each_node(visit));
    }

    /// Visits each use of a value by the node or inside it, in program order.
    pub fn for_each_use(&self, function: &Function, visit: &mut impl FnMut(Value)) {
        self.inputs(function).iter().copied().for_each(&mut *visit);
        self.blocks().iter().for_each(|block| block.for_each_use(function, visit));
        if let Self::Loop(node) = self {
            visit(node.repeat);
            node.exits.iter().copied().for_each(visit);
        }
    }

    /// Whether the node is, or holds, an instruction that passes a test.
    pub fn any_inst(&self, function: &Function, test: &impl Fn(&InstData) -> bool) -> bool {
        match self {
            Self::Inst(inst) => test(&function[*inst]),
            _ => self.blocks().iter().any(|block| block.any_inst(function, test)),
        }
    }
}

impl Block {
    /// Visits each node at any depth, in program order.
    pub fn for_each_node<'a>(&'a self, visit: &mut impl FnMut(&'a Node)) {
        self.nodes.iter().for_each(|node| node.for_each_node(visit));
    }

    /// Whether it holds only instructions.
    pub fn is_straight(&self) -> bool {
        self.nodes.iter().all(|node| matches!(node, Node::Inst(_)))
    }

    /// Whether it holds a loop at any depth.
    pub fn has_loop(&self) -> bool {
        self.nodes.iter().any(|node| matches!(node, Node::Loop(_)) || node.blocks().iter().any(Self::has_loop))
    }

    /// Each instruction at any depth, in program order.
    pub fn insts(&self) -> Vec<Inst> {
        let mut insts = Vec::new();
        self.for_each_node(&mut |node| {
            if let Node::Inst(inst) = node {
                insts.push(*inst);
            }
        });
        insts
    }

    /// Visits each use of a value at any depth, in program order.
    pub fn for_each_use(&self, function: &Function, visit: &mut impl FnMut(Value)) {
        self.nodes.iter().for_each(|node| node.for_each_use(function, visit));
        self.yields.iter().copied().for_each(visit);
    }

    /// Whether the block holds an instruction that passes a test.
    pub fn any_inst(&self, function: &Function, test: &impl Fn(&InstData) -> bool) -> bool {
        self.nodes.iter().any(|node| node.any_inst(function, test))
    }

    /// For each result and parameter of the ifs and loops at any depth, the values that it may take.
    pub fn merge_sources(&self) -> SecondaryMap<Value, Values> {
        let mut sources = SecondaryMap::<Value, Values>::new();
        let mut feed = |targets: &[Value], values: &[Value]| {
            targets.iter().zip(values).for_each(|(&target, &value)| sources[target].push(value));
        };
        self.for_each_node(&mut |node| match node {
            Node::Inst(_) => {}
            Node::If(node) => node.arms.iter().for_each(|arm| feed(&node.results, &arm.yields)),
            Node::Loop(node) => {
                feed(&node.parameters, &node.initial);
                feed(&node.parameters, &node.body.yields);
                feed(&node.results, &node.exits);
            }
        });
        sources
    }

    /// The same, and for each result of an if its condition too.
    pub fn decision_sources(&self) -> SecondaryMap<Value, Values> {
        let mut sources = self.merge_sources();
        self.for_each_node(&mut |node| {
            if let Node::If(node) = node {
                node.results.iter().for_each(|&result| sources[result].push(node.condition));
            }
        });
        sources
    }

    /// Each value that the block defines at any depth, in program order.
    pub fn definitions(&self, function: &Function) -> Vec<Value> {
        fn collect(block: &Block, function: &Function, values: &mut Vec<Value>) {
            for node in &block.nodes {
                if let Node::Loop(node) = node {
                    values.extend(&node.parameters);
                }
                node.blocks().iter().for_each(|inner| collect(inner, function, values));
                values.extend(node.results(function));
            }
        }
        let mut values = Vec::new();
        collect(self, function, &mut values);
        values
    }
}

impl If {
    /// Adds a result, for which the arms yield these values.
    pub fn add_result(&mut self, function: &mut Function, yields: [Value; 2]) -> Value {
        let result = function.merge(function.ty(yields[0]));
        self.arms.iter_mut().zip(yields).for_each(|(arm, value)| arm.yields.push(value));
        self.results.push(result);
        result
    }
}

impl Loop {
    /// The loop's own values that its condition depends on. `sources` come from [`Block::decision_sources`].
    pub fn deciders(&self, function: &Function, sources: &SecondaryMap<Value, Values>) -> EntitySet<Value> {
        let (mut inside, mut found, mut work) = (EntitySet::new(), EntitySet::new(), vec![self.repeat]);
        inside.extend(self.body.definitions(function).into_iter().chain(self.parameters.iter().copied()));
        while let Some(value) = work.pop() {
            if inside.contains(value) && found.insert(value) {
                work.extend(function.producer(value).map_or(&sources[value], |data| &data.operands));
            }
        }
        found
    }

    /// Adds a result, which is the last value of `exit`.
    pub fn add_result(&mut self, function: &mut Function, exit: Value) -> Value {
        let result = function.merge(function.ty(exit));
        self.exits.push(exit);
        self.results.push(result);
        result
    }
}
