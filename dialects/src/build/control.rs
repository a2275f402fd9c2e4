//! Loops, branches, functions and requests.

use super::types_of;
use crate::{Block, Branch, Builder, Func, Kind, Loop, Op, Scalar, Type, Value};

impl Builder {
    /// Ends the block of a loop or a branch.
    pub fn yield_(self, values: &[Value]) -> Block {
        self.op(Kind::Yield, values).build(&[]);
        self.block()
    }

    /// A detached block for a loop's body. Its one argument is the counter; add one for each
    /// carried value.
    pub fn loop_body(self) -> Self {
        let body = self.detached();
        body.block().add_arg(self.ty(Scalar::Index), self.loc().unnamed());
        body
    }

    /// A counted loop around a finished [`loop_body`](Self::loop_body).
    pub fn counted(self, count: Value, inits: &[Value], body: Block) -> Loop {
        body.end_with(Kind::Yield);
        let operands = [&[self.index(0), count, self.index(1)], inits].concat();
        Loop(
            self.op(Kind::For, &operands)
                .flag("unsignedCmp", true)
                .region(body)
                .build(&types_of(inits)),
        )
    }

    /// A loop of at most `count` passes around a finished [`loop_body`](Self::loop_body), which runs
    /// only while the first carried value is true.
    pub fn while_(self, count: Value, inits: &[Value], body: Block) -> Loop {
        body.end_with(Kind::Continue);
        Loop(self.op(Kind::While, &[&[count], inits].concat()).region(body).build(&types_of(inits)))
    }

    /// A loop of the same kind as `model`.
    pub fn loop_like(self, model: Loop, count: Value, inits: &[Value], body: Block) -> Loop {
        if model.may_stop() {
            return self.while_(count, inits, body);
        }
        let new = self.counted(count, inits, body);
        for name in [Loop::BATCH, Loop::ACROSS] {
            model.0.attr(name).inspect(|&mark| new.0.set_attr(name, mark));
        }
        new
    }

