//! Ranking by several objectives at once. Every objective is maximised.

/// The indices of `points`, front by front: each front is dominated only by earlier ones.
pub fn fronts(points: &[Vec<f64>]) -> Vec<Vec<usize>> {
    // In descending order a point can be dominated only by earlier ones, so each finds its front
    // by bisection. With two objectives, the last point of a front speaks for all of it.
    let mut order: Vec<usize> = (0..points.len()).collect();
    order.sort_by(|&a, &b| points[b].partial_cmp(&points[a]).unwrap_or(std::cmp::Ordering::Equal));
    let mut fronts: Vec<Vec<usize>> = Vec::new();
    for index in order {
        let point = &points[index];
        let dominates = |&other: &usize| {
            points[other] != *point
                && points[other].iter().zip(point).all(|(theirs, ours)| theirs >= ours)
        };
        let witnesses = if point.len() <= 2 { 1 } else { usize::MAX };
        let rank =
            fronts.partition_point(|front| front.iter().rev().take(witnesses).any(dominates));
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
    fn crowding_sums_the_gaps_between_neighbours() {
        let points = [[0.0, 8.0], [1.0, 4.0], [3.0, 2.0], [4.0, 0.0]].map(Vec::from);
        assert_eq!(crowding(&points), [f64::INFINITY, 0.75 + 0.75, 0.75 + 0.5, f64::INFINITY]);
    }
}
