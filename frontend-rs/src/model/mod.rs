//! The user's closure with its names resolved and its sugar removed. It keeps spans, and needs no
//! MLIR.
//!
//! Shared references are erased: while one is alive its target cannot change, so it behaves as the
//! value. rustc checks that on the user's own closure, which stays in the expansion.

mod literal;
mod method;
mod ty;

pub use literal::{Constant, Literal};
pub use method::{Method, Role};
pub use ty::{Adt, AdtId, Class, Prim, Ty, Variant};

use proc_macro2::{Span, TokenStream};

/// A closure.
pub struct Function {
    pub params: Vec<Param>,
    pub body: Expr,
    /// The name of each local, if it has one.
    pub locals: Vec<Option<String>>,
    pub captures: Vec<Capture>,
}

pub struct Param {
    pub pat: Pat,
    pub ty: Ty,
    pub span: Span,
}

/// A position in [`Function::locals`].
pub type LocalId = usize;
/// A position in [`Function::captures`].
pub type CaptureId = usize;

/// Something outside the closure, which the wrapper evaluates once for each call.
pub struct Capture {
    /// A place such as `self.rate`, or a call that reads no local.
    pub tokens: TokenStream,
    /// How messages spell it.
    pub text: String,
    pub span: Span,
    pub is_call: bool,
}

impl Capture {
    /// A name for a variable that holds it: `rate` for `self.rate`, `hoop_0` for `HOOP.0`.
    pub fn name(&self) -> String {
        let path = self.text.replace("r#", "").to_lowercase();
        let words = path.split(|c: char| !c.is_alphanumeric() && c != '_');
        let words = words.filter(|word| !["", "self", "super", "crate"].contains(word));
        let name = words.take(4).collect::<Vec<_>>().join("_");
        if name.starts_with(|c: char| !c.is_numeric()) { name } else { format!("self_{name}") }
    }

    /// The statement that would settle its type, which has so many axes.
    pub fn annotation(&self, axes: usize) -> String {
        let (name, text) = (self.name(), &self.text);
        match axes {
            0 => format!("let {name}: T = {text};"),
            1 => format!("let {name}: &[T] = &{text};"),
            _ => format!("let {name}: &[[T; N]] = &{text};"),
        }
    }
}

pub struct Expr {
    pub kind: ExprKind,
    /// Unique within its function.
    pub id: usize,
    /// The token that diagnostics point to: the operator, the method's name, the keyword.
    pub span: Span,
    /// The first token, which is where Rust reports a panic.
    pub start: Span,
}

pub enum ExprKind {
    /// A number whose type may be left to inference.
    Number(Number),
    Constant(Constant),
    Local(LocalId),
    Capture(CaptureId),
    Unary(UnOp, Box<Expr>),
    Binary(BinOp, Box<Expr>, Box<Expr>),
    Cast(Box<Expr>, Prim),
    /// An expression that must have a type.
    Typed(Box<Expr>, Ty),
    /// The receiver is the first argument.
    Method(Method, Vec<Expr>),
    Tuple(Vec<Expr>),
    Array(Vec<Expr>),
    Repeat(Box<Expr>, usize),
    Field(Box<Expr>, usize),
    Index(Box<Expr>, Box<Expr>),
    /// Statements, then the block's value.
    Block(Vec<Expr>, Box<Expr>),
    Let(Pat, Option<Box<Expr>>),
    /// The target is a local under any number of fields and indices.
    Assign(Box<Expr>, Option<BinOp>, Box<Expr>),
    If(Box<If>),
    For(Box<For>),
}

pub struct Number {
    /// In base 10, with any sign.
    pub digits: String,
    pub is_float: bool,
    pub suffix: Option<Prim>,
}

pub struct If {
    pub condition: Expr,
    pub yes: Expr,
    pub no: Expr,
    /// The locals from outside that an arm assigns.
    pub assigned: Vec<LocalId>,
}

pub struct For {
    pub pat: Pat,
    pub items: Items,
    pub body: Expr,
    /// The locals from outside that the body assigns.
    pub assigned: Vec<LocalId>,
}

/// What a `for` runs over.
pub enum Items {
    Range { start: Expr, end: Expr, inclusive: bool },
    Rev(Box<Items>),
    StepBy(Box<Items>, Expr),
}

pub enum Pat {
    Ignore,
    Bind(LocalId),
    Typed(Box<Pat>, Ty),
    Tuple(Parts),
    Array(Parts),
}

/// The patterns between a pair of brackets.
pub struct Parts {
    pub pats: Vec<Pat>,
    /// How many of them come before a `..`, if there is one.
    pub rest: Option<usize>,
    pub span: Span,
}

impl Parts {
    /// For a pattern behind the `..`, how far from the end it is. The last is at 1.
    pub fn distance_from_end(&self, position: usize) -> Option<usize> {
        self.rest.filter(|&rest| position >= rest).map(|_| self.pats.len() - position)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnOp {
    Neg,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Compare(Comparison),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Expr {
    /// What is left under all fields and indices.
    pub fn root(&self) -> &Expr {
        match &self.kind {
            ExprKind::Field(base, _) | ExprKind::Index(base, _) => base.root(),
            _ => self,
        }
    }
}
