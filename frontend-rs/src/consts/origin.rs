//! What a file tells of the items that are no constants.

use super::Consts;
use super::lookup::Target;
use proc_macro2::{Ident, Span};

/// Where a path leads.
pub enum Origin {
    /// To another crate, by these names; or with one name, to something that the file never declares.
    External(Vec<String>),
    /// To a type or a function in this file. A function that is not generic has a signature.
    Here {
        is_marked: bool,
        signature: Option<Box<syn::Signature>>,
    },
    Unknown,
}

impl Consts {
    /// Where a path leads from `span`. An empty first name stands for a leading `::`.
    pub fn origin(&mut self, names: &[String], span: Span) -> Origin {
        let Some(scope) = self.scope_at(span) else { return Origin::External(names.into()) };
        match scope.file.resolve(scope.id, names) {
            Target::External(names) => {
                Origin::External(names.into_iter().filter(|name| !name.is_empty()).collect())
            }
            Target::Item { parameters, is_marked } => {
                let text = parameters.and_then(|at| scope.file.text[at..].split_once('{'));
                let signature =
                    text.and_then(|(text, _)| syn::parse_str(&format!("fn f{text}")).ok());
                Origin::Here { is_marked, signature }
            }
            _ => Origin::Unknown,
        }
    }

    /// Whether the item with this name is certain to stand in a module, and not in a block.
    pub fn is_in_module(&mut self, name: &Ident) -> bool {
        let span = name.span().unwrap();
        self.scope_at(name.span()).is_some_and(|super::Scope { file, id }| {
            let text = file.offset(span.line(), span.column()).map_or("", |at| &file.text[at..]);
            text.starts_with(&name.to_string())
                && file.scopes[id].is_module
                && !file.scopes[id].in_macro
        })
    }
}
