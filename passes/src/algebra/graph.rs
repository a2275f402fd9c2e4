//! The e-graph of one segment.
//!
//! A class holds nodes that give the same bits. A rule that may round differently is sound in one
//! direction only, so it merges no classes: the class of its left side just gains the right side as
//! a *substitute*. Each node meets the rules once, when it is added, and its operands have all
//! their forms by then. So the time is linear in the number of nodes, which a budget bounds.

use super::matching::{Code, Visit, matches};
use super::range::Range;
use super::term::{Head, Rule};
use super::{Stage, rules};
use dxir_dialects::Kind;
use egg::{Analysis, DidMerge, EGraph, Id, Language};

/// How many rewrites may build on each other at one op.
const MAX_GENERATIONS: usize = 3;

/// How many forms of one value are kept, the cheapest first.
const MAX_FORMS: usize = 6;

/// How many nodes the rules may add for one op.
const MAX_GROWTH: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Node {
    pub head: Head,
    arity: usize,
    operands: [Id; 3],
}

impl Node {
    pub fn new(head: Head, operands: &[Id]) -> Self {
        let mut node = Self { head, arity: operands.len(), operands: [Id::from(0); 3] };
        node.children_mut().copy_from_slice(operands);
        if matches!(head, Head::Op(Kind::AddF | Kind::MulF)) {
            node.children_mut().sort_unstable();
        }
        node
    }
}

impl Language for Node {
    type Discriminant = Head;

    fn discriminant(&self) -> Head {
        self.head
    }

    fn matches(&self, other: &Self) -> bool {
        self.head == other.head
    }

    fn children(&self) -> &[Id] {
        &self.operands[..self.arity]
    }

    fn children_mut(&mut self) -> &mut [Id] {
        &mut self.operands[..self.arity]
    }
}

/// One way to get a value.
#[derive(Clone, Copy, Debug)]
pub(super) struct Form {
    pub node: Node,
    /// The node's own class. Any other has it as a substitute.
    pub class: Id,
    /// What the node itself costs.
    pub cost: u32,
    /// What it costs with its operands, if none is shared.
    total: u32,
}

#[derive(Debug)]
pub(super) struct Facts {
    range: Range,
    /// Whether the value is a constant, or is the same in every pass of the loop around.
    is_fixed: bool,
    is_shared: bool,
    /// The node that the class was made for.
    pub first: Form,
    pub forms: Vec<Form>,
}

impl Facts {
    fn offer(&mut self, forms: &[Form]) {
        for form in forms {
            if self.forms.iter().all(|known| known.node != form.node) {
                self.forms.push(*form);
            }
        }
        self.forms.sort_by_key(|form| form.total);
        self.forms.truncate(MAX_FORMS);
    }
}

/// Where a segment is.
pub(super) struct Setting {
    pub stage: Stage,
    pub single: bool,
    pub in_loop: bool,
}

impl Analysis<Node> for Setting {
    type Data = Facts;

    fn make(graph: &mut EGraph<Node, Self>, node: &Node, class: Id) -> Facts {
        let operands: Vec<_> = node.children().iter().map(|&id| &graph[id].data).collect();
        let ranges: Vec<_> = operands.iter().map(|facts| facts.range).collect();
        let range = match (node.head, node.children()) {
            (Head::Op(Kind::MulF), [x, y]) if x == y => ranges[0].square(),
            (head, _) => Range::of(head, &ranges, graph.analysis.single),
        };
        let is_fixed = operands.iter().all(|facts| facts.is_fixed);
        let cost = if is_fixed { 0 } else { cost(node.head) };
        let total =
            operands.iter().fold(cost, |sum, facts| sum.saturating_add(facts.forms[0].total));
        let first = Form { node: *node, class, cost, total };
        Facts { range, is_fixed, is_shared: false, first, forms: vec![first] }
    }

    /// What was known of either class stays true, so no user of theirs is revisited.
    fn merge(&mut self, facts: &mut Facts, other: Facts) -> DidMerge {
        facts.offer(&other.forms);
        facts.is_shared |= other.is_shared;
        facts.is_fixed |= other.is_fixed;
        if other.first.class < facts.first.class {
            (facts.first, facts.range) = (other.first, other.range);
        }
        DidMerge(false, false)
    }
}

/// Roughly the half-cycles that an op keeps a processor busy for.
fn cost(head: Head) -> u32 {
    match head {
        Head::Op(Kind::NegF | Kind::Abs) | Head::Not => 1,
        Head::Op(Kind::DivF) => 8,
        Head::Op(Kind::Sqrt) => 10,
        Head::Op(kind) if kind.is_elementary() => 40,
        _ => 2,
    }
}

