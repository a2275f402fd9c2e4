//! Types under inference, and their unification.

use crate::model::{Class, Prim, Ty};

/// A type in a [`Table`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Var(usize);

#[derive(Clone, Debug)]
pub enum Node {
    Open(Class),
    Prim(Prim),
    /// The element and the length.
    Array(Var, Var),
    /// The length of an array, or none for a slice.
    Length(Option<usize>),
    Tuple(Vec<Var>),
}

/// Why two types are not one.
pub enum Conflict {
    Types,
    Lengths,
}

/// A union-find of types.
#[derive(Default)]
pub struct Table {
    nodes: Vec<Node>,
    parents: Vec<usize>,
}

impl Table {
    pub fn add(&mut self, node: Node) -> Var {
        self.parents.push(self.nodes.len());
        self.nodes.push(node);
        Var(self.nodes.len() - 1)
    }

    pub fn open(&mut self, class: Class) -> Var {
        self.add(Node::Open(class))
    }

    pub fn prim(&mut self, prim: Prim) -> Var {
        self.add(Node::Prim(prim))
    }

    /// An array, whose length without `length` is left open.
    pub fn array(&mut self, element: Var, length: Option<usize>) -> Var {
        let length = self.add(length.map_or(Node::Open(Class::ANY), |_| Node::Length(length)));
        self.add(Node::Array(element, length))
    }

    /// A type as the user wrote it. A slice has an open length if an array may coerce to it.
    pub fn written(&mut self, ty: &Ty, coerces: bool) -> Var {
        let node = match ty {
            Ty::Prim(prim) => Node::Prim(*prim),
            Ty::Unknown | Ty::Vec(_) | Ty::Struct(_) | Ty::Enum(_) => Node::Open(Class::ANY),
            Ty::Array(element, length) => {
                let element = self.written(element, coerces);
                if coerces {
                    return self.array(element, *length);
                }
                Node::Array(element, self.add(Node::Length(*length)))
            }
            Ty::Tuple(fields) => {
                Node::Tuple(fields.iter().map(|field| self.written(field, coerces)).collect())
            }
        };
        self.add(node)
    }

    fn root(&self, Var(mut at): Var) -> usize {
        while self.parents[at] != at {
            at = self.parents[at];
        }
        at
    }

    pub fn node(&self, var: Var) -> &Node {
        &self.nodes[self.root(var)]
    }

    /// Decides a type that is still open.
    pub fn settle(&mut self, var: Var, prim: Prim) {
        let root = self.root(var);
        self.nodes[root] = Node::Prim(prim);
    }

    /// Gives the literals that nothing constrains the types that Rust gives them.
    pub fn apply_defaults(&mut self) {
        for node in &mut self.nodes {
            match node {
                Node::Open(Class::INT) => *node = Node::Prim(Prim::I32),
                Node::Open(Class::FLOAT) => *node = Node::Prim(Prim::F64),
                _ => {}
            }
        }
    }

    pub fn unify(&mut self, a: Var, b: Var) -> Result<(), Conflict> {
        let (a, b) = (self.root(a), self.root(b));
        if a == b {
            return Ok(());
        }
        let merged = match (self.nodes[a].clone(), self.nodes[b].clone()) {
            (Node::Open(x), Node::Open(y)) => Node::Open(x.meet(y).ok_or(Conflict::Types)?),
            (Node::Open(class), known) | (known, Node::Open(class)) => {
                let own = if let Node::Prim(prim) = known { prim.class() } else { Class::COMPOUND };
                if class.meet(own).is_none() || self.holds(&known, [a, b]) {
                    return Err(Conflict::Types);
                }
                known
            }
            (Node::Prim(x), Node::Prim(y)) if x == y => Node::Prim(x),
            (Node::Length(x), Node::Length(y)) if x == y => Node::Length(x),
            (Node::Length(_), Node::Length(_)) => return Err(Conflict::Lengths),
            (Node::Array(x, m), Node::Array(y, n)) => {
                self.unify(x, y)?;
                self.unify(m, n)?;
                Node::Array(x, m)
            }
            (Node::Tuple(xs), Node::Tuple(ys)) if xs.len() == ys.len() => {
                xs.iter().zip(ys).try_for_each(|(&x, y)| self.unify(x, y))?;
                Node::Tuple(xs)
            }
            _ => return Err(Conflict::Types),
        };
        // The older becomes the root: types flow forwards, so this keeps the paths short.
        self.parents[a.max(b)] = a.min(b);
        self.nodes[a.min(b)] = merged;
        Ok(())
    }

    /// Whether one of `roots` is a part of `node`, which would make a type hold itself.
    fn holds(&self, node: &Node, roots: [usize; 2]) -> bool {
        let reaches =
            |&part: &Var| roots.contains(&self.root(part)) || self.holds(self.node(part), roots);
        match node {
            Node::Array(element, _) => reaches(element),
            Node::Tuple(fields) => fields.iter().any(reaches),
            _ => false,
        }
    }

    /// What is known of a type.
    pub fn resolve(&self, var: Var) -> Ty {
        match self.node(var) {
            Node::Prim(prim) => Ty::Prim(*prim),
            Node::Array(element, length) => {
                let length =
                    if let Node::Length(length) = self.node(*length) { *length } else { None };
                Ty::Array(Box::new(self.resolve(*element)), length)
            }
            Node::Tuple(fields) => {
                Ty::Tuple(fields.iter().map(|&field| self.resolve(field)).collect())
            }
            Node::Open(_) | Node::Length(_) => Ty::Unknown,
        }
    }

    /// A type, as a message puts it.
    pub fn describe(&self, var: Var) -> String {
        match self.node(var) {
            Node::Open(Class::INT) => "an integer".into(),
            Node::Open(Class::FLOAT) => "a float".into(),
            Node::Open(Class::NUMBER) => "a number".into(),
            Node::Open(Class::BITS) => "an integer or a `bool`".into(),
            Node::Open(Class::SCALAR) => "a number or a `bool`".into(),
            _ => format!("`{}`", self.resolve(var)),
        }
    }
}
