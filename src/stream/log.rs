//! An observer that keeps the list of gaps.

use std::collections::BTreeMap;

use parking_lot::Mutex;

use super::{Closeup, Observer, Record};

/// Collects the latest [`Record`] of every gap.
#[derive(Debug, Default)]
pub struct GapLog(Mutex<BTreeMap<(usize, i64), Record>>);

impl GapLog {
    /// The gaps so far, by start and then by channel.
    pub fn records(&self) -> Vec<Record> {
        let mut records: Vec<Record> = self.0.lock().values().copied().collect();
        records.sort_by_key(|record| (record.start, record.channel));
        records
    }
}

impl Observer for GapLog {
    fn gap(&self, record: Record, _closeup: Option<Closeup>) {
        let mut records = self.0.lock();
        let before_end = (record.channel, i64::MIN)..(record.channel, record.end);
        while let Some((&key, earlier)) = records.range(before_end.clone()).next_back()
            && earlier.end > record.start
        {
            records.remove(&key);
        }
        records.insert((record.channel, record.start), record);
    }
}
