//! Work on another thread, so that the window and the host never wait for it.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};

use nice_plug_egui::RepaintNotifier;

pub struct Task<T> {
    thread: Option<JoinHandle<()>>,
    result: mpsc::Receiver<T>,
    cancelled: Arc<AtomicBool>,
}

impl<T: Send + 'static> Task<T> {
    /// `work` may give up once its flag is set. The window is redrawn when it ends.
    pub fn start(
        repaint: &RepaintNotifier,
        work: impl FnOnce(&AtomicBool) -> T + Send + 'static,
    ) -> Self {
        let (sender, result) = mpsc::channel();
        let cancelled = Arc::<AtomicBool>::default();
        let (flag, repaint) = (cancelled.clone(), repaint.clone());
        let thread = thread::spawn(move || {
            let _ = sender.send(work(&flag));
            repaint.request_repaint();
        });
        Self {
            thread: Some(thread),
            result,
            cancelled,
        }
    }
}

impl<T> Task<T> {
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// Once it has ended: its result, unless it was cancelled or panicked.
    pub fn poll(&self) -> Option<Option<T>> {
        match self.result.try_recv() {
            Err(mpsc::TryRecvError::Empty) => None,
            ended => Some(ended.ok().filter(|_| !self.cancelled.load(Relaxed))),
        }
    }
}

impl<T> Drop for Task<T> {
    /// The host may unload the library next, so the thread must be gone.
    fn drop(&mut self) {
        self.cancel();
        self.thread.take().map(JoinHandle::join);
    }
}
