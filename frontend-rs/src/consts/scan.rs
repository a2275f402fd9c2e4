//! The names that a source file declares, scope by scope.
//!
//! This reads tokens, not syntax, so it needs no recursion, sees into the input of other macros,
//! and is not stopped by code that it does not understand.

use rustc_lexer::TokenKind;
use std::collections::HashMap;
use std::ops::Range;

pub struct File {
    pub text: String,
    /// Whether `crate::` starts here.
    pub is_root: bool,
    /// In the order of their opening brackets. The first is the whole file.
    pub scopes: Vec<Scope>,
    /// For each name, the scopes that declare it.
    pub declarations: HashMap<String, Vec<usize>>,
    line_starts: Vec<usize>,
}

/// What is between a pair of brackets.
#[derive(Default)]
pub struct Scope {
    pub parent: Option<usize>,
    pub is_module: bool,
    /// Whether it is in a `macro_rules!`, whose names are looked up where the macro is used.
    pub in_macro: bool,
    is_marked: bool,
    pub items: HashMap<String, Item>,
    /// The paths before each `::*`.
    pub globs: Vec<Vec<String>>,
    range: Range<usize>,
}

pub struct Item {
    pub meaning: Meaning,
    pub is_public: bool,
    /// Whether it, or a module around it, has `#[differentiable]`.
    pub is_marked: bool,
}

pub enum Meaning {
    /// Where its `Type = value` is.
    Const(Range<usize>),
    Module(usize),
    Import(Vec<String>),
    /// A safe function, and where what follows its name starts.
    Function(usize),
    Type,
    /// Anything else, and anything under a `cfg`.
    Other,
}

/// A scope whose closing bracket is still to come, and what is known of its current item.
#[derive(Default)]
struct Open<'a> {
    id: usize,
    /// Whether this is the body of an `impl` or a trait, whose items need a path.
    is_associated: bool,
    header: Header<'a>,
    /// The `const` that the next `;` ends, where its type starts, and its header.
    constant: Option<(&'a str, usize, Header<'a>)>,
}

#[derive(Clone, Default)]
struct Header<'a> {
    is_public: bool,
    is_conditional: bool,
    is_marked: bool,
    /// The first of `fn`, `impl` and `trait`.
    keyword: Option<&'a str>,
    const_generics: Vec<&'a str>,
}

impl File {
    pub fn scan(text: String, is_root: bool) -> Self {
        let line_starts =
            std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        let root = Scope { is_module: true, range: 0..text.len(), ..Scope::default() };
        let mut file = Self {
            text: String::new(),
            is_root,
            scopes: vec![root],
            declarations: HashMap::new(),
            line_starts,
        };
        file.read(&tokens(&text));
        Self { text, ..file }
    }

    /// The innermost scope around a line and a column, both from 1.
    pub fn scope_at(&self, line: usize, column: usize) -> Option<usize> {
        let offset = self.offset(line, column)?;
        let last_opened = self.scopes.partition_point(|scope| scope.range.start <= offset) - 1;
        self.outwards(last_opened).find(|&id| self.scopes[id].range.contains(&offset))
    }

    pub fn offset(&self, line: usize, column: usize) -> Option<usize> {
        let start = *self.line_starts.get(line.checked_sub(1)?)?;
        Some(start + self.text[start..].char_indices().nth(column.checked_sub(1)?)?.0)
    }

