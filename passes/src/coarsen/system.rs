//! Finds the floats that a loop carries which are affine in each other.

use super::affine::{Affine, Domain, Factor, Form, Step};
use super::matrix::Matrix;
use super::report::{names, place};
use super::wide::{Precision, Wide};
use dxir_dialects::analysis::{reduction, slice};
use dxir_dialects::{Builder, Kind, Loop, Scalar, Value};
use indexmap::IndexSet;

/// The most carried values that one closed form couples.
const MAX_STATES: usize = 16;

/// Some of a loop's state, and one pass as a linear map of it and of values from outside.
pub(super) struct System {
    pub looped: Loop,
    pub domain: Domain,
    /// Positions among the carried values.
    pub states: Vec<usize>,
    /// The values from outside that a pass adds. They follow the states in the matrix.
    pub addends: Vec<Value>,
    affine: Affine,
}

/// Why a carried value has no closed form.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Obstacle {
    Value(Value),
    /// A condition from outside the loop chooses between two steps.
    Choice(Value),
    Size,
}

impl System {
    /// The carried values at `wanted`, and all that they depend on.
    pub fn of(looped: Loop, wanted: &[usize], domain: Domain) -> Result<Self, Obstacle> {
        let (block, end) = (looped.block(), looped.block().terminator());
        let is_state = |value: Value| {
            value.def().is_none() && value.block() == block && value.ty().holds_floats()
        };
        let is_fixed = |value: Value| !value.is_inside(looped.0) || value.constant().is_some();
        let mut states: IndexSet<_> = wanted.iter().copied().collect();
        loop {
            if states.len() > MAX_STATES {
                return Err(Obstacle::Size);
            }
            let roots: Vec<_> = states.iter().map(|&at| end.operand(at)).collect();
            let affine = Affine::read(&roots, domain, &is_state, &is_fixed).map_err(|value| {
                let condition = value.def_of(Kind::If).map(|branch| branch.operand(0));
                condition
                    .filter(|&it| is_fixed(it))
                    .map_or(Obstacle::Value(value), Obstacle::Choice)
            })?;
            let (used, addends): (Vec<_>, Vec<_>) =
                affine.leaves.iter().partition(|&&it| is_state(it));
            states.extend(used.into_iter().map(|arg: Value| arg.number() - 1));
            if states.len() > roots.len() {
                continue;
            }
            if let Some(Step::Choice([condition, ..])) =
                affine.steps.values().find(|step| matches!(step, Step::Choice(_)))
            {
                return Err(Obstacle::Choice(*condition));
            }
            if addends.len() > 2 * MAX_STATES {
                return Err(Obstacle::Size);
            }
            states.sort_unstable();
            return Ok(Self {
                looped,
                domain,
                states: states.into_iter().collect(),
                addends,
                affine,
            });
        }
    }

    /// The same for one carried value, in the first domain that it is affine in.
    pub fn of_one(looped: Loop, position: usize) -> Result<Self, Obstacle> {
        Self::of(looped, &[position], Domain::Sums)
            .or_else(|obstacle| Self::of(looped, &[position], Domain::Products).or(Err(obstacle)))
    }

    /// The type of the state.
    pub fn scalar(&self) -> Scalar {
        self.looped.0.result(self.states[0]).ty().scalar().expect("a float")
    }

    /// The state at the start of a pass.
    pub fn args(&self) -> Vec<Value> {
        self.pick(self.looped.args())
    }

    /// Those of the loop's carried values that belong to this system.
    pub fn pick(&self, carried: Vec<Value>) -> Vec<Value> {
        self.states.iter().map(|&at| carried[at]).collect()
    }

    /// Roughly the instructions of one pass.
    pub fn cost(&self) -> usize {
        self.affine.steps.keys().filter_map(|value| value.def()).map(super::unroll::weight).sum()
    }

    /// The values from outside that a pass multiplies or divides by, once for each time.
    pub fn factors(&self) -> Vec<Value> {
        let value = |factor| match factor {
            Factor::Times(value) | Factor::Over(value) => Some(value),
            Factor::One | Factor::OverNumber(_) => None,
        };
        self.affine.summands().filter_map(|summand| value(summand.factor)).collect()
    }

    /// What the columns of the matrices multiply at the start.
    pub fn columns(&self, b: Builder) -> Vec<Value> {
        let outside = |&it: &Value| it.constant().map_or(it, |constant| b.constant(constant));
        self.pick(self.looped.inits()).into_iter().chain(self.addends.iter().map(outside)).collect()
    }

    /// The arithmetic for its coefficients ahead of the loop, and the [`matrix`](Self::matrix) there.
    pub fn step(&self) -> (Precision, Matrix) {
        let b = Builder::before(self.looped.0);
        let p = Precision { b, is_paired: self.scalar() == Scalar::F64 };
        (p, self.matrix(p))
    }

    /// One pass. Its columns are the states and then the addends.
    pub fn matrix(&self, p: Precision) -> Matrix {
        let columns: IndexSet<_> = self.args().into_iter().chain(self.addends.clone()).collect();
        let unit = |leaf| Form::from([(Some(leaf), Wide::ONE)]);
        let forms = self.affine.forms(p, &self.pick(self.looped.yields()), unit, |fixed| fixed);
        let row = |form: &Form| columns.iter().map(|&it| form.get(&Some(it)).copied()).collect();
        Matrix(forms.iter().map(row).collect())
    }
}

impl Obstacle {
    /// Why the value that `looped` carries at `position` stays in the loop.
    pub fn explain(self, looped: Loop, position: usize) -> String {
        let arg = looped.args()[position];
        let why = match self {
            _ if reduction(arg, position).is_some() => {
                "it gathers values that differ in each pass".into()
            }
            Self::Size => format!("more than {MAX_STATES} values are coupled"),
            Self::Choice(_) => "a condition chooses its step".into(),
            Self::Value(value) => {
                let ops = slice(&[value], |value| value.is_inside(looped.0));
                let is_state = |input: &Value| looped.args().contains(input);
                let has_state = |input: &Value| {
                    is_state(input)
                        || slice(&[*input], |value| value.is_inside(looped.0))
                            .iter()
                            .any(|op| op.inputs().iter().any(is_state))
                };
                match ops.last() {
                    Some(op) if matches!(op.kind(), Kind::AddF | Kind::SubF) => {
                        format!("the sum at {} is there for its rounding", place(op.loc()))
                    }
                    Some(op) if op.kind() == Kind::Extract && has_state(&value) => {
                        "it depends on an array that the loop changes".into()
                    }
                    Some(op)
                        if op.inputs().iter().any(has_state)
                            && (op.kind() != Kind::MulF || op.inputs().iter().all(has_state)) =>
                    {
                        let what = match op.kind() {
                            Kind::If | Kind::Select => "the branch".into(),
                            Kind::For | Kind::While => "the loop".into(),
                            _ => format!("`{}`", op.name()),
                        };
                        format!("{what} at {} is not affine in the state", place(op.loc()))
                    }
                    _ => "its coefficients differ in each pass".into(),
                }
            }
        };
        format!("{}: not closed, as {why}", names([arg]))
    }
}
