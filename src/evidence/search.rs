//! Finds the person most like a probe, comparing as few in full as it can.

use std::iter::zip;

use super::descriptor::{Scale, describe};
use super::face::Face;
use super::field::Layer;
use super::person::{Comparison, Person};
use super::pose::Pose;
use super::probe::Probe;
use super::quality::Problem;
use super::registration::find_pose;
use super::score::{Agreement, rough};
use super::template::Template;
use super::{PAIRS, TILE_CELLS};
use crate::kernel::Simd;
use crate::threads::Threads;

/// How to search.
#[derive(Clone, Copy)]
pub struct Options {
    /// Whether to search for the probe's scale, turn and shift, or trust them as given.
    pub register: bool,
    /// Whether to compare everyone in full.
    pub exhaustive: bool,
    pub threads: Threads,
}

pub struct Ranking {
    /// A score for each person. Those off the short list have an estimate, below all on it.
    pub scores: Vec<f32>,
    /// The comparison with the best person.
    pub best: Option<Comparison>,
    pub problem: Option<Problem>,
}

impl Ranking {
    /// The places of the `count` best people, best first.
    pub fn top(&self, count: usize) -> Vec<usize> {
        highest(&self.scores, count)
    }
}

/// How many people get an estimate, and how many a survey.
const ESTIMATED: usize = 256;
const SURVEYED: usize = 192;
/// With no more people than this, a survey saves little over comparing them all.
const FEW: usize = 48;
/// How many of a ranking are compared in full when in doubt.
const SHORT_LIST: usize = 4;
/// What a mirror image may score without a discount, and the share of the rest that is taken off.
const USUAL_MIRROR: f32 = 0.17;
const MIRROR_SHARE: f32 = 0.8;

/// Ranks `people` by their likeness to `face`.
pub fn search(simd: Simd, people: &[&Person], face: &Face, options: Options) -> Ranking {
    let probe = Probe::new(simd, describe(simd, face, Scale::Fine));
    let mut search = Search {
        simd,
        options,
        people,
        probe,
        hits: Vec::new(),
        discount: None,
    };
    let everyone: Vec<usize> = (0..people.len()).collect();
    let estimates = if options.exhaustive {
        search.compare(everyone);
        vec![0.0; people.len()]
    } else {
        search.short_list(&everyone)
    };
    search.into_ranking(estimates, face)
}

/// One probe's way through the people, who are known by their places.
struct Search<'a> {
    simd: Simd,
    options: Options,
    people: &'a [&'a Person],
    probe: Probe,
    /// Those compared in full, best first.
    hits: Vec<(usize, Comparison)>,
    /// The last discount worked out, and for whom.
    discount: Option<(usize, f32)>,
}

