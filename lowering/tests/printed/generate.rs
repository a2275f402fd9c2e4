//! Random functions over integers of every width, comparisons, arrays, loops and branches.

use dxir_dialects::{Arithmetic, Builder, Func, Kind, Scalar, Sign, Type, Value};

/// The length of every array.
pub const LENGTH: usize = 3;

const INTEGERS: [Scalar; 6] =
    [Scalar::Bool, Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64, Scalar::Index];

/// A source of random choices, and the values in scope.
pub struct Generator {
    state: u64,
    scope: Vec<Value>,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self { state: seed, scope: Vec::new() }
    }

    fn next(&mut self) -> u64 {
        self.state = xxhash_rust::xxh3::xxh3_64(&self.state.to_le_bytes());
        self.state
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.next() as usize % bound
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    /// An integer, often at a limit of some type.
    pub fn bits(&mut self) -> u64 {
        let any = self.next();
        self.pick(&[any, any, any, 0, 1, 2, !0, 0x7f, 0x80, 1 << 31, 1 << 63])
    }

    pub fn float(&mut self) -> f64 {
        self.pick(&[0.0, 1.0, -2.75, 300.5, -3e9, 1e30, f64::INFINITY, f64::NAN])
    }

    /// A function whose results are four arrays, slices and fixed ones in turn, and a checksum.
    pub fn function(&mut self, outer: Builder, name: &str) -> Func {
        use Scalar::*;
        let b = outer.detached();
        let [slice, array] = [None, Some(LENGTH)].map(|length| b.ty(I32).tensor(&[length]));
        let scalars = [Bool, I8, I32, Index, F64].map(|scalar| b.ty(scalar));
        let params = scalars.into_iter().chain([slice, array, array]);
        self.scope = params.map(|ty| b.block().add_arg(ty, b.loc())).collect();
        let mut results = self.block(b, 0, &[slice, array, slice, array]);
        results.push(self.checksum(b));
        outer.func(name, true, b.return_(&results))
    }

    /// A number that depends on each integer in scope.
    fn checksum(&self, b: Builder) -> Value {
        let integers = (self.scope.iter())
            .filter(|value| value.ty().scalar().is_some_and(|scalar| !scalar.is_float()));
        let sum = integers.fold(b.int(b.ty(Scalar::I64), 1), |sum, &value| {
            b.add(
                b.mul(sum, b.int(sum.ty(), 1_000_003)),
                b.cast(value, Sign::Unsigned, Scalar::I64),
            )
        });
        let high = b.apply(Kind::ShrUi, &[sum, b.int(sum.ty(), 32)]);
        b.cast(b.add(sum, high), Sign::Unsigned, Scalar::I32)
    }

    /// Adds random ops, and gives values of the types `wanted`.
    fn block(&mut self, b: Builder, depth: usize, wanted: &[Type]) -> Vec<Value> {
        for _ in 0..self.below([40, 8, 6, 4][depth]) {
            let values = match self.below(if depth < 3 { 10 } else { 8 }) {
                0..4 => vec![self.scalar(b)],
                4..8 => vec![self.array(b)],
                _ => self.control(b, depth),
            };
            for value in values {
                if self.below(4) == 0 {
                    value.set_name(self.pick(&["x", "x_1", "i", "t2", "fn", "first", "p1", "_x"]));
                }
                self.scope.push(value);
            }
        }
        wanted.iter().map(|&ty| self.value(b, ty)).collect()
    }

    /// A value of a type: most often a recent one, and sometimes a constant.
    fn value(&mut self, b: Builder, ty: Type) -> Value {
        let found: Vec<_> =
            self.scope.iter().rev().copied().filter(|value| value.ty() == ty).collect();
        if ty.is_tensor() || !found.is_empty() && self.below(5) > 0 {
            let reach = self.pick(&[1, 1, 2, 3, found.len()]).min(found.len());
            self.pick(&found[..reach])
        } else if ty.holds_floats() {
            b.float(ty, self.float())
        } else {
            let unused = 64 - ty.scalar().unwrap().bits();
            b.int(ty, (self.bits() as i64) << unused >> unused)
        }
    }

    fn scalar(&mut self, b: Builder) -> Value {
        use Kind::*;
        let (scalar, sign) = (self.pick(&INTEGERS), self.pick(&[Sign::Signed, Sign::Unsigned]));
        let [x, y] = [(); 2].map(|()| self.value(b, b.ty(scalar)));
        let compare = |kind, predicate: usize, operands: &[Value]| {
            let predicate = b.int_attr(b.ty(Scalar::I64), predicate as i64);
            b.op(kind, operands).attr("predicate", predicate).value(b.ty(Scalar::Bool))
        };
        let masked = |mask| b.and(y, b.int(y.ty(), mask));
        match self.below(10) {
            0 => compare(CmpI, self.below(10), &[x, y]),
            // Not `false` or `true`, which crash upstream's canonicalizer after a `sitofp`.
            1 => compare(
                CmpF,
                1 + self.below(14),
                &[(); 2].map(|()| self.value(b, b.ty(Scalar::F64))),
            ),
            2 => b.cast(x, sign, self.pick(&INTEGERS)),
            3 => b.cast(x, sign, Scalar::F64),
            4 => b.select(self.value(b, b.ty(Scalar::Bool)), x, y),
            5 if scalar != Scalar::Bool => match self.below(4) {
                0 => b.fits(
                    self.pick(&[Arithmetic::Add, Arithmetic::Sub, Arithmetic::Mul]),
                    sign,
                    x,
                    y,
                ),
                1 => b.cast(self.value(b, b.ty(Scalar::F64)), sign, scalar),
                2 => b.apply(self.pick(&[Shl, ShrSi, ShrUi]), &[x, masked(7)]),
                _ => b.apply(
                    self.pick(&[DivSi, DivUi, RemSi, RemUi]),
                    &[x, b.or(masked(63), b.int(y.ty(), 1))],
                ),
            },
            _ => b.apply(
                self.pick(&[AddI, SubI, MulI, And, Or, Xor, MaxSi, MaxUi, MinSi, MinUi]),
                &[x, y],
            ),
        }
    }

    fn array_type(&mut self, b: Builder) -> Type {
        b.ty(Scalar::I32).tensor(&[self.pick(&[None, None, Some(LENGTH)])])
    }

    fn array(&mut self, b: Builder) -> Value {
        let ty = self.array_type(b);
        let (array, element) = (self.value(b, ty), self.value(b, ty.element()));
        let index = b.apply(Kind::RemUi, &[self.value(b, b.ty(Scalar::Index)), b.index(LENGTH)]);
        match self.below(12) {
            0 => b.splat(ty, element, b.dynamic_length(array)),
            1 => b.array(ty.element(), &[(); LENGTH].map(|()| self.value(b, ty.element()))),
            2 | 3 => b.select(self.value(b, b.ty(Scalar::Bool)), array, self.value(b, ty)),
            4 => b.op(Kind::TensorCast, &[array]).value(self.array_type(b)),
            5 => b.op(Kind::Dim, &[array, b.index(0)]).value(b.ty(Scalar::Index)),
            6 | 7 => b.extract(array, index),
            _ => b.insert(element, array, index),
        }
    }

    fn control(&mut self, b: Builder, depth: usize) -> Vec<Value> {
        let types: Vec<_> = (0..=self.below(4))
            .map(|_| match self.below(2) {
                0 => self.array_type(b),
                _ => b.ty(self.pick(&[Scalar::I32, Scalar::I32, Scalar::I8, Scalar::Bool])),
            })
            .collect();
        let (is_loop, condition) = (self.below(2) == 0, self.value(b, b.ty(Scalar::Bool)));
        let count = b.and(self.value(b, b.ty(Scalar::Index)), b.index(3));
        let inits: Vec<_> = types.iter().map(|&ty| self.value(b, ty)).collect();
        let mut inner = |b: Builder, args: &[Value]| {
            let outer = self.scope.len();
            self.scope.extend(args);
            let values = self.block(b, depth + 1, &types);
            self.scope.truncate(outer);
            values
        };
        if is_loop {
            return b
                .repeat(count, &inits, |b, counter, args| inner(b, &[&[counter], args].concat()));
        }
        let arms = [b.detached(), b.detached()].map(|arm| arm.yield_(&inner(arm, &[])));
        b.branch(condition, &arms).0.results()
    }
}
