//! Ranking by several objectives at once. Every objective is maximised.

/// The most objectives of a hypervolume, whose cost grows as a power of their number.
pub const MAX_OBJECTIVES: usize = 4;

fn dominates(point: &[f64], other: &[f64]) -> bool {
    point.iter().zip(other).all(|(ours, theirs)| ours >= theirs) && point != other
}

/// The items whose points no other dominates, in no particular order. Of equal points, the first
/// stands for all. Only the front so far is held.
pub fn front<T>(items: impl Iterator<Item = (T, Vec<f64>)>) -> Vec<(T, Vec<f64>)> {
    let mut front: Vec<(T, Vec<f64>)> = Vec::new();
    for (item, point) in items {
        match front.iter().position(|(_, other)| dominates(other, &point) || *other == point) {
            // One that has beaten a point is likely to beat the next.
            Some(winner) => front.swap(winner, winner / 2),
            None => {
                front.retain(|(_, other)| !dominates(&point, other));
                front.push((item, point));
            }
        }
    }
    front
}

/// The volume that `points` dominate above `reference`.
pub fn hypervolume(points: &[Vec<f64>], reference: &[f64]) -> f64 {
    let is_above = |point: &&[f64]| point.iter().zip(reference).all(|(ours, least)| ours > least);
    sliced(points.iter().map(Vec::as_slice).filter(is_above).collect(), reference)
}

/// Adds up slabs along the last objective, each as thick as the step to the next point.
fn sliced(mut points: Vec<&[f64]>, reference: &[f64]) -> f64 {
    let Some((&floor, rest)) = reference.split_last() else { return 0.0 };
    let last = rest.len();
    points.sort_by(|a, b| b[last].total_cmp(&a[last]));
    let (mut volume, mut widest) = (0.0, 0.0_f64);
    for (index, point) in points.iter().enumerate() {
        let thickness = point[last] - points.get(index + 1).map_or(floor, |next| next[last]);
        widest = widest.max(point[0] - reference[0]);
        volume += match last {
            _ if thickness == 0.0 => 0.0,
            0 => thickness,
            1 => thickness * widest,
            _ => thickness * sliced(points[..=index].to_vec(), rest),
        };
    }
    volume
}

/// The indices of `points`, front by front: each front is dominated only by earlier ones.
pub fn fronts(points: &[Vec<f64>]) -> Vec<Vec<usize>> {
    // In descending order a point can be dominated only by earlier ones, so each finds its front
    // by bisection. With two objectives, the last point of a front speaks for all of it.
    let mut order: Vec<usize> = (0..points.len()).collect();
    order.sort_by(|&a, &b| points[b].partial_cmp(&points[a]).unwrap_or(std::cmp::Ordering::Equal));
    let mut fronts: Vec<Vec<usize>> = Vec::new();
    for index in order {
        let point = &points[index];
        let beats = |&other: &usize| dominates(&points[other], point);
        let witnesses = if point.len() <= 2 { 1 } else { usize::MAX };
        let rank = fronts.partition_point(|front| front.iter().rev().take(witnesses).any(beats));
        match fronts.get_mut(rank) {
            Some(front) => front.push(index),
            None => fronts.push(vec![index]),
        }
    }
    fronts.iter_mut().for_each(|front| front.sort_unstable());
    fronts
}

/// NSGA-II's crowding distance of each point: infinite at the ends of each objective's range.
pub fn crowding(points: &[Vec<f64>]) -> Vec<f64> {
    let mut distances = vec![0.0; points.len()];
    for objective in 0..points.first().map_or(0, Vec::len) {
        let value = |index: usize| points[index][objective];
        let mut order: Vec<usize> = (0..points.len()).collect();
        order.sort_by(|&a, &b| value(a).total_cmp(&value(b)));
        let (lowest, highest) = (order[0], order[order.len() - 1]);
        let range = value(highest) - value(lowest);
        for triple in order.windows(3).filter(|_| range > 0.0 && range.is_finite()) {
            distances[triple[1]] += (value(triple[2]) - value(triple[0])) / range;
        }
        (distances[lowest], distances[highest]) = (f64::INFINITY, f64::INFINITY);
    }
    distances
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::space::Random;

    #[test]
    fn fronts_match_peeling_by_the_definition() {
        let mut random = Random::seed_from_u64(0);
        for objectives in [1, 2, 3].repeat(20) {
            let point = |_| (0..objectives).map(|_| f64::from(random.random_range(0..6))).collect();
            let points: Vec<Vec<f64>> = (0..40).map(point).collect();
            let beats = |a: usize, b: usize| {
                points[a] != points[b] && (0..objectives).all(|k| points[a][k] >= points[b][k])
            };
            let mut left: Vec<usize> = (0..points.len()).collect();
            for front in fronts(&points) {
                let (free, beaten) =
                    left.iter().partition(|&&b| !left.iter().any(|&a| beats(a, b)));
                assert_eq!(front, free);
                left = beaten;
            }
            assert!(left.is_empty());
        }
    }

    #[test]
    fn the_front_and_its_hypervolume_match_counting_unit_cubes() {
        let mut random = Random::seed_from_u64(0);
        for objectives in [1, 2, 3, 4].repeat(10) {
            let point =
                |_| (0..objectives).map(|_| f64::from(random.random_range(-1..6))).collect();
            let points: Vec<Vec<f64>> = (0..12).map(point).collect();
            let is_covered = |cube: &u32| {
                let corner = |axis: u32| f64::from(cube / 5u32.pow(axis) % 5 + 1);
                points.iter().any(|point| (0..objectives).all(|k| point[k as usize] >= corner(k)))
            };
            let cubes = (0..5u32.pow(objectives)).filter(is_covered).count();
            assert_eq!(hypervolume(&points, &vec![0.0; objectives as usize]), cubes as f64);

            let unbeaten = front(points.iter().cloned().enumerate());
            let mut unbeaten = Vec::from_iter(unbeaten.into_iter().map(|(index, _)| index));
            unbeaten.sort_unstable();
            let mut expected = fronts(&points).swap_remove(0);
            expected.retain(|&index| !points[..index].contains(&points[index]));
            assert_eq!(unbeaten, expected);
        }
    }

    #[test]
    fn crowding_sums_the_gaps_between_neighbours() {
        let points = [[0.0, 8.0], [1.0, 4.0], [3.0, 2.0], [4.0, 0.0]].map(Vec::from);
        assert_eq!(crowding(&points), [f64::INFINITY, 0.75 + 0.75, 0.75 + 0.5, f64::INFINITY]);
    }
}
