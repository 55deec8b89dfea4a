//! The enrolled people, and the search for those most like a probe.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::alignment::find_pose;
use super::descriptor::{Scale, describe};
use super::face::Face;
use super::field::{Layer, Shift};
use super::person::Person;
use super::probe::Probe;
use super::quality::Problem;
use super::score::{Agreement, rough};
use super::template::Template;
use super::{BLOCKS, TILE_CELLS, tune};
use crate::kernel::Simd;
use crate::threads::Threads;

/// People by number. Cloning shares their templates.
#[derive(Clone, Default)]
pub struct Index {
    people: BTreeMap<i64, Arc<Person>>,
}

/// What a search is asked.
#[derive(Clone, Copy)]
pub struct Query {
    /// Whether to search for the probe's scale, turn and shift, or trust them as given.
    pub register: bool,
    /// The fewest people to compare in full.
    pub top: usize,
    /// Someone to pass over.
    pub exclude: Option<i64>,
    /// The one person to consider.
    pub only: Option<i64>,
}

/// A person who was compared in full.
pub struct Hit {
    pub person: i64,
    pub score: f32,
    pub best_image: usize,
    agreement: Agreement,
    /// The person's place among those searched.
    place: usize,
}

impl Hit {
    /// Each block's share of the score.
    pub fn shares(&self) -> [f32; BLOCKS] {
        self.agreement.shares()
    }
}

pub struct Ranking {
    /// The short list, best first.
    pub hits: Vec<Hit>,
    /// Everyone's quick score, in the order of their numbers.
    estimates: Vec<f32>,
    pub problem: Option<Problem>,
}

impl Ranking {
    /// Everyone's score in the order of their numbers. Those off the short list get their quick
    /// score, moved down if need be so that they all stay below it.
    pub fn all_scores(&self) -> Vec<f64> {
        let mut scores: Vec<f64> = self.estimates.iter().map(|&score| score.into()).collect();
        for hit in &self.hits {
            scores[hit.place] = f64::NEG_INFINITY;
        }
        let highest = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let last = self.hits.last().map_or(0.0, |hit| f64::from(hit.score));
        let excess = (highest - last + 1e-6).max(0.0);
        for score in &mut scores {
            *score -= excess;
        }
        for hit in &self.hits {
            scores[hit.place] = hit.score.into();
        }
        scores
    }
}

const NEARBY: [Shift; 12] = [
    [-1, -1],
    [-1, 1],
    [1, -1],
    [1, 1],
    [0, 2],
    [0, -2],
    [2, 0],
    [-2, 0],
    [-2, -2],
    [-2, 2],
    [2, -2],
    [2, 2],
];

impl Index {
    /// Adds a person, or replaces the one with that number.
    pub fn put(&mut self, number: i64, person: Person) {
        self.people.insert(number, Arc::new(person));
    }

    /// Whether there was such a person.
    pub fn remove(&mut self, number: i64) -> bool {
        self.people.remove(&number).is_some()
    }

    /// Every template with its person's number, each person's in the order given.
    pub fn templates(&self) -> impl Iterator<Item = (i64, &Template)> {
        let people = self.people.iter();
        people.flat_map(|(&number, person)| person.images().map(move |image| (number, image)))
    }

    pub fn contains(&self, number: i64) -> bool {
        self.people.contains_key(&number)
    }

    pub fn len(&self) -> usize {
        self.people.len()
    }

    pub fn is_empty(&self) -> bool {
        self.people.is_empty()
    }

    /// Ranks everyone cheaply and compares the first few in full. If none of them is surely the
    /// one, the probe may lie askew, so everyone is ranked again by their best pose.
    pub fn search(&self, simd: Simd, face: &Face, query: Query, threads: Threads) -> Ranking {
        let range = query.only.map_or(i64::MIN..=i64::MAX, |only| only..=only);
        let people = self
            .people
            .range(range)
            .map(|(&number, person)| (number, &**person));

        let mut search = Search {
            simd,
            threads,
            register: query.register,
            people: people
                .filter(|&(number, _)| Some(number) != query.exclude)
                .collect(),
            probe: Probe::new(simd, describe(simd, face, Scale::Fine)),
            hits: Vec::new(),
        };
        let (estimates, nearby) = search.glance();
        search.compare_best(&estimates, query.top.max(tune!("K0", 4.0) as usize));
        search.compare_best(&nearby, tune!("K1", 3.0) as usize);
        let mut discount = search.discount();
        let is_sure = search
            .hits
            .first()
            .is_some_and(|hit| hit.score - discount >= tune!("SURE", 0.25));
        if query.register && !is_sure && search.hits.len() < search.people.len() {
            search.compare_best(&search.survey(), tune!("K2", 6.0) as usize);
            discount = search.discount();
        }
        let mut hits = search.hits;
        for hit in &mut hits {
            hit.score -= discount;
        }
        Ranking {
            hits,
            estimates,
            problem: Problem::of_probe(simd, face, search.probe.smoothness),
        }
    }
}

