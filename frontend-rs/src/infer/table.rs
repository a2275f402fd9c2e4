//! Types under inference, and their unification.

use crate::model::{AdtId, Class, Length, Prim, RoutineId, Ty, Written};
use std::collections::HashMap;

/// A type in a [`Table`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Var(usize);

#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    Open(Class),
    Prim(Prim),
    /// The element and the length.
    Array(Var, Var),
    Length(Length),
    Tuple(Vec<Var>),
    Option(Var),
    Result(Var, Var),
    /// A struct or an enum. A generic one has the types of its [instance](Ty::instance).
    Marked(Ty, Vec<Var>),
    Iterator(Var),
    Routine(RoutineId),
    /// A type outside the language. Its values can only be passed on.
    Foreign,
}

impl Node {
    fn apply_default(&mut self) {
        match self {
            Self::Open(Class::INT) => *self = Self::Prim(Prim::I32),
            Self::Open(Class::FLOAT) => *self = Self::Prim(Prim::F64),
            _ => {}
        }
    }

    pub fn parts(&self) -> Vec<Var> {
        match *self {
            Self::Array(a, b) | Self::Result(a, b) => vec![a, b],
            Self::Option(inner) | Self::Iterator(inner) => vec![inner],
            Self::Tuple(ref parts) | Self::Marked(_, ref parts) => parts.clone(),
            _ => Vec::new(),
        }
    }

    pub fn adt(&self) -> Option<AdtId> {
        if let Self::Marked(Ty::Struct(adt) | Ty::Enum(adt), _) = self {
            Some(adt.id)
        } else {
            None
        }
    }

