//! The cells that a model scores when it may choose any that is unseen.

use std::rc::Rc;

use foldhash::HashSet;
use rand::RngExt;

use super::{Context, Model, Point, gp};
use crate::space::{Cell, Random, Sampler};

/// The size of a drawn pool, unless it is given.
const POOL: usize = 1_000;
/// The observations around which half of it is drawn.
const LEADERS: usize = 8;
/// The most edits that lead from one of those to a candidate.
const MAX_EDITS: usize = 4;

/// The whole space if it is small enough and no `size` is given. Otherwise unseen cells: up to half
/// of them a few edits from the best observations, and the rest drawn uniformly.
pub fn candidates(
    context: &Context,
    model: &dyn Model,
    (size, wanted): (Option<usize>, usize),
    is_unseen: impl Fn(&Cell) -> bool,
    random: &mut Random,
) -> Rc<[Point]> {
    let ((data, targets), domain) = (model.data(), context.domain());
    let is_small = |all: &Rc<[Point]>| all.len() * data.points.len() <= gp::MAX_KEPT;
    if let Some(all) = size.is_none().then(|| context.everything()).flatten().filter(is_small) {
        return all;
    }
    let size = size.unwrap_or(POOL).max(wanted);
    let mut leaders = Vec::from_iter(0..data.points.len());
    leaders.sort_by(|&a, &b| targets.scores[b].total_cmp(&targets.scores[a]));
    let leaders = leaders.iter().take(LEADERS).filter_map(|&at| data.points[at].cell());
    let (space, mut listed, mut pool) = (domain.space(), HashSet::default(), Vec::new());
    for leader in leaders.cycle().take(2 * size) {
        let edits = random.random_range(1..=MAX_EDITS).min(random.random_range(1..=MAX_EDITS));
        let genome =
            (0..edits).fold(leader.genome().clone(), |genome, _| space.edit(&genome, random));
        let cell = Cell::new(space, genome);
        if is_unseen(&cell) && domain.contains(&cell) && listed.insert(cell.id()) {
            pool.push(cell);
        }
        if pool.len() >= size / 2 {
            break;
        }
    }
    let is_new = |cell: &Cell| is_unseen(cell) && !listed.contains(&cell.id());
    pool.extend(domain.sample(size - pool.len(), Sampler::Uniform, random, is_new));
    pool.into_iter().map(Point::Cell).collect()
}
