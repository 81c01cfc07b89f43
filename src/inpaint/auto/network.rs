//! The small networks that turn a cell's features into a weight for each candidate.
//! `tools/train_blend.py` trains them and defines the layout of their files.

use std::sync::LazyLock;

use crate::inpaint::method::Effort;

static BRIEF: LazyLock<Network> = LazyLock::new(|| Network::read(include_bytes!("brief.weights")));
static THOROUGH: LazyLock<Network> =
    LazyLock::new(|| Network::read(include_bytes!("thorough.weights")));

/// Two hidden layers, whose output is a score for each candidate and a gain for each feature.
pub struct Network {
    candidates: usize,
    layers: [Layer; 3],
}

/// A row of weights for each input, and then a row of biases.
struct Layer {
    outputs: usize,
    rows: Vec<f32>,
}

impl Network {
    /// The network for the candidates of `effort`.
    pub fn of(effort: Effort) -> &'static Self {
        match effort {
            Effort::Brief => &BRIEF,
            Effort::Thorough => &THOROUGH,
        }
    }

    fn read(bytes: &[u8]) -> Self {
        let mut numbers = bytes
            .as_chunks()
            .0
            .iter()
            .map(|&bytes| f32::from_le_bytes(bytes));
        let [candidates, inputs, hidden, outputs] =
            [(); 4].map(|()| numbers.next().expect("a header") as usize);
        let layers =
            [(inputs, hidden), (hidden, hidden), (hidden, outputs)].map(|(inputs, outputs)| {
                Layer {
                    outputs,
                    rows: numbers.by_ref().take((inputs + 1) * outputs).collect(),
                }
            });
        Self { candidates, layers }
    }

    /// Positive weights that add up to 1.
    pub fn weigh(&self, features: &[f32]) -> Vec<f32> {
        let mut hidden: Vec<f32> = self.layers[0]
            .apply(features)
            .iter()
            .map(|x| x.max(0.0))
            .collect();
        let further = self.layers[1].apply(&hidden);
        hidden
            .iter_mut()
            .zip(further)
            .for_each(|(x, further)| *x += further.max(0.0));
        let mut scores = self.layers[2].apply(&hidden);
        let gains = scores.split_off(self.candidates);
        for (gain, feature) in gains.iter().zip(features.chunks(self.candidates)) {
            scores
                .iter_mut()
                .zip(feature)
                .for_each(|(score, value)| *score += gain * value);
        }
        let best = scores.iter().copied().fold(f32::MIN, f32::max);
        let odds: Vec<f32> = scores.iter().map(|score| (score - best).exp()).collect();
        let total: f32 = odds.iter().sum();
        odds.iter().map(|odds| odds / total).collect()
    }
}

impl Layer {
    fn apply(&self, inputs: &[f32]) -> Vec<f32> {
        let (rows, biases) = self.rows.split_at(self.rows.len() - self.outputs);
        assert_eq!(
            inputs.len() * self.outputs,
            rows.len(),
            "the network was trained on other features"
        );
        let mut sums = biases.to_vec();
        for (input, row) in inputs
            .iter()
            .zip(rows.chunks_exact(self.outputs))
            .filter(|(x, _)| **x != 0.0)
        {
            sums.iter_mut()
                .zip(row)
                .for_each(|(sum, weight)| *sum += input * weight);
        }
        sums
    }
}
