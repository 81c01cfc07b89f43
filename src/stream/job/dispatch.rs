//! Sorts the jobs of one stream into chains.

use std::sync::Arc;

use super::Job;
use super::chain::Chain;
use super::delivery::Delivery;
use crate::stream::session::Session;

pub struct Dispatcher {
    session: Arc<Session>,
    /// The newest chain, and the end of what it repairs.
    current: Option<(Arc<Chain>, i64)>,
    submitted: u64,
}

impl Dispatcher {
    pub fn new(session: Arc<Session>) -> Self {
        Self {
            session,
            current: None,
            submitted: 0,
        }
    }

    pub fn break_chain(&mut self) {
        self.current = None;
    }

    pub fn submit(&mut self, job: Job) {
        let Some(extent) = job.extent() else { return };
        let near = |(_, end): &(Arc<Chain>, i64)| extent.start <= end + self.session.timing.chain;
        let fresh = || (Chain::new(self.session.clone(), extent.start), extent.end);
        let (chain, end) = self.current.take().filter(near).unwrap_or_else(fresh);
        self.submitted += 1;
        chain.push(Delivery::new(self.submitted, extent.start, job));
        self.current = Some((chain, end.max(extent.end)));
    }
}
