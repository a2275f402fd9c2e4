//! Source locations, which also carry the user's names for values.

use super::text;
use mlir_sys::MlirContext;

handle! {
    /// A source location.
    Loc(MlirLocation), mlirLocationPrint
}

/// A place in a source file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    /// The file's name.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1.
    pub column: u32,
}

impl Loc {
    pub(crate) fn context(self) -> MlirContext {
        ffi!(mlirLocationGetContext(self.0))
    }

    /// A new location, at `position`.
    pub fn at(self, position: &Position) -> Self {
        let Position { file, line, column } = position;
        Self(ffi!(mlirLocationFileLineColGet(self.context(), text::lend(file), *line, *column)))
    }

    /// Where this location is in the source.
    pub fn position(self) -> Option<Position> {
        let loc = self.unnamed().0;
        if ffi!(mlirLocationIsACallSite(loc)) {
            return Self(ffi!(mlirLocationCallSiteGetCallee(loc))).position();
        }
        ffi!(mlirLocationIsAFileLineColRange(loc)).then(|| {
            let file = ffi!(mlirLocationFileLineColRangeGetFilename(loc));
            Position {
                file: text::copied(ffi!(mlirIdentifierStr(file))),
                line: ffi!(mlirLocationFileLineColRangeGetStartLine(loc)) as u32,
                column: ffi!(mlirLocationFileLineColRangeGetStartColumn(loc)) as u32,
            }
        })
    }

    /// This location, with `name` for the value defined there.
    pub fn named(self, name: &str) -> Self {
        Self(ffi!(mlirLocationNameGet(self.context(), text::lend(name), self.unnamed().0)))
    }

    /// This location without its name.
    pub fn unnamed(self) -> Self {
        if ffi!(mlirLocationIsAName(self.0)) {
            Self(ffi!(mlirLocationNameGetChildLoc(self.0)))
        } else {
            self
        }
    }

    /// The name of the value defined here.
    pub fn name(self) -> Option<String> {
        ffi!(mlirLocationIsAName(self.0)).then(|| {
            let name = ffi!(mlirLocationNameGetName(self.0));
            text::copied(ffi!(mlirIdentifierStr(name)))
        })
    }
}
