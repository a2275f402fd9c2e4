//! `zip_floats`: a walk through values of one type, side by side, with one flat loop for each array.

use super::Emitter;
use super::places::{Located, Step};
use super::value::{Num, Val};
use crate::model::{AdtId, Expr, ExprKind, Ty};
use crate::refusal::Result;

/// A walk either checks that the values have one shape, or shows their floats to a closure.
#[derive(Clone, Copy)]
enum Pass<'v> {
    Check,
    Visit(&'v Val),
}

impl Emitter<'_> {
    pub(super) fn zip_floats(&mut self, values: &Val, visit: &Val, call: &Expr) -> Result<Val> {
        let ExprKind::Method(_, args) = &call.kind else {
            unreachable!("it is parsed as a method")
        };
        let ty = self.types.of(&args[1]).parts().expect("it is a tuple").swap_remove(0);
        let values = self.value(values.clone())?;
        let values = values.fields().iter().map(|it| self.followed(Located::Value(it.clone())));
        let values = values.collect::<Result<Vec<_>>>()?;
        // Nothing is written before all shapes are known to agree.
        if values.len() > 1 {
            self.zipped_floats(Pass::Check, &ty, &values, "")?;
        }
        self.zipped_floats(Pass::Visit(visit), &ty, &values, "").map(|()| Val::UNIT)
    }

    fn zipped_floats(&mut self, pass: Pass, ty: &Ty, values: &[Located], path: &str) -> Result {
        if !ty.holds_floats() || matches!(self.fetch(values[0].clone())?, Val::Unset) {
            return Ok(());
        }
        let within =
            |name: &str| if path.is_empty() { name.into() } else { format!("{path}.{name}") };
        match ty {
            Ty::Prim(_) => {
                self.shown_to(pass, values.iter().cloned().map(Located::reference).collect())
            }
            Ty::Array(element, _) | Ty::Vec(element) => {
                let lengths = values.iter().map(|it| Ok(self.fetch(it.clone())?.length()));
                let lengths = lengths.collect::<Result<Vec<_>>>()?;
                self.alike(pass, &lengths, path);
                if matches!((pass, &**element), (Pass::Check, Ty::Prim(_))) {
                    return Ok(());
                }
                self.looped(lengths[0], |emitter, at| {
                    let items = emitter.parts_of(values, Step::Index(at))?;
                    emitter.zipped_floats(pass, element, &items, &within("_"))
                })
            }
            _ if ty.as_nd().is_some() => self.zipped_entries(pass, values, path),
            Ty::Enum(adt) => {
                let wholes = values.iter().map(|it| self.fetch(it.clone()));
                let wholes = wholes.collect::<Result<Vec<_>>>()?;
                for (at, variant) in adt.variants.iter().enumerate() {
                    let is_held: Vec<_> = wholes.iter().map(|it| self.is_variant(it, at)).collect();
                    if let Pass::Check = pass {
                        let message = format!("the values differ in their variant{}", place(path));
                        is_held
                            .iter()
                            .for_each(|&it| self.require(self.agree(is_held[0], it), &message));
                    }
                    if is_held.contains(&Num::bool(false)) {
                        continue;
                    }
                    self.when(is_held[0], |emitter| {
                        let fields = emitter.parts_of(values, Step::Field(1 + at))?;
                        emitter.zipped_floats(pass, &Ty::Tuple(variant.types()), &fields, path)
                    })?;
                }
                Ok(())
            }
            _ => ty.parts().iter().flatten().enumerate().try_for_each(|(at, part)| {
                let path = match ty {
                    Ty::Struct(adt) if adt.id == AdtId::Tensor => path.into(),
                    Ty::Struct(adt) => within(&adt.variants[0].fields[at].0),
                    _ => within(&at.to_string()),
                };
                let fields = self.parts_of(values, Step::Field(at))?;
                self.zipped_floats(pass, part, &fields, &path)
            }),
        }
    }

    /// The same for arrays of several axes.
    fn zipped_entries(&mut self, pass: Pass, arrays: &[Located], path: &str) -> Result {
        let windows = arrays.iter().map(|array| self.window(&array.clone().reference()));
        let mut windows = windows.collect::<Result<Vec<_>>>()?;
        let axes = windows[0].axes.clone();
        if let Pass::Check = pass {
            for at in 0..axes.len() {
                self.alike(
                    pass,
                    &Vec::from_iter(windows.iter().map(|it| it.axes[at].extent)),
                    path,
                );
            }
            return Ok(());
        }
        let positions = Vec::from_iter(0..axes.len());
        windows.iter_mut().for_each(|window| *window = window.placed(&axes, &positions));
        self.each_entry(&windows, |emitter, entries| emitter.shown_to(pass, entries))
    }

    fn shown_to(&mut self, pass: Pass, floats: Vec<Val>) -> Result {
        let Pass::Visit(visit) = pass else { return Ok(()) };
        self.call(visit, vec![Val::Tuple(floats)]).map(drop)
    }

    fn parts_of(&mut self, wholes: &[Located], step: Step) -> Result<Vec<Located>> {
        let part =
            |whole: &Located| self.part(whole.clone(), step).and_then(|it| self.followed(it));
        wholes.iter().map(part).collect()
    }

    /// Checks that some sizes are equal, if this is the pass for that.
    fn alike(&self, pass: Pass, sizes: &[Num], path: &str) {
        let message = format!("the values differ in size{}: {{}} and {{}}", place(path));
        for &size in sizes.iter().filter(|_| matches!(pass, Pass::Check)) {
            self.require_with(self.agree(sizes[0], size), &message, &[sizes[0], size]);
        }
    }
}

fn place(path: &str) -> String {
    if path.is_empty() { String::new() } else { format!(" at `{path}`") }
}