    /// A counted loop. `body` gets the counter and the carried values, and gives the next ones.
    pub fn repeat(
        self,
        count: Value,
        inits: &[Value],
        body: impl FnOnce(Builder, Value, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let inner = self.loop_body();
        let args: Vec<_> =
            inits.iter().map(|init| inner.block().add_arg(init.ty(), self.loc())).collect();
        let yields = body(inner, inner.block().arg(0), &args);
        self.counted(count, inits, inner.yield_(&yields)).0.results()
    }

    /// A branch between finished detached blocks. Without results it needs no second one.
    pub fn branch(self, condition: Value, arms: &[Block]) -> Branch {
        let op = self.op(Kind::If, &[condition]).region(arms[0]).region(arms.get(1).copied());
        Branch(op.build(&types_of(&arms[0].yields())))
    }

    /// A branch whose arms are built by closures that give their results.
    pub fn if_else(
        self,
        condition: Value,
        yes: impl FnOnce(Builder) -> Vec<Value>,
        no: impl FnOnce(Builder) -> Vec<Value>,
    ) -> Vec<Value> {
        let (first, second) = (self.detached(), self.detached());
        self.branch(condition, &[first.yield_(&yes(first)), second.yield_(&no(second))]).0.results()
    }

    /// Ends the body of a function.
    pub fn return_(self, values: &[Value]) -> Block {
        self.op(Kind::Return, values).build(&[]);
        self.block()
    }

    /// A function around a finished detached block. Passes may drop one that is not public.
    pub fn func(self, name: &str, public: bool, body: Block) -> Func {
        let func = (self.op(Kind::Func, &[]))
            .attr("sym_name", self.string_attr(name))
            .attr(
                "function_type",
                self.signature_attr(&types_of(&body.args()), &types_of(&body.yields())),
            )
            .region(body)
            .build(&[]);
        if !public {
            func.set_attr("sym_visibility", self.string_attr("private"));
        }
        Func(func)
    }

    /// A function that is defined elsewhere.
    pub fn declare(self, name: &str, inputs: &[Type], results: &[Type]) -> Op {
        self.op(Kind::Func, &[])
            .attr("sym_name", self.string_attr(name))
            .attr("sym_visibility", self.string_attr("private"))
            .attr("function_type", self.signature_attr(inputs, results))
            .region(None)
            .build(&[])
    }

    /// A call.
    pub fn call(self, callee: Func, args: &[Value]) -> Vec<Value> {
        let call = self.op(Kind::Call, args).attr("callee", self.symbol_attr(&callee.name()));
        call.build(&callee.signature().1).results()
    }

    /// The results of `callee`, then its gradient by each of `wrt`, given a cotangent for each
    /// result that holds floats, or for the first few.
    pub fn vjp(
        self,
        callee: Func,
        args: &[Value],
        wrt: &[usize],
        cotangents: &[Value],
    ) -> Vec<Value> {
        let gradients = wrt.iter().map(|&position| args[position].ty());
        self.request(Kind::Vjp, callee, args, wrt, cotangents, gradients).results()
    }

    /// The results of `callee`, then the tangent of each that holds floats, given a tangent for
    /// each of `wrt`.
    pub fn jvp(
        self,
        callee: Func,
        args: &[Value],
        wrt: &[usize],
        tangents: &[Value],
    ) -> Vec<Value> {
        let outputs = callee.signature().1.into_iter().filter(|ty| ty.holds_floats());
        self.request(Kind::Jvp, callee, args, wrt, tangents, outputs).results()
    }

    /// `callee` for each of `count` items, which the arguments at `over` hold one after the other.
    /// `widths` are the lengths that types lack: of the rows of those arguments, then of the results.
    pub fn vmap(
        self,
        callee: Func,
        args: &[Value],
        over: &[usize],
        count: Value,
        widths: &[Value],
    ) -> Vec<Value> {
        self.op(Kind::Vmap, &[args, &[count], widths].concat())
            .segments(&[args.len(), 1, widths.len()])
            .attr("callee", self.symbol_attr(&callee.name()))
            .attr(
                "over",
                self.i64s_attr(&over.iter().map(|&position| position as i64).collect::<Vec<_>>()),
            )
            .build(&callee.signature().1.into_iter().map(Type::batched).collect::<Vec<_>>())
            .results()
    }

    /// `value`, whose tangent is the sum of each input's tangent times its slope.
    pub fn custom(self, value: Value, inputs: &[Value], slopes: &[Value]) -> Value {
        self.apply(Kind::Custom, &[&[value], inputs, slopes].concat())
    }

    /// A call of the caller's function with this number, on scalars.
    pub fn callback(self, number: u32, name: &str, args: &[Value], results: &[Type]) -> Vec<Value> {
        self.op(Kind::Callback, args)
            .attr("number", self.int_attr(self.ty(Scalar::I32), number.into()))
            .attr("name", self.string_attr(name))
            .build(results)
            .results()
    }

    fn request(
        self,
        kind: Kind,
        callee: Func,
        args: &[Value],
        wrt: &[usize],
        seeds: &[Value],
        derivatives: impl Iterator<Item = Type>,
    ) -> Op {
        self.op(kind, &[args, seeds].concat())
            .segments(&[args.len(), seeds.len()])
            .attr("callee", self.symbol_attr(&callee.name()))
            .attr(
                "wrt",
                self.i64s_attr(&wrt.iter().map(|&position| position as i64).collect::<Vec<_>>()),
            )
            .build(&callee.signature().1.into_iter().chain(derivatives).collect::<Vec<_>>())
    }
}

impl Op {
    /// Rebuilds a loop or a branch with only the results for which `keep` holds. The others, and a
    /// loop's arguments for them, must have no uses but to yield them.
    pub fn keep_results(self, keep: &[bool]) -> Op {
        let kept = |values: Vec<Value>| -> Vec<Value> {
            values
                .into_iter()
                .zip(keep)
                .filter_map(|(value, &keep)| keep.then_some(value))
                .collect()
        };
        let b = Builder::before(self).with_loc(self.loc());
        let blocks: Vec<_> = self.blocks().into_iter().map(Block::detach).collect();
        for block in &blocks {
            block.terminator().set_operands(&kept(block.yields()));
        }
        let new = match Loop::of(self) {
            Some(old) => {
                (0..keep.len())
                    .rev()
                    .filter(|&at| !keep[at])
                    .for_each(|at| blocks[0].erase_arg(1 + at));
                b.loop_like(old, old.count(), &kept(old.inits()), blocks[0]).0
            }
            None => b.branch(self.operand(0), &blocks).0,
        };
        for (old, new) in kept(self.results()).into_iter().zip(new.results()) {
            old.replace_with(new);
        }
        self.erase();
        new
    }
}

impl Block {
    /// Makes the terminator one of this kind, with the same operands.
    pub fn end_with(self, kind: Kind) {
        let end = self.terminator();
        if end.kind() != kind {
            Builder::before(end).op(kind, &end.operands()).build(&[]);
            end.erase();
        }
    }
}

impl Loop {
    /// Makes an `scf.for` a loop that stops after a pass in which `go` is false.
    pub fn stop_unless(self, go: Value) {
        let (b, body) = (Builder::before(self.0), self.block());
        body.insert_arg(1, go.ty(), b.loc());
        body.terminator().set_operands(&[vec![go], body.yields()].concat());
        let new =
            b.while_(self.count(), &[vec![b.bool(true)], self.inits()].concat(), body.detach());
        self.0.replace_with(&new.0.results()[1..]);
    }
}
