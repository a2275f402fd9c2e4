//! What a path means, as far as one file can tell.

use super::builtin;
use super::scan::{File, Meaning};
use std::ops::Range;

/// How many imports one lookup may follow. They can form cycles.
const IMPORTS: usize = 256;

pub enum Target {
    /// A `const` item: its scope, and where its `Type = value` is.
    Const(usize, Range<usize>),
    Module(usize),
    /// A type, or a function with where its parameters start.
    Item {
        parameters: Option<usize>,
        is_marked: bool,
    },
    /// Something in another crate or file, or a primitive type.
    External(Vec<String>),
    Unknown,
}

impl File {
    /// What `path` means in `scope`. An empty first name stands for a leading `::`.
    pub fn resolve(&self, scope: usize, path: &[String]) -> Target {
        // A macro can move a use, or a declaration, into another scope than the one it is written in.
        let rivals = self.declarations.get(&path[0]).filter(|scopes| scopes.len() > 1);
        if rivals.is_some_and(|ids| ids.iter().chain([&scope]).any(|&id| self.scopes[id].in_macro))
        {
            return Target::Unknown;
        }
        Lookup { file: self, budget: IMPORTS, searching: Vec::new() }.path(scope, path)
    }
}

struct Lookup<'a> {
    file: &'a File,
    budget: usize,
    /// The scopes whose globs are being searched.
    searching: Vec<usize>,
}

/// What a scope has under a name.
enum Member {
    Found(Target),
    /// Nothing, unless it comes through a glob from another file.
    Unseen,
    Absent,
}

impl Lookup<'_> {
    fn path(&mut self, scope: usize, path: &[String]) -> Target {
        let (Some((first, rest)), Some(budget)) = (path.split_first(), self.budget.checked_sub(1))
        else {
            return Target::Unknown;
        };
        self.budget = budget;
        let start = match first.as_str() {
            "self" => self.module(Some(scope)),
            "super" => self.step(scope, self.module(Some(scope)), first),
            "crate" if self.file.is_root => Target::Module(0),
            _ => self.lexical(scope, first),
        };
        rest.iter().fold(start, |target, name| self.step(scope, target, name))
    }

    /// The module that a scope is in.
    fn module(&self, scope: Option<usize>) -> Target {
        let module = |id| self.file.outwards(id).find(|&id| self.file.scopes[id].is_module);
        scope.and_then(module).map_or(Target::Unknown, Target::Module)
    }

    fn step(&mut self, from: usize, target: Target, name: &str) -> Target {
        match target {
            Target::Module(id) if name == "super" => self.module(self.file.scopes[id].parent),
            Target::Module(id) => match self.member(from, id, name) {
                Member::Found(target) => target,
                _ => Target::Unknown,
            },
            Target::External(path) => Target::External([path, vec![name.into()]].concat()),
            _ => Target::Unknown,
        }
    }

    fn lexical(&mut self, scope: usize, name: &str) -> Target {
        let mut may_be_shadowed = false;
        for id in self.file.outwards(scope) {
            match self.member(scope, id, name) {
                Member::Found(_) if may_be_shadowed => return Target::Unknown,
                Member::Found(target) => return target,
                Member::Unseen => may_be_shadowed = true,
                Member::Absent => {}
            }
            if self.file.scopes[id].is_module {
                break;
            }
        }
        Target::External(vec![name.into()])
    }

    /// What code in the scope `from` sees of the scope `id`.
    fn member(&mut self, from: usize, id: usize, name: &str) -> Member {
        let scope = &self.file.scopes[id];
        match scope.items.get(name) {
            Some(item) if item.is_public || self.file.outwards(from).any(|outer| outer == id) => {
                let is_marked = item.is_marked;
                Member::Found(match &item.meaning {
                    Meaning::Const(text) => Target::Const(id, text.clone()),
                    Meaning::Module(inner) => Target::Module(*inner),
                    Meaning::Import(path) => self.path(id, path),
                    Meaning::Function(at) => Target::Item { parameters: Some(*at), is_marked },
                    Meaning::Type => Target::Item { parameters: None, is_marked },
                    Meaning::Other => Target::Unknown,
                })
            }
            None if !self.searching.contains(&id) => {
                self.searching.push(id);
                let member = self.globbed(id, name);
                self.searching.pop();
                member
            }
            _ => Member::Absent,
        }
    }

    fn globbed(&mut self, id: usize, name: &str) -> Member {
        let mut missing = Member::Absent;
        for glob in &self.file.scopes[id].globs {
            let member = match self.path(id, glob) {
                Target::Module(module) => self.member(id, module, name),
                other => match self.step(id, other, name) {
                    Target::External(path) if builtin::value(&path).is_some() => {
                        Member::Found(Target::External(path))
                    }
                    Target::External(path)
                        if path[0] == "std" && path.contains(&"consts".into()) =>
                    {
                        Member::Absent
                    }
                    _ => Member::Unseen,
                },
            };
            match member {
                Member::Found(_) => return member,
                Member::Unseen => missing = member,
                Member::Absent => {}
            }
        }
        missing
    }
}
