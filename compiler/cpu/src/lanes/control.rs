//! Ifs and loops: branches where the tile agrees, and masks where it does not.

use cruller_export::Val;
use cruller_ir::shapes::Dims;
use cruller_ir::{Block, If, Loop, Node, Value};
use cruller_program::Effort;

use super::{Lanes, Mask, Pieces};

/// An arm with at most this many nodes runs under its mask without a test for whether any item takes it.
const CHEAP_ARM: usize = 9;

impl Lanes<'_> {
    fn block(&mut self, block: &Block, mask: &Mask) {
        self.nodes(&block.nodes, mask);
    }

    /// The held pieces of each source, in the layout of its target, one after another.
    fn flatten(&self, targets: &[Value], sources: &[Value]) -> Vec<Val> {
        let pieces = targets.iter().zip(sources).flat_map(|(&target, &source)| self.fetch(source, self.layout(target)));
        pieces.map(|piece| self.writer.hold(piece)).collect()
    }

    /// Takes the pieces of each target from what [`Self::flatten`] gave.
    fn unflatten(&mut self, targets: &[Value], pieces: &mut impl Iterator<Item = Val>) {
        for &target in targets {
            self.values[target] = pieces.take(self.spots(self.layout(target)).count()).collect();
        }
    }

    fn zeros(&self, targets: &[Value]) -> Vec<Val> {
        let zeros = |&target: &Value| {
            let ty = self.piece_type(self.function.ty(target), self.layout(target));
            self.spots(self.layout(target)).map(move |_| self.writer.hold(self.writer.constant(ty, 0)))
        };
        targets.iter().flat_map(zeros).collect()
    }

    /// Runs an arm that is behind a branch of LLVM's, and gives what it yields.
    fn enclosed_arm(&mut self, arm: &Block, results: &[Value], mask: &Mask) -> Vec<Val> {
        self.block(arm, mask);
        self.forwarding.forget(self.function, arm);
        self.flatten(results, &arm.yields)
    }

    pub(super) fn branch(&mut self, node: &If, mask: &Mask) {
        let merged = if self.shapes[node.condition].is_uniform() {
            let arm = |truth: bool| &node.arms[usize::from(!truth)];
            let condition = self.first(node.condition);
            let expected = self.function.expected(node.condition).map(|usual| self.writer.expect(condition, usual));
            self.writer
                .choose(expected.unwrap_or(condition), |truth| self.enclosed_arm(arm(truth), &node.results, mask))
        } else {
            self.divergent_branch(node, mask)
        };
        self.unflatten(&node.results, &mut merged.into_iter());
    }

    fn divergent_branch(&mut self, node: &If, mask: &Mask) -> Vec<Val> {
        let w = self.writer;
        let masks = [true, false].map(|truth| self.restrict(mask, node.condition, truth));
        let Some(usual) = self.usual_arm(node, mask, &masks) else { return self.masked_arms(node, masks) };
        w.choose(w.expect(self.all(&masks[usual]), true), |is_unanimous| match is_unanimous {
            true => self.enclosed_arm(&node.arms[usual], &node.results, mask),
            false => {
                let merged = self.masked_arms(node, masks.clone());
                node.arms.iter().for_each(|arm| self.forwarding.forget(self.function, arm));
                merged
            }
        })
    }

    /// The arm that deserves a copy without masks, because whole tiles will mostly take it: a bounds test's.
    fn usual_arm(&self, node: &If, mask: &Mask, masks: &[Mask; 2]) -> Option<usize> {
        let sizes = node.arms.each_ref().map(|arm| arm.insts().len());
        let larger = usize::from(sizes[1] > sizes[0]);
        let is_worthwhile = self.writer.as_truth(self.all(&masks[larger])).is_none()
            && self.deserves_copy(&node.arms[larger], node.condition, mask);
        is_worthwhile.then_some(larger)
    }

    /// Whether a block gains by a copy for tiles in which all items run, and will mostly agree on its condition.
    fn deserves_copy(&self, block: &Block, condition: Value, mask: &Mask) -> bool {
        self.plan.effort == Effort::Full
            && self.writer.as_truth(self.all(mask)) == Some(true)
            && self.plan.can_afford_copy(block.insts().len())
            && block.any_inst(self.function, &|data| data.op.is_access())
            && crate::plan::follows_ids(self.function, self.shapes, condition)
    }

    /// Runs both arms, each under its mask, and blends what they yield.
    fn masked_arms(&mut self, node: &If, masks: [Mask; 2]) -> Vec<Val> {
        // The blend is skipped with the arm that comes last, so a cheap arm that only computes goes first.
        let is_idle = !node.arms[1].any_inst(self.function, &|data| data.op.is_access());
        let [early, late] = if is_idle && self.is_cheap_arm(&node.arms[1]) { [1, 0] } else { [0, 1] };
        let zeros = self.zeros(&node.results);
        let others = self.masked_arm(node, early, &masks[early], &zeros, &|_, yields| yields);
        self.masked_arm(node, late, &masks[late], &others, &|this, yields| {
            this.blend_arms(node, if late == 0 { [&yields, &others] } else { [&others, &yields] })
        })
    }

    fn blend_arms(&self, node: &If, yields: [&[Val]; 2]) -> Vec<Val> {
        let (mut pairs, mut merged) = (yields[0].iter().zip(yields[1]), Vec::new());
        for (index, &result) in node.results.iter().enumerate() {
            let (layout, ty) = (self.layout(result), self.function.ty(result));
            for (spot, (&a, &b)) in self.spots(layout).zip(&mut pairs) {
                merged.push(match node.arms.each_ref().map(|arm| self.shapes.is_undefined(arm.yields[index])) {
                    [true, _] => b,
                    [_, true] => a,
                    _ => {
                        let condition = self.piece(node.condition, layout, spot);
                        self.writer.hold(self.writer.select(condition, self.release(a, ty), self.release(b, ty)))
                    }
                });
            }
        }
        merged
    }

    /// Gives what `finish` makes of an arm's yields, or `skipped` if no item takes the arm.
    fn masked_arm(
        &mut self,
        node: &If,
        index: usize,
        mask: &Mask,
        skipped: &[Val],
        finish: &dyn Fn(&Self, Vec<Val>) -> Vec<Val>,
    ) -> Vec<Val> {
        let (w, arm, any) = (self.writer, &node.arms[index], self.any(mask));
        // A rare arm is often one for extreme numbers, which makes slow subnormal ones of the others.
        let is_rare = self.function.expected(node.condition) == Some(index == 1);
        match w.as_truth(any) {
            Some(false) => skipped.to_vec(),
            None if is_rare || !self.is_cheap_arm(arm) => {
                w.choose(if is_rare { w.expect(any, false) } else { any }, |is_taken| {
                    if !is_taken {
                        return skipped.to_vec();
                    }
                    let yields = self.enclosed_arm(arm, &node.results, &Mask { is_inhabited: true, ..mask.clone() });
                    finish(self, yields)
                })
            }
            _ => {
                self.block(arm, mask);
                finish(self, self.flatten(&node.results, &arm.yields))
            }
        }
    }

    /// Whether an arm costs little even if no item is running.
    fn is_cheap_arm(&self, arm: &Block) -> bool {
        let (mut count, mut is_cheap) = (0, true);
        arm.for_each_node(&mut |node| {
            count += 1;
            is_cheap &= count <= CHEAP_ARM && self.is_cheap(node);
        });
        is_cheap
    }

    fn is_cheap(&self, node: &Node) -> bool {
        let data = match node {
            Node::Inst(inst) => &self.function[*inst],
            Node::If(node) => return !self.shapes[node.condition].is_uniform(),
            Node::Loop(_) => return false,
        };
        match data.op {
            cruller_ir::Op::Load | cruller_ir::Op::Store => {
                let address = data.operands[0];
                (self.varying(address) - self.layout(address)).contains(Dims::X)
            }
            op => crate::plan::latency(op) < 10 && !data.is_observable(),
        }
    }

    /// The mask is inhabited: an arm with a loop is never cheap.
    pub(super) fn repetition(&mut self, node: &Loop, mask: &Mask) {
        self.forwarding.forget(self.function, &node.body);
        if self.has_bundles() {
            self.bundled_loop(node, mask);
        } else if self.shapes[node.repeat].is_uniform() {
            self.loop_in_step(node, mask, &|this| this.first(node.repeat));
        } else if self.deserves_copy(&node.body, node.repeat, mask) {
            self.loop_in_two_parts(node, mask);
        } else {
            self.divergent_loop(node, mask, self.flatten(&node.parameters, &node.initial), false);
        }
        self.forwarding.forget(self.function, &node.body);
    }

    /// Repeats for all items of the mask while `again` says so.
    fn loop_in_step(&mut self, node: &Loop, mask: &Mask, again: &dyn Fn(&Self) -> Val) {
        self.writer.repeat(&self.flatten(&node.parameters, &node.initial), |parameters| {
            self.unflatten(&node.parameters, &mut parameters.iter().copied());
            self.block(&node.body, mask);
            let exits = self.flatten(&node.results, &node.exits);
            self.unflatten(&node.results, &mut exits.into_iter());
            (again(self), self.flatten(&node.parameters, &node.body.yields))
        });
    }

    /// Runs without masks until an item leaves, as in a walk over the whole range or along the rows of a triangle.
    fn loop_in_two_parts(&mut self, node: &Loop, mask: &Mask) {
        self.loop_in_step(node, mask, &|this| this.all(&this.restrict(mask, node.repeat, true)));
        self.forwarding.forget(self.function, &node.body);
        let (staying, next) =
            (self.restrict(mask, node.repeat, true), self.flatten(&node.parameters, &node.body.yields));
        let so_far = self.held(&node.results);
        let results = self.writer.choose(self.any(&staying), |goes_on| match goes_on {
            true => {
                self.divergent_loop(node, &staying, next.clone(), true);
                self.held(&node.results)
            }
            false => so_far.clone(),
        });
        self.unflatten(&node.results, &mut results.into_iter());
    }

    fn held(&self, values: &[Value]) -> Vec<Val> {
        values.iter().flat_map(|&value| self.values[value].iter().copied()).collect()
    }

    /// Items that have left go on computing with the rest. Only the results stop changing for them.
    /// If the loop `has_begun`, some have left before `start`, and have their results.
    fn divergent_loop(&mut self, node: &Loop, mask: &Mask, start: Vec<Val>, has_begun: bool) {
        let layout = mask.layout | self.varying(node.repeat);
        // A result that is a parameter's next value is kept in that parameter. The others are carried along.
        let keeper = |result: Value, exit: Value| {
            let fits =
                |&(&parameter, &next): &(&Value, &Value)| next == exit && self.layout(parameter) == self.layout(result);
            node.parameters.iter().zip(&node.body.yields).find(fits).map_or(result, |(&parameter, _)| parameter)
        };
        let keepers: Vec<Value> =
            node.results.iter().zip(&node.exits).map(|(&result, &exit)| keeper(result, exit)).collect();
        let carried: Vec<Value> = keepers.iter().copied().filter(|keeper| node.results.contains(keeper)).collect();
        let mut initial: Vec<Val> = self.spots(layout).map(|spot| mask.pieces[self.index(mask.layout, spot)]).collect();
        let mask_pieces = initial.len();
        initial.extend(start);
        initial.extend(if has_begun { self.held(&carried) } else { self.zeros(&carried) });
        self.writer.repeat(&initial, |parameters| {
            let mut parameters = parameters.iter().copied();
            let running = Mask { layout, pieces: parameters.by_ref().take(mask_pieces).collect(), is_inhabited: true };
            self.unflatten(&node.parameters, &mut parameters);
            self.unflatten(&carried, &mut parameters);
            self.block(&node.body, &running);
            let kept: Vec<Pieces> =
                keepers.iter().zip(&node.exits).map(|(&keeper, &exit)| self.blend(&running, keeper, exit)).collect();
            let staying = self.restrict(&running, node.repeat, true);
            let mut next = staying.pieces.to_vec();
            for (index, &target) in node.parameters.iter().chain(&carried).enumerate() {
                match keepers.iter().position(|&keeper| keeper == target) {
                    Some(result) => next.extend(kept[result].iter().copied()),
                    None => next.extend(self.flatten(&[target], &[node.body.yields[index]])),
                }
            }
            node.results.iter().zip(kept).for_each(|(&result, pieces)| self.values[result] = pieces);
            (self.any(&staying), next)
        });
    }

    /// The held pieces of `new` for running items, and those of `old` for the others.
    fn blend(&self, mask: &Mask, old: Value, new: Value) -> Pieces {
        let layout = self.layout(old);
        let piece = |spot| {
            let old = self.release(self.values[old][self.index(layout, spot)], self.function.ty(old));
            self.writer.hold(self.writer.select(self.covering(mask, layout, spot), self.piece(new, layout, spot), old))
        };
        self.spots(layout).map(piece).collect()
    }
}
