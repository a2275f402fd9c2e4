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
        let operands = [&[self.index(0), count, self.index(1)], inits].concat();
        Loop(
            self.op(Kind::For, &operands)
                .flag("unsignedCmp", true)
                .region(body)
                .build(&types_of(inits)),
        )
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
    /// result that holds floats.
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
                b.counted(old.count(), &kept(old.inits()), blocks[0]).0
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
