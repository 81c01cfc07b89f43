//! Audio files, marker files and reports.
