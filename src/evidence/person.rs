//! One person's templates, and a probe's score against them.

use std::sync::Arc;

use super::alignment::fit_blocks;
use super::pose::Pose;
use super::probe::Probe;
use super::registration::find_pose;
use super::score::Agreement;
use super::template::Template;
use crate::kernel::Simd;

/// What any face gains by being aligned.
const ALIGNMENT_HANDICAP: f32 = 0.045;
/// What any face gains from the best of n images, over ln n.
const IMAGE_HANDICAP: f32 = 0.013;
/// What any face gains from being aligned in n ways, over ln n.
const VIEW_HANDICAP: f32 = 0.013;
/// Two images that score this as they are given lie alike.
const LYING_ALIKE: f32 = 0.25;
/// The pairs by which a pose is found. The third adds nothing.
const POSE_PAIRS: usize = 2;

/// An enrolled person. A score depends on the probe and the person alone, never on who else is
/// enrolled, so it means the same in a gallery of one and of thousands.
pub struct Person {
    views: Vec<View>,
    /// What the best of several images gains by chance.
    handicap: f32,
}

/// Images that lie alike, so that one alignment serves them all.
struct View {
    blend: Arc<Template>,
    /// Each image, with its place among those given.
    images: Vec<(usize, Arc<Template>)>,
}

/// A probe against one person.
pub struct Comparison {
    pub score: f32,
    pub agreement: Agreement,
    /// The place of the image that agrees best.
    pub image: usize,
}

impl Person {
    /// Duplicates among `templates` are dropped.
    pub fn new(simd: Simd, templates: impl IntoIterator<Item = Template>) -> Self {
        let mut groups: Vec<Vec<(usize, Arc<Template>)>> = Vec::new();
        for (place, template) in templates.into_iter().enumerate() {
            if groups.iter().flatten().any(|(_, kept)| **kept == template) {
                continue;
            }
            match nearest_group(simd, &groups, &template) {
                Some(group) => groups[group].push((place, Arc::new(template))),
                None => groups.push(vec![(place, Arc::new(template))]),
            }
        }
        let images = groups.iter().flatten().count();
        Self {
            views: groups
                .into_iter()
                .map(|images| View::new(simd, images))
                .collect(),
            handicap: IMAGE_HANDICAP * (images.max(1) as f32).ln(),
        }
    }

    pub(super) fn images(&self) -> impl Iterator<Item = &Template> {
        let mut images: Vec<_> = self.views.iter().flat_map(|view| &view.images).collect();
        images.sort_by_key(|(place, _)| place);
        images.into_iter().map(|(_, image)| &**image)
    }

    /// One template for each way that the person's images lie.
    pub(super) fn blends(&self) -> impl Iterator<Item = &Template> {
        self.views.iter().map(|view| &*view.blend)
    }

    /// The better of two readings: the probe as it is given, and aligned to each view.
    pub(super) fn compare(&self, simd: Simd, probe: &Probe, register: bool) -> Comparison {
        let Probe {
            field,
            unmoved,
            smoothness,
        } = probe;
        simd.vectorize(
            #[inline(always)]
            || {
                let (mut given, mut aligned) = (Reading::NONE, Reading::NONE);
                for view in &self.views {
                    let pose = if register {
                        find_pose(simd, field, &view.blend, POSE_PAIRS)
                    } else {
                        Pose::default()
                    };
                    let moved = field.layers(&fit_blocks(simd, field, &view.blend, pose));
                    for (place, image) in &view.images {
                        given.add(*place, &Agreement::new(simd, unmoved, *smoothness, image));
                        aligned.add(*place, &Agreement::new(simd, &moved, *smoothness, image));
                    }
                }
                let given = given.finish(self.handicap);
                let aligned = aligned.finish(
                    self.handicap
                        + ALIGNMENT_HANDICAP
                        + VIEW_HANDICAP * (self.views.len() as f32).ln(),
                );
                if aligned.score > given.score {
                    aligned
                } else {
                    given
                }
            },
        )
    }
}

impl View {
    fn new(simd: Simd, images: Vec<(usize, Arc<Template>)>) -> Self {
        let blend = match &images[..] {
            [(_, only)] if only.limits().iter().all(|&limit| limit == u8::MAX) => only.clone(),
            _ => {
                let members: Vec<&Template> = images.iter().map(|(_, image)| &**image).collect();
                Arc::new(Template::blend(simd, &members))
            }
        };
        Self { blend, images }
    }
}

/// The group whose first image is most like `template`, if it is alike enough.
fn nearest_group(
    simd: Simd,
    groups: &[Vec<(usize, Arc<Template>)>],
    template: &Template,
) -> Option<usize> {
    if groups.is_empty() {
        return None;
    }
    let gathered = template.as_gathered();
    let (mut nearest, mut most) = (None, LYING_ALIKE);
    simd.vectorize(
        #[inline(always)]
        || {
            for (index, group) in groups.iter().enumerate() {
                let likeness =
                    Agreement::new(simd, &gathered, template.smoothness(), &group[0].1).score();
                if likeness > most {
                    (nearest, most) = (Some(index), likeness);
                }
            }
        },
    );
    nearest
}

/// Gathers each tile's best agreement over a person's images.
struct Reading {
    merged: Agreement,
    best: (f32, usize),
}

impl Reading {
    const NONE: Self = Self {
        merged: Agreement::NONE,
        best: (0.0, 0),
    };

    #[inline(always)]
    fn add(&mut self, place: usize, agreement: &Agreement) {
        self.merged.merge(agreement);
        let score = agreement.score();
        if score > self.best.0 {
            self.best = (score, place);
        }
    }

    #[inline(always)]
    fn finish(self, handicap: f32) -> Comparison {
        Comparison {
            score: self.merged.score() - handicap,
            agreement: self.merged,
            image: self.best.1,
        }
    }
}