impl Search<'_> {
    /// Looks ever harder, and stops as soon as someone is surely the one. Returns an estimate of
    /// everyone's score.
    fn short_list(&mut self, everyone: &[usize]) -> Vec<f32> {
        let nearby = self.glance(everyone, Pose::default(), 1);
        self.compare(leaders(&nearby));
        let likely = highest(&nearby, ESTIMATED);
        let estimates = self.estimate(&likely);
        self.compare(leaders(&estimates));
        if self.is_sure() {
            return estimates;
        }
        self.compare(
            [&estimates, &nearby]
                .map(|values| highest(values, SHORT_LIST))
                .concat(),
        );
        if !self.options.register || self.is_sure() {
            return estimates;
        }

        if everyone.len() <= FEW {
            self.compare(everyone.to_vec());
        } else if everyone.len() <= SURVEYED {
            self.survey(everyone);
        } else {
            let realigned = self.glance(everyone, self.common_pose(), 3);
            self.compare(leaders(&realigned));
            if !self.is_sure() {
                let either: Vec<f32> = zip(realigned, nearby).map(|(a, b)| a.max(b)).collect();
                self.survey(&highest(&either, SURVEYED));
            }
        }
        estimates
    }

    /// A rough likeness at the best of every second shift within `reach` of `pose`. It reads a
    /// third of each template, since with many people memory is what takes the time.
    fn glance(&self, everyone: &[usize], pose: Pose, reach: i32) -> Vec<f32> {
        let mut shifted: Vec<[Layer<u8>; TILE_CELLS]> = Vec::new();
        for down in -reach..=reach {
            for right in (-reach..=reach).filter(|right| (down + right) % 2 == 0) {
                let shift = [pose.shift[0] + down, pose.shift[1] + right];
                let mut layers = [[[[0; 2]; _]; _]; _];
                self.probe
                    .field
                    .gather(&Pose { shift, ..pose }.shifts(), &mut layers);
                shifted.push(layers);
            }
        }
        self.for_each(
            everyone,
            1024,
            #[inline(always)]
            |person| {
                let mut best = 0;
                for blend in person.blends() {
                    for layers in &shifted {
                        best = best.max(rough(&blend.products(self.simd, layers)));
                    }
                }
                (best as f32).sqrt()
            },
        )
    }

    /// Everyone's score against the probe as it is given, judged by their blends: zero if they are
    /// not among `places`.
    fn estimate(&self, places: &[usize]) -> Vec<f32> {
        let Probe {
            unmoved,
            smoothness,
            ..
        } = &self.probe;
        let scores = self.for_each(
            places,
            1024,
            #[inline(always)]
            |person| {
                let mut best = 0.0_f32;
                for blend in person.blends() {
                    best = best.max(Agreement::new(self.simd, unmoved, *smoothness, blend).score());
                }
                best
            },
        );
        let mut estimates = vec![0.0; self.people.len()];
        for (&place, score) in places.iter().zip(scores) {
            estimates[place] = score;
        }
        estimates
    }

    /// The probe's pose against a blend of many people, for when there are too many to try each.
    fn common_pose(&self) -> Pose {
        let sample = self.people.iter().step_by(self.people.len().div_ceil(64));
        let blends: Vec<&Template> = sample.filter_map(|person| person.blends().next()).collect();
        find_pose(
            self.simd,
            &self.probe.field,
            &Template::blend(self.simd, &blends),
            PAIRS,
        )
        .0
    }

    /// Tries every pose on these people, and compares those with the most votes.
    fn survey(&mut self, places: &[usize]) {
        let votes = self.for_each(places, 16, |person| {
            let votes = |blend| find_pose(self.simd, &self.probe.field, blend, 1).1;
            f32::from(person.blends().map(votes).max().unwrap_or(0))
        });
        let order = highest(&votes, votes.len());
        // Many stand out if many wear what the probe wears, and they must not crowd out the rest.
        let usual = order.get(order.len() * 3 / 4).map_or(0.0, |&at| votes[at]);
        let outstanding = order.partition_point(|&at| votes[at] > 1.6 * usual);
        for count in [outstanding + SHORT_LIST, outstanding + 3 * SHORT_LIST] {
            if !self.is_sure() {
                self.compare(order.iter().take(count).map(|&at| places[at]).collect());
            }
        }
    }

    /// `measure` of each of these people, in tasks of `batch`.
    fn for_each<T: Send>(
        &self,
        places: &[usize],
        batch: usize,
        measure: impl Fn(&Person) -> T + Sync,
    ) -> Vec<T> {
        let batches = self.options.threads.map(places.chunks(batch), |places| {
            self.simd.vectorize(
                #[inline(always)]
                || {
                    let mut results = Vec::with_capacity(places.len());
                    for &place in places {
                        results.push(measure(self.people[place]));
                    }
                    results
                },
            )
        });
        batches.into_iter().flatten().collect()
    }

    /// Compares in full those of `places` who have not been yet.
    fn compare(&mut self, mut places: Vec<usize>) {
        places.sort_unstable();
        places.dedup();
        places.retain(|place| self.hits.iter().all(|(compared, _)| compared != place));
        let found = self.for_each(&places, 16, |person| {
            person.compare(self.simd, &self.probe, self.options.register)
        });
        self.hits.extend(places.into_iter().zip(found));
        self.hits
            .sort_by(|(i, a), (j, b)| b.score.total_cmp(&a.score).then(i.cmp(j)));
    }

    /// Whether the best score is one that hardly any stranger reaches among so many people.
    fn is_sure(&mut self) -> bool {
        let sure = 0.225 + 0.01 * (self.people.len() as f32).ln();
        let best = self.hits.first().map(|(_, best)| best.score);
        best.is_some_and(|best| best >= sure && best - self.discount() >= sure)
    }

    /// How much of the best score a stranger would get too, beyond the usual.
    ///
    /// Strangers score higher with some cameras, lights and framings than with others. The probe's
    /// mirror image shares all of those, and a look-alike's general shape, but not the person's own
    /// detail, which is not symmetric.
    fn discount(&mut self) -> f32 {
        let Some(&(best, _)) = self.hits.first() else {
            return 0.0;
        };
        if self.discount.is_none_or(|(place, _)| place != best) {
            let mirror = self.probe.mirrored(self.simd);
            let score = self.people[best]
                .compare(self.simd, &mirror, self.options.register)
                .score;
            self.discount = Some((best, MIRROR_SHARE * (score - USUAL_MIRROR).max(0.0)));
        }
        self.discount.map_or(0.0, |(_, discount)| discount)
    }

    fn into_ranking(mut self, mut scores: Vec<f32>, face: &Face) -> Ranking {
        for &(place, _) in &self.hits {
            scores[place] = f32::NEG_INFINITY;
        }
        let highest = scores.iter().copied().fold(f32::NEG_INFINITY, f32::max);
        let last = self.hits.last().map_or(0.0, |(_, last)| last.score);
        let (excess, discount) = ((highest - last + 1e-4).max(0.0), self.discount());
        for score in &mut scores {
            *score -= excess + discount;
        }
        for (place, hit) in &self.hits {
            scores[*place] = hit.score - discount;
        }
        Ranking {
            scores,
            problem: Problem::of_probe(self.simd, face, self.probe.smoothness),
            best: self.hits.into_iter().next().map(|(_, best)| best),
        }
    }
}

/// The place of the highest value, and of the next few if they come close.
fn leaders(values: &[f32]) -> Vec<usize> {
    let mut places = highest(values, 3);
    if let Some(&first) = places.first() {
        places.retain(|&place| values[place] >= 0.85 * values[first]);
    }
    places
}

/// The places of the `count` highest values, from the top. A tie goes to the earlier place.
fn highest(values: &[f32], count: usize) -> Vec<usize> {
    let order = |&a: &usize, &b: &usize| values[b].total_cmp(&values[a]).then(a.cmp(&b));
    let mut places: Vec<usize> = (0..values.len()).collect();
    if count < places.len() {
        places.select_nth_unstable_by(count, order);
        places.truncate(count);
    }
    places.sort_unstable_by(order);
    places
}
