//! Finds who wins the sum or the product of distances, by branch and bound.
//!
//! Everyone starts with the total of their lower bounds. The leader's are replaced by distances.
//! So are those of each rival, block by block, until their total passes the leader's.

use std::iter::zip;

use ndarray::{Array2, Array3, ArrayView1, ArrayView2, Axis};

use super::bounds::Bounds;
use super::spans::Spans;
use crate::faces::{Block, Faces};
use crate::fusion::Total;
use crate::kernel::Simd;
use crate::kernel::products::{PixelRows, TILE};

/// Totals closer than this, for each block and in proportion to their size, count as tied. That is
/// far more than summing in another order can change.
const TIE: f64 = 1e-9;

/// A block, and its models of each run of people.
pub type BlockModel<'a> = (Block, Vec<(&'a Spans, &'a Bounds)>);

/// The fusion rules that can be searched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    Sum,
    Product,
}

pub struct Search<'a> {
    pub blocks: Vec<BlockModel<'a>>,
    pub people: usize,
    pub rule: Rule,
    /// Distances are raised to this.
    pub floor: f64,
}

/// One block of the probes that kept it.
struct Pieces {
    pixels: PixelRows,
    norms: Vec<f64>,
    /// For each probe of the search, its place among these.
    places: Vec<Option<usize>>,
}

/// The search for some probes.
struct State {
    blocks: Vec<Pieces>,
    /// Of shape (probes, blocks, people).
    bounds: Array3<f64>,
    /// Of shape (probes, people). They only rise, and end at the true totals.
    totals: Array2<f64>,
}