    /// Whether two nodes are one type if their parts are.
    fn matches(&self, other: &Self) -> bool {
        match (self.parts().len(), other.parts().len()) {
            (0, 0) => self == other,
            _ if self.adt() != other.adt() => false,
            (a, b) => a == b && std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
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
    /// The parameters of generic functions.
    generics: HashMap<usize, Var>,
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
    pub fn array(&mut self, element: Var, length: Option<Length>) -> Var {
        let length = match length {
            Some(Length::Generic(id)) => self.generic(id, Class::ANY),
            Some(length) => self.add(Node::Length(length)),
            None => self.open(Class::ANY),
        };
        self.add(Node::Array(element, length))
    }

    fn generic(&mut self, id: usize, class: Class) -> Var {
        let open = self.open(class);
        *self.generics.entry(id).or_insert(open)
    }

    /// The value of a const parameter, if it is known.
    pub fn generic_length(&self, id: usize) -> Option<usize> {
        match self.node(*self.generics.get(&id)?) {
            Node::Length(Length::Fixed(length)) => Some(*length),
            _ => None,
        }
    }

    pub fn known(&mut self, ty: &Ty) -> Var {
        let node = match ty {
            Ty::Prim(prim) => Node::Prim(*prim),
            Ty::Unknown => Node::Foreign,
            Ty::Array(element, _) | Ty::Vec(element) => {
                let length = match ty {
                    Ty::Array(_, length) => length.map_or(Length::Slice, Length::Fixed),
                    _ => Length::Vec,
                };
                Node::Array(self.known(element), self.add(Node::Length(length)))
            }
            Ty::Tuple(fields) => Node::Tuple(fields.iter().map(|ty| self.known(ty)).collect()),
            Ty::Struct(adt) | Ty::Enum(adt) => {
                let mut field = |variant: usize| self.known(&adt.variants[variant].fields[0].1);
                match adt.id {
                    AdtId::Option => Node::Option(field(1)),
                    AdtId::Result => Node::Result(field(0), field(1)),
                    AdtId::Tensor => Node::Marked(
                        ty.clone(),
                        adt.arguments.iter().map(|ty| self.known(ty)).collect(),
                    ),
                    _ if adt.arguments.is_empty() => Node::Marked(ty.clone(), Vec::new()),
                    _ => {
                        let fields = adt
                            .variants
                            .iter()
                            .flat_map(|variant| &variant.fields)
                            .map(|field| &field.1);
                        Node::Marked(
                            ty.clone(),
                            adt.arguments.iter().chain(fields).map(|ty| self.known(ty)).collect(),
                        )
                    }
                }
            }
        };
        self.add(node)
    }

    pub fn written(&mut self, ty: &Written) -> Var {
        let node = match ty {
            Written::Open | Written::Function(..) => Node::Open(Class::ANY),
            Written::Known(ty) => return self.known(ty),
            Written::Generic(id, class) => return self.generic(*id, *class),
            Written::Shared(target) => return self.written(target),
            Written::Array(element, length) => {
                let element = self.written(element);
                return self.array(element, Some(*length));
            }
            Written::Tuple(fields) => {
                Node::Tuple(fields.iter().map(|ty| self.written(ty)).collect())
            }
            Written::Option(some) => Node::Option(self.written(some)),
            Written::Result(sides) => {
                Node::Result(self.written(&sides[0]), self.written(&sides[1]))
            }
            Written::Instance(template, arguments) => {
                let mut parts: Vec<_> = arguments.iter().map(|ty| self.written(ty)).collect();
                for (&(id, is_constant), &argument) in template.parameters.iter().zip(&parts) {
                    let meant = match *self.node(argument) {
                        Node::Array(_, length) if is_constant => length,
                        _ => argument,
                    };
                    self.generics.insert(id, meant);
                }
                parts.extend(template.fields.iter().map(|ty| self.written(ty)));
                Node::Marked(template.shape.clone(), parts)
            }
            Written::Iterator(item) => Node::Iterator(self.written(item)),
        };
        self.add(node)
    }

    fn root(&self, Var(mut at): Var) -> usize {
        while self.parents[at] != at {
            at = self.parents[at];
        }
        at
    }

    pub fn is_same(&self, a: Var, b: Var) -> bool {
        self.root(a) == self.root(b)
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
        self.nodes.iter_mut().for_each(Node::apply_default);
    }

    /// The same, within one type.
    pub fn apply_defaults_in(&mut self, var: Var) {
        let root = self.root(var);
        self.nodes[root].apply_default();
        self.nodes[root].parts().into_iter().for_each(|part| self.apply_defaults_in(part));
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
            (x, y) if x.matches(&y) => {
                x.parts().into_iter().zip(y.parts()).try_for_each(|(x, y)| self.unify(x, y))?;
                x
            }
            // Only `collect` gives what may be either, and rustc refuses any other `Vec`.
            (Node::Array(element, length), array) | (array, Node::Array(element, length))
                if array.adt() == Some(AdtId::Nd(1))
                    && *self.node(length) == Node::Length(Length::Vec) =>
            {
                self.unify(element, array.parts()[0])?;
                array
            }
            (Node::Length(_), Node::Length(_)) => return Err(Conflict::Lengths),
            _ => return Err(Conflict::Types),
        };
        // The older becomes the root: types flow forwards, so this keeps the paths short.
        self.parents[a.max(b)] = a.min(b);
        self.nodes[a.min(b)] = merged;
        Ok(())
    }

    /// Like [`unify`](Self::unify), but any array will do where a slice is expected.
    pub fn coerce(&mut self, expected: Var, found: Var) -> Result<(), Conflict> {
        match (self.node(expected).clone(), self.node(found).clone()) {
            (Node::Length(Length::Slice), _) => Ok(()),
            (Node::Array(element, length), Node::Open(_))
                if *self.node(length) == Node::Length(Length::Slice) =>
            {
                let any = self.array(element, None);
                self.unify(any, found)
            }
            (x, y) if x.matches(&y) && !x.parts().is_empty() => {
                x.parts().into_iter().zip(y.parts()).try_for_each(|(x, y)| self.coerce(x, y))
            }
            _ => self.unify(expected, found),
        }
    }

    /// The type of a choice between two values. Arrays of different sorts meet as slices.
    pub fn join(&mut self, a: Var, b: Var) -> Result<Var, Conflict> {
        let node = match (self.node(a).clone(), self.node(b).clone()) {
            (Node::Length(x), Node::Length(y)) if x != y => Node::Length(Length::Slice),
            (Node::Array(x, m), Node::Array(y, n)) => {
                Node::Array(self.join(x, y)?, self.join(m, n)?)
            }
            (Node::Option(x), Node::Option(y)) => Node::Option(self.join(x, y)?),
            (Node::Tuple(xs), Node::Tuple(ys)) if xs.len() == ys.len() => {
                let fields = xs.into_iter().zip(ys).map(|(x, y)| self.join(x, y));
                Node::Tuple(fields.collect::<Result<_, _>>()?)
            }
            _ => return self.unify(a, b).map(|()| a),
        };
        Ok(self.add(node))
    }

    /// Whether `whole` is `part`, or has it at any depth.
    pub fn contains(&self, whole: Var, part: Var) -> bool {
        self.is_same(whole, part) || self.holds(self.node(whole), [self.root(part); 2])
    }

    /// Whether one of `roots` is a part of `node`, which would make a type hold itself.
    fn holds(&self, node: &Node, roots: [usize; 2]) -> bool {
        let reaches = |part| roots.contains(&self.root(part)) || self.holds(self.node(part), roots);
        node.parts().into_iter().any(reaches)
    }

    /// Takes the number of parts in a type from `budget`, unless it runs out.
    pub fn spend(&self, var: Var, budget: usize) -> Option<usize> {
        let mut parts = self.node(var).parts().into_iter();
        parts.try_fold(budget.checked_sub(1)?, |budget, part| self.spend(part, budget))
    }

    /// What is known of a type. An array of open length is a slice.
    pub fn resolve(&self, var: Var) -> Ty {
        self.resolve_with(var, Length::Slice)
    }

    pub fn resolve_with(&self, var: Var, open: Length) -> Ty {
        let inner = |var| self.resolve_with(var, open);
        match *self.node(var) {
            Node::Prim(prim) => Ty::Prim(prim),
            Node::Array(element, length) => match self.node(length) {
                Node::Length(length) => length.of(inner(element)),
                _ => open.of(inner(element)),
            },
            Node::Tuple(ref fields) => Ty::Tuple(fields.iter().copied().map(inner).collect()),
            Node::Option(some) => Ty::option(inner(some)),
            Node::Result(ok, error) => Ty::result(inner(ok), inner(error)),
            Node::Marked(ref ty, ref parts) if parts.is_empty() => ty.clone(),
            Node::Marked(ref ty, ref parts) => ty.instance(parts.iter().copied().map(inner)),
            _ => Ty::Unknown,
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
            Node::Iterator(_) => "an iterator".into(),
            Node::Routine(_) => "one particular closure or function".into(),
            Node::Foreign => "a type that is not marked".into(),
            _ => format!("`{}`", self.resolve(var)),
        }
    }
}