/// One probe's way through the people.
struct Search<'a> {
    simd: Simd,
    threads: Threads,
    register: bool,
    people: Vec<(i64, &'a Person)>,
    probe: Probe,
    hits: Vec<Hit>,
}

impl Search<'_> {
    /// Everyone's likeness to the probe as it is given, and at the best of a few small shifts.
    fn glance(&self) -> (Vec<f32>, Vec<f32>) {
        let mut shifted: [[Layer<u8>; TILE_CELLS]; NEARBY.len()] = [[[[[0; 2]; _]; _]; _]; _];
        for (layers, shift) in shifted.iter_mut().zip(NEARBY) {
            self.probe.field.gather(&[shift; BLOCKS], layers);
        }
        let likeness = self.for_everyone(
            1024,
            #[inline(always)]
            |person| {
                let (mut given, mut nearby) = (0.0_f32, 0);
                for blend in person.blends() {
                    given = given.max(
                        Agreement::new(
                            self.simd,
                            &self.probe.unmoved,
                            self.probe.smoothness,
                            blend,
                        )
                        .score(),
                    );
                    for layers in &shifted[..tune!("NS", 12.0) as usize] {
                        nearby = nearby.max(rough(&blend.products(self.simd, layers)));
                    }
                }
                (given, nearby as f32)
            },
        );
        likeness.into_iter().unzip()
    }

    /// The votes for everyone's best pose.
    fn survey(&self) -> Vec<f32> {
        self.for_everyone(32, |person| {
            let votes = person
                .blends()
                .map(|blend| find_pose(self.simd, &self.probe.field, blend, 1).1);
            f32::from(votes.max().unwrap_or(0))
        })
    }

    /// `measure` of each person, in tasks of `batch` people.
    fn for_everyone<T: Send>(&self, batch: usize, measure: impl Fn(&Person) -> T + Sync) -> Vec<T> {
        let batches = self.threads.map(self.people.chunks(batch), |people| {
            self.simd.vectorize(
                #[inline(always)]
                || {
                    let mut results = Vec::with_capacity(people.len());
                    for (_, person) in people {
                        results.push(measure(person));
                    }
                    results
                },
            )
        });
        batches.into_iter().flatten().collect()
    }

    /// Compares in full those among the first `count` by `likeness` who have not been yet.
    fn compare_best(&mut self, likeness: &[f32], count: usize) {
        let mut order: Vec<usize> = (0..likeness.len()).collect();
        if count < order.len() {
            order.select_nth_unstable_by(count, |&a, &b| {
                likeness[b].total_cmp(&likeness[a]).then(a.cmp(&b))
            });
            order.truncate(count);
        }
        let mut compared: Vec<usize> = self.hits.iter().map(|hit| hit.place).collect();
        compared.sort_unstable();
        order.retain(|place| compared.binary_search(place).is_err());
        let hits = self.threads.map(order.chunks(16), |places| {
            let hit = |&place: &usize| {
                let (number, person) = self.people[place];
                let found = person.compare(self.simd, &self.probe, self.register);
                Hit {
                    person: number,
                    score: found.score,
                    best_image: found.best_image,
                    agreement: found.agreement,
                    place,
                }
            };
            places.iter().map(hit).collect::<Vec<_>>()
        });
        self.hits.extend(hits.into_iter().flatten());
        self.hits
            .sort_by(|a, b| b.score.total_cmp(&a.score).then(a.person.cmp(&b.person)));
    }

    /// How much of the best score a stranger would get too, beyond the usual.
    ///
    /// Strangers score higher with some cameras, lights and framings than with others. The probe's
    /// mirror image shares all of those, and a look-alike's general shape, but not the person's own
    /// detail, which is not symmetric.
    fn discount(&self) -> f32 {
        let Some(best) = self.hits.first() else {
            return 0.0;
        };
        let (_, person) = self.people[best.place];
        let mirror = person.compare(self.simd, &self.probe.mirrored(self.simd), self.register);
        tune!("ML", 0.85) * (mirror.score - tune!("MC", 0.13)).max(0.0)
    }
}