impl Search<'_> {
    /// The winner for each of `numbers`. It is `None` if the best are tied, or if the bounds rule
    /// out so few people that all the distances are cheaper to compute together.
    pub fn winners(
        &self,
        probes: Faces,
        kept: ArrayView2<bool>,
        numbers: &[usize],
    ) -> Vec<Option<usize>> {
        if numbers.len() < 8 * TILE {
            return self.search(probes, kept, numbers);
        }
        // If the bounds settle none of a sample, the rest are spared the attempt.
        let step = numbers.len().div_ceil(TILE);
        let (sample, rest): (Vec<_>, Vec<_>) = (0..numbers.len()).partition(|at| at % step == 0);
        let mut winners = vec![None; numbers.len()];
        for places in [sample, rest] {
            let some: Vec<_> = places.iter().map(|&at| numbers[at]).collect();
            zip(places, self.search(probes, kept, &some))
                .for_each(|(at, found)| winners[at] = found);
            if winners.iter().all(Option::is_none) {
                break;
            }
        }
        winners
    }

    fn search(
        &self,
        probes: Faces,
        kept: ArrayView2<bool>,
        numbers: &[usize],
    ) -> Vec<Option<usize>> {
        let mut state = self.start(probes, kept, numbers);
        let leaders: Vec<_> = state.totals.outer_iter().map(least).collect();
        let mut candidates = vec![Vec::new(); self.people];
        for (probe, &(leader, _)) in leaders.iter().enumerate() {
            candidates[leader].push(probe);
        }
        self.refine(&mut state, candidates, &vec![f64::INFINITY; numbers.len()]);

        let (mut candidates, mut limits) = (vec![Vec::new(); self.people], Vec::new());
        let mut searched = Vec::new();
        for (probe, (totals, (leader, bound))) in zip(state.totals.rows(), leaders).enumerate() {
            let limit = self.clear_of(totals[leader]);
            // If a rival's total rises as the leader's did, this share of their blocks is needed.
            let shares = totals.fold(0.0, |sum, total| {
                sum + (limit - total).max(0.0) / (limit - bound)
            });
            searched.push(shares < self.people as f64 / 2.0);
            limits.push(limit);
            for (person, &total) in totals.iter().enumerate() {
                if searched[probe] && person != leader && total <= limit {
                    candidates[person].push(probe);
                }
            }
        }
        self.refine(&mut state, candidates, &limits);

        let winners = zip(state.totals.rows(), searched).map(|(totals, searched)| {
            let (winner, best) = least(totals);
            let tied = totals.iter().filter(|&&total| total <= self.clear_of(best));
            (searched && tied.count() == 1).then_some(winner)
        });
        winners.collect()
    }

    /// The total above which a person is surely behind one who has `total`.
    fn clear_of(&self, total: f64) -> f64 {
        total + TIE * (self.blocks.len() as f64 + total.abs())
    }

    fn start(&self, probes: Faces, kept: ArrayView2<bool>, numbers: &[usize]) -> State {
        let kept = kept.select(Axis(0), numbers);
        let mut bounds = Array3::zeros((numbers.len(), self.blocks.len(), self.people));
        let mut blocks = Vec::new();
        let by_block = zip(kept.columns(), bounds.axis_iter_mut(Axis(1)));
        for ((block, runs), (kept, out)) in zip(&self.blocks, by_block) {
            let (mut places, mut wanted, mut rows) = (Vec::new(), Vec::new(), Vec::new());
            for (probe, row) in out.into_outer_iter_mut().enumerate() {
                places.push(kept[probe].then_some(rows.len()));
                if kept[probe] {
                    wanted.push(numbers[probe]);
                    rows.push(row.into_slice().expect("a new array"));
                }
            }
            let pixels = probes.gather(&wanted, *block);
            for (spans, bounds) in runs {
                let own = rows
                    .iter_mut()
                    .map(|row| row.split_off_mut(..spans.people()));
                let mut own: Vec<_> = own.map(|row| row.expect("room for everyone")).collect();
                bounds.distances(&pixels, *block, &mut own);
            }
            let norms = pixels.squared_norms(Simd::active());
            blocks.push(Pieces {
                pixels,
                norms,
                places,
            });
        }

        // A block that would abstain adds the same to everyone, so it can stay.
        let total = match self.rule {
            Rule::Sum => Total::Sum,
            Rule::Product => Total::LogSum,
        };
        let mut totals = Array2::zeros((numbers.len(), self.people));
        for ((bounds, kept), out) in zip(bounds.outer_iter(), kept.rows()).zip(totals.rows_mut()) {
            let rows = zip(bounds.into_outer_iter(), kept).filter(|(_, kept)| **kept);
            let rows = rows.map(|(row, _)| row.to_slice().expect("a new array"));
            let (rows, out) = (Vec::from_iter(rows), out.into_slice().expect("a new array"));
            Simd::active().vectorize(
                #[inline(always)]
                || total.fill(&rows, self.floor, out),
            );
        }
        State {
            blocks,
            bounds,
            totals,
        }
    }

    /// Replaces bounds by distances. `candidates` has, for each person, the probes that they might
    /// win. A probe leaves that list once the person's total passes its entry in `limits`.
    fn refine(&self, state: &mut State, mut candidates: Vec<Vec<usize>>, limits: &[f64]) {
        let (mut wanted, mut products) = (Vec::new(), Vec::new());
        for (index, ((_, runs), pieces)) in zip(&self.blocks, &state.blocks).enumerate() {
            let Pieces {
                pixels,
                norms,
                places,
            } = pieces;
            let rows = Vec::from_iter(pixels.iter());
            let people = runs.iter().flat_map(|(spans, _)| spans.each_person());
            for (person, (own, probes)) in zip(people, &mut candidates).enumerate() {
                wanted.clear();
                wanted.extend(
                    probes
                        .iter()
                        .filter_map(|&probe| Some((probe, places[probe]?))),
                );
                for tile in wanted.chunks(TILE) {
                    let pixels = tile.iter().map(|&(_, place)| (rows[place], norms[place]));
                    for (&(probe, _), distance) in zip(tile, own.distances(pixels, &mut products)) {
                        let bound = state.bounds[[probe, index, person]];
                        state.totals[[probe, person]] += self.rise(bound, distance);
                    }
                }
                probes.retain(|&probe| state.totals[[probe, person]] <= limits[probe]);
            }
        }
    }

    /// What a total gains when `bound` gives way to `distance`.
    fn rise(&self, bound: f64, distance: f64) -> f64 {
        let (bound, distance) = (bound.max(self.floor), distance.max(self.floor));
        match self.rule {
            Rule::Sum => distance - bound,
            Rule::Product => (distance / bound).ln(),
        }
    }
}

/// The place and the value of the least total.
fn least(totals: ArrayView1<f64>) -> (usize, f64) {
    let totals = totals.into_iter().copied().enumerate();
    let least = totals.min_by(|a, b| a.1.total_cmp(&b.1));
    least.expect("at least one person")
}
