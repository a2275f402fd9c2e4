//! Chooses a form for each value, so that all together cost least. What is shared counts once.
//!
//! The best choice is NP-hard to find. This search starts from the program as it is written, and
//! keeps only changes that make it cheaper.

use super::graph::{Form, Graph};
use super::term::Head;
use dxir_dialects::Kind;
use egg::{Id, Language};
use indexmap::IndexMap;

/// How often the search goes over all values.
const MAX_SWEEPS: usize = 3;

/// How many levels of new values a change may improve before it is judged.
const LOOKAHEAD: usize = 2;

/// How many changes the search may try, for each node of the graph.
const TRIES_PER_NODE: usize = 8;

#[derive(Clone, Copy)]
struct State {
    form: Form,
    uses: u32,
}

pub(super) struct Choice<'a> {
    graph: &'a Graph,
    states: Vec<State>,
    cost: u32,
    /// Earlier states, to go back to.
    journal: Vec<(Id, State)>,
    tries: usize,
}

impl<'a> Choice<'a> {
    pub fn cheapest(graph: &'a Graph, outputs: &[Id]) -> Self {
        let ids = || (0..graph.len()).map(Id::from);
        let start = |id| graph.constant(id).unwrap_or(graph.facts(id).first);
        let states = ids().map(|id| State { form: start(id), uses: 0 }).collect();
        let tries = TRIES_PER_NODE * graph.len();
        let mut choice = Self { graph, states, cost: 0, journal: Vec::new(), tries };
        outputs.iter().for_each(|&output| choice.count(graph.find(output), 1));
        for _ in 0..MAX_SWEEPS {
            let before = choice.cost;
            ids().rev().for_each(|id| choice.improve(id, LOOKAHEAD));
            choice.share_reciprocals();
            if choice.cost == before {
                break;
            }
        }
        choice
    }

    /// The form chosen for a class, if its value is needed.
    pub fn form(&self, id: Id) -> Option<Form> {
        let state = self.states[usize::from(self.graph.find(id))];
        (state.uses > 0).then_some(state.form)
    }

    fn state(&mut self, id: Id) -> &mut State {
        self.journal.push((id, self.states[usize::from(id)]));
        &mut self.states[usize::from(id)]
    }

    fn is_needed(&self, id: Id) -> bool {
        self.states[usize::from(id)].uses > 0
    }

    /// What `form` costs as the value of `id`, and the classes that it needs. A substitute is the
    /// value of its own class, whichever form that takes.
    fn needs(&self, id: Id, form: Form) -> (u32, Vec<Id>) {
        match self.graph.find(form.class) {
            class if class != id => (0, vec![class]),
            _ => (form.cost, form.node.children().iter().map(|&id| self.graph.find(id)).collect()),
        }
    }

    /// Adds a use of a class, or takes one away.
    fn count(&mut self, id: Id, change: i32) {
        let state = self.state(id);
        let was_needed = state.uses > 0;
        state.uses = state.uses.wrapping_add_signed(change);
        if was_needed != (state.uses > 0) {
            let form = state.form;
            self.count_form(id, form, change);
        }
    }

    fn count_form(&mut self, id: Id, form: Form, change: i32) {
        let (cost, needs) = self.needs(id, form);
        self.cost = self.cost.wrapping_add_signed(change * cost as i32);
        needs.into_iter().for_each(|need| self.count(need, change));
    }

    /// Keeps what `change` does only if that is cheaper, and `id` does not then need itself.
    fn attempt(&mut self, id: Id, change: impl FnOnce(&mut Self)) {
        let Some(tries) = self.tries.checked_sub(1) else { return };
        let (cost, mark) = (self.cost, self.journal.len());
        self.tries = tries;
        change(self);
        if self.cost >= cost || self.has_cycle(id, &mut vec![None; self.states.len()]) {
            for (id, state) in self.journal.drain(mark..).rev() {
                self.states[usize::from(id)] = state;
            }
            self.cost = cost;
        }
    }

    /// `is_open` says of each class that was reached whether the search is still below it.
    fn has_cycle(&self, id: Id, is_open: &mut [Option<bool>]) -> bool {
        let at = usize::from(id);
        is_open[at].unwrap_or_else(|| {
            is_open[at] = Some(true);
            let needs = self.needs(id, self.states[at].form).1;
            let found = needs.into_iter().any(|need| self.has_cycle(need, is_open));
            is_open[at] = Some(false);
            found
        })
    }

    fn improve(&mut self, id: Id, lookahead: usize) {
        for &form in &self.graph.facts(id).forms {
            if self.is_needed(id) && form.node != self.states[usize::from(id)].form.node {
                self.attempt(id, |this| this.switch(id, form, lookahead));
            }
        }
    }

    fn switch(&mut self, id: Id, form: Form, lookahead: usize) {
        let class = self.graph.find(form.class);
        let mut new = self.needs(class, form).1;
        new.retain(|&need| !self.is_needed(need));
        if !self.is_needed(class) {
            self.state(class).form = form;
        }
        let old = std::mem::replace(&mut self.state(id).form, form);
        self.count_form(id, form, 1);
        self.count_form(id, old, -1);
        if let Some(lookahead) = lookahead.checked_sub(1) {
            new.into_iter().for_each(|need| self.improve(need, lookahead));
        }
    }

    /// A reciprocal pays only for several quotients at once, so it is taken as given while each of
    /// them chooses.
    fn share_reciprocals(&mut self) {
        let (graph, mut users) = (self.graph, IndexMap::<Id, Vec<Id>>::new());
        for id in (0..graph.len()).map(Id::from).filter(|&id| self.is_needed(id)) {
            for operand in graph.facts(id).forms.iter().flat_map(|form| form.node.children()) {
                let operand = graph.find(*operand);
                let is_quotient = graph.facts(operand).first.node.head == Head::Op(Kind::DivF);
                if is_quotient && !self.is_needed(operand) {
                    users.entry(operand).or_default().push(id);
                }
            }
        }
        for (reciprocal, users) in users.into_iter().filter(|(_, users)| users.len() > 1) {
            self.attempt(reciprocal, |this| {
                this.count(reciprocal, 1);
                users.into_iter().for_each(|user| this.improve(user, 0));
                this.count(reciprocal, -1);
            });
        }
    }
}
