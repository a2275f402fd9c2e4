//! Identifiers that are valid, and that shadow nothing.

use std::collections::{HashMap, HashSet};

/// The keywords of every edition, and what the prelude would read as a pattern.
const RESERVED: &str = "abstract as async await become box break const continue crate do dyn else \
    enum extern false final fn for gen if impl in let loop macro match mod move mut override priv \
    pub ref return self Self static struct super trait true try type typeof unsafe unsized use \
    virtual where while yield Err None Ok Some";

/// The identifier nearest to `name`, if it has a letter or a digit. None starts with `_`, which
/// leaves that to mark unused variables.
pub fn identifier(name: &str) -> Option<String> {
    let words: Vec<_> = (name.trim_start_matches("r#"))
        .split(|c| c == '_' || !unicode_ident::is_xid_continue(c))
        .filter(|word| !word.is_empty())
        .collect();
    let name = words.join("_");
    Some(if !unicode_ident::is_xid_start(name.chars().next()?) {
        format!("v{name}")
    } else if RESERVED.split(' ').any(|word| word == name) {
        name + "_"
    } else {
        name
    })
}

/// The names in scope.
#[derive(Default)]
pub struct Names {
    taken: HashSet<String>,
    /// For each stem, how many of its numbered forms are known to be taken.
    tried: HashMap<String, usize>,
    /// Each name in scope, with its stem and that stem's count before it.
    stack: Vec<(String, String, usize)>,
    temporaries: usize,
}

impl Names {
    /// Takes the identifier `stem`, or else the first free one of `stem_1`, `stem_2`, ..
    pub fn take(&mut self, stem: &str) -> String {
        let tried = self.tried.entry(stem.to_owned()).or_default();
        let before = *tried;
        loop {
            let name = match *tried {
                0 => stem.to_owned(),
                number => format!("{}_{number}", stem.trim_end_matches('_')),
            };
            *tried += 1;
            if self.taken.insert(name.clone()) {
                self.stack.push((name.clone(), stem.to_owned(), before));
                return name;
            }
        }
    }

    /// Takes a name for a value that has none.
    pub fn temporary(&mut self) -> String {
        self.temporaries += 1;
        self.take(&format!("t{}", self.temporaries))
    }

    /// Opens a scope, and gives what [`leave`](Self::leave) needs to close it.
    pub fn enter(&self) -> usize {
        self.stack.len()
    }

    /// Frees the names of a scope.
    pub fn leave(&mut self, scope: usize) {
        for (name, stem, before) in self.stack.drain(scope..).rev() {
            self.taken.remove(&name);
            self.tried.insert(stem, before);
        }
    }
}
