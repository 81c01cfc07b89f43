//! The small trained networks. `tools/network.py` defines the layout of their files.

use crate::dsp::{add_scaled, vectorised};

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
                for (&input, row) in inputs.iter().zip(rows.chunks_exact(self.outputs)) {
                    add_scaled(&mut sums, input, row);
                }
            },
        );
        sums
    }
}
