//! Boosted trees, as `tools/detector/train.py` writes them.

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
            feature: u16::from_le_bytes([e, f]),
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
        self.roots.iter().map(|&root| self.leaf(root, features))
    }

    fn leaf(&self, mut at: usize, features: &[f32]) -> f32 {
        loop {
            let node = &self.nodes[at];
            if node.upper == 0 {
                return node.value;
            }
            let is_upper = features[usize::from(node.feature)].max(UNKNOWN) > node.value;
            at += if is_upper { usize::from(node.upper) } else { 1 };
        }
    }
}
