//! How a value crosses the boundary of a function: as a list of scalars and flat arrays, which its
//! type alone decides.
//!
//! Fields come in order. An enum is its tag and then the fields of every variant. An array is one
//! flat array for each scalar in its element, and then each length that its type leaves open, the
//! outer ones first. So `[(f64, [u8; 2])]` is `[f64]`, `[u8]` and one length. A *row* is an array of
//! open length inside another array, and the [`Layout`] says how its length is told.

use crate::model::{AdtId, Prim, Ty};

/// How a function holds rows.
#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Layout {
    /// The rows at one place in a type have one length, which is a scalar.
    Even,
    /// Each has its own. The lengths are a flat array, which comes before those of the rows' elements.
    Ragged,
}

/// The message of the check that the items of a batch give even rows.
pub const UNEVEN: &str = "the results of a batch differ in length: {} and {}";

/// A step from a value to a part of it.
#[derive(Clone, PartialEq, Eq)]
pub enum Step {
    /// A field of a tuple.
    Field(usize),
    /// A field of a marked struct: the number of the struct in the library, and of the field.
    Member(usize, usize),
    /// The entries of an [array of several axes](Ty::nd), and the extent of one of those.
    Entries(Nd),
    Extent(Nd, usize),
    /// The array in a tensor.
    Array,
    /// Every element of an array, with its length if that is fixed.
    Each(Option<usize>),
    /// Which variant an enum is.
    Tag(AdtId),
    /// A variant, and one of its fields.
    Variant(AdtId, usize, usize),
    /// The length of an array.
    Length,
    /// That of each row, where they may differ.
    Lengths,
}

/// The type of an array of several axes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Nd {
    pub element: Prim,
    pub rank: usize,
}

impl Nd {
    pub fn of(ty: &Ty) -> Option<Self> {
        // Elements that are still unknown are never looked at.
        ty.as_nd()
            .map(|(element, rank)| Self { element: element.prim().unwrap_or(Prim::F64), rank })
    }
}

/// One of the scalars and flat arrays.
#[derive(Clone)]
pub struct Slot {
    pub path: Vec<Step>,
    /// The path in words, such as `_wind_0`.
    pub suffix: String,
    pub prim: Prim,
    /// For a length that need not be passed: the slot of an array whose size tells it, and how many
    /// of that array's scalars each element has.
    pub implied: Option<(usize, usize)>,
}

impl Slot {
    pub fn is_length(&self) -> bool {
        self.path.last() == Some(&Step::Length)
    }

    /// Whether it is a length or a tag, which a derivative has in common with its value.
    pub fn is_shape(&self) -> bool {
        self.is_extent()
            || matches!(self.path.last(), Some(Step::Length | Step::Lengths | Step::Tag(_)))
    }

    pub fn is_extent(&self) -> bool {
        matches!(self.path.last(), Some(Step::Extent(..)))
    }

    /// Whether it is the entries of an array of several axes that is in no other array.
    pub fn is_entries(&self) -> bool {
        self.is_array() && matches!(self.split().0.last(), Some(Step::Entries(_)))
    }

    /// Whether it is the one length of even rows.
    pub fn is_width(&self) -> bool {
        self.is_length() && !self.axes().is_empty()
    }

    /// For a length, the path to its array.
    pub fn owner(&self) -> &[Step] {
        self.path.split_last().map_or(&[], |(_, owner)| owner)
    }

    /// Whether it is the lengths of ragged rows.
    pub fn is_lengths(&self) -> bool {
        self.path.last() == Some(&Step::Lengths)
    }

    pub fn is_array(&self) -> bool {
        !self.is_length() && !self.axes().is_empty()
    }

    /// The lengths of the arrays that it is in.
    pub fn axes(&self) -> Vec<Option<usize>> {
        let axis = |step: &Step| if let Step::Each(length) = *step { Some(length) } else { None };
        self.path.iter().filter_map(axis).collect()
    }

    /// How many scalars it holds, if its type says so.
    pub fn size(&self) -> Option<usize> {
        if self.is_length() { Some(1) } else { product(&self.axes()) }
    }

    /// How many of its scalars each element of the outermost array has, if fixed and above 0.
    pub fn row_size(&self) -> Option<usize> {
        product(self.axes().get(1..)?).filter(|&size| size > 0)
    }

    /// The steps to the outermost array that it is in, and those from there on.
    pub fn split(&self) -> (&[Step], &[Step]) {
        let first = self.path.iter().position(|step| matches!(step, Step::Each(_)));
        self.path.split_at(first.unwrap_or(self.path.len()))
    }

    /// The steps to the outermost array that it is in, as Rust has that.
    pub fn place(&self) -> &[Step] {
        match self.split().0 {
            [owner @ .., Step::Entries(_)] => owner,
            fields => fields,
        }
    }

