//! `--reference` and `--together`: the other recordings that a take is mended from.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use lacuna::files::audio::{Reader, Samples};
use lacuna::files::report::{Findings, ReferenceFile};
use lacuna::stream::{Format, Reference, References};

use super::args::{Common, WrongOptions};
use super::output::{folder_of, is_same_place, is_standard_stream};
use super::plan::{Item, Plan};

/// The recordings of one call. Each is decoded once, however many takes it serves.
pub struct Recordings<'a>(Vec<Opened<'a>>);

struct Opened<'a> {
    name: &'a Path,
    source: &'a Path,
    samples: Samples,
    reference: Reference,
    /// Whether it is one of the inputs, which are tracks of one take.
    is_track: bool,
}

impl<'a> Recordings<'a> {
    pub fn open(common: &'a Common, plan: &'a Plan) -> Result<Self> {
        if common.together && plan.items.len() < 2 {
            bail!(WrongOptions("--together needs two or more inputs".into()));
        }
        if common.together && plan.items.len() > Format::MAX_CHANNELS {
            let (most, count) = (Format::MAX_CHANNELS, plan.items.len());
            bail!(WrongOptions(format!(
                "--together takes up to {most} tracks of one take, but there are {count}"
            )));
        }
        if common.reference.iter().any(|path| is_standard_stream(path)) {
            bail!(WrongOptions(
                "a reference must be a file, and cannot be -".into()
            ));
        }
        let outputs = plan.items.iter().filter_map(|item| item.output.as_deref());
        let folder = (outputs.filter(|path| !is_standard_stream(path)))
            .flat_map(|path| folder_of(path).ancestors())
            .find(|folder| folder.is_dir())
            .map_or_else(std::env::temp_dir, Path::to_owned);
        let open = |name: &'a Path, source: &'a Path, is_track| -> Result<Opened> {
            let samples = Reader::open(source)?.samples(&folder)?;
            let format = Format::whole(samples.spec().rate, samples.spec().channels)?;
            let reference = Reference::new(Arc::new(samples.clone()), format);
            Ok(Opened {
                name,
                source,
                samples,
                reference,
                is_track,
            })
        };
        let mut recordings = Vec::new();
        for path in &common.reference {
            recordings.push(
                open(path, path, false)
                    .with_context(|| format!("the reference {}", path.display()))?,
            );
        }
        // A track that cannot be read fails by itself when its turn comes.
        let tracks = plan.items.iter().filter(|_| common.together);
        recordings.extend(tracks.filter_map(|item| open(&item.input, item.source(), true).ok()));
        Ok(Self(recordings))
    }

    /// The files, which nothing may replace.
    pub fn paths(&self) -> impl Iterator<Item = &'a Path> {
        self.0.iter().map(|recording| recording.source)
    }

    /// Aligns all but `item` itself with its samples, which are `take`.
    pub fn align(&self, item: &Item, take: &Samples) -> Result<References> {
        let reference = |other: &Opened| {
            let is_alike = other.samples.frames() == take.frames()
                && other.samples.spec().rate == take.spec().rate;
            match other.is_track && is_alike {
                true => other.reference.clone().in_step(),
                false => other.reference.clone(),
            }
        };
        let references = Vec::from_iter(self.others(item).map(reference));
        Ok(References::align(take, take.spec().rate, &references)?)
    }

    /// Adds to the findings of `item` what [`Self::align`] gave.
    pub fn describe(&self, item: &Item, references: &References, findings: &mut Findings) {
        let second = |other: &Opened| ReferenceFile {
            path: other.name.to_owned(),
            is_track: other.is_track,
        };
        findings.add_references(self.others(item).map(second).collect(), references);
    }

    fn others(&self, item: &Item) -> impl Iterator<Item = &Opened<'a>> {
        self.0
            .iter()
            .filter(|other| !is_same_place(other.source, item.source()))
    }
}
