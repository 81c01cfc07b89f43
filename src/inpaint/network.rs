//! The small trained networks. `tools/network.py` defines the layout of their files.

use crate::dsp::lanes::Real;
use crate::dsp::{add_scaled, vectorised};

/// Rows that are added in one pass over the sums.
const INPUTS_AT_ONCE: usize = 8;

/// Two hidden layers of rectified units, the second added to the first.
pub struct Network([Layer; 3]);

/// A row of weights for each input, and then a row of biases.
struct Layer {
    outputs: usize,
    rows: Vec<f32>,
}

impl Network {
    pub fn read(bytes: &[u8]) -> Self {
        let mut numbers = (bytes.as_chunks().0.iter()).map(|&bytes| f32::from_le_bytes(bytes));
        let [inputs, hidden, outputs] =
            [(); 3].map(|()| numbers.next().expect("a header") as usize);
        let sizes = [(inputs, hidden), (hidden, hidden), (hidden, outputs)];
        Self(sizes.map(|(inputs, outputs)| Layer {
            outputs,
            rows: numbers.by_ref().take((inputs + 1) * outputs).collect(),
        }))
    }

    pub fn apply(&self, features: &[f32]) -> Vec<f32> {
        let mut hidden = self.0[0].apply(features);
        hidden.iter_mut().for_each(|x| *x = x.max(0.0));
        let further = self.0[1].apply(&hidden);
        hidden
            .iter_mut()
            .zip(further)
            .for_each(|(x, further)| *x += further.max(0.0));
        self.0[2].apply(&hidden)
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
        vectorised(
            #[inline(always)]
            || {
                let (groups, rest) = inputs.as_chunks::<INPUTS_AT_ONCE>();
                let row = |input: usize| &rows[input * self.outputs..][..self.outputs];
                let sums = &mut sums[..self.outputs];
                for (group, first) in groups.iter().zip((0..).step_by(INPUTS_AT_ONCE)) {
                    let rows: [_; INPUTS_AT_ONCE] = std::array::from_fn(|index| row(first + index));
                    for at in 0..self.outputs {
                        for index in 0..INPUTS_AT_ONCE {
                            sums[at] = sums[at].add_product(group[index], rows[index][at]);
                        }
                    }
                }
                for (&input, index) in rest.iter().zip(inputs.len() - rest.len()..) {
                    add_scaled(sums, input, row(index));
                }
            },
        );
        sums
    }
}