    /// Whether Rust lays its scalars out end to end.
    pub fn is_flat(&self) -> bool {
        self.is_plain() && self.row_size().is_some()
    }

    /// Whether it is in nothing but arrays from the outermost on.
    pub fn is_plain(&self) -> bool {
        self.split().1.iter().all(|step| matches!(step, Step::Each(_)))
    }
}

fn product(axes: &[Option<usize>]) -> Option<usize> {
    axes.iter().try_fold(1, |size: usize, axis| Some(size.saturating_mul((*axis)?)))
}

/// The parts of a value, each with the step to it and a name. An enum's tag is one of them.
pub fn parts(ty: &Ty) -> Vec<(Step, String, Ty)> {
    match ty {
        Ty::Tuple(fields) => (fields.iter().enumerate())
            .map(|(at, field)| (Step::Field(at), format!("_{at}"), field.clone()))
            .collect(),
        Ty::Struct(adt) => (adt.variants[0].fields.iter().enumerate())
            .map(|(at, (name, field))| {
                let (step, name) = match (adt.id, Nd::of(ty), at) {
                    (_, Some(nd), 0) => (Step::Entries(nd), String::new()),
                    (_, Some(nd), _) => (Step::Extent(nd, at - 1), format!("_{name}")),
                    (AdtId::Marked(id), ..) => (Step::Member(id, at), format!("_{name}")),
                    (AdtId::Tensor, ..) => (Step::Array, String::new()),
                    _ => unreachable!("no other type is a struct"),
                };
                (step, name, field.clone())
            })
            .collect(),
        Ty::Enum(adt) => {
            let fields = adt.variants.iter().enumerate().flat_map(|(number, variant)| {
                variant.fields.iter().enumerate().map(move |(at, (_, field))| {
                    let name = format!("_{}", variant.name.to_lowercase());
                    (Step::Variant(adt.id, number, at), name, field.clone())
                })
            });
            let tag = (Step::Tag(adt.id), "_tag".into(), Ty::Prim(adt.tag()));
            std::iter::once(tag).chain(fields).collect()
        }
        _ => Vec::from_iter(
            ty.element()
                .map(|(element, length)| (Step::Each(length), String::new(), element.clone())),
        ),
    }
}

/// Whether `test` holds for a type or for any inside it.
pub fn any(ty: &Ty, test: &impl Fn(&Ty) -> bool) -> bool {
    test(ty) || parts(ty).iter().any(|(_, _, part)| any(part, test))
}

impl Layout {
    pub fn slots(self, ty: &Ty) -> Vec<Slot> {
        let mut slots = Vec::new();
        add(self, ty, &[], "", &mut slots);
        slots
    }

    /// Those that are passed to a function: all but the lengths that others imply.
    pub fn passed(self, ty: &Ty) -> Vec<Slot> {
        self.slots(ty).into_iter().filter(|slot| slot.implied.is_none()).collect()
    }

    /// Whether elements of this type are, or hold, ragged rows.
    pub fn is_ragged(self, element: &Ty) -> bool {
        self == Self::Ragged && has_open_length(element)
    }
}

pub fn has_open_length(ty: &Ty) -> bool {
    any(ty, &|ty| matches!(ty.element(), Some((_, None))))
}

fn add(layout: Layout, ty: &Ty, path: &[Step], suffix: &str, slots: &mut Vec<Slot>) {
    let slot = |path, suffix, prim| Slot { path, suffix, prim, implied: None };
    let start = slots.len();
    match ty {
        Ty::Prim(prim) => slots.push(slot(path.into(), suffix.into(), *prim)),
        _ if matches!(ty.element(), Some((_, None))) => {
            let depth = path.iter().filter(|step| matches!(step, Step::Each(_))).count();
            let (step, name) = match layout {
                Layout::Ragged if depth > 0 => (Step::Lengths, format!("{suffix}_lens{depth}")),
                _ => (Step::Length, format!("{suffix}_len{depth}")),
            };
            slots.push(slot([path, &[step]].concat(), name, Prim::Usize));
        }
        _ => {}
    }
    for (step, name, part) in parts(ty) {
        add(layout, &part, &[path, &[step]].concat(), &format!("{suffix}{name}"), slots);
    }
    if ty.element().is_some() && !path.iter().any(|step| matches!(step, Step::Each(_))) {
        slots[start..].sort_by_key(Slot::is_length);
        let arrays = (start..slots.len()).filter(|&at| slots[at].is_array());
        let witness = arrays.filter_map(|at| Some((at, slots[at].row_size()?))).next();
        let outer = slots[start..].iter_mut().find(|slot| slot.axes().is_empty());
        outer.into_iter().for_each(|length| length.implied = witness);
    }
}
