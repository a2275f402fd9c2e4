//! Blocks, assignments, branches and loops.

use super::{Parser, refuse};
use crate::model::{BinOp, Expr, ExprKind, For, If, Items, LocalId, Parts, Pat};
use crate::refusal::{Reason, Result, unsupported};
use crate::request::bare;
use proc_macro2::Span;
use syn::spanned::Spanned;

impl Parser<'_> {
    pub(super) fn block(&mut self, block: &syn::Block) -> Result<Expr> {
        let span = block.brace_token.span.open();
        let mut stmts = self.scoped(|parser| {
            block.stmts.iter().map(|stmt| parser.stmt(stmt)).collect::<Result<Vec<_>>>()
        })?;
        let has_value = matches!(block.stmts.last(), Some(syn::Stmt::Expr(_, None)));
        let value = stmts.pop_if(|_| has_value).unwrap_or_else(|| self.unit(span));
        let value_span = value.span;
        Ok(self.node_from(span, ExprKind::Block(stmts, Box::new(value)), value_span))
    }

    fn stmt(&mut self, stmt: &syn::Stmt) -> Result<Expr> {
        match stmt {
            syn::Stmt::Expr(syn::Expr::Verbatim(nothing), Some(semicolon))
                if nothing.is_empty() =>
            {
                Ok(self.unit(semicolon.span))
            }
            syn::Stmt::Expr(expr, _) => self.expr(expr),
            syn::Stmt::Local(local) => {
                if let Some(syn::LocalInit { diverge: Some((keyword, _)), .. }) = &local.init {
                    return unsupported(keyword.span, "`let .. else`", "index the slice");
                }
                let value = local.init.as_ref().map(|init| self.boxed(&init.expr)).transpose()?;
                let pat = self.pat(&local.pat)?;
                Ok(self.node(ExprKind::Let(pat, value), local.let_token.span))
            }
            syn::Stmt::Macro(stmt) => refuse::invocation(&stmt.mac),
            syn::Stmt::Item(item) => {
                unsupported(item.span(), "an item inside the closure", "move it out of the closure")
            }
        }
    }

    /// `(a, b) = value` becomes `{ let (t, u) = value; a = t; b = u; }`.
    pub(super) fn assign(&mut self, assign: &syn::ExprAssign) -> Result<Expr> {
        let (value, span) = (self.expr(&assign.right)?, assign.eq_token.span);
        if !matches!(
            bare(&assign.left),
            syn::Expr::Tuple(_) | syn::Expr::Array(_) | syn::Expr::Infer(_)
        ) {
            let target = self.expr(&assign.left)?;
            return self.assignment(target, None, value, span);
        }
        let mut stmts = Vec::new();
        let pat = self.assignee(&assign.left, span, &mut stmts)?;
        stmts.insert(0, self.node(ExprKind::Let(pat, Some(Box::new(value))), span));
        let unit = Box::new(self.unit(span));
        Ok(self.node(ExprKind::Block(stmts, unit), span))
    }

    fn assignee(&mut self, syntax: &syn::Expr, span: Span, stmts: &mut Vec<Expr>) -> Result<Pat> {
        let (parts, wrap): (_, fn(Parts) -> Pat) = match bare(syntax) {
            syn::Expr::Infer(_) => return Ok(Pat::Ignore),
            syn::Expr::Tuple(tuple) => (&tuple.elems, Pat::Tuple),
            syn::Expr::Array(array) => (&array.elems, Pat::Array),
            target => {
                let (target, id) = (self.expr(target)?, self.locals.declare(None));
                let value = self.node(ExprKind::Local(id), span);
                stmts.push(self.assignment(target, None, value, span)?);
                return Ok(Pat::Bind(id));
            }
        };
        let pats = parts.iter().map(|part| self.assignee(part, span, stmts));
        Ok(wrap(Parts { pats: pats.collect::<Result<_>>()?, rest: None, span }))
    }

    pub(super) fn assignment(
        &mut self,
        target: Expr,
        op: Option<BinOp>,
        value: Expr,
        span: Span,
    ) -> Result<Expr> {
        let root = target.root();
        match root.kind {
            ExprKind::Local(id) => self.note_assigned([id]),
            ExprKind::Capture(id) => {
                return Err(Reason::AssignedCapture(self.captures[id].text.clone()).at(root.span));
            }
            _ => return unsupported(root.span, "an assignment to this", "assign to a `let mut`"),
        }
        let start = target.start;
        Ok(self.node_from(start, ExprKind::Assign(Box::new(target), op, Box::new(value)), span))
    }

    fn note_assigned(&mut self, ids: impl IntoIterator<Item = LocalId>) {
        if let Some(assigned) = self.assigned.last_mut() {
            assigned.extend(ids);
        }
    }

    /// Parses code that may run any number of times, and gives the outer locals that it assigns.
    fn region<T>(
        &mut self,
        parse: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, Vec<LocalId>)> {
        let outer = self.locals.count();
        self.assigned.push(Default::default());
        let parsed = self.scoped(parse)?;
        let mut assigned: Vec<_> =
            self.assigned.pop().into_iter().flatten().filter(|&id| id < outer).collect();
        assigned.sort_unstable();
        self.note_assigned(assigned.iter().copied());
        Ok((parsed, assigned))
    }

    fn choice(
        &mut self,
        condition: &syn::Expr,
        span: Span,
        arms: impl FnOnce(&mut Self) -> Result<[Expr; 2]>,
    ) -> Result<Expr> {
        let condition = self.expr(condition)?;
        let ([yes, no], assigned) = self.region(arms)?;
        Ok(self.node(ExprKind::If(Box::new(If { condition, yes, no, assigned })), span))
    }

    pub(super) fn branch(&mut self, branch: &syn::ExprIf) -> Result<Expr> {
        let span = branch.if_token.span;
        self.choice(&branch.cond, span, |parser| {
            let yes = parser.block(&branch.then_branch)?;
            Ok(match &branch.else_branch {
                Some((_, no)) => [yes, parser.expr(no)?],
                None => [yes, parser.unit(span)],
            })
        })
    }

    /// `a && b` is `if a { b } else { false }`, and `a || b` is `if a { true } else { b }`.
    pub(super) fn short_circuit(&mut self, binary: &syn::ExprBinary) -> Result<Expr> {
        let span = binary.op.span();
        self.choice(&binary.left, span, |parser| {
            let rhs = parser.expr(&binary.right)?;
            Ok(match binary.op {
                syn::BinOp::And(_) => [rhs, parser.bool(false, span)],
                _ => [parser.bool(true, span), rhs],
            })
        })
    }

    pub(super) fn for_loop(&mut self, syntax: &syn::ExprForLoop) -> Result<Expr> {
        let items = self.items(&syntax.expr)?;
        let ((pat, body), assigned) =
            self.region(|parser| Ok((parser.pat(&syntax.pat)?, parser.block(&syntax.body)?)))?;
        let kind = ExprKind::For(Box::new(For { pat, items, body, assigned }));
        Ok(self.node(kind, syntax.for_token.span))
    }

    fn items(&mut self, syntax: &syn::Expr) -> Result<Items> {
        match bare(syntax) {
            syn::Expr::Range(syn::ExprRange {
                start: Some(start), end: Some(end), limits, ..
            }) => {
                let inclusive = matches!(limits, syn::RangeLimits::Closed(_));
                Ok(Items::Range { start: self.expr(start)?, end: self.expr(end)?, inclusive })
            }
            syn::Expr::MethodCall(call) => {
                let inner = || &call.receiver;
                match (call.method.to_string().as_str(), &call.args.iter().collect::<Vec<_>>()[..])
                {
                    ("rev", []) => Ok(Items::Rev(Box::new(self.items(inner())?))),
                    ("step_by", [step]) => {
                        Ok(Items::StepBy(Box::new(self.items(inner())?), self.expr(step)?))
                    }
                    _ => refuse::iterator(call.method.span()),
                }
            }
            other => refuse::iterator(other.span()),
        }
    }
}