    /// A scope, then each one around it.
    pub fn outwards(&self, id: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(id), |&id| self.scopes[id].parent)
    }

    fn read(&mut self, tokens: &[(usize, &str)]) {
        let word = |at: usize| tokens.get(at).map_or("", |token| token.1);
        let (mut open, mut outer) = (Open::default(), Vec::new());
        for (at, &(offset, token)) in tokens.iter().enumerate() {
            let before = |distance: usize| word(at.wrapping_sub(distance));
            match token {
                "(" | "[" | "{" => {
                    let inner = self.enter(&mut open, offset, token, [3, 2, 1].map(before));
                    outer.push(std::mem::replace(&mut open, inner));
                }
                ")" | "]" | "}" => {
                    let Some(parent) = outer.pop() else { return };
                    self.scopes[std::mem::replace(&mut open, parent).id].range.end = offset;
                    if token == "}" {
                        open.header = Header::default();
                    }
                }
                ";" => {
                    if let Some((name, start, header)) = open.constant.take() {
                        open.header = header;
                        self.declare(&open, name, Meaning::Const(start..offset));
                    }
                    open.header = Header::default();
                }
                "#" if word(at + 2).starts_with("cfg") => open.header.is_conditional = true,
                "pub" => open.header.is_public = true,
                "#" => {
                    let path = (at + 2..).map(word).take_while(|it| !["(", "]", ""].contains(it));
                    open.header.is_marked |= path.last() == Some("differentiable");
                }
                "fn" | "impl" | "trait" => {
                    open.header.keyword.get_or_insert(token);
                    let is_plain = !["unsafe", "async", "extern"].contains(&before(1))
                        && before(2) != "extern";
                    if token == "trait" {
                        self.declare(&open, word(at + 1), Meaning::Type);
                    } else if token == "fn" && is_plain && ["(", "<"].contains(&word(at + 2)) {
                        self.declare(&open, word(at + 1), Meaning::Function(tokens[at + 2].0));
                    }
                }
                "const" if word(at + 2) == ":" => match before(1) {
                    "*" => {}
                    "<" | "," => open.header.const_generics.push(word(at + 1)),
                    _ => {
                        open.constant =
                            Some((word(at + 1), tokens[at + 2].0 + 1, open.header.clone()))
                    }
                },
                "static" if word(at + 1) == "mut" => {
                    self.declare(&open, word(at + 2), Meaning::Other)
                }
                "static" => self.declare(&open, word(at + 1), Meaning::Other),
                "struct" | "enum" | "type" => self.declare(&open, word(at + 1), Meaning::Type),
                "mod" if word(at + 2) == ";" => self.declare(&open, word(at + 1), Meaning::Other),
                "use" if word(at + 1) != "<" => self.import(&open, &tokens[at + 1..]),
                _ => {}
            }
        }
    }

    /// Starts the scope of a bracket that follows the three tokens `before`.
    fn enter<'a>(
        &mut self,
        open: &mut Open,
        offset: usize,
        bracket: &str,
        before: [&str; 3],
    ) -> Open<'a> {
        let (id, is_body) = (self.scopes.len(), bracket == "{");
        self.scopes.push(Scope {
            parent: Some(open.id),
            is_module: is_body && before[1] == "mod",
            in_macro: self.scopes[open.id].in_macro || before[..2] == ["macro_rules", "!"],
            is_marked: before[1] == "mod" && self.is_marked(open),
            range: offset..usize::MAX,
            ..Scope::default()
        });
        if self.scopes[id].is_module {
            self.declare(open, before[2], Meaning::Module(id));
        }
        let mut inner = Open { id, ..Open::default() };
        if is_body {
            for name in std::mem::take(&mut open.header.const_generics) {
                self.declare(&inner, name, Meaning::Other);
            }
            inner.is_associated = matches!(open.header.keyword, Some("impl" | "trait"));
        }
        inner
    }

    fn is_marked(&self, open: &Open) -> bool {
        open.header.is_marked || self.scopes[open.id].is_marked
    }

    fn declare(&mut self, open: &Open, name: &str, meaning: Meaning) {
        if !open.is_associated {
            let is_marked = self.is_marked(open);
            let items = &mut self.scopes[open.id].items;
            // A function may share its name with a module, and then the module is what counts.
            let is_taken =
                items.get(name).is_some_and(|it| !matches!(it.meaning, Meaning::Function(_)));
            if is_taken && matches!(meaning, Meaning::Function(_)) {
                return;
            }
            let is_certain = !open.header.is_conditional && !is_taken;
            let meaning = if is_certain { meaning } else { Meaning::Other };
            items
                .insert(name.into(), Item { meaning, is_public: open.header.is_public, is_marked });
            self.declarations.entry(name.into()).or_default().push(open.id);
        }
    }

    /// Reads the tree that follows a `use`.
    fn import(&mut self, open: &Open, tokens: &[(usize, &str)]) {
        let (mut path, mut prefixes) = (Vec::<String>::new(), Vec::new());
        let mut name = None;
        let mut words = tokens.iter().map(|token| token.1);
        while let Some(word) = words.next() {
            match word {
                ":" => {}
                "{" => prefixes.push(path.len()),
                "as" => name = words.next().map(String::from),
                "self" if !path.is_empty() => name = path.last().cloned(),
                "*" => {
                    let glob = if open.header.is_conditional { Vec::new() } else { path.clone() };
                    self.scopes[open.id].globs.push(glob);
                    name = None;
                }
                "," | "}" | ";" | ")" | "]" => {
                    if let Some(name) = name.take() {
                        self.declare(open, &name, Meaning::Import(path.clone()));
                    }
                    let Some(&prefix) = prefixes.last().filter(|_| word != ";") else { return };
                    path.truncate(prefix);
                    prefixes.pop_if(|_| word == "}");
                }
                _ => {
                    path.push(word.into());
                    name = Some(word.into());
                }
            }
        }
    }
}

/// The offset and text of each token.
pub fn tokens(text: &str) -> Vec<(usize, &str)> {
    let mut end = 0;
    let located = rustc_lexer::tokenize(text).filter_map(|token| {
        let start = end;
        end += token.len;
        match token.kind {
            TokenKind::Whitespace | TokenKind::LineComment | TokenKind::BlockComment { .. } => None,
            _ => Some((start, &text[start..end])),
        }
    });
    located.collect()
}
