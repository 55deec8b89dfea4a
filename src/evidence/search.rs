//! Finds the person most like a probe, comparing as few in full as it can.

use std::iter::zip;

use super::PAIRS;
use super::descriptor::{Scale, describe};
use super::face::Face;
use super::index::Crowd;
use super::person::{Comparison, Person};
use super::poll::Poll;
use super::pose::Pose;
use super::probe::Probe;
use super::quality::Problem;
use super::registration::find_pose;
use super::score::Agreement;
use super::sketch::Tables;
use super::template::Template;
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

/// How many people get an estimate at first, and how many when in doubt.
const ESTIMATED: [usize; 2] = [128, 2048];
/// With no more people than this, a survey saves little over comparing them all.
const FEW: usize = 48;
/// How many of a ranking are compared in full when in doubt.
const SHORT_LIST: usize = 4;
/// What a mirror image may score without a discount, and the share of the rest that is taken off.
const USUAL_MIRROR: f32 = 0.17;
const MIRROR_SHARE: f32 = 0.8;

/// Ranks the `crowd` by their likeness to `face`.
pub fn search(simd: Simd, crowd: &Crowd, face: &Face, options: Options) -> Ranking {
    let mut search = Search {
        simd,
        options,
        crowd,
        probe: Probe::new(simd, describe(simd, face, Scale::Fine)),
        hits: Vec::new(),
        estimates: vec![0.0; crowd.people.len()],
        discount: None,
    };
    if options.exhaustive {
        search.compare((0..crowd.people.len()).collect());
    } else {
        search.short_list();
    }
    search.into_ranking(face)
}

/// One probe's way through the people, who are known by their places.
struct Search<'a> {
    simd: Simd,
    options: Options,
    crowd: &'a Crowd<'a>,
    probe: Probe,
    /// Those compared in full, best first.
    hits: Vec<(usize, Comparison)>,
    /// Everyone's score against the probe as it is given, or zero if it was not worked out.
    estimates: Vec<f32>,
    /// The last discount worked out, and for whom.
    discount: Option<(usize, f32)>,
}

impl Search<'_> {
    /// Looks ever harder, and stops as soon as someone is surely the one.
    fn short_list(&mut self) {
        let tables = Tables::new(&self.probe.field);
        let glance = self.poll(&Poll::<_, 3>::glance(Pose::default()), &tables);
        self.compare(leaders(&glance));
        self.estimate(&highest(&glance, ESTIMATED[0]));
        self.compare(leaders(&self.estimates));
        if self.is_sure() {
            return;
        }

        self.estimate(&highest(&glance, ESTIMATED[1]));
        self.compare(
            [&self.estimates, &glance]
                .map(|values| highest(values, SHORT_LIST))
                .concat(),
        );
        if !self.options.register || self.is_sure() {
            return;
        }
        if self.crowd.people.len() <= FEW {
            return self.compare((0..self.crowd.people.len()).collect());
        }

        let realigned = self.poll(&Poll::<_, 5>::glance(self.common_pose()), &tables);
        self.compare(leaders(&realigned));
        if !self.is_sure() {
            self.survey(&tables);
        }
    }

    /// A rough likeness for each person: the root of their best view's votes.
    fn poll<const GROUPS: usize, const RUN: usize>(
        &self,
        poll: &Poll<GROUPS, RUN>,
        tables: &Tables,
    ) -> Vec<f32> {
        let Crowd {
            sketches, slots, ..
        } = self.crowd;
        let votes = poll.run(self.simd, tables, sketches, self.options.threads);
        let best = |slots: &[usize]| slots.iter().map(|&slot| votes[slot]).max().unwrap_or(0);
        slots
            .iter()
            .map(|slots| f32::from(best(slots)).sqrt())
            .collect()
    }

    /// Scores the blends of those of `places` who have no estimate yet against the probe as given.
    fn estimate(&mut self, places: &[usize]) {
        let places: Vec<usize> = places
            .iter()
            .copied()
            .filter(|&place| self.estimates[place] == 0.0)
            .collect();
        let Probe {
            unmoved,
            smoothness,
            ..
        } = &self.probe;
        let scores = self.for_each(
            &places,
            512,
            #[inline(always)]
            |person| {
                let mut best = 0.0_f32;
                for blend in person.blends() {
                    best = best.max(Agreement::new(self.simd, unmoved, *smoothness, blend).score());
                }
                best
            },
        );
        for (place, score) in zip(places, scores) {
            self.estimates[place] = score;
        }
    }

    /// The probe's pose against a blend of many people.
    fn common_pose(&self) -> Pose {
        let people = &self.crowd.people;
        let sample = people.iter().step_by(people.len().div_ceil(64));
        let blends: Vec<&Template> = sample.filter_map(|person| person.blends().next()).collect();
        let blend = Template::blend(self.simd, &blends);
        find_pose(self.simd, &self.probe.field, &blend, PAIRS)
    }

    /// Tries many poses on everyone, and compares those with the most votes.
    fn survey(&mut self, tables: &Tables) {
        let people = self.crowd.people.len();
        let votes = self.poll(&Poll::survey(people), tables);
        let order = highest(&votes, people);
        // Many stand out if many wear what the probe wears, and they must not crowd out the rest.
        let usual = votes[order[people * 3 / 4]];
        let outstanding = order
            .partition_point(|&place| votes[place] > 1.27 * usual)
            .min(256);
        for more in [SHORT_LIST, 3 * SHORT_LIST + people.isqrt() / 3] {
            if !self.is_sure() {
                self.compare(order.iter().take(outstanding + more).copied().collect());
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
                        results.push(measure(self.crowd.people[place]));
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
        let sure = 0.225 + 0.01 * (self.crowd.people.len() as f32).ln();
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
            let score = self.crowd.people[best]
                .compare(self.simd, &mirror, self.options.register)
                .score;
            self.discount = Some((best, MIRROR_SHARE * (score - USUAL_MIRROR).max(0.0)));
        }
        self.discount.map_or(0.0, |(_, discount)| discount)
    }

    fn into_ranking(mut self, face: &Face) -> Ranking {
        let mut scores = std::mem::take(&mut self.estimates);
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
