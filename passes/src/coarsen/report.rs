//! What became of each loop, in words. The notes travel in an attribute of the module.

use dxir_dialects::{Attr, Builder, Func, Kind, Loc, Loop, Op, Value};
use indexmap::{IndexMap, IndexSet};
use std::fmt::Write;

const NOTES: &str = "dxir.loops";

/// Notes on the loops of one function. They join the module's when this is dropped.
pub(crate) struct Notes {
    func: Func,
    new: Vec<[String; 2]>,
}

impl Notes {
    pub fn new(func: Func) -> Self {
        Self { func, new: Vec::new() }
    }

    pub fn add(&mut self, looped: Loop, text: impl Into<String>) {
        self.new.push([place(looped.0.loc()), text.into()]);
    }
}

impl Drop for Notes {
    fn drop(&mut self) {
        let Some(module) = self.func.0.parent().filter(|_| !self.new.is_empty()) else { return };
        let b = Builder::before(self.func.0);
        let mut notes = module.attr(NOTES).map_or_else(Vec::new, Attr::items);
        let pair = |note: &[String; 2]| b.array_attr(&note.each_ref().map(|it| b.string_attr(it)));
        notes.extend(self.new.iter().map(pair));
        module.set_attr(NOTES, b.array_attr(&notes));
    }
}

/// `file:line:column`.
pub(super) fn place(loc: Loc) -> String {
    loc.position().map_or("?".into(), |at| format!("{}:{}:{}", at.file, at.line, at.column))
}

/// The variables that these carried values stand for.
pub(super) fn names(carried: impl IntoIterator<Item = Value>) -> String {
    let name =
        |arg: Value| arg.loc().name().map_or("a carried value".into(), |name| format!("`{name}`"));
    carried
        .into_iter()
        .map(name)
        .collect::<IndexSet<_>>()
        .into_iter()
        .collect::<Vec<_>>()
        .join(", ")
}

/// For each loop of the source of a derived module: what was closed or why not, and the bytes that
/// a pass saves for the return sweep.
pub fn describe_loops(module: Op) -> String {
    let mut loops = IndexMap::<String, IndexSet<String>>::new();
    for note in module.attr(NOTES).map_or_else(Vec::new, Attr::items) {
        if let [place, text] =
            &note.items().into_iter().filter_map(Attr::string).collect::<Vec<_>>()[..]
        {
            loops.entry(place.clone()).or_default().insert(text.clone());
        }
    }
    loops.sort_by_cached_key(|place, _| {
        let mut parts = place.rsplitn(3, ':');
        let [column, line] = [(); 2].map(|()| parts.next().and_then(|it| it.parse::<u32>().ok()));
        (parts.next().map(str::to_owned), line, column)
    });
    let mut saved = IndexMap::<String, u32>::new();
    for looped in Loop::innermost_first(module) {
        let most = saved.entry(place(looped.0.loc())).or_default();
        *most = bytes_saved(looped).max(*most);
    }
    let mut text = String::new();
    for (place, notes) in loops {
        let bytes = saved.get(&place).copied().unwrap_or(0);
        _ = writeln!(text, "loop at {place}");
        notes.iter().for_each(|note| _ = writeln!(text, "    {note}"));
        _ = writeln!(text, "    saves {bytes} bytes per pass");
    }
    text
}

/// The most that one pass pushes, apart from the loops inside it.
fn bytes_saved(looped: Loop) -> u32 {
    let is_own = |push: &Op| push.ancestors().find_map(Loop::of) == Some(looped);
    let bytes = |push: Op| push.operand(0).ty().scalar().map_or(0, |it| it.bits().div_ceil(8));
    looped.0.find(Kind::Push).into_iter().filter(is_own).map(bytes).sum()
}
