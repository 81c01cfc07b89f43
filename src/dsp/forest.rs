//! Boosted trees, as `tools/detector/train.py` writes them.

use std::hint::select_unpredictable;

const TREES_AT_ONCE: usize = 8;

/// What the trees take an unknown feature for.
const UNKNOWN: f32 = -1000.0;

/// A split, whose lower branch follows it, or a leaf.
struct Node {
    /// The highest value of the lower branch, or the leaf's output.
    value: f32,
    feature: u16,
    /// How many nodes ahead the upper branch is; 0 in a leaf.
    upper: u16,
}

/// Trees whose outputs add up.
pub struct Forest {
    nodes: Vec<Node>,
    roots: Vec<usize>,
}

impl Forest {
    /// Reads nodes of eight bytes, little-endian, each tree depth first.
    pub fn read(bytes: &[u8]) -> Self {
        let node = |&[a, b, c, d, e, f, g, h]: &[u8; 8]| Node {
            value: f32::from_le_bytes([a, b, c, d]),
            feature: u16::from_le_bytes(if [g, h] == [0, 0] { [0, 0] } else { [e, f] }),
            upper: u16::from_le_bytes([g, h]),
        };
        let nodes: Vec<_> = bytes.as_chunks().0.iter().map(node).collect();
        let (mut roots, mut at) = (Vec::new(), 0);
        while at < nodes.len() {
            roots.push(at);
            while nodes[at].upper > 0 {
                at += usize::from(nodes[at].upper);
            }
            at += 1;
        }
        Self { nodes, roots }
    }

    /// The sum of the leaves that `features` lead to.
    pub fn predict(&self, features: &[f32]) -> f32 {
        self.outputs(features).sum()
    }

    /// What each tree adds to that.
    pub fn outputs(&self, features: &[f32]) -> impl Iterator<Item = f32> {
        let features: Vec<f32> = features.iter().map(|value| value.max(UNKNOWN)).collect();
        let groups = self.roots.chunks(TREES_AT_ONCE);
        groups.flat_map(move |roots| self.leaves(roots, &features).into_iter().take(roots.len()))
    }

    /// Descends several trees in step and without branches, which could not be predicted.
    fn leaves(&self, roots: &[usize], features: &[f32]) -> [f32; TREES_AT_ONCE] {
        let mut places = std::array::from_fn(|tree| roots[tree.min(roots.len() - 1)]);
        let mut moved = 1;
        while moved > 0 {
            moved = 0;
            for at in &mut places {
                let node = &self.nodes[*at];
                let is_upper = features[usize::from(node.feature)] > node.value;
                *at += usize::from(select_unpredictable(
                    is_upper,
                    node.upper,
                    node.upper.min(1),
                ));
                moved |= node.upper;
            }
        }
        places.map(|at: usize| self.nodes[at].value)
    }
}
