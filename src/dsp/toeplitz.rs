//! Levinson solvers for symmetric positive definite systems, in quadratic time and linear memory.

use super::lanes::{Real, add_scaled, dot, vectorised};

/// Reflections die away far beyond the band. Dropping these keeps slow denormal numbers out.
const NEGLIGIBLE: f64 = 1e-30;

/// Solves `Q x = rhs`, where `Q[0][j] = row[j]` and `Q[i+1][j+1] = Q[i][j] + drift[i] * drift[j]`.
///
/// `row` and `drift` continue with zeros, so an empty `drift` makes `Q` a Toeplitz matrix.
/// Returns `None` if `Q` is not positive definite to working precision.
pub fn solve(row: &[f64], drift: &[f64], rhs: &[f64]) -> Option<Vec<f64>> {
    let system = System { row, drift, rhs };
    let solution = vectorised(
        #[inline(always)]
        || match (rhs, drift) {
            ([], _) => Some(Vec::new()),
            (_, []) => system.toeplitz(),
            _ => system.drifting(),
        },
    )?;
    solution.iter().all(|x| x.is_finite()).then_some(solution)
}

struct System<'a> {
    row: &'a [f64],
    drift: &'a [f64],
    rhs: &'a [f64],
}

impl System<'_> {
    /// The last row of a Toeplitz matrix. Its tails are the last rows of the leading blocks.
    fn last_row(&self, size: usize) -> Vec<f64> {
        let lags = (0..size).rev();
        lags.map(|lag| *self.row.get(lag).unwrap_or(&0.0)).collect()
    }

    #[inline(always)]
    fn toeplitz(&self) -> Option<Vec<f64>> {
        let (size, last_row) = (self.rhs.len(), self.last_row(self.rhs.len() + 1));
        let [mut first, mut last, mut solution] = [(); 3].map(|()| vec![0.0; size]);
        (first[0], last[size - 1]) = (1.0, 1.0);
        // What the next row makes of `first` and of the solution.
        let (mut error, mut excess, mut reached) = (self.row[0], 0.0, 0.0);
        for known in 0..size {
            let reflection = Some(-excess / error).filter(|k| k.abs() > NEGLIGIBLE);
            let reflection = reflection.unwrap_or(0.0);
            error *= 1.0 - reflection * reflection;
            if error <= 0.0 {
                return None;
            }
            let (step, offset) = ((self.rhs[known] - reached) / error, size - 1 - known);
            let (next_row, last) = (&last_row[offset..][..=known], &mut last[offset..][..=known]);
            let (first, solution) = (&mut first[..=known], &mut solution[..=known]);
            (excess, reached) = (0.0, 0.0);
            for at in 0..known + 1 {
                let (f, l) = (first[at], last[at]);
                let (f, l) = (f.add_product(reflection, l), l.add_product(reflection, f));
                let x = solution[at].add_product(step, l);
                (first[at], last[at], solution[at]) = (f, l, x);
                excess = excess.add_product(next_row[at], f);
                reached = reached.add_product(next_row[at], x);
            }
        }
        Some(solution)
    }

    /// Grows the first and last columns of the inverse. The trailing block of each matrix is the
    /// previous one plus a rank-one term, which the Sherman-Morrison formula takes out.
    #[inline(always)]
    fn drifting(&self) -> Option<Vec<f64>> {
        let (size, mut last_row) = (self.rhs.len(), self.last_row(self.rhs.len()));
        let [mut first, mut last, mut drifted, mut solution] = [(); 4].map(|()| vec![0.0; size]);
        (first[0], last[size - 1]) = (1.0 / self.row[0], 1.0 / self.row[0]);
        let drift_at = |index: usize| *self.drift.get(index).unwrap_or(&0.0);
        for known in 0..size {
            let offset = size - 1 - known;
            let (row, last) = (&mut last_row[offset..], &mut last[offset..]);
            if known > 0 {
                add_scaled(&mut row[1..], drift_at(known - 1), self.drift);
                let share = drifted[known - 1] / (1.0 + dot(self.drift, &drifted[..known]));
                add_scaled(&mut last[1..], -share, &drifted);
                let (below, above) = (dot(row, &first), dot(self.row, last));
                let scale = 1.0 / (1.0 - below * above);
                for (f, l) in first.iter_mut().zip(&mut *last) {
                    (*f, *l) = ((*f - below * *l) * scale, (*l - above * *f) * scale);
                }
            }
            if last[known] <= 0.0 {
                return None;
            }
            let miss = drift_at(known) - dot(row, &drifted);
            add_scaled(&mut drifted, miss, last);
            let miss = self.rhs[known] - dot(row, &solution);
            add_scaled(&mut solution, miss, last);
        }
        Some(solution)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn solves_random_systems_with_and_without_drift() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..200 {
            let lens = [1..50, 1..40, 0..30].map(|range| random.usize(range));
            let [x, mut row, mut drift] =
                lens.map(|len| (0..len).map(|_| random.f64() - 0.5).collect::<Vec<_>>());
            row[0] = 20.0;
            drift.truncate(if random.bool() { 0 } else { usize::MAX });
            let at = |values: &[f64], index: usize| *values.get(index).unwrap_or(&0.0);
            let entry = |i: usize, j: usize| {
                let steps = (1..=i.min(j)).map(|back| at(&drift, i - back) * at(&drift, j - back));
                at(&row, i.abs_diff(j)) + steps.sum::<f64>()
            };
            let rhs: Vec<f64> = (0..x.len())
                .map(|i| (0..x.len()).map(|j| entry(i, j) * x[j]).sum())
                .collect();
            let found = solve(&row, &drift, &rhs).unwrap();
            assert!(found.iter().zip(&x).all(|(a, b)| (a - b).abs() < 1e-9));
        }
    }

    #[test]
    fn refuses_an_indefinite_matrix() {
        assert_eq!(solve(&[1.0, 2.0], &[], &[1.0; 3]), None);
        assert_eq!(solve(&[1.0, 2.0], &[0.1], &[1.0; 3]), None);
    }
}