pub(super) struct Graph {
    egraph: EGraph<Node, Setting>,
    /// The number of nodes at which the rules stop, for the op that is being added.
    limit: usize,
    /// Whether any rule has matched.
    pub has_choices: bool,
}

impl Graph {
    pub fn new(setting: Setting) -> Self {
        Self { egraph: EGraph::new(setting), limit: 0, has_choices: false }
    }

    /// Adds a value from outside the segment.
    pub fn input(&mut self, number: usize, range: Range, is_fixed: bool) -> Id {
        let id = self.egraph.add(Node::new(Head::Input(number), &[]));
        let facts = &mut self.egraph[id].data;
        (facts.range, facts.is_fixed) = (range, is_fixed);
        id
    }

    /// Adds a node of the program, and what the rules make of it.
    pub fn add(&mut self, node: Node, is_shared: bool) -> Id {
        self.limit = self.len() + MAX_GROWTH;
        let id = self.grow(node, 0);
        self.egraph[id].data.is_shared |= is_shared;
        id
    }

    /// Merges the classes that have become equal through their operands.
    pub fn finish(&mut self) {
        if self.egraph.number_of_classes() < self.len() {
            self.egraph.rebuild();
        }
    }

    /// A bound on every id.
    pub fn len(&self) -> usize {
        self.egraph.nodes().len()
    }

    pub fn find(&self, id: Id) -> Id {
        self.egraph.find(id)
    }

    pub fn facts(&self, id: Id) -> &Facts {
        &self.egraph[id].data
    }

    fn grow(&mut self, node: Node, generation: usize) -> Id {
        let count = self.len();
        let id = self.egraph.add(node);
        if self.len() == count || node.is_leaf() {
            return id;
        }
        let Setting { stage, single, .. } = self.egraph.analysis;
        if let Some(value) = self.folded(node) {
            let constant = self.egraph.add(Node::new(Head::number(value), &[]));
            self.egraph.union(id, constant);
            return constant;
        }
        for (rules, is_exact) in rules::by_cost(stage).filter(|_| generation < MAX_GENERATIONS) {
            for rule in rules.at(node.head) {
                let operands: Vec<_> = node.children().iter().map(|&id| self.find(id)).collect();
                for found in matches(self, rule, node.head, &operands, single) {
                    if self.len() < self.limit {
                        let new = self.instantiate(rule, &|var| found.get(var), generation + 1);
                        self.equate(id, new, is_exact && found.is_exact);
                    }
                }
            }
        }
        id
    }

    fn instantiate(
        &mut self,
        rule: &Rule,
        bound: &impl Fn(super::term::Var) -> Id,
        generation: usize,
    ) -> Id {
        rule.to
            .reduce(bound, &mut |head, operands| self.grow(Node::new(head, operands), generation))
    }

    fn equate(&mut self, old: Id, new: Id, is_exact: bool) {
        self.has_choices = true;
        if is_exact {
            self.egraph.union(old, new);
        } else {
            let forms = self.facts(new).forms.clone();
            self.egraph[old].data.offer(&forms);
        }
    }

    /// The value of plain arithmetic on constants.
    fn folded(&self, node: Node) -> Option<f64> {
        use Kind::{AddF, DivF, MulF, NegF, SubF};
        let is_plain = matches!(node.head, Head::Op(AddF | SubF | MulF | DivF | NegF));
        (is_plain && node.all(|id| self.is_constant(id))).then_some(())?;
        let ranges: Vec<_> = node.children().iter().map(|&id| self.range(id)).collect();
        Range::of(node.head, &ranges, self.egraph.analysis.single).value()
    }

    /// The constant that a class is.
    pub fn constant(&self, id: Id) -> Option<Form> {
        let is_own_number = |form: &&Form| {
            matches!(form.node.head, Head::Number(_)) && self.find(form.class) == self.find(id)
        };
        let facts = self.facts(id);
        facts.range.value().and_then(|_| facts.forms.iter().find(is_own_number).copied())
    }
}

impl Code for Graph {
    type Id = Id;

    fn each_form(&self, id: Id, visit: Visit<Id>) {
        for form in &self.facts(id).forms {
            let node = form.node.map_children(|id| self.find(id));
            visit(node.head, node.children(), self.find(form.class) == id);
        }
    }

    fn range(&self, id: Id) -> Range {
        self.facts(id).range
    }

    fn is_constant(&self, id: Id) -> bool {
        self.constant(id).is_some()
    }

    fn is_sole(&self, id: Id) -> bool {
        !self.facts(id).is_shared
    }

    fn is_in_loop(&self) -> bool {
        self.egraph.analysis.in_loop
    }
}
