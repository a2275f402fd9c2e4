//! Finds a rule's left side, in the IR or in an e-graph. Operands that commute match either way
//! round, so neither has to hold both orders.

use super::range::Range;
use super::term::{Head, Rule, Term, Var};
use dxir_dialects::Kind::{AddF, MaxF, MinF, MulF};

/// Gets a way to compute a value: a node, and whether it gives the very same bits.
pub(super) type Visit<'a, Id> = &'a mut dyn FnMut(Head, &[Id], bool);

/// Code that rules are matched against.
pub(super) trait Code {
    type Id: Copy + Eq;

    fn each_form(&self, id: Self::Id, visit: Visit<Self::Id>);
    fn range(&self, id: Self::Id) -> Range;
    fn is_constant(&self, id: Self::Id) -> bool;
    fn is_sole(&self, id: Self::Id) -> bool;
    fn is_in_loop(&self) -> bool;
}

/// What a rule's variables stand for.
#[derive(Clone, Copy)]
pub(super) struct Match<Id> {
    values: [Option<Id>; Var::COUNT],
    /// Whether the left side, so bound, gives the very bits of the node that it matched.
    pub is_exact: bool,
}

impl<Id: Copy> Match<Id> {
    pub fn get(&self, var: Var) -> Id {
        self.values[var as usize].expect("a rule's left side binds its variables")
    }
}

type Found<'a, C> = &'a mut dyn FnMut(Match<<C as Code>::Id>);

/// The matches of `rule` at one node, for which its guard holds.
pub(super) fn matches<C: Code>(
    code: &C,
    rule: &Rule,
    head: Head,
    operands: &[C::Id],
    single: bool,
) -> Vec<Match<C::Id>> {
    let (start, mut all) = (Match { values: [None; Var::COUNT], is_exact: true }, Vec::new());
    node(code, &rule.from, head, operands, start, &mut |found| {
        let range = |var| code.range(found.get(var));
        if rule.guard.as_ref().is_none_or(|guard| guard.holds(&range, single, code.is_in_loop())) {
            all.push(found);
        }
    });
    all
}

fn node<C: Code>(
    code: &C,
    term: &Term,
    head: Head,
    operands: &[C::Id],
    so_far: Match<C::Id>,
    found: Found<C>,
) {
    let Term::Node(wanted, terms) = term else { return };
    if *wanted == head {
        each(code, terms, operands, so_far, found);
        if matches!(head, Head::Op(AddF | MulF | MaxF | MinF)) && operands[0] != operands[1] {
            each(code, terms, &[operands[1], operands[0]], so_far, found);
        }
    }
}

fn each<C: Code>(code: &C, terms: &[Term], ids: &[C::Id], so_far: Match<C::Id>, found: Found<C>) {
    match (terms, ids) {
        ([term, terms @ ..], [id, ids @ ..]) => {
            value(code, term, *id, so_far, &mut |next| each(code, terms, ids, next, found));
        }
        _ => found(so_far),
    }
}

fn value<C: Code>(code: &C, term: &Term, id: C::Id, mut so_far: Match<C::Id>, found: Found<C>) {
    match term {
        Term::Var(var) => {
            let is_allowed = match so_far.values[*var as usize] {
                Some(bound) => bound == id,
                None => !var.is_constant() || code.is_constant(id),
            };
            if is_allowed {
                so_far.values[*var as usize] = Some(id);
                found(so_far);
            }
        }
        Term::Sole(inner) if code.is_sole(id) => value(code, inner, id, so_far, found),
        Term::Sole(_) => {}
        Term::Node(..) => code.each_form(id, &mut |head, operands, is_exact| {
            let mut so_far = so_far;
            so_far.is_exact &= is_exact;
            node(code, term, head, operands, so_far, found);
        }),
    }
}
